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
from jarvis.harness.installer import is_older, version_of
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import EDITING_TOOLS, READING_TOOLS

_NO_SANDBOX = "there is no OS sandbox here. On Linux, install bubblewrap and socat."
# Earlier ones fail every command when a protected folder is missing, or when they run as root.
_FIRST_WITH_LINUX_SANDBOX = (2, 1, 284)


def sandbox_problem(job: Job) -> str | None:
    """Return why the job's commands cannot be sandboxed, if so. Claude Code itself would warn and carry on."""
    if sys.platform == "darwin":
        if not shutil.which("sandbox-exec"):
            return _NO_SANDBOX
        return None
    try:
        run("bwrap", "--ro-bind", "/", "/", "--unshare-net", "true")
    except JarvisError:
        return _NO_SANDBOX
    if is_older(version_of(*(job.command or ["claude"])), _FIRST_WITH_LINUX_SANDBOX):
        return "this release's sandbox cannot hold a run on Linux. Upgrade Claude Code to 2.1.284 or later."
    if not shutil.which("socat"):
        return _NO_SANDBOX
    return None


def settings_for(job: Job, *, sandboxed: bool) -> dict[str, Any]:
    """Return a run's settings. The user's own are not loaded, as their allow rules, hooks and keys would apply too."""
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
    """Return the flags that limit which tools exist in an unattended run. An allow rule alone removes none."""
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
    permissions = settings.get("permissions")
    if not isinstance(permissions, dict):
        return []
    return [rule for rule in permissions.get("deny") or () if isinstance(rule, str)]


def _anchored(rules: Iterable[str], folder: str) -> list[str]:
    """Return the rules with each `/path` made absolute. It is relative to the settings file that the rule came from."""
    start = rf"^({'|'.join((*EDITING_TOOLS, *READING_TOOLS))})\(/(?!/)"
    return [re.sub(start, lambda found: f"{found[1]}(/{_escaped(folder)}/", rule) for rule in rules]


def _allowed(job: Job, sandboxed: bool) -> list[str]:
    """Return the allow rules for a job's tools, kept to its folder. A bare Edit or Read would cover the whole disk."""
    rules = _rules("Read", job.readable)
    for tool in job.tools:
        name, _, pattern = tool.removesuffix(")").partition("(")
        if name in EDITING_TOOLS:
            inside = os.path.normpath(os.path.join(job.cwd, pattern or "**"))
            if job.is_inside(inside):
                rules.append(f"Edit(/{_escaped(job.cwd)}{inside.removeprefix(job.cwd)})")
        elif name not in READING_TOOLS and (name != "Bash" or sandboxed):
            rules.append(tool)
    return rules


def _rules(tool: str, paths: Iterable[str]) -> list[str]:
    """Return a rule for each path. One that does not exist yet gets its bare name, which covers a folder too."""
    rules = []
    for path in paths:
        pattern = _escaped(path)
        if os.path.isdir(path):
            pattern += "/**"
        rules.append(f"{tool}(/{pattern})")
    return rules


def _escaped(path: str) -> str:
    return re.sub(r"[][*?()\\]", r"\\\g<0>", path)
