"""Setting up pi: an extension that reports to Jarvis and takes its orders."""

import os
from pathlib import Path

from jarvis.harness.installer import Check, Installer, is_older, prints
from jarvis.harness.patches import OwnFile, Patch
from jarvis.harness.pi import config_dir
from jarvis.harness.relay.script import own_name, script_text

_FIRST_WITH_SETTLING = (0, 80, 4)


class PiInstaller(Installer):
    folder_variable = "PI_CODING_AGENT_DIR"
    headless_words = ("-p", "--print", "--mode", "--export", "--list-models", "-h", "--help", "-v", "--version")
    current_folder = staticmethod(config_dir)

    @staticmethod
    def is_program(path: str) -> bool:
        """Return whether this is the agent, and not the `pi` that prints digits."""
        return "pi-coding-agent" in os.path.realpath(path) or prints("PI_CODING_AGENT_DIR", path, "--help")

    def patches(self) -> list[Patch]:
        extension = self.folder / "extensions" / f"{own_name(self.home)}.js"
        text = script_text(self.home, "pi", Path(__file__).with_name("extension.js"))
        return [OwnFile(extension, "an extension that reports to Jarvis and delivers your replies", text)]

    def checks(self) -> list[Check]:
        if is_older(self.version, _FIRST_WITH_SETTLING):
            detail = "This version does not tell extensions when a turn is over."
            return [Check("extension", "warning", detail, "Upgrade pi. Under Node.js 20, npm installs an old one.")]
        return []


create = PiInstaller
