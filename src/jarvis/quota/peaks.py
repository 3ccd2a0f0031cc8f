"""Peak hours, in which a plan's quota goes faster."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

from jarvis.core.settings.runs import HOURS, Lane
from jarvis.harness.providers import peak_hours_at


def hours_of(lane: Lane) -> str | None:
    """Return a lane's peak hours: those that it names, or else those of its provider's flat plan."""
    if lane.peak_hours:
        return lane.peak_hours
    if lane.base_url and lane.billing != "api":
        return peak_hours_at(lane.base_url)
    return None


def peak_until(lanes: Iterable[Lane], now: float) -> float | None:
    """Return when the peak that any of these lanes is in will end, or None if none is in one."""
    ends = [end_of_peak(hours, now) for hours in map(hours_of, lanes) if hours]
    return max((end for end in ends if end), default=None)


def end_of_peak(hours: str, now: float) -> float | None:
    """Return when these hours end, or None outside them. Hours that pass midnight belong to the day they begin on."""
    found = re.fullmatch(HOURS, hours)
    if not found:
        return None
    weekdays_only, begins, ends, offset = found.groups()
    day = timedelta(days=1)
    local = datetime.fromtimestamp(now, timezone(_span(offset or "0")))
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
    since_it_began = (local - midnight - _span(begins)) % day
    began = local - since_it_began
    length = (_span(ends) - _span(begins)) % day or day
    if since_it_began >= length or (weekdays_only and began.weekday() > 4):
        return None
    return (began + length).timestamp()


def _span(text: str) -> timedelta:
    hours, _, minutes = text.lstrip("+-").partition(":")
    span = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return -span if text.startswith("-") else span
