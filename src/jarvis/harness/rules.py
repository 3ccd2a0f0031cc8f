"""Rules such as `Edit(docs/**)`, in Claude Code's syntax, for harnesses that take only paths."""

import glob
import os
from collections.abc import Iterable


def patterns_of(rules: Iterable[str], tools: tuple[str, ...]) -> list[str]:
    """Of the rules that name one of these tools and have a pattern."""
    parts = (rule.removesuffix(")").partition("(") for rule in rules)
    return [pattern for name, _, pattern in parts if name in tools and pattern]


def absolute(pattern: str, folder: str) -> str:
    """`//` starts at the root, `~/` at home, and anything else in the folder."""
    if pattern.startswith(("//", "~/")):
        return os.path.expanduser(pattern.removeprefix("/"))
    return os.path.normpath(os.path.join(folder, pattern.lstrip("/")))


def paths_of(patterns: Iterable[str], folder: str) -> list[str]:
    """Those that exist. As in a .gitignore, a bare name fits at any depth."""
    found = []
    for pattern in patterns:
        whole = absolute(pattern if "/" in pattern.rstrip("/") else f"**/{pattern}", glob.escape(folder))
        found += glob.glob(whole.removesuffix("/**"), recursive=True, include_hidden=True)
    return found
