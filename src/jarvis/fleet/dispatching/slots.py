"""The free slots of each machine, for one pass of the dispatcher over the open tickets."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from jarvis.fleet.admission.policy import Admission, LaneChoice
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Attempt, Review, Verify
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.tickets.model import Ticket

ANY_HOST = ""
"""In place of a host's id: whichever machine takes the job from the shared queue. None is this machine."""


class Placement(NamedTuple):
    """Where a run goes, or with no `lane` the reason why it may not start."""

    host: str | None
    lane: str | None
    reason: str | None


class Slots:
    """Each machine has `cap` slots for workers. This one has as many again, which checks and judges share."""

    def __init__(
        self, cap: int, tickets: Sequence[Ticket], engine: EngineClient, hosts: WorkerHosts, admission: Admission
    ) -> None:
        self._admission = admission
        self._now = time.time()
        self._refusals: dict[tuple[str | None, str, str], LaneChoice] = {}
        # A limit or an outage that one worker has met would meet every other worker on its lane.
        self._backed_off = {each.lane for each in tickets if each.state == "queued" and each.not_before > self._now}

        attempts = [job for job in engine.jobs.values() if isinstance(job, Attempt)]
        reviews = [job for job in engine.jobs.values() if isinstance(job, Verify | Review)]
        self._for_workers: dict[str | None, int] = {None: cap - len(attempts)}
        self._for_judges: dict[str | None, int] = {None: cap - len(reviews)}
        live = hosts.live or {}
        remote = hosts.attempts()
        if admission.picks_hosts:
            for host in live:  # a job that was sent to any machine may be on each
                self._for_workers[host] = cap - len([job for job in remote if job.host in (host, None)])
        else:
            self._for_workers[ANY_HOST] = cap * len(live) - len(remote)

    def take_for_checks(self) -> bool:
        """Take a slot for a ticket's checks, and return whether there was one."""
        if self._for_judges[None] <= 0:
            return False
        self._for_judges[None] -= 1
        return True

    def take(self, ticket: Ticket, role: Literal["worker", "judge"]) -> Placement | None:
        """Take a slot for a ticket's run if the admission policy allows one. With None, it simply waits its turn."""
        free = self._for_workers if role == "worker" else self._for_judges
        hosts = [host for host, count in free.items() if count > 0 and (host is None or _may_leave(ticket))]
        if not hosts:
            return None
        placement = self._place(ticket, hosts)
        if role == "worker" and placement.lane == ticket.lane and ticket.lane in self._backed_off:
            return None
        if placement.lane:
            free[placement.host] -= 1
        return placement

    def _place(self, ticket: Ticket, hosts: list[str | None]) -> Placement:
        """Choose a host and a lane. The ticket's own lane on any machine comes before another lane here."""
        placements = []
        for host in hosts:
            placement = Placement(host, *self._choose_lane(ticket, host))
            if placement.lane == ticket.lane:
                return placement
            placements.append(placement)
        return next((placement for placement in placements if placement.lane), placements[0])

    def _choose_lane(self, ticket: Ticket, host: str | None) -> LaneChoice:
        """Ask the admission policy, unless it has refused a ticket like this one already in this pass."""
        if ticket.not_before > self._now:
            return self._admission.choose_lane(ticket, host)
        kind = (host, ticket.repository, ticket.lane)
        choice = self._refusals.get(kind) or self._admission.choose_lane(ticket, host)
        if not choice.lane:
            self._refusals[kind] = choice
        return choice


def _may_leave(ticket: Ticket) -> bool:
    """Return whether another machine may take a ticket. Grants are used here, and shipped work needs no worker."""
    is_shipped = ticket.start and not ticket.jobs
    return not ticket.grants and not is_shipped
