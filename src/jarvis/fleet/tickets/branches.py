"""A ticket's branch and its base, which is the commit of the target that it last took in. These functions block.

The ticket's change is what its branch has done since the base. The base has a ref of its own, because otherwise a
commit that the user has reset or amended away would look like the ticket's work.
"""

from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import commit_of, git, succeeds


def base_of(ticket: Ticket, tip: str) -> str:
    """Return the base of a commit on the ticket's branch. The user may have merged a newer target in by hand."""
    recorded = commit_of(ticket.repository, _ref_of_base(ticket))
    if not recorded and ticket.base:
        recorded = commit_of(ticket.repository, ticket.base)
    candidates = [ticket.base_ref]
    if recorded:
        candidates.append(recorded)
    return git(ticket.repository, "merge-base", tip, *candidates)


def move_branch(ticket: Ticket, tip: str, base: str) -> None:
    """Set the ticket's branch and its base in one transaction."""
    updates = f"update refs/heads/{ticket.branch} {tip}\nupdate {_ref_of_base(ticket)} {base}\n"
    git(ticket.repository, "update-ref", "--stdin", stdin=updates)


def delete_branch(ticket: Ticket) -> None:
    """Delete the ticket's branch, if it is still at the ticket's commit."""
    deletions = f"delete refs/heads/{ticket.branch} {ticket.commit}\ndelete {_ref_of_base(ticket)}\n"
    succeeds(ticket.repository, "update-ref", "--stdin", stdin=deletions)


def no_target(ticket: Ticket) -> str:
    """Return the message for a ticket whose target branch is gone."""
    advice = f"Name another with `jarvis fleet retry {ticket.id} --target BRANCH`."
    return f"{ticket.repository} has no branch {ticket.target}. {advice}"


def _ref_of_base(ticket: Ticket) -> str:
    return f"refs/jarvis/bases/{ticket.branch}"
