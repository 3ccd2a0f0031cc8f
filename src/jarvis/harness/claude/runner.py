"""Starts Claude Code headless, for a run."""

import json
import os
from pathlib import Path
from typing import Any

from jarvis.core.jsonlines import JsonLinesProcess
from jarvis.harness import helpers, shell
from jarvis.harness.claude import (
    access,
    config_dirs,
    confinement,
    guidance,
    managed,
    project,
    sandbox,
    servers,
    skills,
    stream,
    tally,
)
from jarvis.harness.model import Message
from jarvis.harness.providers import has_gateway, provider_in
from jarvis.harness.runner import Ending, Job, Reporter

ALSO_GUARDED = (
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules", ".ripgreprc"),
    *(".vscode", ".idea", ".mcp.json"),
    *(f".claude/{name}" for name in ("settings.json", "settings.local.json", "launch.json", "scheduled_tasks.json")),
    *(f".claude/{name}" for name in ("agents", "commands", "hooks", "skills", "workflows", "output-styles")),
    *(f".claude/{name}" for name in ("routines", "loop.md", ".cc-writes")),
)
"""What Claude Code's sandbox itself guards in a run's folder."""
GUARDED_IN_REPOSITORY = (
    ".claude/.cc-writes",
    *(f".git/{name}" for name in ("NOTES_MERGE_WORKTREE", "config.worktree", "glab-cli", "remotes", "worktrees")),
    ".git/objects/info/alternates",
    *(f".git/{folder}/.claude-sandbox-noreplace" for folder in ("info", "lfs", "lfs/tmp")),
    *(f".git/objects/{folder}/.claude-sandbox-noreplace" for folder in ("info", "info/commit-graphs")),
)

Json = dict[str, Any]

_EXIT_SECONDS = 5
# Left alone, Claude Code starts a response again after ten minutes of which the API has sent only pings.
_THINKING_SECONDS = 1080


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


async def run(job: Job, reporter: Reporter) -> Ending:
    if has_gateway(os.environ) and not access.gets_users_keys(job):
        return Ending("refused", access.KEYLESS_GATEWAY)
    keyless = access.keyless_address_problem(job)
    if keyless:
        return Ending("refused", keyless)
    ignores_rules = managed.ignores_run_rules()
    if ignores_rules:
        if job.dialogue or not job.attended:
            return Ending("refused", managed.NO_UNATTENDED_RUNS)
        reporter.say(Message(role="note", text=managed.ASKS_FOR_EACH_TOOL))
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
        variables.setdefault("CLAUDE_STREAM_IDLE_TIMEOUT_MS", str(_THINKING_SECONDS * 1000))
    settings = confinement.settings_for(job, sandboxed=sandboxed)
    if sandboxed and ignores_rules:  # the sandbox hides paths by the same rules
        settings["sandbox"]["autoAllowBashIfSandboxed"] = False
    if not job.sandbox:
        return await _converse(job, reporter, settings, variables)
    withheld = shell.withheld([*variables, *settings["env"]], (*access.VARIABLES, *access.PAID_VARIABLES))
    async with sandbox.prepared(job, job.sandbox, helpers.folder_for(reporter.folder), withheld) as setup:
        return await _converse(job, reporter, confinement.narrowed(settings, setup), variables | setup.variables)


async def _converse(job: Job, reporter: Reporter, settings: Json, variables: dict[str, str]) -> Ending:
    errors = Path(reporter.folder, "stderr")
    command = _command(job, Path(reporter.folder), settings)
    if job.trusted_project:
        command += skills.flags(job, helpers.folder_for(reporter.folder))
    with errors.open("wb") as log:
        child = await JsonLinesProcess.start("Claude Code", command, cwd=job.cwd, env=variables, log=log)
    if job.dialogue:
        ending = await stream.Dialogue(job, reporter, child).follow()
    else:
        ending = await stream.Conversation(job, reporter, child).follow()
    # It saves its transcript on the way out. A run that is cut short is ended by its supervisor instead.
    await child.stop(grace_seconds=_EXIT_SECONDS)
    return ending or Ending("failed", f"Claude Code gave no result. {errors.read_text(errors='replace')[-1000:]}")


def _command(job: Job, folder: Path, settings: Json) -> list[str]:
    """Return the command that starts Claude Code for a job."""
    command = [
        *(job.command or ["claude"]),
        *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
        *("--setting-sources=", "--strict-mcp-config", "--permission-mode=default", "--permission-prompt-tool=stdio"),
        "--include-partial-messages",  # only these tell a response's output tokens before the turn ends
    ]
    if job.model:
        command.append(f"--model={job.model}")
    if job.effort:
        command.append(f"--effort={job.effort}")
    provider = provider_in(os.environ)
    if job.budget_usd and (not provider or tally.can_price(provider.model)):
        command.append(f"--max-budget-usd={job.budget_usd}")
    if job.max_turns:
        command.append(f"--max-turns={job.max_turns}")
    if job.schema:
        command.append(f"--json-schema={json.dumps(job.schema)}")
    for option, text in _option_files(job, settings).items():
        if text:
            (folder / option).write_text(text, "utf-8")
            command.append(f"--{option}={folder / option}")
    if job.dialogue:
        command.append("--no-session-persistence")
    else:
        command.append("--replay-user-messages")
    return command + confinement.tool_flags(job)


def _option_files(job: Job, settings: Json) -> dict[str, str]:
    """Return the text of each option that is passed as a file. A command line is public, and these can hold keys."""
    files = {"settings": json.dumps(settings)}
    mcp_servers = servers.for_dialogue(job) | job.mcp_servers
    if mcp_servers:
        files["mcp-config"] = json.dumps({"mcpServers": mcp_servers})
    if job.dialogue:
        files["system-prompt-file"] = job.dialogue.instructions
    else:
        files["append-system-prompt-file"] = guidance.instructions(job)
    return files
