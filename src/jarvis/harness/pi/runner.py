"""Runs pi headless, in its RPC mode, with an extension that puts each tool call to Jarvis."""

import asyncio
import json
import shutil
from pathlib import Path

from jarvis.core.jsonlines import JsonLinesProcess
from jarvis.harness.confined import endings
from jarvis.harness.confined.keys import PAID_VARIABLES
from jarvis.harness.confined.meter import Meter
from jarvis.harness.confined.prompts import prompt_for
from jarvis.harness.confined.sandboxes import Confinement, Needs, confined, why_unconfinable
from jarvis.harness.pi import HARNESS, config_dir, config_dirs, login
from jarvis.harness.pi.turn import KINDS, Turn, state_of
from jarvis.harness.runner import Ending, Job, Reporter

_EXIT_SECONDS = 5


def variables() -> tuple[str, ...]:
    return "PI_CODING_AGENT_DIR", "PI_PACKAGE_DIR", "PI_OFFLINE", "PI_TELEMETRY", "PI_CACHE_RETENTION"


def paid_variables() -> tuple[str, ...]:
    return PAID_VARIABLES


def logins() -> tuple[str, ...]:
    return tuple(str(folder / name) for folder in config_dirs() for name in ("auth.json", "models.json"))


async def run(job: Job, reporter: Reporter) -> Ending:
    if job.denied_tools:
        return Ending("refused", f"pi cannot be kept from {job.denied_tools[0]}. Use another lane.")
    config_dir().mkdir(parents=True, exist_ok=True)
    # pi reads the project's choice of a folder for sessions even when it does not trust the project.
    needs = Needs([str(config_dir())], ignored=(*HARNESS.project_config, str(config_dir() / "mcp.json")))
    problem = why_unconfinable(job, needs)
    if problem:
        return Ending("refused", problem)
    async with confined(job, reporter, needs) as confinement:
        command, environment = _launch(job, confinement)
        process = await JsonLinesProcess.start("pi", command, cwd=job.cwd, env=environment)
        try:
            return await _converse(process, job, reporter, confinement)
        finally:
            await process.stop(_EXIT_SECONDS)


async def _converse(process: JsonLinesProcess, job: Job, reporter: Reporter, confinement: Confinement) -> Ending:
    state = await state_of(process)
    model = state.get("model") or {}
    provider = model.get("provider", "unknown")
    if provider == "unknown":
        return Ending("failed", "pi has no model. Sign in to it in a terminal first, or use the lane pi-api.")
    if endings.needs_subscription(job) and not await asyncio.to_thread(login.has_subscription, job.command, provider):
        return endings.not_a_subscription("pi", f"pi's provider {provider}")
    reporter.began(state["sessionId"], model.get("id"))
    meter = Meter("pi", lambda: [state["sessionFile"]], job, reporter)
    confinement.hand_over()
    ending = await meter.during(Turn(process, job, reporter, meter).take(prompt_for(job, "AGENTS.md", "CLAUDE.md")))
    await meter.count()
    return ending


def _launch(job: Job, confinement: Confinement) -> tuple[list[str], dict[str, str]]:
    extension = shutil.copy(Path(__file__).with_name("run.js"), confinement.folder)
    settings = confinement.folder / "run.json"
    settings.write_text(json.dumps({"shell": confinement.shell, "servers": confinement.servers()}), "utf-8")
    # It would follow an AGENTS.md that is a link to its own login, so Jarvis reads those files for it.
    command = [*(job.command or ["pi"]), "--mode", "rpc", "--no-approve", "--no-extensions", "--no-context-files"]
    command += ["--extension", str(extension), "--tools", ",".join(_tools(job))]
    if job.mcp_servers:
        command += ["--extension", "builtin:mcp"]
    if job.model:
        command += ["--model", job.model]
    if job.effort:
        command += ["--thinking", job.effort]
    return confinement.launch(command, {"JARVIS_PI_RUN": str(settings), "PI_SKIP_VERSION_CHECK": "1"})


def _tools(job: Job) -> list[str]:
    """Return the tools that its model is offered. An unattended run gets only those that it could be allowed."""
    offered = {"read": True, "edit": bool(job.editable()), "execute": job.declares("Bash")}
    return [*(tool for tool, kind in KINDS.items() if job.attended or offered[kind]), "mcp__*"]
