"""The rules that keep a shift within its quota reserve, its budget and its stop time. All of them are pure."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from jarvis.core.languages import Phrases
from jarvis.fleet.admission.shift import ShiftTerms
from jarvis.harness.quota import SAME_WINDOW_SECONDS, Reading, Window, end_of

FRESH_SECONDS = 900
in_english = Phrases("report")
"""Why a shift has ended is stored in English, and the report translates it."""

WINDOW_NAMES: dict[Window, str] = {"five_hour": "five-hour", "seven_day": "weekly"}
# What one response is taken to use at most, in points of a window.
_RESPONSE: dict[Window, float] = {"five_hour": 0.2, "seven_day": 0.05}
_BUDGET_BEFORE_HANDOVERS = 0.95


class LaneView(NamedTuple):
    """One lane on one machine. `running` counts the fleet's runs on its quota. An API key with no bank has none."""

    name: str
    has_quota: bool
    readings: Sequence[Reading]
    running: int
    blind_starts: int
    """How many runs have started on it since its last fresh reading."""
    is_metered: bool = False
    """It is billed by use, so it needs a budget."""
    machine: str = ""
    """The machine's name, unless it is this one."""
    key: str = ""
    """The key under which the shift counts its blind starts."""
    shared_readings: Sequence[Reading] = ()
    """Readings from machines that may be on the same account. They can bar a start, but cannot allow one."""
    running_elsewhere: int = 0
    """The fleet's runs on those machines."""

    @property
    def title(self) -> str:
        if self.machine:
            return f"{self.name} on {self.machine}"
        return self.name


def are_apart(ours: Sequence[Reading], theirs: Sequence[Reading], now: float) -> bool:
    """Return whether two machines are known to be on different accounts: none of their windows reset together."""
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
    """Return why the shift may start nothing more, if that is so."""
    if now >= terms.stop_at:
        return in_english("time is up")
    if terms.budget_usd and spent >= terms.budget_usd * _BUDGET_BEFORE_HANDOVERS:
        return in_english("budget is spent", terms.budget_usd)
    return None


def uncounted(lane: str, model: str) -> str:
    """Return the message for a lane whose cost a budget cannot count."""
    what = "a model that tells no cost"
    if model:
        what = f"{model}, which has no known price"
    return f"The lane {lane} runs {what}, so the budget cannot count it. Give it a price in prices.json."


def why_not_start(terms: ShiftTerms, lane: LaneView, now: float) -> str | None:
    """Return why the lane's quota does not allow one more run, if it does not."""
    if not lane.has_quota:
        return None
    for reading in _binding(lane, now):
        if _is_within(_handover_margin(reading, lane.running + lane.running_elsewhere + 1), terms, reading):
            until = ""
            if reading.resets_at:
                until = time.strftime(" until %a %H:%M", time.localtime(reading.resets_at))
            return f"The lane {lane.title} keeps its {WINDOW_NAMES[reading.window]} reserve{until}."
    if is_blind(lane, now) and lane.blind_starts >= terms.blind_runs:
        return f"The lane {lane.title} has had its {terms.blind_runs} runs with no fresh reading of its quota."
    if is_blind(lane, now) and lane.running:
        return f"The lane {lane.title} takes one run at a time until its quota has been read."
    return None


def must_hand_over(terms: ShiftTerms, lane: LaneView, now: float) -> bool:
    """Return whether the lane's workers must write their handovers now, to have done so before they are stopped."""
    running = lane.running + lane.running_elsewhere
    return any(_is_within(_handover_margin(each, running), terms, each) for each in _binding(lane, now))


def must_stop(terms: ShiftTerms, lane: LaneView, spent: float, now: float) -> bool:
    """Return whether the lane's runs must end at once, as the budget is spent or the reserve is reached."""
    if terms.budget_usd and spent >= terms.budget_usd:
        return True
    running = lane.running + lane.running_elsewhere
    return any(_is_within(_stop_margin(each, running), terms, each) for each in _binding(lane, now))


def is_blind(lane: LaneView, now: float) -> bool:
    """Return whether the lane has no fresh reading of its quota.

    An old reading still bars a start, as use never falls within a window, but it cannot allow one.
    """
    if not lane.has_quota:
        return False
    fresh = [each for each in _unexpired(lane, now) if abs(now - each.observed_at) <= FRESH_SECONDS]
    return not fresh or any(_has_reset_unseen(each, lane, now) for each in lane.readings)


def _step(reading: Reading) -> float:
    """Return how much more use a reading may hide, as it is rounded."""
    if round(reading.used_percent, 3) % 1:
        return 0.1
    return 1


def _stop_margin(reading: Reading, running: int) -> float:
    """Return the points that must be free for the responses under way to pass the reserve by no more than one."""
    return _step(reading) + _RESPONSE[reading.window] * max(running - 1, 0)


def _handover_margin(reading: Reading, running: int) -> float:
    """Return the points that must be free for the runs to go on, and still have room for their handovers."""
    room = _RESPONSE[reading.window] * (running + 1)
    if reading.window == "five_hour":
        room = max(room, _step(reading))  # or one reading would both ask for the handover and stop the run
    elif room < _step(reading) and running == 1:
        room = 0  # a point of the week is hours of work, which is worth more than one handover
    return _stop_margin(reading, running) + room


def _is_within(margin: float, terms: ShiftTerms, reading: Reading) -> bool:
    """Return whether a reading is less than `margin` points from the reserve."""
    return round(reading.used_percent + margin, 3) > _ceiling(terms, reading)


def _has_reset_unseen(reading: Reading, lane: LaneView, now: float) -> bool:
    """Return whether the reading's window has reset, with nothing read since."""
    return max(each.observed_at for each in lane.readings) < end_of(reading) <= now


def _unexpired(lane: LaneView, now: float) -> list[Reading]:
    return [reading for reading in lane.readings if now < end_of(reading)]


def _binding(lane: LaneView, now: float) -> list[Reading]:
    return [reading for reading in (*lane.readings, *lane.shared_readings) if now < end_of(reading)]


def _ceiling(terms: ShiftTerms, reading: Reading) -> float:
    if reading.window == "five_hour":
        return 100 - terms.reserve_percent
    return 100 - terms.weekly_reserve_percent
