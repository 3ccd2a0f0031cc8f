"""Times as people type them."""

import re
from datetime import datetime, timedelta

from jarvis.core.errors import FieldError

_CLOCK = re.compile(r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d))?(?: ?(?P<half>[ap])\.?m\.?)?")
_SPAN = re.compile(r"(?:in |\+)?(?:(\d{1,4}(?:\.\d+)?) ?h)? ?(?:(\d{1,5}) ?m(?:in)?)? ?(?:(\d{1,6}) ?s)?")
_FURTHEST_DAYS = 31


def moment_of(text: str, now: float, field: str = "") -> float:
    """Return the moment that a time of day, a span or a date means. A time of day is the next one on the clock."""
    typed = " ".join(text.lower().split())
    clock = _CLOCK.fullmatch(typed)
    span = _SPAN.fullmatch(typed)
    try:
        if clock:
            moment = _next_time_of_day(clock, now)
        elif span and any(span.groups()):
            hours, minutes, seconds = span.groups("0")
            moment = now + float(hours) * 3600 + float(minutes) * 60 + float(seconds)
        else:
            moment = datetime.fromisoformat(typed.upper()).timestamp()
    except (ValueError, OverflowError) as error:
        message = f"{text!r} is not a time. Write it like 07:00, 7am, 2h30m or 2030-01-31T07:00."
        raise FieldError(message, field, "moment") from error
    if not now < moment <= now + _FURTHEST_DAYS * 86400:
        raise FieldError(f"{text} is not within the next {_FURTHEST_DAYS} days.", field, "too_far", str(_FURTHEST_DAYS))
    return moment


def _next_time_of_day(clock: re.Match[str], now: float) -> float:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError("an hour above 12 has no am or pm")
        hour %= 12
    elif not clock["minute"]:
        raise ValueError("a bare number could be a time or a span")
    if clock["half"] == "p":
        hour += 12
    moment = datetime.fromtimestamp(now).replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    while moment.timestamp() <= now:
        moment += timedelta(days=1)
    return moment.timestamp()
