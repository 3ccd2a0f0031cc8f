"""Who in the fleet is calling an action, and which tickets are theirs."""

from jarvis.core.errors import ForbiddenError
from jarvis.core.gate import current_caller
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.sessions.state import digest


def calling_chief() -> str | None:
    run = current_caller().run
    return run.subject if run and run.kind == "chief" else None


def speaker() -> str:
    caller = current_caller()
    return caller.run.subject if caller.run and caller.run.kind in ("chief", "worker") else caller.role


def reachable(board: Board, prefix: str) -> Ticket:
    ticket = board.find(prefix)
    if calling_chief() not in (None, ticket.chief):
        raise ForbiddenError("That ticket is not one of this chief's.")
    return ticket


def own_ticket(board: Board) -> Ticket:
    run = current_caller().run
    ticket = board.tickets.get(run.subject) if run and run.kind == "worker" else None
    if not run or not ticket or digest(ticket.job or "") != run.id or ticket.interrupted:
        raise ForbiddenError("This is for a worker that is at work on its ticket.")
    return ticket
