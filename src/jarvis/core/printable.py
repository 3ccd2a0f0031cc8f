"""Making text fit to show: short enough, and with no character that hides or reorders the rest."""

import re

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
CONTROL_CHARACTER = f"[{_CONTROLS}]"
"""A pattern. Tab and line feed are not among them."""
_UNSAFE = f"[{_CONTROLS}\u200b\u2028-\u202e\u2066-\u2069]"


def plain(text: str) -> str:
    """Escape the characters in an agent's text that are unsafe in a terminal or a notification."""
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)


def money(dollars: float) -> str:
    """Format an amount of dollars. Less than a cent gets four decimals, so that it does not look like nothing."""
    if 0 < dollars < 0.01:
        return f"${dollars:.4f}"
    return f"${dollars:,.2f}"


def shortened(line: str, characters: int) -> str:
    if len(line) <= characters:
        return line
    return line[: characters - 1] + "…"
