"""The attempts that this machine makes on other machines' tickets."""

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from jarvis.core.gate import current_caller
from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Directions
from jarvis.fleet.tickets.model import Need, Ticket
from jarvis.fleet.working.briefs import HAND_OVER
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest

_KEPT_FINISHED = 100


class WorkerMessages(Struct, frozen=True):
    """What a remote worker has said with the fleet's tools. It goes to the ticket's machine when the run ends."""

    need: Need | None = None
    gave_up: str | None = None
    remarks: tuple[str, ...] = ()


class HostedAttempt(Struct, frozen=True):
    run: str
    ticket: Ticket
    messages: WorkerMessages = field(default=WorkerMessages(), name="word")  # the name under which it is stored


class HostedAttempts:
    """Keeps what hosted workers say, and obeys the directions that their tickets' machines give."""

    def __init__(self, journal: Journal, engine: EngineClient, launcher: Launcher) -> None:
        self._journal = journal
        self._engine = engine
        self._launcher = launcher
        self._attempts = Records(journal, "fleet guest", HostedAttempt)
        self._called_off: set[str] = set()
        engine.directions_received.connect(self._obey)

    def may_start(self, job_id: str) -> bool:
        return self._engine.serves and job_id not in self._called_off

    def add(self, run_id: str, ticket: Ticket) -> None:
        self._attempts.put(run_id, HostedAttempt(run_id, ticket))
        active = {run.id for run in self._launcher.active()}
        self._attempts.trim(_KEPT_FINISHED, where=lambda attempt: attempt.run not in active)

    def calling(self) -> HostedAttempt | None:
        """Return the attempt whose worker is calling an action, if a hosted worker is."""
        run = current_caller().run
        if not run:
            return None
        return self._attempts.get(run.id)

    def keep_messages(self, attempt: HostedAttempt, messages: WorkerMessages) -> None:
        self._attempts.put(attempt.run, replace(attempt, messages=messages))
        self._journal.commit()

    def with_messages(self, run: Run) -> Run:
        """Return a run with what its hosted worker said, as its structured answer. A worker gives none itself."""
        if run.id not in self._attempts:
            return run
        return replace(run, structured=msgspec.to_builtins(self._attempts[run.id].messages))

    def _obey(self, directions: Directions) -> None:
        active = {run.id: run for run in self._launcher.active()}
        for job_id, direction in directions.by_job.items():
            run = active.get(digest(job_id))
            if run and direction == "stop":
                self._launcher.cancel_soon(run)
            elif run and direction == "hand over" and job_id not in self._called_off:
                self._launcher.tell_soon(run, HAND_OVER)
            if direction != "go":
                self._called_off.add(job_id)  # if it is still being set up, it gets no run


def messages_in(run: Run | None) -> WorkerMessages:
    """Return the messages that a remote worker sent with its run."""
    if not run or not run.structured:
        return WorkerMessages()
    return msgspec.convert(run.structured, WorkerMessages)
