"""Plugins: installed packages that add harnesses, alert channels or actions through entry points.

Installing one runs nothing. Only those that `plugins.txt` names are loaded, which also spares every command the search
through all installed packages.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from jarvis.core.home import Home

Kind = Literal["harnesses", "channels", "actions"]
T = TypeVar("T")

problems: dict[str, str] = {}
"""Why a plugin, or a part of one, was left out in this process."""


def enabled(home: Home) -> list[str]:
    try:
        return home.plugins.read_text("utf-8-sig", "replace").split()
    except OSError:
        return []


def load(home: Home, kind: Kind, take: Callable[[str, Any], T]) -> list[T]:
    """`take` gets each entry point's name and object. A plugin that fails there, or to import, harms nothing else."""
    taken = []
    for plugin in enabled(home):
        from importlib.metadata import PackageNotFoundError, distribution

        try:
            entries = distribution(plugin).entry_points.select(group=f"jarvis.{kind}")
        except PackageNotFoundError:
            problems[plugin] = f"The plugin {plugin} is enabled, but not installed beside Jarvis."
            continue
        for entry in entries:
            try:
                taken.append(take(entry.name, entry.load()))
            except Exception as error:
                problems[f"{plugin} {kind} {entry.name}"] = f"Left out {entry.name} of the plugin {plugin}: {error!r}"
    return taken
