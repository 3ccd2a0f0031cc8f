"""Ends the fleet's runs as soon as a shift's reserve is reached or its budget is spent, whatever their models do."""

import time

from jarvis.core.journal import Journal
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import CurrentShift
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import RemoteAttempt
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.launcher import Launcher


class ShiftStopper:
    def __init__(
        self,
        journal: Journal,
        board: Board,
        shift: CurrentShift,
        engine: EngineClient,
        views: LaneViews,
        launcher: Launcher,
    ) -> None:
        self._journal = journal
        self._board = board
        self._shift = shift
        self._engine = engine
        self._views = views
        self._launcher = launcher
        launcher.progressed.connect(lambda run_id, progress: self.stop_runs_at_a_limit())

    def stop_runs_at_a_limit(self) -> None:
        """End each run that may have no more responses. A ticket keeps its work, and uses up no attempt."""
        shift = self._shift.active
        if not shift or shift.state == "preflight":
            return
        spent = self._views.spent_in(shift)
        must_stop: dict[tuple[str, str | None], bool] = {}
        for run in self._views.active_runs():
            ticket = self._board.tickets.get(run.subject)
            host = self.host_of(ticket) if ticket else None
            if (run.lane, host) not in must_stop:
                view = self._views.of(run.lane, shift, host)
                must_stop[run.lane, host] = reserve.must_stop(shift.terms, view, spent, time.time())
            if run.status == "finished" or not must_stop[run.lane, host]:
                continue
            if ticket:
                self._board.save(transitions.interrupted(ticket))
            else:
                self._launcher.cancel_soon(run)
        self._journal.commit()

    def host_of(self, ticket: Ticket) -> str | None:
        """Return the machine that has the ticket's job, or None if that is this one."""
        job = self._engine.jobs.get(ticket.job or "")
        if isinstance(job, RemoteAttempt):
            return job.host
        return None
