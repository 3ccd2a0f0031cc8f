"""Setting up Codex: hooks in `hooks.json`, and trust for exactly those in `config.toml`."""

import contextlib
from dataclasses import dataclass

from jarvis.core.errors import JarvisError
from jarvis.core.tomltext import TomlText
from jarvis.harness.codex import config_dir, releases
from jarvis.harness.codex.trust import Trust
from jarvis.harness.installer import TASK_TOOLS, Check, Installer, is_older
from jarvis.harness.patches import Hooks, Patch

# Codex ignores events that it does not know, so every version gets the same events.
# Trust covers a hook's whole definition: changing a timeout here makes Codex ask every user again.
_TIMEOUTS = {
    "SessionStart": 5,
    "SessionEnd": 3,
    "UserPromptSubmit": 5,
    "PreToolUse": 5,
    "PermissionRequest": 30,
    "PostToolUse": 5,
    "PreCompact": 5,
    "PostCompact": 5,
    "SubagentStart": 5,
    "SubagentStop": 5,
    "Stop": 5,
    "Interrupt": 3,
}
_PLAN_TOOL = ("tools", "update_plan", "enabled")
_TRUST_FIX = "Run `jarvis setup`, or review the hooks with /hooks in Codex."


class CodexInstaller(Installer):
    folder_variable = "CODEX_HOME"
    interactive_commands = ("resume", "fork")
    headless_words = ("-h", "--help", "-V", "--version", "exec", "e", "review", "login", "mcp", "app-server", "queue")
    current_folder = staticmethod(config_dir)

    @property
    def _trust(self) -> Trust:
        summary = f"{len(_TIMEOUTS)} hooks that report to Jarvis"
        background: tuple[str, ...] | None = ()
        if not self.version:  # a change would void their trust, which only Codex can renew
            background = None
        elif self.version >= releases.FIRST_WITH_BACKGROUND_HOOKS:
            background = ("PreToolUse", "PostToolUse")
        hooks = Hooks(self.folder / "hooks.json", summary, self.home.hook, "codex", _TIMEOUTS, background=background)
        summary = "trust for those hooks and no others, so that Codex runs them without asking"
        return Trust(self.folder / "config.toml", summary, hooks)

    def patches(self) -> list[Patch]:
        trust = self._trust
        return [trust.hooks, trust, _PlanTool(trust.path, "the plan tool", option=TASK_TOOLS)]

    def activate(self) -> None:
        if self.program:
            self._trust.grant(self.program)

    def deactivate(self) -> None:
        with contextlib.suppress(JarvisError):  # with no shared daemon, there is nobody to tell
            self._trust.reload()

    def checks(self) -> list[Check]:
        if not self.program:
            return []
        checks = [self._check_trust(self.program)]
        if is_older(self.version, releases.FIRST_TO_START_ITS_DAEMON):
            detail = "This version does not start its shared daemon. Without it, approvals stay in the terminal."
            checks.append(Check("daemon", "warning", detail, f"{releases.GAIN_DAEMON}."))
        return checks

    def _check_trust(self, program: str) -> Check:
        try:
            hooks = self._trust.listed(program)
        except JarvisError as error:
            return Check("trust", "broken", str(error), _TRUST_FIX)
        untrusted = [hook.event_name for hook in hooks if hook.trust_status != "trusted"]
        if untrusted:
            return Check("trust", "broken", f"Codex does not trust the hooks for {', '.join(untrusted)}.", _TRUST_FIX)
        disabled = [hook.event_name for hook in hooks if not hook.enabled]
        if disabled:
            fix = "Turn them on with /hooks in Codex."
            return Check("trust", "broken", f"The hooks for {', '.join(disabled)} are turned off.", fix)
        return Check("trust", "ok", f"Codex trusts Jarvis's {len(hooks)} hooks.")


@dataclass
class _PlanTool(Patch):
    def apply(self, text: str | None) -> str:
        config = TomlText(text or "")
        config.put(*_PLAN_TOOL, value=True)
        return config.text

    def undo(self, text: str, original: str | None) -> str:
        config = TomlText(text)
        if config.get(*_PLAN_TOOL) is True:
            config.put(*_PLAN_TOOL, value=TomlText(original or "").get(*_PLAN_TOOL))
        return config.text


create = CodexInstaller
