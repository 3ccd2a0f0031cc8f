"""On a worker machine, what each hosted job has been told to do, and for how long that holds."""

import asyncio
import math
import time
from dataclasses import dataclass

from jarvis.fleet.engine.daemon import daemon
from jarvis.fleet.jobs.protocol import Direction, Directions

_LOOK_SECONDS = 0.2


@dataclass
class Lease:
    """A direction that holds until `expires_at`, on the monotonic clock. A sender that is silent cannot keep a run
    within its limits, so the job stops when its lease expires."""

    direction: Direction | None = None
    expires_at: float = math.inf
    is_waiting: bool = False
    """The job is set up, and waits for its first direction."""

    def renew(self, direction: Direction, seconds: float) -> None:
        if self.direction != "stop":
            self.direction = direction
            self.expires_at = time.monotonic() + seconds


class Leases:
    def __init__(self) -> None:
        self.by_job: dict[str, Lease] = {}
        self.abandoned: set[str] = set()
        """Jobs whose workflow was cancelled while this machine was away, and whose runs are still going."""
        self.is_leaving = False
        self._passed_on = Directions({})

    async def enforce(self) -> None:
        """Keep the daemon told. This has a loop of its own, since the heartbeat blocks while the database is away."""
        while True:
            self._pass_on()
            await asyncio.sleep(_LOOK_SECONDS)

    async def wait_for_direction(self, lease: Lease) -> None:
        """Wait until the job's sender has answered, and the daemon knows the answer."""
        lease.is_waiting = True
        while lease.direction is None:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)
        lease.is_waiting = False
        self._pass_on()

    def _pass_on(self) -> None:
        by_job: dict[str, Direction] = dict.fromkeys(self.abandoned, "stop")
        for job_id, lease in self.by_job.items():
            if self.is_leaving or time.monotonic() >= lease.expires_at:
                lease.direction = "stop"
            if lease.direction:
                by_job[job_id] = lease.direction
        if by_job != self._passed_on.by_job:
            self._passed_on = Directions(by_job)
            daemon.send(self._passed_on)


leases = Leases()
