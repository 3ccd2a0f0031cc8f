"""Starts Claude Code headless, for a run."""

import asyncio
import contextlib
import json
import os
from pathlib import Path
from typing import Any

from jarvis.harness import helpers, shell
from jarvis.harness.claude import access, config_dirs, confinement, guidance, project, sandbox, servers, skills, stream
from jarvis.harness.providers import has_gateway, provider_in
from jarvis.harness.runner import Ending, Job, Reporter

ALSO_GUARDED = (
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules", ".ripgreprc"),
    *(".vscode", ".idea", ".mcp.json"),
    *(f".claude/{name}" for name in ("settings.json", "settings.local.json", "launch.json", "scheduled_tasks.json")),
    *(f".claude/{name}" for name in ("agents", "commands", "hooks", "skills", "workflows", "output-styles")),
    *(f".claude/{name}" for name in ("routines", "loop.md", ".cc-writes")),
)
"""By Claude Code's sandbox itself."""
GUARDED_IN_REPOSITORY = (
    ".claude/.cc-writes",
    *(f".git/{name}" for name in ("NOTES_MERGE_WORKTREE", "config.worktree", "glab-cli", "remotes", "worktrees")),
    ".git/objects/info/alternates",
    *(f".git/{folder}/.claude-sandbox-noreplace" for folder in ("info", "lfs", "lfs/tmp")),
    *(f".git/objects/{folder}/.claude-sandbox-noreplace" for folder in ("info", "info/commit-graphs")),
)

Json = dict[str, Any]

_LINE_BYTES = 64 << 20
_EXIT_SECONDS = 5


def variables() -> tuple[str, ...]:
    return access.VARIABLES


def paid_variables() -> tuple[str, ...]:
    return access.PAID_VARIABLES


def uses_gateway() -> bool:
    return access.uses_gateway()


def logins() -> tuple[str, ...]:
    return tuple(str(folder / ".credentials.json") for folder in config_dirs())


def project_settings() -> tuple[str, ...]:
    return ".claude", ".mcp.json"


def judges() -> tuple[tuple[str | None, str | None], ...]:
    return ("sonnet", None), ("opus", None)


async def put_away(job: Job, session: str) -> None:
    """Do nothing, as `claude --continue` passes over headless sessions."""


async def run(job: Job, reporter: Reporter) -> Ending:
    if has_gateway(os.environ) and not access.gets_users_keys(job):
        return Ending("refused", access.KEYLESS_GATEWAY)
    os.environ.update(access.network_variables())  # for this process too, as it serves the run's way to registries
    problem = job.declares("Bash") and confinement.sandbox_problem(job)
    if problem and not job.attended:
        return Ending("refused", f"It needs a shell, and {problem}")
    sandboxed = job.declares("Bash") and not problem
    if job.trusted_project:
        job = project.equipped(job, helpers.folder_for(reporter.folder))
    variables = access.environment(os.environ)
    if job.context_window:
        variables["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(job.context_window)
    if not job.dialogue:
        variables["CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"] = "1"
    settings = confinement.settings_for(job, sandboxed=sandboxed)
    if not job.sandbox:
        return await _converse(job, reporter, settings, variables)
    withheld = shell.withheld([*variables, *settings["env"]], (*access.VARIABLES, *access.PAID_VARIABLES))
    async with sandbox.prepared(job, job.sandbox, helpers.folder_for(reporter.folder), withheld) as setup:
        return await _converse(job, reporter, confinement.narrowed(settings, setup), variables | setup.variables)


async def _converse(job: Job, reporter: Reporter, settings: Json, variables: dict[str, str]) -> Ending:
    pipe = asyncio.subprocess.PIPE
    complaints = Path(reporter.folder, "stderr")
    command = _command(job, Path(reporter.folder), settings)
    if job.trusted_project:
        command += skills.flags(job, helpers.folder_for(reporter.folder))
    with complaints.open("wb") as stderr:
        child = await asyncio.create_subprocess_exec(
            *command, cwd=job.cwd, env=variables, stdin=pipe, stdout=pipe, stderr=stderr, limit=_LINE_BYTES
        )
    ending = await (stream.Dialogue if job.dialogue else stream.Conversation)(job, reporter, child).hold()
    with contextlib.suppress(TimeoutError):  # it saves its transcript on the way out
        await asyncio.wait_for(child.communicate(b""), _EXIT_SECONDS)
    return ending or Ending("failed", f"Claude Code gave no result. {complaints.read_text(errors='replace')[-1000:]}")


def _command(job: Job, folder: Path, settings: Json) -> list[str]:
    """Settings go in files, because a command line is public and they can hold keys."""
    mcp_servers = servers.for_dialogue(job) | job.mcp_servers
    files = {
        "--settings": json.dumps(settings),
        "--mcp-config": mcp_servers and json.dumps({"mcpServers": mcp_servers}),
        "--append-system-prompt-file": not job.dialogue and guidance.instructions(job),
        "--system-prompt-file": job.dialogue and job.dialogue.instructions,
    }
    provider = provider_in(os.environ)
    options = {
        "--model": job.model,
        "--effort": job.effort,
        "--max-budget-usd": (not provider or stream.can_price(provider.model)) and job.budget_usd,
        "--max-turns": job.max_turns,
        "--json-schema": job.schema and json.dumps(job.schema),
    }
    for flag, text in files.items():
        if text:
            (folder / flag.lstrip("-")).write_text(text, "utf-8")
            options[flag] = str(folder / flag.lstrip("-"))
    return [
        *(job.command or ["claude"]),
        *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
        *("--setting-sources=", "--strict-mcp-config", "--permission-mode=default", "--permission-prompt-tool=stdio"),
        *(f"{flag}={value}" for flag, value in options.items() if value),
        *(("--include-partial-messages", "--no-session-persistence") if job.dialogue else ("--replay-user-messages",)),
        *confinement.tool_flags(job),
    ]
