"""Values as people type them. Each function returns None for a text that it cannot read."""

import re

SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}

_AMOUNT = r"\d{1,12}(?:[.,]\d{1,9})?"
_NUMBER = re.compile(rf"\$? ?(-?{_AMOUNT}) ?(?:\$|usd|%)?")
_THOUSANDS = re.compile(r"[1-9]\d*,\d{3}$")
_UNITS = {
    "days": "d|days?|д",
    "hours": "h|hrs?|hours?|ч",
    "minutes": "m|mins?|minutes?|м|мин",
    "seconds": "s|secs?|seconds?|с|сек",
}
_SPAN = re.compile(" ?".join(f"(?:(?P<{unit}>{_AMOUNT}) ?(?:{names}))?" for unit, names in _UNITS.items()))
_CLOCK = re.compile(r"(?P<hour>\d{1,2})(?:[:.](?P<minute>[0-5]\d))?(?: ?(?P<half>[ap])\.?m\.?)?")
_NAMED_TIMES = {"noon": "12:00", "midnight": "00:00"}


def read_number(text: str) -> float | None:
    """Read `70`, `$70`, `2,5` or `20%`. `1,000` is refused, as it means one in half of the world."""
    found = _NUMBER.fullmatch(_plain(text))
    if not found or _THOUSANDS.search(found[1]):
        return None
    return float(found[1].replace(",", "."))


def read_span(text: str) -> float | None:
    """Read a length of time such as `90s`, `1h30m` or `2 hours`, as seconds."""
    found = _SPAN.fullmatch(_plain(text))
    if not found or not any(found.groups()):
        return None
    return sum(float(amount.replace(",", ".")) * SECONDS[unit] for unit, amount in found.groupdict("0").items())


def read_clock(text: str) -> str | None:
    """Read a time of day such as `10pm`, `7.30` or `noon`, as HH:MM."""
    typed = _plain(text)
    found = _CLOCK.fullmatch(_NAMED_TIMES.get(typed, typed))
    if not found:
        return None
    hour = int(found["hour"])
    if hour > 23 or (found["half"] and hour > 12):
        return None
    if found["half"]:
        hour %= 12
    if found["half"] == "p":
        hour += 12
    return f"{hour:02}:{found['minute'] or '00'}"


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
