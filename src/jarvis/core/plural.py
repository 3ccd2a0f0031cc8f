"""Counting and listing things in English messages. Text that is translated uses `core.languages`."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, as in "1 run" or "3 runs"."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Return the names as a sentence lists them, as in "a, b and c"."""
    *others, last = names
    if not others:
        return last
    return f"{', '.join(others)} {conjunction} {last}"
