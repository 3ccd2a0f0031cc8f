"""Registers Jarvis's hook in Gemini CLI's settings."""

import os
from pathlib import Path

from jarvis.harness.installer import Check, Installer
from jarvis.harness.patches import Hooks, Patch

_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "Notification", "AfterAgent", "SessionEnd")
_TIMEOUT_MS = 5000


class GeminiInstaller(Installer):
    folder_variable = "GEMINI_CLI_HOME"
    headless_words = ("-h", "--help", "-v", "--version", "-p", "--prompt", "--acp")

    @staticmethod
    def current_folder() -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"

    def patches(self) -> list[Patch]:
        timeouts = dict.fromkeys(_EVENTS, _TIMEOUT_MS)
        return [Hooks(self.folder / "settings.json", "hooks that report to Jarvis", self.home.hook, "gemini", timeouts)]

    def checks(self) -> list[Check]:
        return []


create = GeminiInstaller
