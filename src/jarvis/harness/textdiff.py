"""A diff to show a person, from the text before and after."""

import difflib
from typing import Any

_MATCHED_LINES = 2000  # past this, matching lines takes too long, and all are shown as replaced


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


def _lines_of(text: Any) -> list[str]:
    if not text:
        return []
    return str(text).removesuffix("\n").split("\n")
