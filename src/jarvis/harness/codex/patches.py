"""Codex's file changes, in each of the shapes that it gives them."""

import os
from collections.abc import Iterable

from jarvis.core.reading import real_path
from jarvis.harness.calls import patched_paths

_SIGNS = {"add": "+", "delete": "-"}


def patched_files(patch: str, cwd: str | None) -> tuple[str, ...]:
    return tuple(real_path(os.path.join(cwd or "/", path)) for path in patched_paths(patch))


def unified_diff(changes: Iterable[tuple[str, str, str, str | None]]) -> str:
    """Return one diff of changes that are each a path, a kind, a text and a new path.

    The text is the whole file for an add or a delete, and otherwise a diff.
    """
    parts = []
    for path, kind, text, moved_to in changes:
        sign = _SIGNS.get(kind, "")
        before = path
        after = moved_to or path
        if kind == "add":
            before = "/dev/null"
        elif kind == "delete":
            after = "/dev/null"
        parts += [f"--- {before}", f"+++ {after}", *(sign + line for line in text.removesuffix("\n").split("\n"))]
    return "\n".join(parts)
