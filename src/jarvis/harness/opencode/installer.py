"""Setting up OpenCode: a plugin that reports to Jarvis and takes its orders."""

import os
from dataclasses import dataclass
from pathlib import Path

from jarvis.core.files import read_text
from jarvis.harness.installer import Check, Installer
from jarvis.harness.opencode import config_dir
from jarvis.harness.patches import OwnFile, Patch
from jarvis.harness.relay.script import own_name, script_text

_NO_RETRIES = "# Added by Jarvis, so that OpenCode starts at once when it is offline.\nfetch-retries=0\n"


@dataclass
class _NoRetries(Patch):
    """With any plugin, OpenCode waits at each start until it has fetched its library, or retried for 70 seconds.

    The lines go first in npm's settings, so that a value of the user's own wins.
    """

    def apply(self, text: str | None) -> str:
        return _NO_RETRIES + self.undo(text or "", None)

    def undo(self, text: str, original: str | None) -> str:
        return text.replace(_NO_RETRIES, "")


class OpenCodeInstaller(Installer):
    folder_variable = "XDG_CONFIG_HOME"
    headless_words = ("run", "serve", "web", "acp", "-h", "--help", "-v", "--version")
    current_folder = staticmethod(config_dir)

    @property
    def variable_value(self) -> Path:
        return self.folder.parent

    def patches(self) -> list[Patch]:
        plugin = self.folder / "plugins" / f"{own_name(self.home)}.js"
        text = script_text(self.home, "opencode", Path(__file__).with_name("plugin.js"))
        patches: list[Patch] = [OwnFile(plugin, "a plugin that reports to Jarvis and delivers your answers", text)]
        for folder in (self.folder, *filter(Path.is_dir, [Path.home() / ".opencode"])):  # its own installer's folder
            npm_settings = folder / ".npmrc"
            if not (folder / "node_modules").is_dir() or _NO_RETRIES in (read_text(npm_settings) or ""):
                patches.append(_NoRetries(npm_settings, "keeps OpenCode from waiting for npm when it is offline"))
        return patches

    def checks(self) -> list[Check]:
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            return [Check("plugin", "broken", "OPENCODE_PURE turns off every plugin.", "Unset OPENCODE_PURE.")]
        return []


create = OpenCodeInstaller
