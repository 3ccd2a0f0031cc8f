"""Setting up Claude Code: hooks in its settings, and the plugin that carries replies."""

import contextlib
import json
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.core.settings import read_settings
from jarvis.harness.claude import access, config_dir, managed
from jarvis.harness.claude.statusline import statusline_patches
from jarvis.harness.installer import TASK_TOOLS, Check, Installer, Version, is_older
from jarvis.harness.patches import Hooks, JsonValue, OwnFile, Patch, open_json

# The first release on npm that knows each event; those marked () are all in 2.0.0.
# A name that a release does not know blocks its every start with a dialog.
_FIRST_VERSIONS: dict[str, Version] = {
    "SessionStart": (),
    "SessionEnd": (),
    "UserPromptSubmit": (),
    "PreToolUse": (),
    "PermissionRequest": (2, 0, 45),
    "PostToolUse": (),
    "PostToolUseFailure": (2, 0, 56),
    "Notification": (),
    "Stop": (),
    "StopFailure": (2, 1, 78),
    "Interrupt": (2, 1, 335),
    "SubagentStart": (2, 0, 44),
    "SubagentStop": (),
    "PreCompact": (),
    "PostCompact": (2, 1, 76),
    "PostModelSwitch": (2, 1, 251),
}
_FIRST_WITH_PLUGIN = (2, 1, 287)
# From that release on, tool calls are read from the transcript. Only these tools' results need a hook.
# The last two move the transcript, and the hook says where to.
_TOOLS_WITH_HOOK = "TodoWrite|TaskCreate|TaskUpdate|Agent|Task|EnterWorktree|ExitWorktree"
_HOOK_SECONDS = 5
_ANSWER_SECONDS = 86400

_PLUGIN = Path(__file__).with_name("plugin")
_PLUGIN_MARKER = ".installed-by-jarvis"


class ClaudeInstaller(Installer):
    folder_variable = "CLAUDE_CONFIG_DIR"
    headless_words = ("-p", "--print", "-h", "--help", "-v", "--version", "--bg", "--background", "--tmux", "mcp")
    connection_variables = ("ANTHROPIC_BASE_URL", *access.CLOUDS)
    current_folder = staticmethod(config_dir)

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"

    @property
    def _plugin(self) -> Path:
        return self.folder / "skills" / "jarvis"

    def patches(self) -> list[Patch]:
        timeouts = {event: _HOOK_SECONDS for event, first in _FIRST_VERSIONS.items() if self.version >= first}
        if "PermissionRequest" in timeouts:
            timeouts["PermissionRequest"] = _ANSWER_SECONDS
        matchers = {"PostToolUse": ""}
        if self.version >= _FIRST_WITH_PLUGIN:
            del timeouts["PreToolUse"]
            del timeouts["PostToolUseFailure"]
            matchers["PostToolUse"] = _TOOLS_WITH_HOOK
        summary = f"{len(timeouts)} hooks that report to Jarvis"
        task_tools = ("env", "CLAUDE_CODE_ENABLE_TODO_TOOLS")
        patches = [
            Hooks(self._settings, summary, self.home.hook, "claude", timeouts, matchers=matchers),
            JsonValue(self._settings, "the task-list tools", task_tools, "1", option=TASK_TOOLS),
            *statusline_patches(self.home, self._settings),
        ]
        if self._may_use_plugin_folder():
            patches += self._plugin_patches()
        return patches

    def checks(self) -> list[Check]:
        checks = [*managed.checks(self.folder), *self._billing_checks()]
        if open_json(read_text(self._settings)).get("disableAllHooks"):
            fix = f"Remove disableAllHooks from {self._settings}."
            checks.append(Check("hooks", "broken", "All hooks are turned off.", fix))
        if is_older(self.version, _FIRST_WITH_PLUGIN):
            fix = f"Upgrade Claude Code to {'.'.join(map(str, _FIRST_WITH_PLUGIN))} or later."
            detail = "This version takes replies only inside tmux, and shows its quota only to Jarvis's statusline."
            checks.append(Check("plugin", "warning", detail, fix))
        elif not self._may_use_plugin_folder():
            detail = f"{self._plugin} is not this Jarvis's, so it is left alone and replies work only inside tmux."
            checks.append(Check("plugin", "warning", detail, "Rename that folder, then run `jarvis setup`."))
        return checks

    def _billing_checks(self) -> list[Check]:
        """Warn if the default lane bills a subscription, although the user's own sessions are paid another way."""
        if self.folder.resolve() != config_dir().resolve():
            return []
        if access.uses_cloud():
            route = "a cloud provider"
        elif access.uses_gateway():
            route = "a gateway"
        else:
            return []
        with contextlib.suppress(JarvisError):  # doctor has a check of its own for broken settings
            if read_settings(self.home.settings).runs.lane:
                return []
        detail = f"Claude Code is set to use {route}, but runs bill a subscription unless you choose otherwise."
        return [Check("runs", "warning", detail, "To bill it for runs too: `jarvis settings runs.lane claude-api`.")]

    def _may_use_plugin_folder(self) -> bool:
        if self._plugin.is_file() or (self._plugin.is_symlink() and not self._plugin.exists()):
            return False
        owner = read_text(self._plugin / _PLUGIN_MARKER)
        if owner is not None:
            return owner == str(self.home.root) or not Path(owner).exists()
        return not _files(self._plugin)

    def _plugin_patches(self) -> list[Patch]:
        wanted: dict[Path, str] = {}
        if self.version >= _FIRST_WITH_PLUGIN:
            wanted[Path(_PLUGIN_MARKER)] = str(self.home.root)
            for name in _files(_PLUGIN):
                source = (_PLUGIN / name).read_text(encoding="utf-8")
                wanted[name] = source.replace('"__JARVIS_SOCKET__"', json.dumps(str(self.home.socket)))
        contents: dict[Path, str | None] = dict(wanted)
        for name in _files(self._plugin):
            if not wanted:
                contents[name] = None
            elif name not in wanted:  # Claude Code's own files there stay for as long as the plugin does
                contents[name] = read_text(self._plugin / name)
        summary = "a plugin that delivers your replies"
        return [OwnFile(self._plugin / name, summary, content) for name, content in contents.items()]


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


create = ClaudeInstaller
