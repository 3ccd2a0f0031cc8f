"""Takes in what the engine's jobs return, and moves their tickets on. The merge queue takes its own trials."""

import time
from typing import assert_never

import msgspec
from msgspec.structs import replace

from jarvis.core.feature import Context
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Attempt, Done, FleetJob, RemoteAttempt, Review, Trial, Verify
from jarvis.fleet.machines.hosted import messages_in
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.steering.workers import WorkerActions
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.results import Attempted, Reviewed, Verified
from jarvis.fleet.tickets.signing import Signer


class JobResults:
    def __init__(
        self,
        context: Context,
        board: Board,
        engine: EngineClient,
        hosts: WorkerHosts,
        workers: WorkerActions,
        signer: Signer,
    ) -> None:
        self._context = context
        self._board = board
        self._engine = engine
        self._hosts = hosts
        self._workers = workers
        self._signer = signer
        engine.job_done.connect(self._on_job_done)

    @property
    def _rounds(self) -> int:
        return self._context.settings.current().fleet.rounds

    def _on_job_done(self, job: FleetJob, done: Done) -> None:
        if isinstance(job, Trial):
            return
        self._engine.close(job)
        ticket = self._board.tickets[job.ticket.id]
        if isinstance(job, RemoteAttempt):
            ticket = self._after_remote_attempt(ticket, job, done)
        elif done.error:
            ticket = transitions.after_fault(ticket, done.error)
        elif isinstance(job, Attempt):
            ticket = self._after_attempt(ticket, msgspec.convert(done.result, Attempted))
        elif isinstance(job, Verify):
            ticket = transitions.after_verify(ticket, msgspec.convert(done.result, Verified), self._rounds, time.time())
        elif isinstance(job, Review):
            reviewed = msgspec.convert(done.result, Reviewed)
            ticket = transitions.after_review(ticket, reviewed, self._rounds, time.time(), self._signer.sign)
        else:
            assert_never(job)
        self._board.save(ticket)

    def _after_attempt(self, ticket: Ticket, result: Attempted) -> Ticket:
        if self._board.messages_to(ticket.id, after=ticket.told_to):
            ticket = replace(ticket, answered=True)
        return transitions.after_attempt(ticket, result, self._rounds, time.time())

    def _after_remote_attempt(self, ticket: Ticket, job: RemoteAttempt, done: Done) -> Ticket:
        result = None
        run = None
        if not done.error:
            result = msgspec.convert(done.result, Attempted)
            run = result.run
        host_failure = None
        if job.host:  # it was sent in a shift, when nobody is at hand to retry it
            host_failure = done.error or _host_failure_in(result)
        ticket = replace(ticket, cost_usd=ticket.cost_usd + self._hosts.close(job, run, host_failure))
        if result and not ticket.interrupted:
            ticket = self._workers.take_remote_messages(ticket, messages_in(run))

        if host_failure:
            return transitions.after_host_failure(ticket, result, self._rounds, time.time())
        if not result:
            return transitions.after_fault(ticket, done.error or "")
        return self._after_attempt(ticket, result)


def _host_failure_in(result: Attempted | None) -> str | None:
    """Return why no work was done, if its machine may be the cause, as with a missing tool or no login."""
    if not result:
        return None
    if result.run and transitions.never_began(result.run):
        return result.run.result or "Its run failed."
    return result.obstacle
