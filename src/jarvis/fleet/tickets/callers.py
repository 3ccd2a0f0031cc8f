"""Who in the fleet is calling an action, and which tickets are theirs."""

from jarvis.core.errors import ForbiddenError
from jarvis.core.gate import current_caller
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.sessions.state import digest


def calling_chief() -> str | None:
    """Return the id of the chief that is calling, if a chief is."""
    run = current_caller().run
    if run and run.kind == "chief":
        return run.subject
    return None


def speaker() -> str:
    """Return the name under which the caller's messages are posted."""
    caller = current_caller()
    if caller.run and caller.run.kind in ("chief", "worker"):
        return caller.run.subject
    return caller.role


def reachable(board: Board, prefix: str) -> Ticket:
    """Find a ticket for the caller. A chief can reach only its own."""
    ticket = board.find(prefix)
    if calling_chief() not in (None, ticket.chief):
        raise ForbiddenError("That ticket is not one of this chief's.")
    return ticket


def own_ticket(board: Board) -> Ticket:
    """Return the ticket on which the calling worker is at work."""
    run = current_caller().run
    if run and run.kind == "worker":
        ticket = board.tickets.get(run.subject)
        if ticket and ticket.job and digest(ticket.job) == run.id and not ticket.interrupted:
            return ticket
    raise ForbiddenError("This is for a worker that is at work on its ticket.")
