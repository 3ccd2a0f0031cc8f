"""The file that setup gives an agent: the relay, followed by that harness's own script."""

import json
from pathlib import Path

from jarvis.core.home import Home
from jarvis.harness.hooks import signature


def script_text(home: Home, harness: str, source: Path) -> str:
    """Return the whole script. It is one file, because an agent loads each file of its folder as a plugin."""
    places = {"harness": harness, "hook": str(home.hook), "socket": str(home.socket)}
    relay = Path(__file__).with_name("relay.js").read_text(encoding="utf-8")
    return relay.replace("__JARVIS__", json.dumps(places)) + "\n" + source.read_text(encoding="utf-8")


def own_name(home: Home) -> str:
    """Return a name for a file in an agent's folder, which neither the user nor another Jarvis home would choose."""
    return f"jarvis-{signature(str(home.root))[:8]}"
