"""Making text fit to show: short enough, and with no character that hides or reorders the rest."""

import re

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
CONTROL_CHARACTER = f"[{_CONTROLS}]"
"""A pattern. Tab and line feed are not among them."""
_UNSAFE = f"[{_CONTROLS}\u200b\u2028-\u202e\u2066-\u2069]"


def plain(text: str) -> str:
    """An agent's text, made safe for a terminal or a notification."""
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)


def money(dollars: float) -> str:
    """Less than a cent must not look like nothing."""
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def shortened(line: str, characters: int) -> str:
    return line if len(line) <= characters else line[: characters - 1] + "…"
