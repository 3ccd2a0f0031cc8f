"""Makes the record of a plugin's harness, which is a package with a `TITLE` and one module for each part."""

import re
from collections.abc import Callable, Collection
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from jarvis.harness.record import PARTS, Harness, Part, Routes

_MEMBERS: dict[Part, str] = {"watcher": "create", "installer": "create", "history": "Reader"}
"""The parts that are one member of their module. Any other part is the whole module."""


def record_of(name: str, package: ModuleType, taken: Collection[str]) -> Harness:
    """Return the record of a plugin's harness. All its parts load at once, so that a broken one is left out whole."""
    if name in taken or not re.fullmatch(r"[a-z][a-z0-9]*", name):
        raise ValueError("a harness needs a name of its own, in lowercase letters and digits")
    parts: dict[str, Any] = {}
    for part in PARTS:
        if find_spec(f"{package.__name__}.{part}"):
            parts[part] = _loaded(package, part)
    title = str(getattr(package, "TITLE", name))
    harness = Harness(name, title, routes=getattr(package, "ROUTES", Routes()), **parts)
    missing = harness.missing_parts()
    if not harness.has("watcher"):
        missing.add("watcher")
    if missing:
        raise ValueError(f"it lacks these parts: {', '.join(sorted(missing))}")
    return harness


def _loaded(package: ModuleType, part: Part) -> Callable[[], object]:
    module = import_module(f"{package.__name__}.{part}")
    if part in _MEMBERS:
        member = getattr(module, _MEMBERS[part])
        return lambda: member
    return lambda: module
