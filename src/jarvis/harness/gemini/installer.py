"""Setting up Gemini CLI: hooks in its settings."""

from pathlib import Path

from jarvis.harness.gemini import config_dir
from jarvis.harness.gemini.startup import read_config
from jarvis.harness.installer import Check, Installer, is_older
from jarvis.harness.patches import Hooks, Patch

_EVENTS = ("SessionStart", "SessionEnd", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent")
_HOOK_MILLISECONDS = 5000
_HOOK_NAME = "jarvis"
_FIRST_WITH_HOOKS = (0, 26, 0)


class GeminiInstaller(Installer):
    folder_variable = "GEMINI_CLI_HOME"
    headless_words = ("-p", "--prompt", "-h", "--help", "-v", "--version", "--acp", "--experimental-acp", "mcp")
    current_folder = staticmethod(config_dir)

    @property
    def variable_value(self) -> Path:
        return self.folder.parent

    def patches(self) -> list[Patch]:
        timeouts = dict.fromkeys(_EVENTS, _HOOK_MILLISECONDS)
        summary = f"{len(timeouts)} hooks that report to Jarvis"
        path = self.folder / "settings.json"
        return [Hooks(path, summary, self.home.hook, "gemini", timeouts, name=_HOOK_NAME, comments=True)]

    def checks(self) -> list[Check]:
        checks = []
        path = self.folder / "settings.json"
        settings = read_config(path)
        if settings.get("hooksConfig", "enabled") is False:
            checks.append(
                Check("hooks", "broken", "All hooks are turned off.", f"Remove hooksConfig.enabled from {path}.")
            )
        if _HOOK_NAME in settings.expect(list, "hooksConfig", "disabled"):
            fix = f"Type `/hooks enable {_HOOK_NAME}` in Gemini CLI."
            checks.append(Check("hooks", "broken", "Jarvis's hooks are turned off.", fix))
        if is_older(self.version, _FIRST_WITH_HOOKS):
            checks.append(Check("hooks", "warning", "This version runs no hooks by default.", "Upgrade Gemini CLI."))
        return checks


create = GeminiInstaller
