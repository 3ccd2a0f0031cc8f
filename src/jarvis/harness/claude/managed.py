"""Reads the settings that an organisation imposes on Claude Code. No flag or file of the user's overrides them."""

import contextlib
import getpass
import plistlib
import sys
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.core.reading import read_bytes
from jarvis.harness.claude import config_dir
from jarvis.harness.installer import Check

_RULES_ONLY = "allowManagedPermissionRulesOnly"
_NO_HOOKS = ("disableAllHooks", "allowManagedHooksOnly")
_PROFILE = "com.anthropic.claudecode.plist"

_IGNORES_RULES = f"Your organisation sets {_RULES_ONLY}, so Claude Code ignores the rules that confine a run."
NO_UNATTENDED_RUNS = f"{_IGNORES_RULES} Use a Codex lane for unattended work, or ask your administrator."
ASKS_FOR_EACH_TOOL = f"{_IGNORES_RULES} It asks you for each tool that your organisation's own rules do not allow."


def settings() -> dict[str, Any]:
    """Return the managed settings for the current account."""
    merged: dict[str, Any] = {}
    for _, found in _sources(config_dir()):
        variables = merged.get("env")
        merged |= found
        if isinstance(variables, dict) and isinstance(found.get("env"), dict):  # a drop-in adds to these
            merged["env"] = variables | found["env"]
    return merged


def ignores_run_rules() -> bool:
    """Return whether Claude Code would ignore the permission rules that Jarvis gives a run."""
    return bool(settings().get(_RULES_ONLY))


def checks(account: Path) -> list[Check]:
    """Return a check for each managed setting that keeps a part of Jarvis from working, with the file that sets it."""
    set_in: dict[str, Path] = {}
    for path, found in _sources(account):
        for name in (*_NO_HOOKS, _RULES_ONLY):
            if found.get(name):
                set_in[name] = path
            elif name in found:
                set_in.pop(name, None)
    results = []
    for name, path in set_in.items():
        cause = f"Your organisation sets {name} in {path}"
        if name == _RULES_ONLY:
            detail = f"{cause}, so unattended runs on Claude Code are refused, and other runs ask for each tool."
            results.append(Check("runs", "warning", detail, "Use a Codex lane, or ask your administrator."))
        else:
            detail = f"{cause}, so Jarvis's hooks do not run, and requests can be answered only in the terminal."
            results.append(Check("hooks", "broken", detail, "Ask your administrator to allow your own hooks."))
    return results


def _sources(account: Path) -> list[tuple[Path, dict[str, Any]]]:
    """Return each file of managed settings with its content. A later one overrides an earlier one."""
    folder = Path("/etc/claude-code")
    profiles: list[Path] = []
    if sys.platform == "darwin":
        folder = Path("/Library/Application Support/ClaudeCode")
        preferences = Path("/Library/Managed Preferences")
        profiles = [preferences / _PROFILE, preferences / getpass.getuser() / _PROFILE]
    paths = [
        folder / "managed-settings.json",
        *sorted(folder.glob("managed-settings.d/[!.]*.json")),
        *profiles,
        account / "remote-settings.json",  # Claude Code's copy of what the organisation sets on claude.ai
    ]
    return [(path, _read(path)) for path in paths]


def _read(path: Path) -> dict[str, Any]:
    with contextlib.suppress(JarvisError, OSError, ValueError, TypeError, ExpatError):  # Claude Code reports these
        if path.suffix == ".plist":
            return dict(plistlib.loads(read_bytes(path)))
        return read_json(path, dict[str, Any]) or {}
    return {}
