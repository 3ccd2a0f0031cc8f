"""Runs OpenCode headless, over ACP. It is set to ask about every tool, so that Jarvis decides."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from jarvis.harness import guidance
from jarvis.harness.acp import session
from jarvis.harness.acp.agent import Agent, Json, xdg_folders
from jarvis.harness.confined import endings
from jarvis.harness.confined.keys import PAID_VARIABLES
from jarvis.harness.confined.permissions import Call
from jarvis.harness.confined.sandboxes import Confinement, Needs
from jarvis.harness.opencode import HARNESS, data_dir, login
from jarvis.harness.opencode.database import database_path, transcript_of
from jarvis.harness.runner import Ending, Job, Reporter

_STREAM_ERROR = re.compile(r'message="stream error" .*error\.error="(?:\w+Error: )?(.*)"\s*\Z')


class OpenCode(Agent):
    harness = "opencode"
    instruction_files = ("AGENTS.md",)
    loads_unasked = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
    can_stay_off_the_web = True

    def needs(self) -> Needs:
        folders = [*xdg_folders("opencode"), os.path.dirname(database_path())]
        for folder in folders:
            os.makedirs(folder, exist_ok=True)
        if os.environ.get("OPENCODE_CONFIG_DIR"):
            folders.append(os.environ["OPENCODE_CONFIG_DIR"])
        # It imports a project's plugins even when it is told to load neither its settings nor any plugin.
        return Needs(folders, ignored=HARNESS.project_config, must_be_files=("opencode.json", "opencode.jsonc"))

    def why_refused(self) -> str | None:
        if self.job.attended and _has_plugins(self.job):
            return "OpenCode would run this project's own plugins. Use --unattended, which hides them, or another lane."
        return None

    def variables(self, confinement: Confinement) -> dict[str, str]:
        config: Json = {
            "default_agent": "build",
            "agent": {"build": {"permission": self._permissions()}, "title": {"disable": True}},
            "experimental": {"continue_loop_on_deny": True},
            "share": "disabled",
            # Each of these would run the project's code, or git on its files, in the process that has the login.
            "formatter": False,
            "lsp": False,
            "snapshot": False,
        }
        if confinement.shell:
            config["shell"] = confinement.shell
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_PURE": "1",
            "OPENCODE_PRINT_LOGS": "1",
            "OPENCODE_LOG_LEVEL": "ERROR",
        }

    def call_of(self, call: Json) -> Call:
        known = super().call_of(call)
        if call.get("kind") == "search" and not known.paths:
            return known._replace(paths=[self.job.cwd])
        return known

    def holds_output(self, path: Path) -> bool:
        return path.is_relative_to(data_dir().resolve() / "tool-output")

    def transcripts(self, session: str) -> list[str]:
        return [transcript_of(session)]

    def limit_in(self, log: str) -> Ending | None:
        error = _STREAM_ERROR.search(log)
        if not error:
            return None
        ending = endings.failure(error[1])
        if ending.outcome != "limit":
            return None
        return ending

    def _permissions(self) -> dict[str, str]:
        """Return its rules, of which the last that fits wins. A request does not say which MCP server it is for."""
        job = self.job
        rules = {"*": "ask"}
        for server in sorted(job.mcp_servers, key=len):
            prefix = re.sub(r"[^\w-]", "_", server)
            rules[f"{prefix}_*"] = "ask"
            rules |= {f"{prefix}_{tool}": "allow" for tool in job.mcp_tools(server)}
        rules |= dict.fromkeys(("read", "edit", "glob", "grep", "bash", "webfetch", "external_directory"), "ask")
        # A subagent has rules of its own, and nobody would see its requests.
        rules |= {"todowrite": "allow", "skill": "allow", "task": "deny", "question": "deny", "websearch": "deny"}
        if job.declares("WebSearch"):
            rules["websearch"] = "allow"
        if not job.attended:
            wanted = {"bash": job.declares("Bash"), "webfetch": job.declares("WebFetch"), "edit": bool(job.editable())}
            rules |= {name: "deny" for name, is_wanted in wanted.items() if not is_wanted}
        return rules


class _OnItsOwnLane(OpenCode):
    def command(self, confinement: Confinement) -> Sequence[str]:
        return [*(self.job.command or ["opencode"]), "acp"]

    async def refusal(self, model: str | None) -> Ending | None:
        if not endings.needs_subscription(self.job):
            return None
        provider = (model or "").partition("/")[0]
        if await asyncio.to_thread(login.has_subscription, self.job.command, provider):
            return None
        return endings.not_a_subscription("opencode", f"OpenCode's provider {provider}")


ACP_AGENT = OpenCode


def _has_plugins(job: Job) -> bool:
    for folder in guidance.project_folders(job):
        settings = (*folder.glob("opencode.json*"), *folder.glob(".opencode/opencode.json*"))
        # A key can be spelled with escapes.
        if any(re.search(r'"plugins?"|\\u00', guidance.text_of(file)) for file in settings):
            return True
        if any(folder.glob(".opencode/plugin*/*")):
            return True
    return False


def variables() -> tuple[str, ...]:
    return "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB", "OPENCODE_DISABLE_*", "OPENCODE_MODELS_*"


def paid_variables() -> tuple[str, ...]:
    return PAID_VARIABLES


def logins() -> tuple[str, ...]:
    database = database_path()
    return str(data_dir() / "auth.json"), str(data_dir() / "mcp-auth.json"), database, f"{database}-wal"


async def run(job: Job, reporter: Reporter) -> Ending:
    return await session.run(_OnItsOwnLane(job), reporter)
