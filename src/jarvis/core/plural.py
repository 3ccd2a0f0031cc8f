"""Counting things in English messages. Text that is translated uses `core.languages`."""


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, as in "1 run" or "3 runs"."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"
