"""The shift: it holds the fleet to the user's terms from its preflight to its report."""

import secrets
import time
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.moments import moment_of
from jarvis.core.plural import counted
from jarvis.core.settings.group import Dollars
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import Outlook, Setback, Shift, ShiftChanged, ShiftTerms
from jarvis.fleet.jobs.protocol import Errand
from jarvis.fleet.shifts import machines, preflight
from jarvis.fleet.shifts.phrases import phrase
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.wiring import FleetParts
from jarvis.power.feature import Power
from jarvis.runs.lanes import choose_lane, why_avoided
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run

Percent = Annotated[float, Meta(ge=0, lt=100)]

_LOOK_SECONDS = 1
_LIVE = ("preflight", "on", "closing")


class StartShift(Params, frozen=True):
    until: Annotated[str, Meta(description="The stop time, such as `07:00` or `2h`.")] = "8h"
    reserve_percent: Annotated[Percent, Meta(description="The share of each quota window to keep.")] = 20
    weekly_reserve_percent: Annotated[Percent | None, Meta(description="If it differs for the week.")] = None
    budget_usd: Dollars | None = None
    lanes: Annotated[tuple[str, ...], Meta(description="Where a ticket may move when its lane has no quota.")] = ()
    blind_runs: Annotated[int, Meta(ge=1, description="The most runs on a lane with no fresh reading.")] = 8
    initiative: Annotated[bool, Meta(description="Ship the branches of sessions that finish, too.")] = False
    check_only: Annotated[bool, Meta(description="Run the preflight, and start nothing.")] = False


