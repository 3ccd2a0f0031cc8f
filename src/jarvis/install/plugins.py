"""Listing plugins, and turning them on and off."""

from importlib.metadata import Distribution, entry_points
from typing import NamedTuple, get_args

from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.manifests import Needs, agree_to, agreed_to, needs_of
from jarvis.core.plugins import Kind, enabled, normal
from jarvis.install.setup import take_out


class Plugin(NamedTuple):
    name: str
    version: str | None
    """None if it is enabled, but no longer installed."""
    enabled: bool
    adds: dict[Kind, list[str]]
    needs: Needs | None = None
    """None if its manifest cannot be read."""
    held: str | None = None
    """Why it cannot run as it is."""


def find_plugins(home: Home) -> list[Plugin]:
    """Return the plugins that are installed or enabled, without importing any."""
    on = set(map(normal, enabled(home)))
    found: dict[str, Plugin] = {}
    for kind in get_args(Kind):
        for entry in entry_points(group=f"jarvis.{kind}"):
            if entry.dist:
                name = normal(entry.dist.name)
                if name not in found:
                    found[name] = _described(home, entry.dist, is_on=name in on)
                found[name].adds.setdefault(kind, []).append(entry.name)
    return sorted([*found.values(), *(Plugin(name, None, True, {}) for name in on - found.keys())])


def find_plugin(home: Home, name: str, *, installed: bool) -> Plugin:
    plugin = next((each for each in find_plugins(home) if each.name == normal(name)), None)
    if not plugin or (installed and not plugin.version):
        raise NotFoundError(f"No plugin called {name!r} is installed beside Jarvis. See `jarvis plugins`.")
    return plugin


def turn_on(home: Home, name: str, shown: Needs) -> None:
    home.claim()
    agree_to(home, name, shown)
    _write(home, {*map(normal, enabled(home)), name})


def turn_off(home: Home, plugin: Plugin) -> None:
    """Disable a plugin, after taking its hooks out of its agent's files."""
    home.claim()
    take_out(home, plugin.adds.get("harnesses", ()))
    _write(home, set(map(normal, enabled(home))) - {plugin.name})


def _described(home: Home, distribution: Distribution, *, is_on: bool) -> Plugin:
    plugin = Plugin(normal(distribution.name), distribution.version, is_on, {})
    try:
        needs = needs_of(distribution)
        plugin = plugin._replace(needs=needs)
        if is_on:
            more = needs.beyond(agreed_to(home, plugin.name))
            if more:
                return plugin._replace(held=f"It now also needs {'; '.join(more)}.")
    except InvalidError as error:
        return plugin._replace(held=str(error))
    return plugin


def _write(home: Home, names: set[str]) -> None:
    write_text(home.plugins, "".join(f"{name}\n" for name in sorted(names)))
