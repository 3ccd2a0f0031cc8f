"""A ticket's path through the engine's own functions, with a shell command for its worker."""

import asyncio

from msgspec.structs import replace

from jarvis.core.settings import Settings
from jarvis.fleet.jobs.protocol import Trial
from jarvis.fleet.judging import baseline, verifying
from jarvis.fleet.merging import checkout, safeguards, trials
from jarvis.fleet.working import worktrees
from jarvis.fleet.working.workspaces import workspace_for_worker
from tests.fleet.test_rules import TICKET


def ticket_in(fleet, name="one", **fields):
    place = {"repository": str(fleet.project), "worktree": str(fleet.machine.state.root / "worktrees" / name)}
    return replace(TICKET, **{"id": name, "target": "main", "branch": f"jarvis/{name}", **place, **fields})


def worked(fleet, command, name="one", **fields):
    """A ticket whose worker has run this. What is wrong with its commit is in `reason`."""
    home = fleet.machine.state
    ticket = ticket_in(fleet, name, **fields)
    conflicted = worktrees.prepare(home, ticket)
    has_work = bool(worktrees.commit(home, ticket, []).files)
    assert asyncio.run(workspace_for_worker(home, Settings(), ticket).set_up_for_work(has_work=has_work)) is None
    fleet.machine.run("sh", "-ec", command, cwd=ticket.worktree)
    work = worktrees.commit(home, ticket, conflicted)
    return replace(
        ticket, commit=work.commit, base=work.base, files=work.files, left_out=work.left_out, reason=work.complaint
    )


def tried(fleet, scope="", **fields):
    target = fleet.git("rev-parse", "main")
    return asyncio.run(baseline.try_target(fleet.machine.state, Settings(), ticket_in(fleet, **fields), target, scope))


def verified(fleet, ticket):
    return asyncio.run(verifying.verify(fleet.machine.state, Settings(), ticket))


def land(fleet, *tickets):
    base = fleet.git("rev-parse", "main")
    commits, conflicts = trials.stack(fleet.machine.state, Trial("trial", base, tickets))
    assert not conflicts
    top = commits[tickets[-1].id]
    safeguards.verify_stack(base, top, tickets)
    checkout.advance(fleet.machine.state, tickets[0], base, top)
