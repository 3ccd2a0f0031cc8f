"""Makes the jobs that are under way follow their tickets: it stops them, asks for handovers and passes on messages.

What is wanted is stored with the ticket, so it is carried out after a restart too.
"""

import contextlib
import time

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Direction, Directions, RemoteAttempt, Trial
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.working import briefs
from jarvis.runs.launcher import Launcher
from jarvis.sessions.state import digest

_LOOK_SECONDS = 5


class Director(Feature):
    def __init__(
        self,
        context: Context,
        board: Board,
        engine: EngineClient,
        hosts: WorkerHosts,
        launcher: Launcher,
        admission: Admission,
    ) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._hosts = hosts
        self._launcher = launcher
        self._admission = admission
        self._alarm = board.alarm()
        self._asked_to_hand_over: set[str] = set()

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            self._admit_remote_starts()
            self._engine.keep_told(self._directions())
            self.context.journal.commit()
            self._direct_own_runs()
            await self._deliver_messages()
            await pause_for(self._alarm, _LOOK_SECONDS if self._engine.jobs else None)

    def _admit_remote_starts(self) -> None:
        """Answer each remote attempt that is set up and waits to start."""
        for job in self._hosts.attempts():
            ticket = self._board.tickets[job.ticket.id]
            if not self._hosts.waits_to_start(job) or ticket.interrupted or ticket.hand_over_by:
                continue
            if self._admission.admit(ticket.lane, job.host, has_job=True):
                self._hosts.allow_start(job)
            else:
                self._board.save(transitions.interrupted(ticket))

    def _directions(self) -> Directions:
        """Return what the engine must know. It stops a set-up or a check itself, as those have no run to end."""
        by_job: dict[str, Direction] = {}
        for job in self._engine.jobs.values():
            if isinstance(job, Trial):
                continue
            ticket = self._board.tickets[job.ticket.id]
            if ticket.interrupted:
                by_job[job.id] = "stop"
            elif isinstance(job, RemoteAttempt) and job.host and self._hosts.has_started(job):
                by_job[job.id] = _direction_for(ticket)
            elif isinstance(job, RemoteAttempt) and ticket.hand_over_by:  # it has no run that could be asked
                by_job[job.id] = "stop"
        return Directions(by_job)

    def _direct_own_runs(self) -> None:
        active = self._launcher.active()
        self._asked_to_hand_over &= {run.id for run in active}
        for run in active:
            ticket = self._board.tickets.get(run.subject)
            if not ticket or not ticket.job or digest(ticket.job) != run.id:
                continue
            direction = _direction_for(ticket)
            if direction == "stop":
                self._launcher.cancel_soon(run)
            elif direction == "hand over" and run.id not in self._asked_to_hand_over:
                self._asked_to_hand_over.add(run.id)
                self._launcher.tell_soon(run, briefs.HAND_OVER)

    async def _deliver_messages(self) -> None:
        """Give running workers their new messages. One that ends first is started again, with them in its brief."""
        for run in self._launcher.active():
            ticket = self._board.tickets.get(run.subject)
            if not ticket or run.kind != "worker" or ticket.answered or ticket.interrupted:
                continue
            posts = self._board.messages_to(ticket.id, after=ticket.told_to)
            if not posts:
                continue
            with contextlib.suppress(JarvisError):
                told = await self._launcher.tell(run, briefs.messages_for_worker(posts, self._board.token_of(ticket)))
                if told.status != "finished":
                    self._board.save(replace(self._board.tickets[ticket.id], told_to=posts[-1].number))


def _direction_for(ticket: Ticket) -> Direction:
    if ticket.interrupted:
        return "stop"
    if not ticket.hand_over_by:
        return "go"
    if ticket.hand_over_by < time.time():
        return "stop"
    return "hand over"
