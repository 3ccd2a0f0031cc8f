"""The last two things that must hold before a branch moves."""

import time
from collections.abc import Sequence

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.gate import Audit, Caller
from jarvis.core.journal import Journal
from jarvis.fleet.model import Ticket
from jarvis.workspace.git import git


def verify_stack(base: str, top: str, tickets: Sequence[Ticket]) -> None:
    """What was checked must be the target with one merge for each commit that has a GO, and nothing else."""
    listed = git(tickets[0].repository, "rev-list", "--first-parent", "--reverse", "--parents", f"{base}..{top}")
    merges = [row.split() for row in listed.split("\n")]
    expected = list(zip([base, *(merge[0] for merge in merges)], (ticket.commit for ticket in tickets), strict=False))
    if len(merges) != len(tickets) or [tuple(merge[1:]) for merge in merges] != expected:
        raise JarvisError("What was checked is not the merge of the commits that were judged.")


def audit(journal: Journal, tickets: Sequence[Ticket], result: str) -> None:
    """No record, no merge."""
    records = (msgspec.json.encode({"go": each.go, "target": each.target, "as": result}).decode() for each in tickets)
    caller = Caller("user", "merge queue")
    written = (journal.audit(Audit(time.time(), caller, "fleet.merge", each, "begun")) for each in records)
    if not journal.commit() or not all(written):
        raise JarvisError("The audit record could not be written, so nothing was merged.")
