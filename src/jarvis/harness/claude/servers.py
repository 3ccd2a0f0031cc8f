"""The MCP servers that the user has given Claude Code, for all projects or for one."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from jarvis.core.jsonfile import read_json
from jarvis.harness.claude import config_dir
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import server_of

_FOLDER = re.compile(r"\$\{(CLAUDE_PROJECT_DIR|PWD)(:-[^}]*)?\}")


def for_dialogue(job: Job) -> dict[str, Any]:
    """Return the user's servers that a dialogue gets. Naming a server, or one of its tools, turns that server on."""
    if not job.dialogue:
        return {}
    theirs = _of_user()
    named = {server_of(tool, map(_spelled, theirs)) for tool in job.tools}
    return {name: server for name, server in theirs.items() if job.dialogue.own_servers or _spelled(name) in named}


def for_project(job: Job) -> tuple[dict[str, Any], list[str]]:
    """Return the servers that a run in a trusted project may use, and the tools of theirs that the user allows.

    Only the user's checkout and own settings are read. The project's shared settings approve and allow nothing.
    """
    assert job.trusted_project
    checkout = Path(job.trusted_project).resolve()
    state = _part(_part(_state(), "projects"), str(checkout))
    settings = [_read(config_dir() / "settings.json"), _read(checkout / ".claude" / "settings.local.json")]
    shared = _part(_read(checkout / ".mcp.json"), "mcpServers")
    local = _part(state, "mcpServers")
    known = _of_user() | shared | local
    spelled = [_spelled(name) for name in known]
    named = {server_of(tool, spelled) for tool in job.tools}
    rules = [rule for each in settings for rule in _texts(_part(each, "permissions"), "allow")]

    servers = {}
    tools = []
    for name, server in known.items():
        if name in job.mcp_servers or not isinstance(server, dict):
            continue
        allowed = [rule for rule in rules if server_of(rule, spelled) == _spelled(name)]
        if name in _texts(state, "disabledMcpServers"):
            allowed = []
        if name in shared and name not in local and not _is_approved(name, [state, *settings]):
            allowed = []
        if allowed or _spelled(name) in named:
            servers[name] = _run_in(checkout, server)
            tools += allowed
    return servers, tools


def _is_approved(name: str, settings: list[dict[str, Any]]) -> bool:
    """Return whether the user has approved a server of the project's .mcp.json."""
    if any(name in _texts(each, "disabledMcpjsonServers") for each in settings):
        return False
    return any(
        each.get("enableAllProjectMcpServers") or name in _texts(each, "enabledMcpjsonServers") for each in settings
    )


def _run_in(checkout: Path, server: dict[str, Any]) -> dict[str, Any]:
    """Return the server, set to start in the checkout. It has no sandbox, so it must not run the worker's files."""
    moved: dict[str, Any] = json.loads(_FOLDER.sub(lambda _: json.dumps(str(checkout))[1:-1], json.dumps(server)))
    enter = f'cd {shlex.quote(str(checkout))} && export CLAUDE_PROJECT_DIR="$PWD"'
    if "command" in moved:
        moved["args"] = ["-c", f'{enter} && exec "$@"', "sh", moved["command"], *moved.get("args", ())]
        moved["command"] = "/bin/sh"
    if "headersHelper" in moved:
        moved["headersHelper"] = f"{enter} || exit\n{moved['headersHelper']}"
    return moved


def _spelled(name: str) -> str:
    """Return a server's name as Claude Code spells it in a tool's name."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)


def _of_user() -> dict[str, Any]:
    return _part(_state(), "mcpServers")


def _state() -> dict[str, Any]:
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        return _read(config_dir() / ".claude.json")
    return _read(Path.home() / ".claude.json")


def _read(file: Path) -> dict[str, Any]:
    return read_json(file, dict[str, Any]) or {}


def _part(settings: dict[str, Any], name: str) -> dict[str, Any]:
    value = settings.get(name)
    if not isinstance(value, dict):
        return {}
    return value


def _texts(settings: dict[str, Any], name: str) -> list[str]:
    value = settings.get(name)
    if not isinstance(value, list):
        return []
    return [each for each in value if isinstance(each, str)]


def read_only_tools(status: dict[str, Any]) -> set[str]:
    """Return the tools that their own servers call read-only, given the answer to `mcp_status`.

    A tool that reaches the open world is left out, as it could carry off what has been read.
    """
    return {
        _spelled(f"mcp__{server.get('name')}__{tool.get('name')}")
        for server in status.get("mcpServers") or ()
        for tool in server.get("tools") or ()
        if (tool.get("annotations") or {}).get("readOnly") is True and not tool["annotations"].get("openWorld")
    }
