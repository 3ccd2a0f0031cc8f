"""The real pi, installed on a scratch machine so that it opens straight at its prompt."""

import json

from tests.rig import chat
from tests.rig.releases import PACKAGES, use_recent_node
from tests.rig.terminal import Terminal


class Pi:
    name = "pi"
    api = chat

    def __init__(self, machine):
        self.machine = machine
        self.model = chat.Chat()
        machine.on_close.callback(self.model.close)
        use_recent_node(machine)
        (machine.bin / "pi").symlink_to((PACKAGES / ".bin" / "pi").resolve())
        self.home = machine.home / ".pi" / "agent"
        self.home.mkdir(parents=True)
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": chat.MODEL}],
        }
        (self.home / "models.json").write_text(json.dumps({"providers": {"scripted": provider}}))
        self.configure()
        machine.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def configure(self, **settings):
        usual = {"defaultProvider": "scripted", "defaultModel": chat.MODEL}
        (self.home / "settings.json").write_text(json.dumps(usual | settings, indent=2) + "\n")

    def shell(self, command):
        return chat.tool("bash", command=command)

    def open(self, *arguments, ready=chat.MODEL, **options):
        terminal = Terminal(self.machine, "pi", *arguments, **options)
        terminal.shows(ready, timeout=90)
        return terminal
