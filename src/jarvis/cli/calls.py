"""The actions that there are, for a command that has no daemon to ask."""

from importlib import import_module

from jarvis.core.actions import declared_names
from jarvis.core.home import Home
from jarvis.install.plugins import find_plugins


def known_actions(home: Home) -> tuple[set[str], set[str]]:
    """Return Jarvis's own actions, and the first words of plugins' actions, since to know more their code must run."""
    import_module("jarvis.daemon.server")  # and with it every feature
    own = declared_names()
    entries = {entry for plugin in find_plugins(home) for entry in plugin.adds.get("actions", ())}
    return own, entries - {name.partition(".")[0] for name in own}
