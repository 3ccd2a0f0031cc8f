"""Everything that is particular to one agent program.

A harness is a package with one module for each part that it offers (`watcher`, `installer`, `runner`, ...).
Parts load on demand, so that a command pays only for the one it uses.
"""

import functools
import re
from importlib import import_module
from types import ModuleType
from typing import Any

from jarvis.core import plugins
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home

BUILT_IN = {"claude": "Claude Code", "codex": "Codex"}
ACP = "acp"

_PARTS = ("watcher", "installer", "launch", "transcripts", "history", "usage", "quota", "runner", "login")
_NEEDS = {"transcripts": ("history", "usage", "launch"), "runner": ("login",)}


async def _do_nothing(*_: object) -> None:
    pass


_OPTIONAL: dict[str, dict[str, object]] = {
    "runner": {"ALSO_GUARDED": (), "GUARDED_IN_REPOSITORY": (), "uses_gateway": lambda: False, "put_away": _do_nothing}
}
"""What a plugin's part may leave out of its contract, and gets in its place."""


def part(harness: str, name: str) -> Any:
    """One module of one harness. The module of the same name in this package says what it must hold."""
    if harness in (*BUILT_IN, ACP):
        return import_module(f"{__name__}.{harness}.{name}")
    if harness not in offering(name):
        raise JarvisError(f"No plugin that is enabled gives {title(harness)} a `{name}` part. See `jarvis plugins`.")
    return getattr(_plugged()[harness], name)


def offering(name: str) -> tuple[str, ...]:
    """The harnesses that have this part."""
    return (*BUILT_IN, *(harness for harness, package in _plugged().items() if hasattr(package, name)))


def title(harness: str) -> str:
    return BUILT_IN.get(harness) or str(getattr(_plugged().get(harness), "TITLE", harness))


def config_folders() -> list[str]:
    """Of each account of the built-in harnesses. They hold logins, settings and transcripts."""
    return [str(folder) for harness in BUILT_IN for folder in import_module(f"{__name__}.{harness}").config_dirs()]


@functools.cache
def _plugged() -> dict[str, ModuleType]:
    return dict(plugins.load(Home(), "harnesses", _with_parts))


def _with_parts(harness: str, package: ModuleType) -> tuple[str, ModuleType]:
    """A plugin's parts load at once, so that a broken one is left out whole."""
    from importlib.util import find_spec

    if harness in (*BUILT_IN, ACP) or not re.fullmatch(r"[a-z][a-z0-9]*", harness):
        raise ValueError("a harness needs a name of its own, in lowercase letters and digits")
    parts = {name for name in _PARTS if find_spec(f"{package.__name__}.{name}")}
    if missing := {"watcher", *(needed for name in parts for needed in _NEEDS.get(name, ()))} - parts:
        raise ValueError(f"it lacks these parts: {', '.join(sorted(missing))}")
    for name in parts:
        held = vars(import_module(f"{package.__name__}.{name}"))
        held |= _OPTIONAL.get(name, {}) | held
    return harness, package
