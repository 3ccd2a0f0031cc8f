"""The actions that start and stop a shift, and the loop that takes one from its preflight to its report."""

import secrets
import time
from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.moments import moment_of
from jarvis.core.settings.group import Dollars
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import CurrentShift, PreflightItem, Shift, ShiftTerms
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.lessons.feature import Lessons
from jarvis.fleet.shifts.accounting import ShiftAccounting
from jarvis.fleet.shifts.preflight import Preflight
from jarvis.fleet.shifts.report import Reports
from jarvis.fleet.shifts.stopping import ShiftStopper
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.lanes import choose_lane

Percent = Annotated[float, Meta(ge=0, lt=100)]

_LOOK_SECONDS = 1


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
    """Runs a shift. Which runs may start during one is decided by `admission.policy`, and not here."""

    def __init__(
        self,
        context: Context,
        *,
        board: Board,
        shift: CurrentShift,
        engine: EngineClient,
        views: LaneViews,
        chiefs: Chiefs,
        lessons: Lessons,
        preflight: Preflight,
        accounting: ShiftAccounting,
        stopper: ShiftStopper,
        reports: Reports,
    ) -> None:
        super().__init__(context)
        self._board = board
        self._shift = shift
        self._engine = engine
        self._views = views
        self._chiefs = chiefs
        self._lessons = lessons
        self._preflight = preflight
        self._accounting = accounting
        self._stopper = stopper
        self._reports = reports
        self._alarm = board.alarm()

    @action("shift.start", "control")
    async def start(self, params: StartShift) -> Shift:
        """Run the preflight, and if nothing would stop the night, let the fleet work within these limits."""
        if self._shift.is_under_way():
            raise InvalidError("A shift is under way. End it with `jarvis shift stop`.")
        now = time.time()
        weekly_reserve = params.weekly_reserve_percent
        if weekly_reserve is None:
            weekly_reserve = params.reserve_percent
        terms = ShiftTerms(
            reserve_percent=params.reserve_percent,
            weekly_reserve_percent=weekly_reserve,
            stop_at=moment_of(params.until, now, "until"),
            budget_usd=params.budget_usd,
            blind_runs=params.blind_runs,
            lanes=tuple(choose_lane(self.context.settings.current().runs, name)[0] for name in params.lanes),
            initiative=params.initiative,
        )
        shift = Shift(id=secrets.token_hex(4), terms=terms, started_at=now, check_only=params.check_only)
        self._shift.save(shift)
        self.context.journal.commit()
        return shift

    @action("shift.state", "read")
    async def state(self, params: Params) -> Shift | None:
        """The latest shift or preflight."""
        return self._shift.latest

    @action("shift.stop", "control")
    async def stop(self, params: Params) -> Shift:
        """End the shift early. Workers hand over, and what is approved still merges."""
        shift = self._shift.latest
        if not shift or shift.state not in ("preflight", "on"):
            raise NotFoundError("No shift is on.")
        state = "closing" if shift.state == "on" else "refused"
        shift = self._shift.change(state=state, reason=reserve.in_english("you ended it"))
        self.context.journal.commit()
        return shift

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            self._engine.follow_hosts(self._shift.is_under_way())
            if self._shift.latest and self._shift.latest.state == "preflight":
                await self._run_preflight(self._shift.latest)
            if self._shift.active:
                await self._views.refresh()
            shift = self._shift.active
            if shift and shift.state != "preflight":
                self._enforce(shift)
                self.context.journal.commit()
            await pause_for(self._alarm, _LOOK_SECONDS if self._shift.active else None)

    async def _run_preflight(self, shift: Shift) -> None:
        stops = self._board.stops
        try:
            findings = await self._preflight.findings(shift)
        except JarvisError as error:
            findings = [PreflightItem("work", "stop", str(error))]
        if self._board.stops != stops and not shift.check_only:
            findings.append(PreflightItem("work", "stop", "The fleet was stopped during the preflight."))
        if self._shift.latest is not shift:  # it has changed meanwhile
            return

        is_refused = any(finding.level == "stop" for finding in findings)
        if is_refused:
            state = "refused"
        elif shift.check_only:
            state = "checked"
        else:
            state = "on"
        if not shift.check_only:  # with no limits to hold it, the fleet must not spend the night
            self._board.switch(stopped=is_refused)
        self._shift.change(state=state, findings=tuple(findings))
        self.context.journal.commit()

    def _enforce(self, shift: Shift) -> None:
        """Hold the work that is under way to the shift's limits, and end the shift when it is done."""
        now = time.time()
        for ticket in self._board.open():
            self._set_aside_unless_blocking(ticket)
        why_closed = reserve.why_closed(shift.terms, self._views.spent_in(shift), now)
        if not why_closed and not self._has_work(shift):
            why_closed = reserve.in_english("work is done")
        if why_closed and shift.state == "on":
            shift = self._shift.change(state="closing", reason=why_closed)
        self._reset_blind_starts(shift, now)
        for run in self._views.active_runs():
            if run.billing == "api":  # real money cannot wait for the cost that some harnesses give at the end
                self._accounting.note_if_unpriced(run)

        self._stopper.stop_runs_at_a_limit()
        shift = self._shift.active or shift
        for ticket in self._board.open():
            if self._must_hand_over(shift, ticket, now):
                self._board.save(transitions.handing_over(ticket, now))
        self._board.wake(but=self._alarm)  # time and quota have moved on, so a waiting ticket may start
        if shift.state == "closing" and self._has_wound_down():
            self._board.switch(stopped=bool(self._board.open() or self._chiefs.live()))
            self._reports.announce(self._shift.change(state="over", ended_at=now))

    def _has_work(self, shift: Shift) -> bool:
        if self._board.open() or self._chiefs.live() or shift.terms.initiative:
            return True
        return self._lessons.has_audits_left()

    def _set_aside_unless_blocking(self, ticket: Ticket) -> None:
        """Set aside a ticket that waits for the user, unless its question is one that work must stop for."""
        need = ticket.need
        if not need or ticket.state != "waiting" or need.with_chief or need.about != "other":
            return
        if need.kind == "verdict" and ticket.awaits_review:  # the user has asked to see it
            return
        openings = {
            "question": "It asked",
            "grant": f"It needs a grant for `{need.command}`",
            "verdict": "It needs your verdict",
        }
        reason = f"{openings[need.kind]}: {need.text}"
        if need.kind == "verdict":
            self._board.save(transitions.moved(ticket, "parked", reason))
        else:
            self._board.save(transitions.moved(ticket, "parked", reason, deferred=need))

    def _reset_blind_starts(self, shift: Shift, now: float) -> None:
        """Forget how many runs started without a reading, for each lane that has one again."""
        if not shift.blind:
            return
        read = {view.key for view in self._views.everywhere(shift) if not reserve.is_blind(view, now)}
        blind = {key: count for key, count in shift.blind.items() if key not in read}
        if blind != shift.blind:
            self._shift.change(blind=blind)

    def _must_hand_over(self, shift: Shift, ticket: Ticket, now: float) -> bool:
        if ticket.state != "working" or ticket.interrupted or ticket.hand_over_by:
            return False
        if shift.state == "closing" or ticket.lane in shift.unpriced_lanes:
            return True
        host = self._stopper.host_of(ticket)
        return reserve.must_hand_over(shift.terms, self._views.of(ticket.lane, shift, host), now)

    def _has_wound_down(self) -> bool:
        """Return whether every run and job has ended, and nothing that is approved can still merge."""
        if self._views.active_runs() or self._engine.jobs:
            return False
        if self._board.stopped:
            return True
        for ticket in self._board.open():
            if ticket.state == "checking" or (ticket.state == "ready" and not ticket.reason and not ticket.paused):
                return False
        return True
