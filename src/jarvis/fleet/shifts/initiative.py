"""What a shift with `--initiative` does unasked: it ships the work of sessions that finish, and writes handovers."""

import asyncio
import contextlib

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.files import write_text
from jarvis.fleet.admission.shift import CurrentShift
from jarvis.fleet.merging import github
from jarvis.fleet.steering.intake import Intake, Ship
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket, TicketChanged
from jarvis.harness.model import Session
from jarvis.sessions.events import SessionChanged
from jarvis.workspace.git import contains


class Initiative(Feature):
    def __init__(self, context: Context, board: Board, shift: CurrentShift, intake: Intake) -> None:
        super().__init__(context)
        self._board = board
        self._shift = shift
        self._intake = intake
        self._finished: asyncio.Queue[Session | Ticket] = asyncio.Queue()
        self._seen: set[tuple[str, float]] = set()

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._on_event)
        try:
            while True:
                finished = await self._finished.get()
                if isinstance(finished, Session):
                    await self._ship(finished)
                else:
                    await self._hand_over(finished)
        finally:
            stop_listening()

    def _on_event(self, event: Event) -> None:
        shift = self._shift.last_worked
        if not shift or not shift.terms.initiative or shift.state == "over":
            return
        if isinstance(event, SessionChanged) and shift.state == "on" and _has_finished_here(event.session):
            self._queue_once(event.session)
        elif isinstance(event, TicketChanged) and event.ticket.state in ("merged", "parked"):
            self._queue_once(event.ticket)

    def _queue_once(self, finished: Session | Ticket) -> None:
        if (finished.id, finished.since) not in self._seen:
            self._seen.add((finished.id, finished.since))
            self._finished.put_nowait(finished)

    async def _ship(self, session: Session) -> None:
        """Make a ticket of a session's branch. Work whose ticket was cancelled is shipped again only by hand."""
        cancelled = [ticket for ticket in self._board.tickets.values() if ticket.state == "cancelled"]
        with contextlib.suppress(JarvisError):  # it has nothing that is ready to ship
            if not await asyncio.to_thread(_holds_work_of, session.cwd or "/", cancelled):
                await self._intake.ship(Ship(repository=session.cwd, text=session.title))

    async def _hand_over(self, ticket: Ticket) -> None:
        """Write an ended ticket's handover note, and comment on its issue."""
        state = f"Set aside on the branch {ticket.branch}."
        if ticket.merged_as:
            state = f"Merged into {ticket.target} as {ticket.merged_as}."
        parts = [f"# {ticket.title}", ticket.text, "## State", state]
        if ticket.reason:
            parts.append(ticket.reason)
        parts += ["## The worker's summary", ticket.summary]
        try:
            folder = self.context.home.root / "handovers"
            folder.mkdir(exist_ok=True)
            write_text(folder / f"{ticket.id}.md", "\n\n".join(parts) + "\n")
            issue = github.issue_of(ticket)
            if issue:
                await asyncio.to_thread(github.api, ticket, f"issues/{issue}/comments", "POST", body=state)
        except (JarvisError, OSError) as error:
            self.context.journal.report(f"The handover of ticket {ticket.id} was not finished. {error}")
            self.context.journal.commit()


def _has_finished_here(session: Session) -> bool:
    """Return whether a session has finished its tasks. One on another machine does not count, whatever its folder."""
    return session.status == "done" and not session.host and all(task.status == "completed" for task in session.tasks)


def _holds_work_of(folder: str, tickets: list[Ticket]) -> bool:
    """Return whether a folder's branch holds the unmerged work that one of these tickets shipped. It blocks."""
    for ticket in tickets:
        start = ticket.start
        if start and contains(folder, "HEAD", start) and not contains(folder, ticket.base_ref, start):
            return True
    return False
