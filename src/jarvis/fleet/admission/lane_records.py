"""Each lane's record, from what judges and checks found of its work. A worker's own summary plays no part."""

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
from jarvis.core.records import Records
from jarvis.core.settings.runs import Lane
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.transitions import CONFLICT
from jarvis.runs.lanes import all_lanes
from jarvis.sessions.state import digest

_KEPT_EACH = 100


class TicketScore(Struct, frozen=True):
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
    """A lane's latest 100 tickets. `rounds` and `cost_usd` are for each merged one, and null while unknown."""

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
        if self.rounds:
            facts.append(f"{self.rounds:g} attempts a merge")
        if self.cost_usd is not None:
            facts.append(f"{money(self.cost_usd)} a merge")
        return ", ".join(facts)


class LaneRecords(Feature):
    def __init__(self, context: Context, board: Board) -> None:
        super().__init__(context)
        self._scores = Records(context.journal, "lane showing", TicketScore)
        self._best_streaks = Records(context.journal, "lane streak", int)
        board.changed.connect(self._on_ticket_changed)

    @action("fleet.lanes", "read")
    async def lanes(self, params: Params) -> list[LaneRecord]:
        """Each lane's record on tickets, and whether a chief or a shift may give it work."""
        return [self.record_of(name) for name in self._lanes()]

    def record_of(self, name: str) -> LaneRecord:
        lane = self._lanes()[name]
        scores = list(self._results(_setup_of(name, lane)).values())
        merged = [score for score in scores if score.merged]
        rounds = None
        cost_usd = None
        if merged:
            rounds = round(sum(score.rounds for score in merged) / len(merged), 1)
        if merged and not any(score.unpriced for score in scores):
            cost_usd = sum(score.cost_usd for score in scores) / len(merged)
        return LaneRecord(
            lane=name,
            tickets=len(scores),
            first_time=len([score for score in scores if score.result == "pass"]),
            merged=len(merged),
            rounds=rounds,
            cost_usd=cost_usd,
            streak=_streak(scores),
            passes_needed=lane.passes_needed,
            proven=not self.why_unproven(name),
        )

    def why_unproven(self, name: str) -> str | None:
        """Return why a chief or a shift may not choose a lane yet. One that has once had its passes stays proven."""
        lane = self._lanes().get(name)
        if not lane:
            return None
        setup = _setup_of(name, lane)
        if self._best_streaks.get(setup, 0) >= lane.passes_needed:
            return None
        streak = _streak(list(self._results(setup).values()))
        return (
            f"The lane {name} has {streak} of the {lane.passes_needed} passes in a row that it needs. "
            f"It earns them on tickets from `jarvis fleet add --lane {name}`."
        )

    def _lanes(self) -> dict[str, Lane]:
        return all_lanes(self.context.settings.current().runs)

    def _results(self, setup: str) -> dict[str, TicketScore]:
        """Return a lane's scores that have a result, oldest first."""
        own = [(name, score) for name, score in self._scores.items() if score.setup == setup and score.result]
        return dict(sorted(own, key=lambda pair: pair[1].at))

    def _on_ticket_changed(self, before: Ticket | None, ticket: Ticket) -> None:
        if not before or ticket.start:  # shipped work is not the lane's
            return
        known = self._scores.get(ticket.id)
        score = known
        if ticket.state == "working" and ticket.jobs > before.jobs and ticket.lane in self._lanes():
            setup = _setup_of(ticket.lane, self._lanes()[ticket.lane])
            score = score or TicketScore(setup, shared=before.jobs > 0)
            if score.setup != setup:
                score = replace(score, shared=True)
        if not score:
            return
        if not score.shared:
            score = after_step(score, before, ticket)

        if not score.result and ticket.state == "merged":
            self._scores.delete(ticket.id)
        elif score != known:
            self._scores.put(ticket.id, score)
            if score.result and not (known and known.result):
                self._count_new_result(score.setup)

    def _count_new_result(self, setup: str) -> None:
        results = self._results(setup)
        streak = _streak(list(results.values()))
        if streak > self._best_streaks.get(setup, 0):
            self._best_streaks.put(setup, streak)
        for old in list(results)[:-_KEPT_EACH]:
            self._scores.delete(old)


def after_step(score: TicketScore, before: Ticket, ticket: Ticket) -> TicketScore:
    """Return a ticket's score after one change to the ticket."""
    merged = ticket.state == "merged"
    if not score.result and _is_at_fault(before, ticket):
        score = replace(score, result="miss", at=time.time())
    elif not score.result and merged and ticket.go and ticket.checked and ticket.checked.passed:
        score = replace(score, result="pass", at=time.time())
    was_retried = before.state == "parked" and ticket.state == "queued"
    if ticket.round > before.round or was_retried:
        score = replace(score, rounds=score.rounds + 1)
    return replace(score, merged=merged, cost_usd=ticket.cost_usd, unpriced=ticket.unpriced)


def _is_at_fault(before: Ticket, ticket: Ticket) -> bool:
    """Return whether a change shows a fault in the lane's work.

    A conflict, a failing target, a usage limit and a judge that gave no verdict are not the lane's doing.
    """
    if ticket.verdict != before.verdict and ticket.verdict and ticket.verdict.ruling == "no_go":
        return True
    is_sent_back = ticket.round > before.round or (ticket.state == "parked" and ticket.feedback != before.feedback)
    is_a_conflict = ticket.feedback.startswith(CONFLICT)
    if before.state in ("judging", "checking"):
        has_failed_a_check = ticket.checked is not None and not ticket.checked.passed
        return is_sent_back and has_failed_a_check and ticket.verdict == before.verdict and not is_a_conflict
    if before.state == "review":
        return is_sent_back and not is_a_conflict
    has_run_out = ticket.state == "parked" and bool(before.gave_up or ticket.cost_usd >= ticket.budget_usd)
    return before.state == "working" and (is_sent_back or has_run_out)


def _streak(scores: Sequence[TicketScore]) -> int:
    return len(list(itertools.takewhile(lambda each: each.result == "pass", reversed(scores))))


def _setup_of(name: str, lane: Lane) -> str:
    return f"{name} {digest(lane.harness, lane.model or '', lane.effort or '', lane.base_url or '')}"
