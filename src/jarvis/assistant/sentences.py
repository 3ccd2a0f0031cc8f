"""Cutting a stream of text into sentences, so that the first is spoken while the rest is being written."""

import re

_BREAK = re.compile(r"(?P<fence>```|~~~)[\s\S]*?(?:(?P=fence)|\Z)|(?P<end>\n|(?<=[.!?…])[\"»”)]? +(?=[^\sa-zа-яё]))")
_UNFINISHED = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|St|vs|e\.g|i\.e|[A-ZА-Я])|^\s*\d+)\.$")


def finished(text: str, start: int) -> tuple[list[str], int]:
    """Return the whole sentences after `start`, and where the rest begins. A block of code stays in one piece."""
    found = []
    for mark in _BREAK.finditer(text, start):
        if mark["end"] and (mark["end"] == "\n" or not _UNFINISHED.search(text[start : mark.start()])):
            found.append(text[start : mark.end()].strip())
            start = mark.end()
    return [sentence for sentence in found if sentence], start
