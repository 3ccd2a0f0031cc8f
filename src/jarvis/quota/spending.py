"""What today, this week and this month have cost: for budgets, and for the statusline's file of facts."""

import asyncio
import contextlib
import time
from datetime import date, timedelta
from typing import Literal

import msgspec

from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.records import Records
from jarvis.sessions.events import SessionChanged, SessionRemoved
from jarvis.sessions.tracker import Tracker
from jarvis.usage.feature import ReportParams, Usage
from jarvis.usage.report import Report

Period = Literal["day", "week", "month"]

_LOOK_SECONDS = 2
_BUSY_SECONDS = 30  # between two sums while a turn is under way


class BudgetReached(Event, frozen=True, tag="budget.reached"):
    """A period's cost has reached its budget. Raised once for each period and amount."""

    period: Period
    budget_usd: float
    cost_usd: float
    api_equivalent: bool


class Budget(msgspec.Struct, frozen=True):
    """`cost_usd` is null if it is unknown. `partial`: it leaves out unpriced requests."""

    period: Period
    budget_usd: float | None
    cost_usd: float | None
    partial: bool


class _Cost(msgspec.Struct, frozen=True):
    usd: float
    partial: bool


class Spending(Feature):
    def __init__(self, context: Context, tracker: Tracker, usage: Usage) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._usage = usage
        self._announced = Records(context.journal, "budget", str)  # by period: its start and the budget that it reached
        self._costs: dict[Period, _Cost] = {}
        self._spends = 0
        self._waiting = {session.id for session in tracker.sessions() if session.status == "waiting"}

    @action("budgets.list", "read")
    async def budgets(self, params: Params) -> list[Budget]:
        """What today, this week and this month have cost, in this machine's time zone, against their budgets."""
        await self._sum(date.today())
        limits = self.context.settings.current().budgets
        budgets = []
        for period, cost in self._costs.items():
            is_unknown = cost.partial and not cost.usd
            budgets.append(Budget(period, getattr(limits, period), None if is_unknown else cost.usd, cost.partial))
        return budgets

    def note_spend(self) -> None:
        """Have the budgets summed again, after spend by something that is no listed session."""
        self._spends += 1

    async def run(self) -> None:
        with contextlib.ExitStack() as undo:
            undo.callback(self.context.journal.listen(self._on_event))
            self._write_facts()
            summed_for = None
            summed_at = 0.0
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                settings = self.context.settings.current()
                sessions = [state.session for state in self._tracker.states.values()]
                if settings.statusline.period == "session" and not any(msgspec.structs.astuple(settings.budgets)):
                    continue
                inputs = (date.today(), settings.budgets, sum(s.transcript_size for s in sessions), self._spends)
                busy = any(session.status == "working" for session in sessions)
                if inputs != summed_for and not (busy and time.monotonic() - summed_at < _BUSY_SECONDS):
                    summed_for = inputs
                    summed_at = time.monotonic()
                    await self._sum(inputs[0])

    async def _sum(self, today: date) -> None:
        starts: dict[Period, date] = {
            "day": today,
            "week": today - timedelta(days=today.weekday()),
            "month": today.replace(day=1),
        }
        try:
            report = await self._usage.report(ReportParams(since=min(starts.values()).isoformat()))
        except JarvisError as error:
            self._costs = {}
            self.context.journal.report(f"Budgets could not be checked. {error}")
        else:
            for period, start in starts.items():
                self._note(period, start, report)
        self.context.journal.commit()
        self._write_facts()

    def _note(self, period: Period, start: date, report: Report) -> None:
        rows = [row for row in report["rows"] if row["key"] >= start.isoformat()]
        cost = sum(row["cost_usd"] or 0 for row in rows)
        self._costs[period] = _Cost(cost, partial=any(row["unpriced_requests"] for row in rows))
        budget = getattr(self.context.settings.current().budgets, period)
        if budget and cost >= budget and self._announced.get(period) != f"{start} {budget}":
            self._announced.put(period, f"{start} {budget}")
            self.context.journal.emit(BudgetReached(period, budget, cost, report["api_equivalent"]))

    def _on_event(self, event: Event) -> None:
        before = len(self._waiting)
        if isinstance(event, SessionChanged):
            if event.session.status == "waiting":
                self._waiting.add(event.session.id)
            else:
                self._waiting.discard(event.session.id)
        elif isinstance(event, SessionRemoved):
            self._waiting.discard(event.id)
        if len(self._waiting) != before:
            self._write_facts()

    def _write_facts(self) -> None:
        path = self.context.home.root / "facts.json"
        with contextlib.suppress(OSError):  # the journal reports a full disk
            path.with_suffix(".new").write_bytes(msgspec.json.encode({"waiting": self._waiting, "cost": self._costs}))
            path.with_suffix(".new").replace(path)
