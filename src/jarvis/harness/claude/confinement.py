"""The flags and settings that keep a headless Claude Code to what its job declares."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.harness.claude import access, config_dir
from jarvis.harness.claude.sandbox import Setup
from jarvis.harness.guidance import checkout_folders, project_folders
from jarvis.harness.installer import version_of
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import EDITING_TOOLS, READING_TOOLS

_NO_SANDBOX = "there is no OS sandbox here. On Linux, install bubblewrap and socat."
# Earlier ones fail every command when a protected folder is missing, or when they run as root.
_FIRST_WITH_LINUX_SANDBOX = (2, 1, 284)


def sandbox_problem(job: Job) -> str | None:
    """Without a sandbox, Claude Code would warn and carry on."""
    if sys.platform == "darwin":
        return None if shutil.which("sandbox-exec") else _NO_SANDBOX
    try:
        run("bwrap", "--ro-bind", "/", "/", "--unshare-net", "true")
    except JarvisError:
        return _NO_SANDBOX
    if () < version_of(*(job.command or ["claude"])) < _FIRST_WITH_LINUX_SANDBOX:
        return "this release's sandbox cannot hold a run on Linux. Upgrade Claude Code to 2.1.284 or later."
    return None if shutil.which("socat") else _NO_SANDBOX


def settings_for(job: Job, *, sandboxed: bool) -> dict[str, Any]:
    """The user's own settings are not loaded, since their allow rules, hooks and keys would apply too."""
    theirs = access.user_settings()
    deny = [*_rules("Edit", (*job.read_only, str(config_dir()), *job.hidden)), *_rules("Read", job.hidden)]
    deny += _anchored(job.denied_tools, job.cwd) + _anchored(_denied_in(theirs), str(config_dir()))
    for folder, anchor in _settings_folders(job):
        for file in filter(Path.is_file, (folder / ".claude" / f"settings{kind}.json" for kind in ("", ".local"))):
            rules = _denied_in(read_json(file, dict[str, Any]) or {})
            deny += _anchored([*rules, *(rule.replace("(./", "(/", 1) for rule in rules)], str(anchor))
    settings = {
        "disableAllHooks": True,
        "permissions": {
            "allow": _allowed(job, sandboxed),
            "deny": deny,
        },
        **access.settings_for(job, theirs),
    }
    if job.trusted_project:  # the model can run such a command itself, in the sandbox
        settings["disableSkillShellExecution"] = True
    if sandboxed:
        settings["sandbox"] = {
            "enabled": True,
            "failIfUnavailable": True,
            "autoAllowBashIfSandboxed": "Bash" in job.tools,
            "allowUnsandboxedCommands": False,
        }
    return settings


def narrowed(settings: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """Return the settings, kept to what the job's `sandbox` lists."""
    permissions = {
        "allow": settings["permissions"]["allow"] + _rules("Read", setup.may_read) + _rules("Edit", setup.may_edit),
        "deny": settings["permissions"]["deny"] + _rules("Read", setup.may_not_read),
    }
    result = settings | {"permissions": permissions, "env": settings["env"] | setup.variables}
    if "sandbox" in settings:
        result["sandbox"] = settings["sandbox"] | setup.sandbox
    return result


def tool_flags(job: Job) -> list[str]:
    """An allow rule removes nothing, so an unattended run is also given the list of tools that exist."""
    if job.attended:
        return []
    names = dict.fromkeys(tool.partition("(")[0] for tool in job.tools or READING_TOOLS)
    if job.sandbox and "Bash" in names:
        names["TaskStop"] = None  # for a command in the background
    return ["--tools", ",".join(name for name in names if not name.startswith("mcp__"))]


def _settings_folders(job: Job) -> list[tuple[Path, Path]]:
    """Return each folder whose deny rules hold, with the folder of the run's tree that they are about."""
    tree = project_folders(job)
    checkout = checkout_folders(job)
    pairs = [(folder, folder) for folder in tree]
    pairs += zip(reversed(checkout), reversed(tree), strict=False)
    return list(dict.fromkeys(pairs))


def _denied_in(settings: dict[str, Any]) -> list[str]:
    return [rule for rule in _part(settings, "permissions").get("deny") or () if isinstance(rule, str)]


def _anchored(rules: Iterable[str], folder: str) -> list[str]:
    """`/path` is relative to the file that holds the rule, which for a run is not where it was written."""
    start = rf"^({'|'.join((*EDITING_TOOLS, *READING_TOOLS))})\(/(?!/)"
    return [re.sub(start, lambda found: f"{found[1]}(/{_escaped(folder)}/", rule) for rule in rules]


def _allowed(job: Job, sandboxed: bool) -> list[str]:
    """A bare Edit or Read would cover the whole disk."""
    rules = _rules("Read", job.readable)
    for tool in job.tools:
        name, _, pattern = tool.removesuffix(")").partition("(")
        if name in EDITING_TOOLS:
            inside = os.path.normpath(os.path.join(job.cwd, pattern or "**"))
            rules += [f"Edit(/{_escaped(job.cwd)}{inside.removeprefix(job.cwd)})"] * job.is_inside(inside)
        elif name not in READING_TOOLS and (name != "Bash" or sandboxed):
            rules.append(tool)
    return rules


def _rules(tool: str, paths: Iterable[str]) -> list[str]:
    return [
        f"{tool}(/{_escaped(path)}{'/**' * os.path.isdir(path)})" for path in paths
    ]  # a bare name covers a folder too


def _escaped(path: str) -> str:
    return "".join(f"\\{character}" if character in "[]*?()\\" else character for character in path)


def _part(settings: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := settings.get(name), dict) else {}
