"""Runs Copilot CLI headless, over ACP."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from jarvis.harness.acp import session
from jarvis.harness.acp.agent import Agent, Json, xdg_folders
from jarvis.harness.confined import endings
from jarvis.harness.confined.permissions import Call
from jarvis.harness.confined.sandboxes import Confinement, Needs
from jarvis.harness.copilot import HARNESS, config_dir, config_dirs
from jarvis.harness.runner import Ending, Job, Reporter
from jarvis.harness.transcripts import open_transcript

_SHARED_SETTINGS = (".mcp.json", ".claude", ".vscode/mcp.json")
_OWN_ADDITIONS = ("hooks", "extensions", "installed-plugins", "mcp-config.json", "permissions-config.json")
_SOURCE = re.compile(r"^--- a(/.*)$", re.MULTILINE)


class Copilot(Agent):
    harness = "copilot"
    loads_unasked = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/*.md", ".github/instructions/**/*.md")
    stops_at_denial = True
    takes_effort = True
    takes_model = True
    takes_servers = True  # over ACP it leaves out those that are commands

    def needs(self) -> Needs:
        cache = xdg_folders("copilot")[-1]
        keyring = f"{os.environ.get('XDG_RUNTIME_DIR', '/run')}/bus"
        if sys.platform == "darwin":
            cache = os.path.expanduser("~/Library/Caches/copilot")
            keyring = "~/Library/Keychains"
        for folder in (config_dir(), cache):
            os.makedirs(folder, exist_ok=True)
        ignored = (*HARNESS.project_config, *_SHARED_SETTINGS, *(str(config_dir() / name) for name in _OWN_ADDITIONS))
        return Needs([str(config_dir()), cache, keyring], ignored, finds_own_shell=True)

    def command(self, confinement: Confinement) -> Sequence[str]:
        job = self.job
        command = [*self._program(), "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps", "--no-remote"]
        command.append("--disallow-temp-dir")
        if job.model:
            command.append(f"--model={job.model}")
        if job.effort:
            command.append(f"--reasoning-effort={job.effort}")
        if not job.declares("WebSearch"):
            command.append("--deny-tool=web_search")
        for server in job.mcp_servers:
            for tool in job.mcp_tools(server):
                command.append(f"--allow-tool={server}({tool})".removesuffix("(*)"))
        if job.mcp_servers:
            servers = {name: _server(server) for name, server in confinement.servers().items()}
            path = confinement.folder / "servers.json"
            path.write_text(json.dumps({"mcpServers": servers}), "utf-8")
            command.append(f"--additional-mcp-config=@{path}")
        return command

    def variables(self, confinement: Confinement) -> dict[str, str]:
        return {"COPILOT_ALLOW_ALL": "false", "USE_TGREP": "false"}

    def call_of(self, call: Json) -> Call:
        """Return what a tool call would do. Of a file that is moved, only the diff says where it comes from."""
        match call:
            case {"kind": "edit", "raw_input": {"diff": str(diff)}, "locations": list(locations)}:
                source = _SOURCE.search(diff)
                if not source:
                    return Call("other")
                if source[1] != os.devnull:
                    call = call | {"locations": [*locations, {"path": source[1]}]}
        return super().call_of(call)

    def transcripts(self, session: str) -> list[str]:
        return [str(Path(config_dir(), "session-state", session, "events.jsonl"))]

    def hidden_failure(self, session: str) -> Ending | None:
        """Return the error that ended the turn. Over ACP it is only more text, which the model could also write."""
        error = None
        with contextlib.suppress(OSError, ValueError), open_transcript(self.transcripts(session)[0]) as lines:
            for line in lines:
                match json.loads(line):
                    case {"type": "session.error", "data": dict(data)}:
                        error = data
                    case {"type": "assistant.message"}:
                        error = None
        if not error:
            return None
        if error.get("errorType") in ("rate_limit", "quota"):
            return Ending("limit", str(error.get("message")))
        return endings.failure(str(error.get("message")), error.get("statusCode"))

    def _program(self) -> Sequence[str]:
        return self.job.command


class _OnItsOwnLane(Copilot):
    def _program(self) -> Sequence[str]:
        return [*(self.job.command or ["copilot"]), "--acp"]


ACP_AGENT = Copilot


def _server(server: Json) -> Json:
    """Return its settings for a server in Claude Code's layout."""
    if "command" in server:
        return {"args": [], **server, "type": "local", "tools": ["*"]}
    return {"type": "http", **server, "tools": ["*"]}


def variables() -> tuple[str, ...]:
    return "COPILOT_HOME", "COPILOT_MODEL", "COPILOT_OFFLINE", "COPILOT_GITHUB_TOKEN", "COPILOT_GH_HOST", "GH_HOST"


def paid_variables() -> tuple[str, ...]:
    return ("COPILOT_PROVIDER_*",)


def logins() -> tuple[str, ...]:
    return tuple(str(folder / name) for folder in config_dirs() for name in ("config.json", "mcp-oauth-config"))


async def run(job: Job, reporter: Reporter) -> Ending:
    return await session.run(_OnItsOwnLane(job), reporter)
