"""The launcher's orders for the fleet's runs."""

import sys
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jarvis import harness
from jarvis.core.feature import Context
from jarvis.core.home import Home
from jarvis.fleet.jobs.protocol import Launch
from jarvis.fleet.tickets.model import Chief, Ticket
from jarvis.harness.runner import RUN_VARIABLE, Job
from jarvis.harness.toolnames import READING_TOOLS
from jarvis.runs import log
from jarvis.runs.lanes import choose_lane
from jarvis.runs.model import Proof
from jarvis.runs.order import Order
from jarvis.sessions.reducer import one_line

JUDGED_LATER = Proof(survives_denials=True)
"""For a run whose work is checked afterwards, so that a denied tool call does not fail it."""


def order_for(launch: Launch, context: Context) -> Order:
    """Return the order for a worker or a judge that the engine has asked for."""
    ticket = launch.ticket
    job = launch.job
    _, lane = choose_lane(context.settings.current().runs, launch.lane)
    if not harness.find(lane.harness).has_sandbox:  # then it works without a shell
        job = replace(job, tools=tuple(tool for tool in job.tools if tool.partition("(")[0] != "Bash"))
    if launch.kind == "worker":
        job = with_actions(job, launch.id, context.home)
    return Order(
        kind=launch.kind,
        name=ticket.title,
        subject=ticket.id,
        project=ticket.repository,
        job=job,
        logs=logs_in(context.home),
        log=f"{log.stamp()}_{launch.id}.jsonl",
        trigger="fleet",
        lane=launch.lane,
        proof=JUDGED_LATER,
        id=launch.id,
    )


def order_for_chief(chief: Chief, run_id: str, brief: str, home: Home) -> Order:
    """Return the order for one turn of a chief."""
    left = budget_left(chief)
    job = Job(prompt=brief, cwd=chief.repository, tools=READING_TOOLS, attended=False, budget_usd=left)
    return Order(
        kind="chief",
        name=one_line(chief.goal),
        subject=chief.id,
        project=chief.repository,
        job=with_actions(job, run_id, home),
        logs=logs_in(home),
        log=f"{log.stamp()}_{run_id}.jsonl",
        trigger="fleet",
        lane=chief.lane,
        proof=JUDGED_LATER,
        id=run_id,
    )


def budget_left(spender: Ticket | Chief) -> float:
    """Return what its next run may cost. That is never zero, which would mean no limit."""
    return max(round(spender.budget_usd - spender.cost_usd, 4), 0.0001)


def with_actions(job: Job, run_id: str, home: Home) -> Job:
    """Give a run `jarvis mcp`, which offers it the actions of its role."""
    server: dict[str, Any] = {
        "command": sys.executable,
        "args": ["-P", "-m", "jarvis", "mcp"],
        "env": {"JARVIS_HOME": str(home.root), RUN_VARIABLE: run_id},
    }
    return replace(job, mcp_servers={"jarvis": server}, tools=(*job.tools, "mcp__jarvis"))


def logs_in(home: Home) -> Path:
    """Return the folder of the fleet's logs. They hold tokens, so no run can read it."""
    return home.root / "private" / "fleet-logs"
