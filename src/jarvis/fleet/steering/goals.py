"""Holds a chief and its tickets together to the budget of their goal."""

from jarvis.core.journal import Journal
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Chief, Ticket
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Progress


class GoalBudgets:
    def __init__(self, journal: Journal, board: Board, chiefs: Chiefs, launcher: Launcher) -> None:
        self._journal = journal
        self._board = board
        self._chiefs = chiefs
        self._launcher = launcher
        launcher.progressed.connect(self._stop_if_spent)

    def left_for(self, ticket: Ticket) -> float | None:
        """Return what the ticket's goal has left, or None if no goal limits it."""
        chief = self._goal_of(ticket)
        if not chief:
            return None
        return chief.budget_usd - self._chiefs.spent_by(chief)

    def why_spent(self, ticket: Ticket) -> str | None:
        chief = self._goal_of(ticket)
        if not chief or self._chiefs.spent_by(chief) < chief.budget_usd:
            return None
        retry = f"jarvis fleet retry {ticket.id} --budget DOLLARS"
        return f"Its goal has used its budget of ${chief.budget_usd:g}. To go on all the same, run `{retry}`."

    def _goal_of(self, ticket: Ticket) -> Chief | None:
        if ticket.has_own_budget:
            return None
        return self._chiefs.chiefs.get(ticket.chief or "")

    def _stop_if_spent(self, run_id: str, progress: Progress) -> None:
        """Cut short a goal's workers and judges once its budget is spent. The dispatcher then sets them aside."""
        run = self._launcher.runs.get(run_id)
        subject = run.subject if run else ""
        if subject in self._board.tickets:
            subject = self._board.tickets[subject].chief or ""
        chief = self._chiefs.chiefs.get(subject)
        if not chief or self._chiefs.spent_by(chief) < chief.budget_usd:
            return
        for ticket in self._chiefs.tickets_of(chief.id):
            is_calling_a_model = ticket.state == "working" or ticket.verified == ticket.commit
            if is_calling_a_model and not ticket.has_own_budget:
                self._board.save(transitions.interrupted(ticket))
        self._journal.commit()
