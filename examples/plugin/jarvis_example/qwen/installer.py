"""Registers Jarvis's hook in Qwen Code's settings."""

import os
from pathlib import Path

from jarvis.harness.installer import Check, Installer
from jarvis.harness.patches import Hooks, Patch

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Notification",
    "Stop",
    "StopFailure",
    "SessionEnd",
)
_TIMEOUT_MS = 5000


class QwenInstaller(Installer):
    folder_variable = "QWEN_HOME"
    headless_words = ("-h", "--help", "-v", "--version", "-p", "--prompt", "--acp")

    @staticmethod
    def current_folder() -> Path:
        return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser()

    def patches(self) -> list[Patch]:
        timeouts = dict.fromkeys(_EVENTS, _TIMEOUT_MS)
        path = self.folder / "settings.json"
        return [Hooks(path, "hooks that report to Jarvis", self.home.hook, "qwen", timeouts, comments=True)]

    def checks(self) -> list[Check]:
        return []


create = QwenInstaller
