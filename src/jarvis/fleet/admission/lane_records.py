"""Each lane's record, from what judges and checks found of its work. A worker's own account plays no part."""

import itertools
import time
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.feature import Context, Feature
from jarvis.core.plural import counted
from jarvis.core.printable import money
from jarvis.core.settings.runs import Lane
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.lanes import all_lanes
from jarvis.sessions.state import digest

_KEPT_EACH = 100


class Showing(Struct, frozen=True):
    """How a lane did on one ticket. `result` is set once: by the first fault, or by a merge without one."""

    setup: str
    """The lane as it was then, so that another model under the same name starts afresh."""
    result: Literal["pass", "miss"] | None = None
    at: float = 0
    rounds: int = 1
    merged: bool = False
    cost_usd: float = 0
    unpriced: bool = False
    shared: bool = False
    """Another lane has taken the ticket over, so what follows counts for neither."""


class LaneRecord(Struct, frozen=True, kw_only=True):
    """Over a lane's latest 100 tickets. `rounds` and `cost_usd` are for each merged one, and null while unknown."""

    lane: str
    tickets: int
    first_time: int
    merged: int
    rounds: float | None
    cost_usd: float | None
    """It includes the judges, and the tickets that missed and did not merge."""
    streak: int
    passes_needed: int
    proven: bool

    def summary(self) -> str:
        if not self.tickets:
            return "no tickets yet"
        facts = [f"{self.first_time} of {counted(self.tickets, 'ticket')} passed first time, {self.merged} merged"]
        facts += [f"{self.rounds:g} rounds a merge"] if self.rounds else []
        return ", ".join(facts + ([] if self.cost_usd is None else [f"{money(self.cost_usd)} a merge"]))


class Calibration(Feature):
    def __init__(self, context: Context, board: Board) -> None:
        super().__init__(context)
        self._showings = context.journal.load("lane showing", Showing)
        self._best_streaks = context.journal.load("lane streak", int)
        board.listeners.append(self._follow)

    @action("fleet.lanes", "read")
    async def lanes(self, params: Params) -> list[LaneRecord]:
        """Each lane's record on tickets, and whether a chief or a shift may give it work."""
        return [self.record_of(name) for name in self._lanes()]

    def record_of(self, name: str) -> LaneRecord:
        lane = self._lanes()[name]
        shown = list(self._results(_setup_of(name, lane)).values())
        merged = [each for each in shown if each.merged]
        is_priced = merged and not any(each.unpriced for each in shown)
        return LaneRecord(
            lane=name,
            tickets=len(shown),
            first_time=sum(each.result == "pass" for each in shown),
            merged=len(merged),
            rounds=round(sum(each.rounds for each in merged) / len(merged), 1) if merged else None,
            cost_usd=sum(each.cost_usd for each in shown) / len(merged) if is_priced else None,
            streak=_streak(shown),
            passes_needed=lane.passes_needed,
            proven=not self.why_unproven(name),
        )

    def why_unproven(self, name: str) -> str | None:
        """A lane that has once had its passes stays proven."""
        lane = self._lanes().get(name)
        if not lane or self._best_streaks.get(setup := _setup_of(name, lane), 0) >= lane.passes_needed:
            return None
        return (
            f"The lane {name} has {_streak(list(self._results(setup).values()))} of the {lane.passes_needed} passes in "
            f"a row that it needs. It earns them on tickets from `jarvis fleet add --lane {name}`."
        )

    def _lanes(self) -> dict[str, Lane]:
        return all_lanes(self.context.settings.current().runs)

    def _results(self, setup: str) -> dict[str, Showing]:
        own = ((name, each) for name, each in self._showings.items() if each.setup == setup and each.result)
        return dict(sorted(own, key=lambda pair: pair[1].at))

    def _follow(self, before: Ticket | None, ticket: Ticket) -> None:
        if not before or ticket.start:  # shipped work is not the lane's
            return
        showing = known = self._showings.get(ticket.id)
        if ticket.state == "working" and ticket.jobs > before.jobs and (lane := self._lanes().get(ticket.lane)):
            setup = _setup_of(ticket.lane, lane)
            showing = showing or Showing(setup, shared=before.jobs > 0)
            showing = replace(showing, shared=showing.shared or showing.setup != setup)
        if showing and not showing.shared:
            showing = after_step(showing, before, ticket)
        if showing and not showing.result and ticket.state == "merged":
            self._save(ticket.id, None)
        elif showing and showing != known:
            self._save(ticket.id, showing)
            if showing.result and not (known and known.result):
                self._settle(showing.setup)

    def _settle(self, setup: str) -> None:
        results = self._results(setup)
        if (streak := _streak(list(results.values()))) > self._best_streaks.get(setup, 0):
            self._best_streaks[setup] = streak
            self.context.journal.put("lane streak", setup, streak)
        for old in list(results)[:-_KEPT_EACH]:
            self._save(old, None)

    def _save(self, ticket_id: str, showing: Showing | None) -> None:
        self.context.journal.put("lane showing", ticket_id, showing)
        if showing:
            self._showings[ticket_id] = showing
        else:
            self._showings.pop(ticket_id, None)


def after_step(showing: Showing, before: Ticket, ticket: Ticket) -> Showing:
    merged = ticket.state == "merged"
    if not showing.result and _is_at_fault(before, ticket):
        showing = replace(showing, result="miss", at=time.time())
    elif not showing.result and merged and ticket.go and ticket.checked and ticket.checked.passed:
        showing = replace(showing, result="pass", at=time.time())
    is_sent_back = ticket.round > before.round or (before.state, ticket.state) == ("parked", "queued")
    return replace(
        showing, rounds=showing.rounds + is_sent_back, merged=merged, cost_usd=ticket.cost_usd, unpriced=ticket.unpriced
    )


def _is_at_fault(before: Ticket, ticket: Ticket) -> bool:
    """A conflict, a failing target, a usage limit and a judge that gave no verdict are not the lane's doing."""
    if ticket.verdict != before.verdict and ticket.verdict and ticket.verdict.ruling == "no_go":
        return True
    is_sent_back = ticket.round > before.round or (ticket.state == "parked" and ticket.feedback != before.feedback)
    if before.state in ("judging", "checking"):
        has_failed_a_check = ticket.checked is not None and not ticket.checked.passed
        is_a_conflict = ticket.feedback.startswith("It conflicts with")
        return is_sent_back and has_failed_a_check and ticket.verdict == before.verdict and not is_a_conflict
    if before.state == "review":
        return is_sent_back and not ticket.feedback.startswith("It conflicts with")
    has_run_out = ticket.state == "parked" and bool(before.gave_up or ticket.cost_usd >= ticket.budget_usd)
    return before.state == "working" and (is_sent_back or has_run_out)


def _streak(shown: Sequence[Showing]) -> int:
    return len(list(itertools.takewhile(lambda each: each.result == "pass", reversed(shown))))


def _setup_of(name: str, lane: Lane) -> str:
    return f"{name} {digest(lane.harness, lane.model or '', lane.effort or '', lane.base_url or '')}"
