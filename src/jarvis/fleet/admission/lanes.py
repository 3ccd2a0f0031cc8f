"""Gathers what the reserve rules need to know of each lane on each machine: its quota, and how busy it is."""

import asyncio
import time
from collections.abc import Iterator, Sequence

from jarvis.core.feature import Context
from jarvis.core.settings.runs import Lane
from jarvis.fleet.admission.reserve import LaneView, are_apart
from jarvis.fleet.admission.shift import Shift
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Attempt, LaneOffer, RemoteAttempt, Review
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.machines.status import quota_of
from jarvis.harness.quota import BANK, Reading
from jarvis.quota import ledger
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class LaneViews:
    """Makes a `LaneView` of any lane. A `host` is the id of another machine, and None is this one."""

    def __init__(self, context: Context, engine: EngineClient, hosts: WorkerHosts, launcher: Launcher) -> None:
        self._context = context
        self._engine = engine
        self._hosts = hosts
        self._launcher = launcher
        self._readings: dict[tuple[str, str, str], Reading] | None = None
        launcher.readings_recorded.connect(self._keep_newest)

    async def refresh(self, *, from_transcripts: bool = False) -> None:
        """Read the quota ledger again, and with `from_transcripts` bring it up to date first."""
        if from_transcripts:
            await asyncio.to_thread(ledger.collect, self._context.home)
        self._keep_newest(await asyncio.to_thread(self._stored_readings))

    def of(self, name: str, shift: Shift, host: str | None = None) -> LaneView:
        machine = ""
        if host and host in self._hosts.statuses:
            machine = self._hosts.statuses[host].name
        else:
            host = None  # it has not been heard from since a restart
        lane = self._lanes_on(host).get(name)
        owner = _quota_owner(lane) if lane else None
        if not lane or not owner:
            return LaneView(name, False, (), 0, 0, is_metered=True, machine=machine)

        busy_hosts = self._hosts_drawing_on(owner)
        view = LaneView(name, True, (), 0, 0, is_metered=lane.billing == "api", machine=machine, key=name)
        if lane.bank:  # it is one quota wherever it is drawn on, and all its readings are filed here
            view = view._replace(readings=self._filed_under((owner, BANK)), running=len(busy_hosts))
        else:
            view = self._on_subscription(view, owner, host, busy_hosts)
        return view._replace(blind_starts=shift.blind.get(view.key, 0))

    def everywhere(self, shift: Shift) -> Iterator[LaneView]:
        """Yield a view of every lane on every machine."""
        for host in (None, *self._hosts.statuses):
            for name in self._lanes_on(host):
                yield self.of(name, shift, host)

    def why_unfit(self, name: str, host: str) -> str | None:
        """Return why a lane on another machine cannot stand in for the lane of that name here."""
        status = self._hosts.statuses[host]
        own = self._lanes_on(None).get(name)
        offer = status.offers.get(name)
        if not own or not offer:
            return f"The lane {name} is not installed on {status.name}."
        if offer.harness != own.harness or offer.billing != own.billing:
            return f"The lane {name} has another harness or billing on {status.name}."
        if own.bank and not offer.bank:
            return f"The lane {name} draws on the quota account {own.bank} here, but names no bank on {status.name}."
        return None

    def active_runs(self) -> list[Run]:
        """Return the fleet's runs that are under way, on any machine."""
        own = [run for run in self._launcher.active() if run.trigger == "fleet"]
        return own + self._hosts.runs()

    def spent_in(self, shift: Shift) -> float:
        """Return what a shift has cost, with the runs that are still under way."""
        return shift.cost_usd + sum(run.cost_usd or 0 for run in self.active_runs())

    def _on_subscription(self, view: LaneView, owner: str, host: str | None, busy_hosts: list[str | None]) -> LaneView:
        """Fill in a subscription's view. Other machines share its quota unless their readings show that they do not."""
        readings = self._subscription_readings(owner, host)
        shared: list[Reading] = []
        apart = set()
        for other in (None, *self._hosts.statuses):
            if other == host:
                continue
            theirs = self._subscription_readings(owner, other)
            if are_apart(readings, theirs, time.time()):
                apart.add(other)
            else:
                shared += theirs
        elsewhere = [other for other in busy_hosts if other != host and other not in apart]
        if host:
            view = view._replace(key=f"{view.name} {host}")
        return view._replace(
            readings=readings, running=busy_hosts.count(host), shared_readings=shared, running_elsewhere=len(elsewhere)
        )

    def _subscription_readings(self, owner: str, host: str | None) -> Sequence[Reading]:
        for lane in self._lanes_on(host).values():
            if _quota_owner(lane) != owner:
                continue
            if isinstance(lane, LaneOffer):
                return lane.readings
            return self._filed_under(quota_of(lane))
        return ()

    def _lanes_on(self, host: str | None) -> dict[str, Lane | LaneOffer]:
        if host and host in self._hosts.statuses:
            return dict(self._hosts.statuses[host].offers)
        return dict(all_lanes(self._context.settings.current().runs))

    def _hosts_drawing_on(self, owner: str) -> list[str | None]:
        """Return the host of each job or run that draws on a quota."""
        busy = list(self._busy_lanes())
        lanes = {host: self._lanes_on(host) for host in {host for host, _ in busy}}
        return [host for host, name in busy if name in lanes[host] and _quota_owner(lanes[host][name]) == owner]

    def _busy_lanes(self) -> Iterator[tuple[str | None, str]]:
        """Yield the host and the lane of each run. A job counts from when it opens, before it has a run."""
        counted = set()
        for job in self._engine.jobs.values():
            if isinstance(job, Attempt):
                yield None, job.ticket.lane
            elif isinstance(job, Review):
                yield None, job.tier.lane or job.ticket.lane
            elif isinstance(job, RemoteAttempt):
                yield job.host or "any", job.ticket.lane
            else:
                continue
            counted.add(job.ticket.id)
        for run in self.active_runs():
            if run.subject not in counted:
                yield None, run.lane

    def _filed_under(self, quota: tuple[str, str] | None) -> list[Reading]:
        return [reading for reading in self._newest().values() if (reading.harness, reading.account) == quota]

    def _stored_readings(self) -> list[Reading]:
        return [history[-1] for history in ledger.histories(self._context.home, 0)]

    def _newest(self) -> dict[tuple[str, str, str], Reading]:
        if self._readings is None:
            self._readings = {_window_of(reading): reading for reading in self._stored_readings()}
        return self._readings

    def _keep_newest(self, readings: Sequence[Reading]) -> None:
        newest = self._newest()
        for reading in readings:
            known = newest.get(_window_of(reading))
            if not known or reading.observed_at >= known.observed_at:
                newest[_window_of(reading)] = reading


def _window_of(reading: Reading) -> tuple[str, str, str]:
    return reading.harness, reading.account, reading.window


def _quota_owner(lane: Lane | LaneOffer) -> str | None:
    """Return whose quota a lane draws on: its bank's, its harness's, or nobody's."""
    if lane.bank:
        return lane.bank
    if lane.billing == "subscription":
        return lane.harness
    return None
