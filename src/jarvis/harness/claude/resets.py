"""The reset time in the words of a usage limit, for releases that record it nowhere else."""

import re
from datetime import datetime, timedelta

from jarvis.core.errors import InvalidError
from jarvis.core.periods import find_zone

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_RESETS = re.compile(
    rf"\bresets (?:(?P<weekday>{'|'.join(_DAYS)})"
    rf"|(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?)(?:, (?P<year>\d{{4}}))?)?"
    r",? ?(?:at )?(?P<hour>1[0-2]|[1-9])(?::(?P<minute>[0-5]\d))?\s?(?P<half>[ap])m(?: \((?P<zone>[^)]+)\))?",
    re.IGNORECASE,
)
_FURTHEST_DAYS = 32
_CUT_OFF_SECONDS = 60  # the words leave the seconds out


def reset_time(words: str, at: float) -> float | None:
    """Return the first moment from `at` that fits the reset time in the words, or None."""
    found = _RESETS.search(words)
    if not found:
        return None
    try:
        first = datetime.fromtimestamp(at - _CUT_OFF_SECONDS, find_zone(found["zone"]))
        hour = int(found["hour"]) % 12
        if found["half"].lower() == "p":
            hour += 12
        first = first.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
        for day in (first + timedelta(days) for days in range(_FURTHEST_DAYS)):
            parts = {"weekday": _DAYS[day.weekday()], "month": _MONTHS[day.month - 1], "day": day.day, "year": day.year}
            fits = all(not found[name] or found[name].lower() == str(value) for name, value in parts.items())
            if fits and day.timestamp() > at - _CUT_OFF_SECONDS:
                return day.timestamp()
    except (InvalidError, ValueError, OverflowError):
        pass
    return None
