"""Peak hours, in which a plan's quota goes faster."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

from jarvis.core.settings.runs import HOURS, Lane
from jarvis.harness.providers import peak_hours_at


def hours_of(lane: Lane) -> str | None:
    """A provider's own hours are those of its flat plan."""
    return lane.peak_hours or (peak_hours_at(lane.base_url) if lane.base_url and lane.billing != "api" else None)


def peak_until(lanes: Iterable[Lane], now: float) -> float | None:
    """When the peak that any of these lanes is in will end."""
    return max(filter(None, (end_of_peak(hours, now) for hours in map(hours_of, lanes) if hours)), default=None)


def end_of_peak(hours: str, now: float) -> float | None:
    """None outside these hours. Hours that pass midnight belong to the day on which they begin."""
    if not (found := re.fullmatch(HOURS, hours)):
        return None
    weekdays_only, begins, ends, offset = found.groups()
    local = datetime.fromtimestamp(now, timezone(_span(offset or "0")))
    since_it_began = (local - local.replace(hour=0, minute=0, second=0, microsecond=0) - _span(begins)) % timedelta(1)
    began, length = local - since_it_began, (_span(ends) - _span(begins)) % timedelta(1) or timedelta(1)
    is_on = since_it_began < length and not (weekdays_only and began.weekday() > 4)
    return (began + length).timestamp() if is_on else None


def _span(text: str) -> timedelta:
    hours, _, minutes = text.lstrip("+-").partition(":")
    return timedelta(hours=int(hours), minutes=int(minutes or 0)) * (-1 if text.startswith("-") else 1)
