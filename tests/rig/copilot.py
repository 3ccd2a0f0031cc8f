"""The real Copilot CLI, installed on a scratch machine so that it opens straight at its prompt."""

import json

from tests.rig import chat
from tests.rig.releases import PACKAGES
from tests.rig.terminal import Terminal


class Copilot:
    name = "copilot"
    api = chat
    dialog = "Do you want to"

    def __init__(self, machine):
        self.machine = machine
        self.model = chat.Chat()
        machine.on_close.callback(self.model.close)
        (machine.bin / "copilot").symlink_to(min(PACKAGES.glob("@github/copilot-*-*/copilot")))
        self.home = machine.home / ".copilot"
        self.home.mkdir()
        (self.home / "config.json").write_text(json.dumps({"trustedFolders": [str(machine.project)]}))
        machine.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": chat.MODEL,
        }

    def configure(self, **settings):
        (self.home / "settings.json").write_text(json.dumps(settings, indent=2) + "\n")

    def shell(self, command):
        return chat.tool("bash", command=command, description="Run a command")

    def open(self, *arguments, ready="commands", **options):
        terminal = Terminal(self.machine, "copilot", *arguments, **options)
        terminal.shows(ready, timeout=90)
        return terminal
