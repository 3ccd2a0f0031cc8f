"""The morning report. Every line comes from records; a worker's own account of its work is never used."""

import asyncio
import os
import re
import time
from collections.abc import Iterator, Sequence

from jarvis.core.actions import Params, action
from jarvis.core.feature import Context, Feature
from jarvis.fleet.model import ENDED, Ticket
from jarvis.fleet.wiring import FleetParts
from jarvis.harness import TITLES
from jarvis.quota.gauges import Gauge, current_gauges
from jarvis.sessions.sources import notice
from jarvis.sessions.state import Open, item_of
from jarvis.shift.feature import Shifts
from jarvis.shift.model import Shift

_ROWS, _CHARACTERS = 25, 240
_DAY_SECONDS = 86400


class Reports(Feature):
    def __init__(self, context: Context, fleet: FleetParts, shifts: Shifts) -> None:
        super().__init__(context)
        self._fleet = fleet
        self._shifts = shifts
        shifts.on_over = self._announce

    @action("fleet.report", "read", roles=("chief",))
    async def report(self, params: Params) -> str:
        """The morning report, as Markdown: of the latest shift, or of the last day if that was longer ago."""
        now, shift = time.time(), self._shifts.last_worked
        gauges = await asyncio.to_thread(current_gauges, self.context.home, now)
        is_recent = shift and (shift.ended_at or now) > now - _DAY_SECONDS
        return render(shift if is_recent else None, list(self._fleet.board.tickets.values()), gauges, now)

    def _announce(self, shift: Shift) -> None:
        now = time.time()
        text = render(shift, list(self._fleet.board.tickets.values()), current_gauges(self.context.home, now), now)
        request = notice(shift.id, text.removeprefix("# "), failed=False)
        self._fleet.inbox.post((request, item_of(Open(request, now), shift.id, "fleet", "shift", None)))


def render(shift: Shift | None, tickets: Sequence[Ticket], gauges: Sequence[Gauge], now: float) -> str:
    since = shift.started_at if shift else now - _DAY_SECONDS
    shown = [ticket for ticket in tickets if ticket.state not in ("merged", "cancelled") or ticket.since >= since]
    groups = {
        "Decisions": [_decision(t) for t in shown if t.need and not t.need.with_chief],
        "Merged": [_merged(t) for t in shown if t.state == "merged"],
        "Parked": [_parked(t) for t in shown if t.state == "parked"],
        "Unfinished": [
            _open(t) for t in shown if t.state not in ENDED and t.jobs and (not t.need or t.need.with_chief)
        ],
        "Never started": [_open(t) for t in shown if t.state not in ENDED and not t.jobs],
    }
    counts = ", ".join(
        f"{len(rows)} {title.lower()}" for title, rows in groups.items() if rows and title != "Decisions"
    )
    period = f"{_clock(since)} to {_clock(shift.ended_at if shift and shift.ended_at else now)}."
    lines = [f"# Morning report: {counts or 'no tickets'}", "", f"{period} {(shift and shift.reason) or ''}".strip()]
    for title, rows in groups.items():
        if rows or title == "Decisions":
            more = [f"- And {len(rows) - _ROWS} more: `jarvis fleet list`"] * (len(rows) > _ROWS)
            lines += ["", f"## {title}", "", *(rows[:_ROWS] or ["None."]), *more]
    return "\n".join([*lines, "", "## Cost and quota", "", *_spending(shift, shown, gauges), ""])


def _decision(ticket: Ticket) -> str:
    need = ticket.need
    assert need
    commands = {
        "question": f"answer {ticket.id} TEXT",
        "grant": f"grant {ticket.id}",
        "verdict": f"show {ticket.id} --diff",
    }
    asked = (
        f"asks to run {_text(need.command)}"
        if need.kind == "grant"
        else "asks"
        if need.kind == "question"
        else "needs your ruling"
    )
    return f"- {_name(ticket)} {asked}: {_text(need.text)} `jarvis fleet {commands[need.kind]}`"


def _merged(ticket: Ticket) -> str:
    checks = (
        f"passed {_text(ticket.checked.command)}" if ticket.checked and ticket.checked.passed else "no check on record"
    )
    verdict = f"GO from {_text(ticket.go.judge)}" if ticket.go else "no GO on record"
    commits = f"`{(ticket.commit or '')[:10]}` in `{(ticket.merged_as or '')[:10]}`"
    return f"- {_name(ticket)}: {commits}, {checks}, {verdict}, ${ticket.cost_usd:.2f}"


def _parked(ticket: Ticket) -> str:
    head = f" at `{ticket.commit[:10]}`" if ticket.commit and ticket.files else ""
    return f"- {_name(ticket)}{head}: {_text(ticket.reason or '')} `jarvis fleet retry {ticket.id}`"


def _open(ticket: Ticket) -> str:
    return f"- {_name(ticket)}: {'paused' if ticket.paused else ticket.state}. {_text(ticket.reason or '')}".strip()


def _spending(shift: Shift | None, tickets: Sequence[Ticket], gauges: Sequence[Gauge]) -> Iterator[str]:
    if shift:
        budget = f" of ${shift.terms.budget_usd:g}" if shift.terms.budget_usd else ""
        unpriced = f", and {shift.unpriced_runs} with no price" * bool(shift.unpriced_runs)
        yield f"- ${shift.cost_usd:.2f}{budget} at API prices, for {shift.runs} runs{unpriced}."
    else:
        yield f"- ${sum(ticket.cost_usd for ticket in tickets):.2f} at API prices, for these tickets."
    for gauge in gauges:
        name = f"{TITLES.get(gauge.harness, gauge.harness)}, {gauge.window.replace('_', '-')} window"
        resets = f", resets {_clock(gauge.resets_at.timestamp())}" if gauge.resets_at else ""
        left = f"{max(100 - gauge.used_percent, 0):.0f}% left as of {_clock(gauge.observed_at.timestamp())}{resets}"
        yield f"- {name}: {'reset since it was last read' if gauge.expired else left}."
    yield from ["- No quota has been read."] * (not gauges)


def _name(ticket: Ticket) -> str:
    return f"**{_text(ticket.title)}** ({_text(os.path.basename(ticket.repository))})"


def _text(text: str) -> str:
    """One line, which stays text in Markdown."""
    line = " ".join(text.replace("`", "'").split())
    line = line if len(line) <= _CHARACTERS else line[: _CHARACTERS - 1] + "…"
    return re.sub(r"[\\*_\[\]<>~&]", r"\\\g<0>", line)


def _clock(moment: float) -> str:
    return time.strftime("%a %H:%M", time.localtime(moment))
