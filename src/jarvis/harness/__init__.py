"""Everything that is particular to one agent program.

A harness is a package with one module for each part that it offers (`watcher`, `installer`, `conversation`, ...).
Parts load on demand, so that a command pays only for the one it uses.
"""

from importlib import import_module
from typing import Any

TITLES = {"claude": "Claude Code", "codex": "Codex"}
NAMES = tuple(TITLES)


def part(harness: str, name: str) -> Any:
    """One module of one harness. The module of the same name in this package says what it must hold."""
    return import_module(f"{__name__}.{harness}.{name}")
