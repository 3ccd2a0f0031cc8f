"""The worker machines, as the machine that holds the tickets knows them."""

from msgspec import Struct

from jarvis.core.feature import Context
from jarvis.core.records import Records
from jarvis.core.signals import Signal
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Hosts, HostStatus, RemoteAttempt
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import RemoteRunChanged
from jarvis.harness.quota import Reading
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest


class _Started(Struct, frozen=True):
    """A remote attempt that has been allowed to start. `run` is as its machine last reported it."""

    run: Run | None = None


class WorkerHosts:
    def __init__(self, context: Context, board: Board, engine: EngineClient, launcher: Launcher) -> None:
        self._context = context
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._started = Records(context.journal, "fleet visit", _Started)
        self.live: dict[str, HostStatus] | None = None
        """The machines that take tickets now, by id. It is None until the shared database has answered."""
        self.statuses: dict[str, HostStatus] = {}
        """The same, with those that have gone, since their quota readings may be of a shared account."""
        self.attempt_ended: Signal[[RemoteAttempt, Run | None, str | None]] = Signal()
        """Sent with a job, its run as far as that is known, and why its machine could not work, if it could not."""
        engine.hosts_changed.connect(self._on_hosts_changed)

    def attempts(self) -> list[RemoteAttempt]:
        """Return the open jobs that were sent to other machines."""
        return [job for job in self._engine.jobs.values() if isinstance(job, RemoteAttempt)]

    def runs(self) -> list[Run]:
        """Return the runs of those jobs, including one that has finished and is on its way here."""
        return [started.run for started in self._started.values() if started.run]

    def has_started(self, job: RemoteAttempt) -> bool:
        return job.id in self._started

    def waits_to_start(self, job: RemoteAttempt) -> bool:
        """Return whether the job is set up on its machine, and has not yet been allowed to start."""
        status = (self.live or {}).get(job.host or "")
        return status is not None and job.id in status.waiting and not self.has_started(job)

    def allow_start(self, job: RemoteAttempt) -> None:
        self._save(job, _Started())

    def close(self, job: RemoteAttempt, run: Run | None, host_failure: str | None) -> float:
        """Forget a job that has ended. If its run has not come back, return what that was last known to cost."""
        last_known = (self._started.delete(job.id) or _Started()).run
        self._context.journal.flash(RemoteRunChanged())
        self.attempt_ended.send(job, run or last_known, host_failure)
        if run or not last_known:
            return 0
        return last_known.cost_usd or 0

    def _on_hosts_changed(self, hosts: Hosts | None) -> None:
        if hosts is None:
            self.live = None
            return
        known = self._bank_readings()
        self.live = hosts.by_id
        self.statuses |= hosts.by_id
        fresh = self._bank_readings() - known
        if fresh:
            self._launcher.record_readings(list(fresh))
        runs = {run.id: run for status in hosts.by_id.values() for run in status.runs}
        for job in self.attempts():
            if digest(job.id) in runs:
                self._save(job, _Started(runs[digest(job.id)]))
        self._board.wake()

    def _bank_readings(self) -> set[Reading]:
        """Return what other machines have read of the banks that this machine's lanes also name."""
        own_lanes = all_lanes(self._context.settings.current().runs)
        readings: set[Reading] = set()
        for status in self.statuses.values():
            for name, offer in status.offers.items():
                if name in own_lanes and offer.bank:
                    readings.update(offer.readings)
        return readings

    def _save(self, job: RemoteAttempt, started: _Started) -> None:
        if started != self._started.get(job.id):
            self._started.put(job.id, started)
            self._context.journal.flash(RemoteRunChanged())
