"""When a shift may start a run, and when its runs must stop. It is pure, and goes by the wall clock alone."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from jarvis.fleet.admission.shift import ShiftTerms
from jarvis.fleet.shifts.phrases import phrase
from jarvis.harness.quota import SAME_WINDOW_SECONDS, Reading, Window, end_of

FRESH_SECONDS = 900
_NAMES: dict[Window, str] = {"five_hour": "five-hour", "seven_day": "weekly"}
# What a run may still use between the last reading and the end of its handover, in points of a window.
_IN_FLIGHT: dict[Window, float] = {"five_hour": 0.4, "seven_day": 0.1}


class LaneView(NamedTuple):
    """`running` counts the fleet's runs on the lane's account or bank. An API key with no bank has no quota."""

    name: str
    has_quota: bool
    readings: Sequence[Reading]
    running: int
    blind_starts: int
    is_metered: bool = False
    """It is billed by use, so it needs a budget."""
    machine: str = ""
    """Its name, unless it is this one."""
    key: str = ""
    """Under which its blind starts are counted."""
    shared_readings: Sequence[Reading] = ()
    """From machines that may be on the same account. They can bar a start, but cannot allow one."""
    running_elsewhere: int = 0
    """On those machines."""

    @property
    def title(self) -> str:
        return f"{self.name} on {self.machine}" if self.machine else self.name


def are_apart(ours: Sequence[Reading], theirs: Sequence[Reading], now: float) -> bool:
    """Whether two machines are known to be on different accounts: none of their open windows reset together."""
    gaps = [
        abs(own.resets_at - other.resets_at)
        for own in ours
        for other in theirs
        if own.window == other.window
        and own.resets_at
        and other.resets_at
        and now < min(own.resets_at, other.resets_at)
    ]
    return min(gaps, default=0) > SAME_WINDOW_SECONDS


def why_closed(terms: ShiftTerms, spent: float, now: float) -> str | None:
    if now >= terms.stop_at:
        return phrase("time is up")
    return phrase("budget is spent", terms.budget_usd) if terms.budget_usd and spent >= terms.budget_usd else None


def uncounted(lane: str, model: str) -> str:
    what = f"{model}, which has no known price" if model else "a model that tells no cost"
    return f"The lane {lane} runs {what}, so the budget cannot count it. Give it a price in prices.json."


def why_not_start(terms: ShiftTerms, lane: LaneView, now: float) -> str | None:
    if not lane.has_quota:
        return None
    for reading in _binding(lane, now):
        if _margin(reading, lane.running + lane.running_elsewhere) > _ceiling(terms, reading) - reading.used_percent:
            until = time.strftime(" until %a %H:%M", time.localtime(reading.resets_at)) if reading.resets_at else ""
            return f"The lane {lane.title} keeps its {_NAMES[reading.window]} reserve{until}."
    if is_blind(lane, now) and lane.blind_starts >= terms.blind_runs:
        return f"The lane {lane.title} has had its {terms.blind_runs} runs with no fresh reading of its quota."
    if is_blind(lane, now) and lane.running:
        return f"The lane {lane.title} takes one run at a time until its quota has been read."
    return None


def must_hand_over(terms: ShiftTerms, lane: LaneView, now: float) -> bool:
    """Whether the lane's runs would reach into the reserve if they went on."""
    readings, running = _binding(lane, now) if lane.has_quota else (), lane.running + lane.running_elsewhere
    return any(each.used_percent + _IN_FLIGHT[each.window] * running >= _ceiling(terms, each) for each in readings)


def is_blind(lane: LaneView, now: float) -> bool:
    """An old reading still bars a start, as use never falls within a window. But it cannot allow one."""
    if not lane.has_quota:
        return False
    fresh = [each for each in _unexpired(lane, now) if abs(now - each.observed_at) <= FRESH_SECONDS]
    return not fresh or any(_has_reset_unseen(each, lane, now) for each in lane.readings)


def _margin(reading: Reading, running: int) -> float:
    """The room that one more run needs. A whole percent may hide nearly one more, and a finer reading a tenth."""
    rounding, in_flight = 0.1 if round(reading.used_percent, 3) % 1 else 1, _IN_FLIGHT[reading.window]
    return max(rounding, in_flight) + in_flight * running


def _has_reset_unseen(reading: Reading, lane: LaneView, now: float) -> bool:
    """The window has reset, and nothing has been read since."""
    return max(each.observed_at for each in lane.readings) < end_of(reading) <= now


def _unexpired(lane: LaneView, now: float) -> list[Reading]:
    return [reading for reading in lane.readings if now < end_of(reading)]


def _binding(lane: LaneView, now: float) -> list[Reading]:
    return [reading for reading in (*lane.readings, *lane.shared_readings) if now < end_of(reading)]


def _ceiling(terms: ShiftTerms, reading: Reading) -> float:
    return 100 - (terms.reserve_percent if reading.window == "five_hour" else terms.weekly_reserve_percent)
