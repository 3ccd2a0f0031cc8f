"""Showing the characters that would otherwise hide or reorder the text around them."""

import re

_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069]"


def plain(text: str) -> str:
    """An agent's text, made safe for a terminal or a notification."""
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)
