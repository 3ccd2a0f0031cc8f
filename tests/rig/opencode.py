"""The real OpenCode, installed on a scratch machine so that it opens straight at its prompt."""

import json

from tests.rig import chat
from tests.rig.releases import PACKAGES
from tests.rig.terminal import Terminal


class OpenCode:
    name = "opencode"
    api = chat
    dialog = "Permission required"

    def __init__(self, machine):
        self.machine = machine
        self.model = chat.Chat()
        machine.on_close.callback(self.model.close)
        (machine.bin / "opencode").symlink_to(min(PACKAGES.glob("opencode-*-*/bin/opencode")))
        self.home = machine.home / ".config" / "opencode"
        # Without these it spends over a minute trying to install its plugins' library.
        (self.home / "node_modules").mkdir(parents=True)
        library = {"dependencies": {"@opencode-ai/plugin": "*"}}
        (self.home / "package.json").write_text(json.dumps(library))
        (self.home / "package-lock.json").write_text(json.dumps({"packages": {"": library}}))
        self.configure()
        machine.env |= {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}

    def configure(self, **settings):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {chat.MODEL: {"cost": {"input": 1, "output": 10, "cache_read": 0.1}}},
        }
        usual = {"model": f"scripted/{chat.MODEL}", "permission": {"bash": "ask"}, "provider": {"scripted": provider}}
        (self.home / "opencode.json").write_text(json.dumps(usual | settings, indent=2) + "\n")

    def shell(self, command):
        return chat.tool("bash", command=command, description="Run a command")

    def open(self, *arguments, ready="ctrl+p", **options):
        terminal = Terminal(self.machine, "opencode", *arguments, **options)
        terminal.shows(ready, timeout=90)
        return terminal
