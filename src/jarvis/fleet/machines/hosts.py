"""The worker machines, as the machine that holds the tickets knows them, and its word to its errands there."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.jobs.protocol import Bulletin, Bulletins, Directions, Errand
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import VisitChanged
from jarvis.harness.quota import Reading
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest


class Visit(Struct, frozen=True):
    """An errand that has been let start. `run` is as its machine last told it."""

    run: Run | None = None


class Outposts:
    def __init__(self, context: Context, board: Board, engine: Engine, launcher: Launcher) -> None:
        self._context = context
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._visits = context.journal.load("fleet visit", Visit)
        self._live: tuple[str, ...] = ()
        self.bulletins: dict[str, Bulletin] = {}
        """By host. The last one of a machine that has gone is kept, as its readings may be of a shared account."""
        self.on_end: Callable[[Errand, Run | None, str | None], None] = lambda job, run, mishap: None
        engine.on_bulletins = self._hear

    def live(self) -> dict[str, Bulletin]:
        return {host: self.bulletins[host] for host in self._live} if self._engine.hosts else {}

    def errands(self) -> list[Errand]:
        return [job for job in self._engine.jobs.values() if isinstance(job, Errand)]

    def runs(self) -> list[Run]:
        """Those of open errands, also one that has finished and is on its way here."""
        return [visit.run for visit in self._visits.values() if visit.run]

    def direct(self, now: float) -> None:
        """An errand that was sent to no one machine hears no word, and can only be called off."""
        directions = {}
        for job in self.errands():
            ticket, listens = self._board.tickets[job.ticket.id], job.host and job.id in self._visits
            if ticket.interrupted or (ticket.hand_over_by and (not listens or ticket.hand_over_by < now)):
                self._engine.call_off(job.id)
            elif listens:
                directions[job.id] = "hand over" if ticket.hand_over_by else "go"
        self._engine.keep_told(Directions(directions))

    def close(self, job: Errand, run: Run | None, mishap: str | None) -> float:
        """If its run has not come back, returns what that was last known to have cost."""
        told = self._visits.pop(job.id, Visit()).run
        self._context.journal.put("fleet visit", job.id, None)
        self._context.journal.flash(VisitChanged())
        self.on_end(job, run or told, mishap)
        return (told.cost_usd or 0) if told and not run else 0

    def _hear(self, news: Bulletins) -> None:
        known = self._bank_readings()
        self.bulletins, self._live = self.bulletins | news.by_host, tuple(news.by_host)
        try:
            if fresh := self._bank_readings() - known:
                self._launcher.on_readings(list(fresh))
        except JarvisError as error:
            self._context.journal.report(str(error))
        runs = {run.id: run for bulletin in news.by_host.values() for run in bulletin.runs}
        for job in self.errands():
            if run := runs.get(digest(job.id)):
                self._save(job, Visit(run))
        asking = {name for bulletin in news.by_host.values() for name in bulletin.asking}
        for job in self.errands():
            ticket = self._board.tickets[job.ticket.id]
            if job.id in asking and job.id not in self._visits and not (ticket.interrupted or ticket.hand_over_by):
                if self._engine.may_launch(ticket.lane, job.host):
                    self._save(job, Visit())
                else:
                    self._board.save(replace(ticket, interrupted=True))
        self._board.stir()

    def _bank_readings(self) -> set[Reading]:
        lanes = all_lanes(self._context.settings.current().runs)
        offers = (offer for each in self.bulletins.values() for name, offer in each.offers.items() if name in lanes)
        return {reading for offer in offers if offer.bank for reading in offer.readings}

    def _save(self, job: Errand, visit: Visit) -> None:
        if visit != self._visits.get(job.id):
            self._visits[job.id] = visit
            self._context.journal.put("fleet visit", job.id, visit)
            self._context.journal.flash(VisitChanged())
