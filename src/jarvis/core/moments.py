"""Times as people type them."""

import re
from datetime import datetime, timedelta

from jarvis.core.errors import InvalidError

_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))? ?([ap])\.?m\.?|(\d{1,2})[:.](\d\d)")
_SPAN = re.compile(r"(?:in |\+)?(?:(\d{1,4}(?:\.\d+)?) ?h)? ?(?:(\d{1,5}) ?m(?:in)?)? ?(?:(\d{1,6}) ?s)?")
_FURTHEST_DAYS = 31


def moment_of(text: str, now: float) -> float:
    """A time of day means the next time that the local clock shows it."""
    typed, today = " ".join(text.lower().split()), datetime.fromtimestamp(now)
    try:
        if clock := _CLOCK.fullmatch(typed):
            hour = (
                int(clock[4]) if clock[4] else int(clock[1]) % 12 + 12 * (clock[3] == "p") + 24 * (int(clock[1]) > 12)
            )
            first = today.replace(hour=hour, minute=int(clock[2] or clock[5] or 0), second=0, microsecond=0)
            moment = next(at for days in (0, 1, 2) if (at := (first + timedelta(days=days)).timestamp()) > now)
        elif (span := _SPAN.fullmatch(typed)) and any(span.groups()):
            moment = now + sum(
                float(amount or 0) * unit for amount, unit in zip(span.groups(), (3600, 60, 1), strict=True)
            )
        else:
            moment = datetime.fromisoformat(typed.upper()).timestamp()
    except (ValueError, OverflowError) as error:
        raise InvalidError(f"{text!r} is not a time. Write it like 07:00, 7am, 2h30m or 2030-01-31T07:00.") from error
    if not now < moment <= now + _FURTHEST_DAYS * 86400:
        raise InvalidError(f"{text} is not within the next {_FURTHEST_DAYS} days.")
    return moment
