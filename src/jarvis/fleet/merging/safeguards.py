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
    """Fail unless `top` is the target with one commit for each approved ticket, and nothing else."""
    repository = tickets[0].repository
    chain = ("--first-parent", "--reverse", "--no-show-signature", "--format=%B", "-z", f"{base}..{top}")
    messages = git(repository, "log", *chain, "--").split("\0")[:-1]
    is_whole = len(messages) == len(tickets) and contains(repository, top, base)
    if not is_whole or any(f"Ticket: {each.id}" not in text for each, text in zip(tickets, messages, strict=True)):
        raise JarvisError("What was checked is not the target with the changes that were judged.")


def audit(journal: Journal, tickets: Sequence[Ticket], result: str) -> None:
    """Write the audit record of each merge, and fail if that cannot be done."""
    failure = JarvisError("The audit record could not be written, so nothing was merged.")
    if not journal.commit():
        raise failure
    for ticket in tickets:
        details = msgspec.json.encode({"go": ticket.go, "target": ticket.target, "as": result}).decode()
        if not journal.audit(Audit(time.time(), Caller("user", "merge queue"), "fleet.merge", details, "begun")):
            raise failure
