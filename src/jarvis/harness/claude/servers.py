"""The MCP servers that the user has given Claude Code for all projects."""

import os
import re
from pathlib import Path
from typing import Any

from jarvis.core.jsonfile import read_json
from jarvis.harness.claude import config_dir
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import server_of


def for_dialogue(job: Job) -> dict[str, Any]:
    """Naming a server, or one of its tools, turns that server on."""
    if not job.dialogue:
        return {}
    theirs = _of_user()
    named = {server_of(tool, map(_spelled, theirs)) for tool in job.tools}
    return {name: server for name, server in theirs.items() if job.dialogue.own_servers or _spelled(name) in named}


def _spelled(name: str) -> str:
    """As Claude Code spells it in a tool's name."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)


def _of_user() -> dict[str, Any]:
    folder = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    servers = (read_json(folder / ".claude.json", dict[str, Any]) or {}).get("mcpServers")
    return servers if isinstance(servers, dict) else {}


def read_only_tools(status: dict[str, Any]) -> set[str]:
    """From the answer to `mcp_status`. It is each server's own word.

    A tool that reaches the open world, such as one that fetches an address, could carry off what has been read.
    """
    return {
        _spelled(f"mcp__{server.get('name')}__{tool.get('name')}")
        for server in status.get("mcpServers") or ()
        for tool in server.get("tools") or ()
        if (tool.get("annotations") or {}).get("readOnly") is True and not tool["annotations"].get("openWorld")
    }
