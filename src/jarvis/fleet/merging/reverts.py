"""Making the commit that undoes a merged ticket. These functions block."""

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.benches import free_bench
from jarvis.workspace.git import contains, git, identity


def revert_commit(home: Home, ticket: Ticket, target: str) -> str:
    """Return a commit on `target` that takes the ticket's change out again. It is on no branch."""
    repository = ticket.repository
    landed = ticket.merged_as
    if not landed or not contains(repository, target, landed):
        raise InvalidError(f"{ticket.target} no longer has the commit that this ticket merged as.")
    base = landed
    change = f"{landed}^1"
    if f"Ticket: {ticket.id}" not in git(repository, "log", "-1", "--no-show-signature", "--format=%B", landed, "--"):
        # Its change arrived by another way, so that commit holds other work. Undo what was judged instead.
        base = ticket.commit or landed
        change = ticket.base or change
    with free_bench(home, repository, "merge") as bench:
        merged = bench.merge(base=base, change=git(repository, "rev-parse", change), target=target)
    if merged.conflicts:
        raise InvalidError(
            f"Later commits have changed the same lines of {', '.join(merged.conflicts[:5])}, so nothing was reverted. "
            f"Add a ticket to undo {landed[:10]} by hand."
        )
    if merged.tree == git(repository, "rev-parse", f"{target}^{{tree}}"):
        raise InvalidError(f"{ticket.target} no longer has this ticket's change, so there is nothing to revert.")
    return git(repository, "commit-tree", merged.tree, f"-p{target}", stdin=message_of(ticket), **identity(repository))


def message_of(ticket: Ticket) -> str:
    """Return the message of a revert, in the form that git itself writes and that commit linters accept."""
    subject = (ticket.message or ticket.title).partition("\n")[0]
    return f'Revert "{subject}"\n\nThis reverts commit {ticket.merged_as}.\n'
