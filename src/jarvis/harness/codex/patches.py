"""Codex's file changes, in each of the shapes that it gives them."""

import os
import re
from collections.abc import Iterable

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_SIGNS = {"add": "+", "delete": "-"}


def patched_paths(patch: str) -> list[str]:
    return _PATCHED_FILE.findall(patch)


def patched_files(patch: str, cwd: str | None) -> tuple[str, ...]:
    return tuple(os.path.realpath(os.path.join(cwd or "/", path)) for path in patched_paths(patch))


def unified_diff(changes: Iterable[tuple[str, str, str, str | None]]) -> str:
    """From (path, kind, text, new path). The text is the whole file for an add or a delete, and otherwise a diff."""
    parts = []
    for path, kind, text, moved_to in changes:
        sign = _SIGNS.get(kind, "")
        before, after = "/dev/null" if sign == "+" else path, "/dev/null" if sign == "-" else moved_to or path
        parts += [f"--- {before}", f"+++ {after}", *(sign + line for line in text.removesuffix("\n").split("\n"))]
    return "\n".join(parts)
