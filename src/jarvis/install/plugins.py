"""Listing plugins, and turning them on and off."""

import re
from importlib.metadata import entry_points
from typing import NamedTuple, get_args

from jarvis.core.errors import NotFoundError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.plugins import Kind, enabled
from jarvis.install.setup import take_out


class Plugin(NamedTuple):
    name: str
    version: str | None
    """None if it is enabled, but no longer installed."""
    enabled: bool
    adds: dict[Kind, list[str]]


def find_plugins(home: Home) -> list[Plugin]:
    """None of them is imported."""
    on = {_normal(name) for name in enabled(home)}
    found: dict[str, Plugin] = {}
    for kind in get_args(Kind):
        for entry in entry_points(group=f"jarvis.{kind}"):
            if entry.dist:
                name = _normal(entry.dist.name)
                plugin = found.setdefault(name, Plugin(name, entry.dist.version, name in on, {}))
                plugin.adds.setdefault(kind, []).append(entry.name)
    return sorted([*found.values(), *(Plugin(name, None, True, {}) for name in on - found.keys())])


def switch(home: Home, name: str, *, on: bool) -> Plugin:
    """A plugin that is turned off first takes its hooks out of its agent's files."""
    known = {plugin.name: plugin for plugin in find_plugins(home)}
    if not (plugin := known.get(_normal(name))) or (on and not plugin.version):
        raise NotFoundError(f"No plugin called {name!r} is installed beside Jarvis. See `jarvis plugins`.")
    home.claim()
    if not on:
        take_out(home, plugin.adds.get("harnesses", ()))
    wanted = (each.name for each in known.values() if (on if each is plugin else each.enabled))
    write_text(home.plugins, "".join(f"{each}\n" for each in wanted))
    return plugin


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
