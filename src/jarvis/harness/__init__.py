"""Everything that is particular to one agent program, and the list of those programs.

A harness is a package whose `HARNESS` record names the parts that it has. CONTRIBUTING.md shows how to add one.
"""

import functools
from importlib import import_module
from types import ModuleType

from jarvis.core import plugins
from jarvis.core.home import Home
from jarvis.harness.record import Harness, Part

_PACKAGES = ("claude", "codex", "opencode", "pi", "copilot", "gemini")

DEFAULT_HARNESS = "claude"
"""The harness that is meant when none is named."""

ACP = "acp"
"""The harness for any agent that speaks the Agent Client Protocol. It is in no list, as a lane names its program."""


def _record_in(package: str) -> Harness:
    record: Harness = import_module(f"{__name__}.{package}").HARNESS
    return record


_BUILT_IN = {name: _record_in(name) for name in _PACKAGES}

BUILT_IN = {name: harness.title for name, harness in _BUILT_IN.items()}
"""The title of each built-in harness, by its name."""


def find(name: str) -> Harness:
    """Return the record of a harness. An unknown one, such as that of a disabled plugin, has no parts."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if name == ACP:
        return _record_in(ACP)
    return _plugged().get(name) or Harness(name, title=name)


def offering(part: Part) -> tuple[str, ...]:
    """Return the names of the harnesses that have this part, the built-in ones first."""
    return tuple(name for name, harness in (_BUILT_IN | _plugged()).items() if harness.has(part))


def title(name: str) -> str:
    """Return what a harness is called on screen."""
    return find(name).title


def config_folders() -> list[str]:
    """Return the config folder of each account of the built-in harnesses, with its login, settings and transcripts."""
    return [str(folder) for harness in _BUILT_IN.values() for folder in harness.config_dirs()]


@functools.cache
def _plugged() -> dict[str, Harness]:
    return {harness.name: harness for harness in plugins.load(Home(), "harnesses", _record_of_plugin)}


def _record_of_plugin(name: str, package: ModuleType) -> Harness:
    from jarvis.harness.plugged import record_of

    return record_of(name, package, taken=(*BUILT_IN, ACP))
