"""Runs Gemini CLI headless, over ACP."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from jarvis.harness.acp import session
from jarvis.harness.acp.agent import Agent, Json
from jarvis.harness.confined import endings
from jarvis.harness.confined.permissions import Call
from jarvis.harness.confined.sandboxes import Confinement, Needs
from jarvis.harness.gemini import HARNESS, config_dir, config_dirs, login
from jarvis.harness.gemini.transcripts import chats_of
from jarvis.harness.runner import Ending, Job, Reporter

_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
_FOLDERS = "GEMINI_CLI_IDE_WORKSPACE_PATH"
_ASKED = ("run_shell_command", "write_file", "replace", "web_fetch", "read_file", "list_directory")


class Gemini(Agent):
    harness = "gemini"
    loads_unasked = ("GEMINI.md", "AGENTS.md")

    def needs(self) -> Needs:
        config_dir().mkdir(parents=True, exist_ok=True)
        return Needs([str(config_dir())], ignored=(*HARNESS.project_config, ".env"), unwrap=_without_pid_file)

    def why_refused(self) -> str | None:
        for folder in self.job.readable:
            if os.pathsep in folder:
                return f"Gemini CLI cannot be given {folder}, which has a {os.pathsep!r}. Use another lane."
        return None

    def command(self, confinement: Confinement) -> Sequence[str]:
        if not confinement.is_sandboxed:
            return self._program()
        policy = confinement.folder / "policy.toml"
        policy.write_text(self._policy(), "utf-8")
        return [*self._program(), "--admin-policy", str(policy), "--extensions", "none"]

    def variables(self, confinement: Confinement) -> dict[str, str]:
        """Return its variables. It starts MCP servers only in a trusted folder, and reads only those it is given."""
        job = self.job
        # A daemon that was started in an editor's terminal has that editor's folders in this variable.
        variables = {_FOLDERS: os.pathsep.join(job.readable)}
        if confinement.is_sandboxed:
            variables["GEMINI_SANDBOX"] = "false"
        if job.dialogue:  # the folder is Jarvis's own, and empty
            variables[_TRUST] = "true"
        elif job.readable:  # with trust, it would take the instruction files in those folders for the user's
            variables[_TRUST] = "false"
        elif confinement.is_sandboxed:  # the project's settings are hidden from it
            variables[_TRUST] = "true"
        return variables

    def call_of(self, call: Json) -> Call:
        match call:
            case {"field_meta": {"gemini-cli": {"mcp": {"server_name": str(server), "tool_name": str(tool)}}}}:
                return Call("other", name=f"mcp__{server}__{tool}")
            case {"kind": "search", "raw_input": {"dir_path": str(folder)}}:
                call = call | {"locations": [{"path": folder}]}
        return super().call_of(call)

    def holds_output(self, path: Path) -> bool:
        return path.is_relative_to(config_dir().resolve() / "tmp") and "tool-outputs" in path.parts

    def transcripts(self, session: str) -> list[str]:
        chats = [chat for chat in chats_of(self.job.cwd) if chat.stem.endswith(session[:8])]
        of_subagents = [each for chat in chats for each in chat.parent.glob(f"{session}/*.jsonl")]
        return [str(path) for path in (*chats, *of_subagents)]

    def _program(self) -> Sequence[str]:
        return self.job.command

    def _policy(self) -> str:
        """Return rules that outrank the user's own, so that it asks Jarvis and stays off the web."""
        decisions = dict.fromkeys((*_ASKED, "mcp_*"), "ask_user")
        decisions["read_many_files"] = "deny"  # its request does not say which
        if not self.job.declares("WebSearch"):
            decisions["google_web_search"] = "deny"
        rule = "[[rule]]\ntoolName = {}\ndecision = {}\npriority = 900\n"
        return "\n".join(rule.format(json.dumps(tool), json.dumps(decision)) for tool, decision in decisions.items())


class _OnItsOwnLane(Gemini):
    def _program(self) -> Sequence[str]:
        return [*(self.job.command or ["gemini"]), "--acp"]


ACP_AGENT = Gemini


def _without_pid_file(script: str) -> str:
    """Return a command that does not list its background jobs in Gemini's temporary folder, which it cannot see."""
    return re.sub(r"\b_bgpids_file=\S+", "_bgpids_file=/dev/null", script, count=1)


def variables() -> tuple[str, ...]:
    return "GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_*", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT*"


def paid_variables() -> tuple[str, ...]:
    return (
        *("GEMINI_API_KEY*", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_GENAI_USE_VERTEXAI"),
        *("GOOGLE_CLOUD_LOCATION", "GOOGLE_VERTEX_BASE_URL"),
    )


def logins() -> tuple[str, ...]:
    names = ("oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", ".env")
    return tuple(str(folder / name) for folder in config_dirs() for name in names)


async def run(job: Job, reporter: Reporter) -> Ending:
    if endings.needs_subscription(job):
        if login.billing(job.command, os.environ) != "subscription":
            return endings.not_a_subscription("gemini", "Gemini CLI")
        if not job.sandbox and login.is_overridden_in(job.cwd):  # a sandbox hides the project's settings
            return endings.not_a_subscription("gemini", "By this project's .gemini/settings.json, Gemini CLI")
    return await session.run(_OnItsOwnLane(job), reporter)
