"""Initiative: at a completion point, the ship steps follow without being asked for."""

import asyncio
import contextlib

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.files import write_text
from jarvis.fleet.merging import github
from jarvis.fleet.shifts.feature import Shifts
from jarvis.fleet.steering.intake import Ship
from jarvis.fleet.tickets.model import Ticket, TicketChanged
from jarvis.fleet.wiring import FleetParts
from jarvis.harness.model import Session
from jarvis.sessions.events import SessionChanged
from jarvis.workspace.git import contains


class Initiative(Feature):
    """The review, the pull request and the merge are the fleet's own. This adds what comes before and after."""

    def __init__(self, context: Context, fleet: FleetParts, shifts: Shifts) -> None:
        super().__init__(context)
        self._fleet = fleet
        self._shifts = shifts
        self._points: asyncio.Queue[Session | Ticket] = asyncio.Queue()
        self._seen: set[tuple[str, float]] = set()

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._hear)
        try:
            while True:
                point = await self._points.get()
                if isinstance(point, Session):
                    with contextlib.suppress(JarvisError):  # it has nothing that is ready to ship
                        if not await self._was_called_off(point):
                            await self._fleet.intake.ship(Ship(repository=point.cwd, text=point.title))
                else:
                    await self._close(point)
        finally:
            stop_listening()

    async def _was_called_off(self, session: Session) -> bool:
        """Work whose ticket was cancelled is shipped again only by hand."""
        cancelled = [
            (t.start, t.base_ref) for t in self._fleet.board.tickets.values() if t.start and t.state == "cancelled"
        ]
        cwd = session.cwd or "/"
        return await asyncio.to_thread(
            any, (contains(cwd, "HEAD", start) and not contains(cwd, target, start) for start, target in cancelled)
        )

    def _hear(self, event: Event) -> None:
        if not (shift := self._shifts.last_worked) or not shift.terms.initiative or shift.state == "over":
            return
        point: Session | Ticket | None = None
        if isinstance(event, SessionChanged) and event.session.status == "done" and shift.state == "on":
            is_finished = all(task.status == "completed" for task in event.session.tasks)
            point = event.session if is_finished and not event.session.host else None  # its folder may exist here too
        elif isinstance(event, TicketChanged) and event.ticket.state in ("merged", "parked"):
            point = event.ticket
        if point and (point.id, point.since) not in self._seen:
            self._seen.add((point.id, point.since))
            self._points.put_nowait(point)

    async def _close(self, ticket: Ticket) -> None:
        facts = (
            f"Merged into {ticket.target} as {ticket.merged_as}."
            if ticket.merged_as
            else f"Parked on the branch {ticket.branch}."
        )
        try:
            (folder := self.context.home.root / "handovers").mkdir(exist_ok=True)
            parts = (
                f"# {ticket.title}",
                ticket.text,
                f"## State\n\n{facts}",
                ticket.reason,
                f"## The worker's account\n\n{ticket.summary}",
            )
            write_text(folder / f"{ticket.id}.md", "\n\n".join(filter(None, parts)) + "\n")
            if number := github.issue_of(ticket):
                await asyncio.to_thread(github.api, ticket, f"issues/{number}/comments", "POST", body=facts)
        except (JarvisError, OSError) as error:
            self.context.journal.report(f"The ship steps of ticket {ticket.id} were not finished. {error}")
            self.context.journal.commit()
