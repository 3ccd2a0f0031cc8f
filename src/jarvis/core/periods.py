"""Time zones, the bounds of a report and the names of days, weeks and months."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from jarvis.core.errors import InvalidError

PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: (day - timedelta(days=day.weekday())).isoformat(),
    "month": lambda day: day.isoformat()[:7],
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def days_of(period: str, today: date) -> tuple[date, date]:
    """Return the first and last day of `today`, `yesterday`, `7d`, or a weekday, week or month that is named.

    A week starts on Monday. `monday` is the latest one, and `last monday` the latest before today. `since` before
    any of them runs on to today.
    """
    if period.startswith("since "):
        return days_of(period.removeprefix("since "), today)[0], today
    yesterday = today - timedelta(1)
    if period == "this week":
        return today - timedelta(today.weekday()), today
    if period == "this month":
        return today.replace(day=1), today
    if period.startswith("last "):
        unit = period.removeprefix("last ")
        if unit in WEEKDAYS:
            return days_of(unit, yesterday)
        start, _ = days_of(f"this {unit}", today)
        return days_of(f"this {unit}", start - timedelta(1))
    if period in WEEKDAYS:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(period)) % 7)
        return day, day
    if period == "today":
        return today, today
    if period == "yesterday":
        return yesterday, yesterday
    return today - timedelta(min(int(period.removesuffix("d")), today.toordinal()) - 1), today


def find_zone(name: str | None) -> tzinfo | None:
    """Return the time zone of this name. None stands for this machine's zone."""
    if not name:
        return None
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InvalidError(f"{name!r} is not a time zone. Give one such as UTC or Asia/Kolkata.") from error


def find_bounds(
    since: str | float | None, until: str | float | None, zone: tzinfo | None
) -> tuple[int | None, int | None]:
    """Return the first millisecond that counts and the first that does not. A day given as `until` counts in full."""
    start = end = None
    if since is not None:
        start = _moment(since, zone, days_later=0)
    if until is not None:
        end = _moment(until, zone, days_later=1)
    if start is not None and end is not None and start >= end:
        raise InvalidError(f"The range is empty: it starts at {since} and ends at {until}.")
    return start, end


def iso_time(milliseconds: int, zone: tzinfo | None) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).astimezone(zone).isoformat()


def _moment(given: str | float, zone: tzinfo | None, days_later: int) -> int:
    try:
        if isinstance(given, str):
            day = _day(given, zone)
            if day:
                moment = datetime.combine(day + timedelta(days_later), time(), zone)
            else:
                moment = datetime.fromisoformat(given)
        else:
            moment = datetime.fromtimestamp(given, UTC)
        return round(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000)
    except (ValueError, OverflowError) as error:
        raise InvalidError(
            f"{given!r} is not a date. Give one such as 2026-11-30, 2026-11-30T14:00, today, yesterday or 7d."
        ) from error


def _day(text: str, zone: tzinfo | None) -> date | None:
    """Return the day that a text names, or None if it has a time too. `7d` is the first of the last seven days."""
    text = text.strip().lower()
    recent = re.fullmatch("([1-9][0-9]*)d", {"today": "1d", "yesterday": "2d"}.get(text, text))
    if recent:
        return datetime.now(zone).date() - timedelta(int(recent[1]) - 1)
    if len(text) > len("2026-11-30"):
        return None
    return date.fromisoformat(text)
