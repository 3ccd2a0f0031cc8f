"""The launcher's orders for the fleet's runs."""

import sys
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jarvis.core.feature import Context
from jarvis.core.home import Home
from jarvis.fleet.jobs import Launch
from jarvis.fleet.model import Ticket
from jarvis.harness.runner import RUN_VARIABLE, Job
from jarvis.runs import log
from jarvis.runs.model import Proof
from jarvis.runs.order import Order

PORTS_EACH = 10
JUDGED_LATER = Proof(survives_denials=True)


def order_for(launch: Launch, context: Context) -> Order:
    ticket = launch.ticket
    return Order(
        kind=launch.kind,
        name=ticket.title,
        subject=ticket.id,
        project=ticket.repository,
        job=with_actions(launch.job, launch.id, context.home)
        if launch.kind == "worker" and not launch.is_guest
        else launch.job,
        logs=logs_in(context.home),
        log=f"{log.stamp()}_{launch.id}.jsonl",
        trigger="fleet",
        lane=launch.lane,
        proof=JUDGED_LATER,
        variables=ports_of(ticket),
        id=launch.id,
    )


def with_actions(job: Job, run_id: str, home: Home) -> Job:
    """Gives a run `jarvis mcp`, which offers it the actions of its role."""
    server: dict[str, Any] = {
        "command": sys.executable,
        "args": ["-P", "-m", "jarvis", "mcp"],
        "env": {"JARVIS_HOME": str(home.root), RUN_VARIABLE: run_id},
    }
    return replace(job, mcp_servers={"jarvis": server}, tools=(*job.tools, "mcp__jarvis"))


def logs_in(home: Home) -> Path:
    """They hold tokens, so they are where no run can read."""
    return home.root / "private" / "fleet-logs"


def ports_of(ticket: Ticket) -> dict[str, str]:
    return (
        {"PORT": str(ticket.port), "JARVIS_PORTS": f"{ticket.port}-{ticket.port + PORTS_EACH - 1}"}
        if ticket.port
        else {}
    )
