"""Starts the runs that the engine's jobs ask for, and tells the engine when each has finished."""

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.orders import order_for
from jarvis.fleet.jobs.protocol import Finished, Launch
from jarvis.fleet.machines.hosted import HostedAttempts
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class Launches:
    def __init__(
        self,
        context: Context,
        board: Board,
        engine: EngineClient,
        launcher: Launcher,
        admission: Admission,
        hosted: HostedAttempts,
    ) -> None:
        self._context = context
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._admission = admission
        self._hosted = hosted
        self._awaited: set[str] = set()
        engine.launch_requested.connect(self._launch)
        launcher.finished.connect(self._answer)

    def _launch(self, launch: Launch) -> None:
        """Start a run, or adopt the one that an earlier engine asked for."""
        ticket = self._ticket_that_wants(launch)
        is_new = launch.id not in self._launcher.runs
        if is_new and not self._may_start(launch, ticket):
            if ticket:
                self._board.save(transitions.interrupted(ticket))
            self._engine.send(Finished(launch.id, None))
            return

        try:
            run = self._launcher.start(order_for(launch, self._context))
        except JarvisError as error:
            self._engine.send(Finished(launch.id, None, str(error)))
            return
        self._awaited.add(run.id)
        if is_new and launch.is_hosted:
            self._hosted.add(run.id, launch.ticket)
        if ticket:
            self._board.save(replace(ticket, run=run.id))
        if run.status == "finished":
            self._answer(run)

    def _ticket_that_wants(self, launch: Launch) -> Ticket | None:
        """Return the launch's ticket, if that is this machine's and still waits for this job."""
        ticket = self._board.tickets.get(launch.ticket.id)
        if ticket and ticket.job == launch.job_id and not ticket.interrupted:
            return ticket
        return None

    def _may_start(self, launch: Launch, ticket: Ticket | None) -> bool:
        """Decide again at the last moment, since a job's set-up can take minutes."""
        if launch.is_hosted:
            return self._hosted.may_start(launch.job_id)
        return ticket is not None and self._admission.admit(launch.lane, has_job=True)

    def _answer(self, run: Run) -> None:
        if run.id in self._awaited:
            self._awaited.remove(run.id)
            self._engine.send(Finished(run.id, self._hosted.with_messages(run)))
