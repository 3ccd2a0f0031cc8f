"""Rules such as `Edit(docs/**)`, in Claude Code's syntax, for harnesses that take only paths."""

import glob
import os
from collections.abc import Iterable


def patterns_of(rules: Iterable[str], tools: tuple[str, ...]) -> list[str]:
    """Return the pattern of each rule that names one of these tools and has one."""
    parts = (rule.removesuffix(")").partition("(") for rule in rules)
    return [pattern for name, _, pattern in parts if name in tools and pattern]


def absolute(pattern: str, folder: str) -> str:
    """Return a rule's pattern as a full path. `//` starts at the root, `~/` at home, and all else in the folder."""
    if pattern.startswith(("//", "~/")):
        return os.path.expanduser(pattern.removeprefix("/"))
    return os.path.normpath(os.path.join(folder, pattern.lstrip("/")))


def paths_of(patterns: Iterable[str], folder: str) -> list[str]:
    """Return the existing paths that fit the patterns. As in a .gitignore, a bare name fits at any depth."""
    found = []
    for pattern in patterns:
        if "/" not in pattern.rstrip("/"):
            pattern = f"**/{pattern}"
        whole = absolute(pattern, glob.escape(folder))
        found += glob.glob(whole.removesuffix("/**"), recursive=True, include_hidden=True)
    return found
