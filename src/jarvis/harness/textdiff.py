"""A diff to show a person, from the text before and after."""

import difflib
import re
from typing import Any

_MATCHED_LINES = 2000  # past this, matching lines takes too long, and all are shown as replaced
_CONTEXT_LINES = 3
_LINE_NUMBER = re.compile(r"(?<=[-+])\d+")


def diff_of(path: str, changes: list[tuple[Any, Any]]) -> str:
    """Return a unified diff of one file, given the old and the new text of each change."""
    lines = [f"--- {path}", f"+++ {path}"]
    for old, new in changes:
        before = _lines_of(old)
        after = _lines_of(new)
        if len(before) + len(after) > _MATCHED_LINES:
            lines += ["@@", *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
        else:
            lines += list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return "\n".join(lines)


def diff_in_file(path: str, text: str, edits: list[tuple[Any, Any, bool]]) -> str | None:
    """Return a diff with the file's own line numbers and context, or None if the edits do not fit its text.

    An edit is the old text, the new text, and whether every occurrence is replaced.
    """
    edited = text
    for old, new, everywhere in edits:
        if not isinstance(old, str) or not isinstance(new, str) or not old or old not in edited:
            return None
        if edited.count(old) > 1 and not everywhere:
            return None
        edited = edited.replace(old, new)
    before = _lines_of(text)
    after = _lines_of(edited)
    start = max(0, _common_lines(before, after) - _CONTEXT_LINES)
    tail = max(0, _common_lines(before[start:][::-1], after[start:][::-1]) - 2 * _CONTEXT_LINES)
    before = before[start : len(before) - tail]
    after = after[start : len(after) - tail]
    if before == after or len(before) + len(after) > 5 * _MATCHED_LINES:
        return None
    lines = [f"--- {path}", f"+++ {path}"]
    for line in list(difflib.unified_diff(before, after, lineterm=""))[2:]:
        if line.startswith("@@"):
            lines.append(_LINE_NUMBER.sub(lambda number: str(int(number[0]) + start), line))
        else:
            lines.append(line)
    return "\n".join(lines)


def _common_lines(first: list[str], second: list[str]) -> int:
    """Return how many lines two texts begin with in common."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return count
    return min(len(first), len(second))


def _lines_of(text: Any) -> list[str]:
    if not text:
        return []
    return str(text).removesuffix("\n").split("\n")
