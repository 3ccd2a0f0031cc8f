"""The one answer to "may this run start?", for workers, judges, chiefs and a shift's audits alike."""

import time
from typing import NamedTuple

from jarvis.core.feature import Context
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.holds import Holds
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import CurrentShift, Shift
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.lanes import why_avoided


class LaneChoice(NamedTuple):
    """The lane on which a ticket may start a run, or else the reason why there is none."""

    lane: str | None
    reason: str | None = None


class Admission:
    """A run may start unless its lane avoids this hour, its bank is at a limit, or a shift's limits forbid it.

    A `host` is the id of another machine, and None is this one.
    """

    def __init__(
        self, context: Context, board: Board, shift: CurrentShift, views: LaneViews, holds: Holds, records: LaneRecords
    ) -> None:
        self._context = context
        self._board = board
        self._shift = shift
        self._views = views
        self._holds = holds
        self._records = records

    @property
    def picks_hosts(self) -> bool:
        """Whether each remote attempt must go to one machine that has been admitted, as in a shift."""
        return self._shift.active is not None

    def why_unavailable(self, lane: str) -> str | None:
        """Return why a lane is out of use for a long while, which is its peak hours or a usage limit."""
        return self._why_avoided(lane) or self._holds.why_held(lane)

    def why_not_start(self, lane: str, host: str | None = None, *, has_job: bool = False) -> str | None:
        """Return why no run may start on a lane now. With `has_job`, the run counts as one of the lane's already."""
        return self._why_avoided(lane) or self._why_not_in_shift(lane, host, has_job) or self._holds.why_held(lane)

    def choose_lane(self, ticket: Ticket, host: str | None) -> LaneChoice:
        """Choose the lane of a ticket's next run: its own, or in a shift a spare one if its own cannot be used."""
        reason = ticket.reason
        if ticket.not_before <= time.time():  # or else its own lane has met a limit or an outage
            reason = self._why_not_for(ticket, ticket.lane, host)
            if not reason:
                return LaneChoice(ticket.lane)
        for lane in self._spare_lanes():
            if lane != ticket.lane and not self._why_not_for(ticket, lane, host):
                return LaneChoice(lane)
        return LaneChoice(None, reason)

    def admit(self, lane: str, host: str | None = None, *, has_job: bool = False) -> bool:
        """Return whether a run may start, and if so count it for the shift. Call it just before starting the run."""
        if self._board.stopped or self.why_not_start(lane, host, has_job=has_job):
            return False
        shift = self._shift.active
        if shift:
            view = self._views.of(lane, shift, host)
            blind = dict(shift.blind)
            if reserve.is_blind(view, time.time()):
                blind[view.key] = view.blind_starts + 1
            self._shift.change(runs=shift.runs + 1, blind=blind)
            if host:
                self._shift.add_to_machine(host, view.machine, runs=1)
        return True

    def _why_avoided(self, lane: str) -> str | None:
        return why_avoided(self._context.settings.current().runs, lane, time.time())

    def _spare_lanes(self) -> list[str]:
        shift = self._shift.active
        if not shift:
            return []
        return [lane for lane in shift.terms.lanes if not self._records.why_unproven(lane)]

    def _why_not_for(self, ticket: Ticket, lane: str, host: str | None) -> str | None:
        shift = self._shift.active
        if shift and host:
            reason = self._why_not_on_host(shift, ticket, lane, host)
            if reason:
                return reason
        return self.why_not_start(lane, host)

    def _why_not_on_host(self, shift: Shift, ticket: Ticket, lane: str, host: str) -> str | None:
        failure = shift.failure_of(host, ticket.repository, lane)
        if failure:
            return f"The machine {shift.machines[host].name} could not work on it, so it waits. {failure.why}"
        return self._views.why_unfit(lane, host)

    def _why_not_in_shift(self, lane: str, host: str | None, has_job: bool) -> str | None:
        shift = self._shift.active
        if not shift:
            return None
        if shift.state != "on":
            return shift.reason or "The shift's preflight is under way."
        view = self._views.of(lane, shift, host)
        if has_job:
            view = view._replace(running=max(view.running - 1, 0))
        if view.is_metered and not shift.terms.budget_usd:
            return f"The lane {lane} bills an API key, and the shift has no budget."
        if lane in shift.unpriced_lanes:
            return reserve.uncounted(lane, shift.unpriced_lanes[lane])
        now = time.time()
        why_closed = reserve.why_closed(shift.terms, self._views.spent_in(shift), now)
        return why_closed or reserve.why_not_start(shift.terms, view, now)
