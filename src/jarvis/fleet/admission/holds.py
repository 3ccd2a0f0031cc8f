"""A limit error on one lane, on any machine, holds every lane of its bank. A bank is a quota that lanes share."""

import time

from msgspec.structs import replace

from jarvis.core.feature import Context
from jarvis.fleet.jobs.protocol import RemoteAttempt
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.quota import banks
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class Holds:
    def __init__(self, context: Context, launcher: Launcher, hosts: WorkerHosts) -> None:
        self._context = context
        self._launcher = launcher
        launcher.finished.connect(self._record_limit)
        hosts.attempt_ended.connect(self._record_remote_limit)

    def why_held(self, lane: str) -> str | None:
        bank = self._bank_of(lane)
        if not bank:
            return None
        return banks.why_held(self._context.home, bank, time.time())

    def _bank_of(self, name: str) -> str | None:
        lane = all_lanes(self._context.settings.current().runs).get(name)
        return lane.bank if lane else None

    def _record_limit(self, run: Run) -> None:
        if run.outcome == "limit" and run.bank:
            reading = banks.after_limit(run.bank, run.result, run.resets_at, run.ended_at or time.time())
            self._launcher.record_readings([reading])

    def _record_remote_limit(self, job: RemoteAttempt, run: Run | None, host_failure: str | None) -> None:
        """Record a limit that was met elsewhere. If the lane names no bank there, its bank here is held."""
        if run:
            self._record_limit(replace(run, bank=run.bank or self._bank_of(run.lane)))
