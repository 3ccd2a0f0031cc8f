"""The last two things that must hold before a branch moves."""

import time
from collections.abc import Sequence

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.gate import Audit, Caller
from jarvis.core.journal import Journal
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import contains, git


def verify_stack(base: str, top: str, tickets: Sequence[Ticket]) -> None:
    """What was checked must be the target with one commit for each ticket that has a GO, and nothing else."""
    repository = tickets[0].repository
    chain = ("--first-parent", "--reverse", "--no-show-signature", "--format=%B", "-z", f"{base}..{top}")
    messages = git(repository, "log", *chain, "--").split("\0")[:-1]
    is_whole = len(messages) == len(tickets) and contains(repository, top, base)
    if not is_whole or any(f"Ticket: {each.id}" not in text for each, text in zip(tickets, messages, strict=True)):
        raise JarvisError("What was checked is not the target with the changes that were judged.")


def audit(journal: Journal, tickets: Sequence[Ticket], result: str) -> None:
    """No record, no merge."""
    records = (msgspec.json.encode({"go": each.go, "target": each.target, "as": result}).decode() for each in tickets)
    caller = Caller("user", "merge queue")
    written = (journal.audit(Audit(time.time(), caller, "fleet.merge", each, "begun")) for each in records)
    if not journal.commit() or not all(written):
        raise JarvisError("The audit record could not be written, so nothing was merged.")