class Shifts(Feature):
    def __init__(self, context: Context, fleet: FleetParts, launcher: Launcher, power: Power) -> None:
        super().__init__(context)
        self._fleet = fleet
        self._board = fleet.board
        self._launcher = launcher
        self._power = power
        self._views = LaneViews(context, fleet, launcher)
        self._alarm = fleet.board.alarm()
        stored = context.journal.load("shift", Shift)
        self.latest, self.last_worked = stored.get("latest"), stored.get("worked")
        self.on_over: Callable[[Shift], None] = lambda _: None
        self.chores: list[Callable[[], bool]] = []
        self._admit_off_shift = fleet.dispatcher.admit
        fleet.dispatcher.admit, fleet.engine.may_launch, fleet.chiefs.may_start = (
            self._admit,
            self._launches,
            self.begins_run,
        )
        fleet.dispatcher.picks_hosts, fleet.outposts.on_end = lambda: bool(self.current), self._count_abroad
        launcher.finishers.append(self._count)
        power.reasons.append(lambda: bool(self.latest and self.latest.state in _LIVE))

    @action("shift.start", "control")
    async def start(self, params: StartShift) -> Shift:
        """Run the preflight, and if nothing would stop the night, let the fleet work within these terms."""
        if self.latest and self.latest.state in _LIVE:
            raise InvalidError("A shift is under way. End it with `jarvis shift stop`.")
        now, reserve = time.time(), params.reserve_percent
        lanes = tuple(choose_lane(self.context.settings.current().runs, name)[0] for name in params.lanes)
        weekly = reserve if params.weekly_reserve_percent is None else params.weekly_reserve_percent
        terms = ShiftTerms(
            reserve,
            weekly,
            moment_of(params.until, now),
            params.budget_usd,
            params.blind_runs,
            lanes,
            params.initiative,
        )
        self.latest = Shift(id=secrets.token_hex(4), terms=terms, started_at=now, check_only=params.check_only)
        return self._change(commit=True)

    @action("shift.state", "read")
    async def state(self, params: Params) -> Shift | None:
        """The latest shift or preflight."""
        return self.latest

    @action("shift.stop", "control")
    async def stop(self, params: Params) -> Shift:
        """End the shift early. Workers hand over, and what has a GO still merges."""
        if not self.latest or self.latest.state not in ("preflight", "on"):
            raise NotFoundError("No shift is on.")
        return self._change(
            commit=True, state="closing" if self.latest.state == "on" else "refused", reason=phrase("you ended it")
        )

    @property
    def current(self) -> Shift | None:
        """The shift whose terms bind now."""
        return self.latest if self.latest and self.latest.state in _LIVE and not self.latest.check_only else None

    def begins_run(self, lane: str, *, counted: int = 0, host: str | None = None) -> bool:
        """Whether a run may start on this lane now. If so, it is counted."""
        if not (shift := self.current):
            return True
        if why_avoided(self.context.settings.current().runs, lane, time.time()):
            return False
        view = self._views.of(lane, shift, host)
        if self._board.stopped or self._why_not(shift, view._replace(running=max(view.running - counted, 0))):
            return False
        self._change(
            runs=shift.runs + 1,
            blind=shift.blind | ({view.key: view.blind_starts + 1} if reserve.is_blind(view, time.time()) else {}),
            machines=machines.tallied(shift, host, view.machine, runs=1) if host else shift.machines,
        )
        return True

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            self._fleet.engine.keep_watch(bool(self.latest and self.latest.state in _LIVE))
            if self.latest and self.latest.state == "preflight":
                await self._preflight(self.latest)
            if self.current:
                await self._views.refresh()
            if (shift := self.current) and shift.state != "preflight":
                self._steer(shift)
                self.context.journal.commit()
            await pause_for(self._alarm, _LOOK_SECONDS if self.current else None)

    async def _preflight(self, shift: Shift) -> None:
        stops = self._board.stops
        try:
            findings = await self._outlook(shift)
        except JarvisError as error:
            findings = [Outlook("work", "stop", str(error))]
        if self._board.stops != stops and not shift.check_only:
            findings.append(Outlook("work", "stop", "The fleet was stopped during the preflight."))
        if self.latest is shift:
            stopped = any(each.level == "stop" for each in findings)
            state = "refused" if stopped else "checked" if shift.check_only else "on"
            if not shift.check_only:  # with no terms to hold it, it must not spend the night
                self._board.switch(stopped=stopped)
            self._change(commit=True, state=state, findings=tuple(findings))

    async def _outlook(self, shift: Shift) -> list[Outlook]:
        tickets, chiefs = self._board.open(), self._fleet.chiefs.live()
        await self._views.refresh(everywhere=True)
        settings = self.context.settings.current().fleet
        is_heard = bool(settings.database_url and not settings.serves) and await machines.called_over(self._fleet)
        has_work = bool(tickets or chiefs)
        work = f"The shift begins with {counted(len(tickets), 'open ticket')} and {counted(len(chiefs), 'chief')}."
        findings = [Outlook("work", "ok" if has_work else "warning" if shift.terms.initiative else "stop", work)]
        judges = (tier.lane for tier in self.context.settings.current().fleet.judges or () if tier.lane)
        unproven = {name: why for name in shift.terms.lanes if (why := self._fleet.calibration.why_unproven(name))}
        findings += [
            Outlook("work", "warning", f"{why} Until then no ticket moves to it.") for why in unproven.values()
        ]
        spare = (name for name in shift.terms.lanes if name not in unproven)
        lanes = dict.fromkeys([*(t.lane for t in tickets), *(c.lane for c in chiefs), *judges, *spare])
        for name in (named := list(lanes) or [choose_lane(self.context.settings.current().runs, None)[0]]):
            findings += await preflight.of_lane(self.context, shift.terms, self._views.of(name, shift))
        if sum(each.topic == "quota" and each.level == "stop" for each in findings) < len(lanes):  # another has some
            findings = [
                replace(each, level="warning") if each.topic == "quota" and each.level == "stop" else each
                for each in findings
            ]
        findings += [
            each async for each in preflight.of_machine(self.context, tickets, await self._power.state(Params()))
        ]
        if is_heard:
            findings += machines.outlook(self._fleet, self._views, shift, named, time.time())
        elif settings.database_url and not settings.serves:
            findings.append(Outlook("work", "warning", "The fleet's database has not answered. Work waits for it."))
        if settings.serves:
            text = "Another fleet's tickets run here, outside any terms. End that with `jarvis fleet worker --stop`."
            findings.append(Outlook("work", "stop", text))
        return findings

    def _steer(self, shift: Shift) -> None:
        now, tickets = time.time(), self._board.open()
        for ticket in tickets:
            self._park_unless_blocking(ticket)
        is_out_of_work = not (
            tickets or self._fleet.chiefs.live() or shift.terms.initiative or any(has() for has in self.chores)
        )
        closed = reserve.why_closed(shift.terms, self._spent(shift), now) or (
            phrase("work is done") if is_out_of_work else None
        )
        if closed and shift.state == "on":
            shift = self._change(state="closing", reason=closed)
        views = self._views.everywhere(shift) if shift.blind else ()
        read = {view.key for view in views if not reserve.is_blind(view, now)}
        blind = {key: count for key, count in shift.blind.items() if key not in read}
        if blind != shift.blind:
            shift = self._change(blind=blind)
        for run in self._views.active_runs():
            if run.billing == "api":  # real money cannot wait for the cost that some harnesses give at the end
                shift = self._note_unpriced(shift, run)
        hosts = {job.ticket.id: job.host for job in self._fleet.outposts.errands()}
        for ticket in self._board.open():
            at_work = ticket.state == "working" and not ticket.interrupted and not ticket.hand_over_by
            if at_work and (
                shift.state == "closing"
                or ticket.lane in shift.unpriced_lanes
                or reserve.must_hand_over(shift.terms, self._views.of(ticket.lane, shift, hosts.get(ticket.id)), now)
            ):
                self._board.save(transitions.handing_over(ticket, now))
        self._board.stir(but=self._alarm)
        merging = any(
            t.state == "checking" or (t.state == "ready" and not t.reason and not t.paused) for t in self._board.open()
        )
        if (
            shift.state == "closing"
            and not self._views.active_runs()
            and not self._fleet.engine.jobs
            and (self._board.stopped or not merging)
        ):
            self._board.switch(stopped=bool(self._board.open() or self._fleet.chiefs.live()))
            self.on_over(self._change(state="over", ended_at=now))

    def _park_unless_blocking(self, ticket: Ticket) -> None:
        need = ticket.need
        if need and ticket.state == "waiting" and not need.with_chief and need.about == "other":
            asked = {
                "question": "It asked",
                "grant": f"It needs a grant for `{need.command}`",
                "verdict": "It needs your ruling",
            }
            self._board.save(transitions.moved(ticket, "parked", f"{asked[need.kind]}: {need.text}"))

    def _admit(self, ticket: Ticket, host: str | None) -> tuple[str | None, str | None]:
        if not (shift := self.current):
            return self._admit_off_shift(ticket, host)
        is_limited = ticket.not_before > time.time()
        spare = (name for name in shift.terms.lanes if not self._fleet.calibration.why_unproven(name))
        lanes = [name for name in dict.fromkeys((ticket.lane, *spare)) if name != ticket.lane or not is_limited]
        reasons = {name: self._why_not_there(shift, ticket, name, host) for name in lanes}
        return next((name for name in lanes if not reasons[name]), None), reasons.get(ticket.lane, ticket.reason)

    def _why_not_there(self, shift: Shift, ticket: Ticket, lane: str, host: str | None) -> str | None:
        if host and (setback := machines.setback_for(shift, host, ticket, lane)):
            return f"The machine {shift.machines[host].name} could not work on it, so it waits. {setback.why}"
        if host and (why := self._views.why_unfit(lane, host)):
            return why
        return self._why_not(shift, self._views.of(lane, shift, host))

    def _launches(self, lane: str, host: str | None) -> bool:
        """Asked again at the last moment, as a set-up command can take minutes. Its own job is then counted already."""
        return self.begins_run(lane, counted=1, host=host)

    def _why_not(self, shift: Shift, view: reserve.LaneView) -> str | None:
        if shift.state != "on":
            return shift.reason or "The shift's preflight is under way."
        if view.is_metered and not shift.terms.budget_usd:
            return f"The lane {view.name} bills an API key, and the shift has no budget."
        if view.name in shift.unpriced_lanes:
            return reserve.uncounted(view.name, shift.unpriced_lanes[view.name])
        now = time.time()
        return reserve.why_closed(shift.terms, self._spent(shift), now) or reserve.why_not_start(shift.terms, view, now)

    def _spent(self, shift: Shift) -> float:
        return shift.cost_usd + sum(run.cost_usd or 0 for run in self._views.active_runs())

    def _count(self, run: Run) -> None:
        if (shift := self.current) and run.trigger == "fleet":
            cost, unpriced = shift.cost_usd + (run.cost_usd or 0), shift.unpriced_runs + run.unpriced
            self._note_unpriced(self._change(cost_usd=cost, unpriced_runs=unpriced), run)

    def _count_abroad(self, job: Errand, run: Run | None, mishap: str | None) -> None:
        if run:
            self._count(run)
        if (shift := self.current) and job.host:
            ticket, name = job.ticket, self._views.of(job.ticket.lane, shift, job.host).machine or job.host
            is_new = mishap and not machines.setback_for(shift, job.host, ticket, ticket.lane)
            setbacks = (Setback(ticket.repository, ticket.lane, mishap[:2000]),) if mishap and is_new else ()
            cost = (run.cost_usd or 0) if run else 0
            self._change(machines=machines.tallied(shift, job.host, name, cost_usd=cost, setbacks=setbacks))

    def _note_unpriced(self, shift: Shift, run: Run) -> Shift:
        if not (run.unpriced and shift.terms.budget_usd) or run.lane in shift.unpriced_lanes:
            return shift
        self.context.journal.report(reserve.uncounted(run.lane, run.model or ""))
        return self._change(unpriced_lanes=shift.unpriced_lanes | {run.lane: run.model or ""})

    def _change(self, *, commit: bool = False, **fields: Any) -> Shift:
        assert self.latest
        self.latest, journal = replace(self.latest, **fields), self.context.journal
        journal.put("shift", "latest", self.latest)
        if self.latest.state in ("on", "closing", "over"):
            self.last_worked = self.latest
            journal.put("shift", "worked", self.latest)
        journal.emit(ShiftChanged(self.latest))
        self._board.stir()
        if commit:
            journal.commit()
        return self.latest
