"""What the shift's policy needs to know of each lane on each machine. Lanes on one account or bank share its quota."""

import asyncio
import time
from collections.abc import Iterator, Sequence

from jarvis.core.feature import Context
from jarvis.core.settings.runs import Lane
from jarvis.fleet.admission.reserve import LaneView, are_apart
from jarvis.fleet.admission.shift import Shift
from jarvis.fleet.jobs.protocol import Attempt, Offer, Review
from jarvis.fleet.machines.status import quota_of
from jarvis.fleet.wiring import FleetParts
from jarvis.harness.quota import BANK, Reading
from jarvis.quota import ledger
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class LaneViews:
    """A `host` of None is this machine."""

    def __init__(self, context: Context, fleet: FleetParts, launcher: Launcher) -> None:
        self._context = context
        self._engine = fleet.engine
        self._outposts = fleet.outposts
        self._launcher = launcher
        self._readings: dict[tuple[str, str, str], Reading] | None = None
        record = launcher.on_readings
        launcher.on_readings = lambda readings: (self._note(*readings), record(readings))[1]

    async def refresh(self, *, everywhere: bool = False) -> None:
        if everywhere:
            await asyncio.to_thread(ledger.collect, self._context.home)
        self._note(*await asyncio.to_thread(self._stored))

    def of(self, name: str, shift: Shift, host: str | None = None) -> LaneView:
        lanes = {each: self._lanes_on(each) for each in (None, *self._outposts.bulletins)}
        host = host if host in lanes else None  # not heard from since a restart
        machine = self._outposts.bulletins[host].name if host else ""
        if not (lane := lanes[host].get(name)) or not (owner := _owner_of(lane)):
            return LaneView(name, False, (), 0, 0, is_metered=True, machine=machine)
        sharing = {
            each: {other: found for other, found in there.items() if _owner_of(found) == owner}
            for each, there in lanes.items()
        }
        busy = [where for where, other in self._busy() if other in sharing.get(where, sharing[None])]
        if lane.bank:  # it is one quota wherever it is drawn on, and all its readings are filed here
            readings, running, key = self._filed_under((owner, BANK)), len(busy), name
            shared, elsewhere = list[Reading](), 0
        else:
            read = {
                each: self._readings_of(next(iter(there.values()))) if there else () for each, there in sharing.items()
            }
            readings, running, key = list(read.pop(host)), busy.count(host), f"{name} {host}" if host else name
            apart = {each for each, theirs in read.items() if are_apart(readings, theirs, time.time())}
            shared = [reading for each, theirs in read.items() if each not in apart for reading in theirs]
            elsewhere = sum(where != host and where not in apart for where in busy)
        blind_starts = shift.blind.get(key, 0)
        return LaneView(
            name, True, readings, running, blind_starts, lane.billing == "api", machine, key, shared, elsewhere
        )

    def everywhere(self, shift: Shift) -> Iterator[LaneView]:
        for host in (None, *self._outposts.bulletins):
            yield from (self.of(name, shift, host) for name in self._lanes_on(host))

    def why_unfit(self, name: str, host: str) -> str | None:
        """The same name must not move work to another harness, onto an API key, or past its bank's reserve."""
        bulletin, own = self._outposts.bulletins[host], self._lanes_on(None).get(name)
        if not own or not (offer := bulletin.offers.get(name)):
            return f"The lane {name} is not installed on {bulletin.name}."
        if (offer.harness, offer.billing) != (own.harness, own.billing):
            return f"The lane {name} has another harness or billing on {bulletin.name}."
        if own.bank and not offer.bank:
            return f"The lane {name} draws on the bank {own.bank} here, but names no bank on {bulletin.name}."
        return None

    def active_runs(self) -> list[Run]:
        return [*(run for run in self._launcher.active() if run.trigger == "fleet"), *self._outposts.runs()]

    def _lanes_on(self, host: str | None) -> dict[str, Lane | Offer]:
        return dict(self._outposts.bulletins[host].offers if host else all_lanes(self._context.settings.current().runs))

    def _readings_of(self, lane: Lane | Offer) -> Sequence[Reading]:
        return lane.readings if isinstance(lane, Offer) else self._filed_under(quota_of(lane))

    def _filed_under(self, quota: tuple[str, str] | None) -> list[Reading]:
        return [each for each in self._note().values() if each[:2] == quota]

    def _busy(self) -> Iterator[tuple[str | None, str]]:
        """Hosts and lanes. A job counts from when it opens, before it has a run."""
        jobs = [job for job in self._engine.jobs.values() if isinstance(job, Attempt | Review)]
        errands = self._outposts.errands()
        for job in jobs:
            yield None, job.tier.lane or job.ticket.lane if isinstance(job, Review) else job.ticket.lane
        yield from ((job.host or "any", job.ticket.lane) for job in errands)
        counted = {job.ticket.id for job in jobs} | {job.ticket.id for job in errands}
        yield from ((None, run.lane) for run in self.active_runs() if run.subject not in counted)

    def _stored(self) -> list[Reading]:
        return [history[-1] for history in ledger.histories(self._context.home, 0)]

    def _note(self, *readings: Reading) -> dict[tuple[str, str, str], Reading]:
        if self._readings is None:
            self._readings = {each[:3]: each for each in self._stored()}
        for reading in readings:
            if reading.observed_at >= self._readings.get(reading[:3], reading).observed_at:
                self._readings[reading[:3]] = reading
        return self._readings


def _owner_of(lane: Lane | Offer) -> str | None:
    """Whose quota it draws on: its bank's, its harness's, or nobody's."""
    return lane.bank or (lane.harness if lane.billing == "subscription" else None)
