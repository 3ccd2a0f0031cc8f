"""Lets Jarvis's conformance suite work Qwen Code. From a checkout of Jarvis, with this plugin installed in its .venv:

.venv/bin/pytest tests/conformance --driver examples/plugin/tests/driver.py
"""

import json

from tests.conformance.drivers import Driver
from tests.rig import chat
from tests.rig.releases import PACKAGES, use_recent_node
from tests.rig.terminal import Terminal

_SETTINGS = {
    "$version": 4,
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"approvalMode": "default"},
    "ui": {"enableFollowupSuggestions": False},
    "memory": {"enableManagedAutoMemory": False},
}


class Qwen(Driver):
    name = "qwen"
    plugin = "jarvis-example"
    api = chat
    dialog = "allow once"
    new_session = "/clear"

    def __init__(self, machine):
        self.machine = machine
        self.model = chat.Chat()
        machine.on_close.callback(self.model.close)
        use_recent_node(machine)
        (machine.bin / "qwen").symlink_to((PACKAGES / ".bin" / "qwen").resolve())
        (machine.home / ".qwen").mkdir()
        (machine.home / ".qwen" / "settings.json").write_text(json.dumps(_SETTINGS, indent=2))
        machine.env |= {
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_MODEL": chat.MODEL,
        }

    def shell(self, command):
        return chat.tool("run_shell_command", command=command, is_background=False)

    def open(self, *arguments, **options):
        terminal = Terminal(self.machine, "qwen", *arguments, **options)
        terminal.shows("Type your message", timeout=90)
        return terminal


DRIVER = Qwen
