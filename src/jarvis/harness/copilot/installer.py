"""Setting up Copilot CLI: a file of hooks, and an extension that loads only if the user turns extensions on."""

import json
import os
from pathlib import Path

from jarvis.core.errors import InvalidError
from jarvis.harness.copilot import config_dir
from jarvis.harness.copilot.startup import setting
from jarvis.harness.hooks import hook_command
from jarvis.harness.installer import Check, Installer, prints
from jarvis.harness.patches import OwnFile, Patch
from jarvis.harness.relay.script import own_name, script_text

# There is none for tools, since the transcript has them and a hook would hold up each call.
_EVENTS = ("sessionStart", "userPromptSubmitted", "notification", "errorOccurred", "agentStop", "sessionEnd")
_HOOK_SECONDS = 5


class CopilotInstaller(Installer):
    folder_variable = "COPILOT_HOME"
    headless_words = ("-p", "--prompt", "--acp", "-h", "--help", "-v", "--version")
    connection_variables = ("COPILOT_PROVIDER_BASE_URL",)
    current_folder = staticmethod(config_dir)

    @staticmethod
    def is_program(path: str) -> bool:
        """Return whether this is GitHub's agent, and not the `copilot` of AWS."""
        return "/@github/copilot" in os.path.realpath(path) or prints("GitHub Copilot", path, "--version")

    def patches(self) -> list[Patch]:
        name = own_name(self.home)
        hooks = {}
        for event in _EVENTS:
            command = hook_command(self.home.hook, "copilot", event)
            hooks[event] = [{"type": "command", "bash": command, "timeoutSec": _HOOK_SECONDS}]
        return [
            OwnFile(
                self.folder / "hooks" / f"{name}.json",
                f"{len(hooks)} hooks that report to Jarvis",
                json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n",
            ),
            OwnFile(
                self.folder / "extensions" / name / "extension.mjs",
                "an extension that delivers your answers if /experimental is on; Copilot CLI then asks your consent",
                script_text(self.home, "copilot", Path(__file__).with_name("extension.js")),
            ),
        ]

    def checks(self) -> list[Check]:
        try:
            has_no_hooks = setting(self.folder, "disableAllHooks")
            is_experimental = setting(self.folder, "experimental")
        except InvalidError as error:
            return [Check("settings", "warning", str(error), "Correct that file.")]
        if has_no_hooks:
            fix = f"Remove disableAllHooks from the settings in {self.folder}."
            return [Check("hooks", "broken", "All hooks are turned off.", fix)]
        if is_experimental:
            return [Check("extension", "ok", "It is on. Copilot CLI asks for your consent before it loads it.")]
        detail = "It is off, so Jarvis answers and replies only in tmux. `/experimental on` turns it on."
        return [Check("extension", "ok", detail)]


create = CopilotInstaller
