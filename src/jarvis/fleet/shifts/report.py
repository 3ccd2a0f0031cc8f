"""The morning report. Every line comes from records; a worker's own account of its work is never used."""

import asyncio
import functools
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from jarvis.alerts.policy import WAITING
from jarvis.alerts.wording import is_russian
from jarvis.core.actions import Params, action
from jarvis.core.feature import Context, Feature
from jarvis.core.plural import counted
from jarvis.core.printable import money, plain, shortened
from jarvis.fleet.admission.shift import Shift
from jarvis.fleet.shifts.feature import Shifts
from jarvis.fleet.shifts.phrases import phrase
from jarvis.fleet.tickets.model import ENDED, Ticket
from jarvis.fleet.wiring import FleetParts
from jarvis.harness import title
from jarvis.harness.quota import BANK
from jarvis.quota.gauges import Gauge, current_gauges
from jarvis.sessions.sources import notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

_ROWS, _CHARACTERS, _QUOTED_LINES = 25, 240, 10
_HEADLINE_CHARACTERS = 600  # a reason ends with the commands that mend it
_DAY_SECONDS = 86400


class ReportIn(Params, frozen=True):
    language: Annotated[Literal["en", "ru"] | None, Meta(description="By default, that of the settings.")] = None


class Reports(Feature):
    def __init__(self, context: Context, tracker: Tracker, fleet: FleetParts, shifts: Shifts) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._fleet = fleet
        self._shifts = shifts
        shifts.on_over = self._announce

    @action("fleet.report", "read", roles=("chief",))
    async def report(self, params: ReportIn) -> str:
        """The morning report, as Markdown: of the latest shift, or of the last day if that was longer ago."""
        now, shift = time.time(), self._shifts.last_worked
        gauges = await asyncio.to_thread(current_gauges, self.context.home, now)
        is_recent = shift and (shift.ended_at or now) > now - _DAY_SECONDS
        return self._render(shift if is_recent else None, gauges, now, params.language)

    def _announce(self, shift: Shift) -> None:
        now = time.time()
        text = self._render(shift, current_gauges(self.context.home, now), now)
        request = notice(shift.id, text.removeprefix("# "), failed=False)
        self._fleet.inbox.post((request, item_of(Open(request, now), shift.id, "fleet", "shift", None)))

    def _render(self, shift: Shift | None, gauges: Sequence[Gauge], now: float, language: str | None = None) -> str:
        russian = language == "ru" if language else is_russian(self.context.settings.current())
        tickets = self._fleet.board.tickets
        requests = [item for item in self._tracker.inbox() if item.kind in WAITING and item.session not in tickets]
        return Page(russian=russian).render(shift, list(tickets.values()), gauges, now, len(requests))


class Page:
    def __init__(self, *, russian: bool) -> None:
        self._say = functools.partial(phrase, russian=russian)

    def render(
        self, shift: Shift | None, tickets: Sequence[Ticket], gauges: Sequence[Gauge], now: float, requests: int = 0
    ) -> str:
        """Return the report. `requests` counts what sessions and runs ask, apart from the tickets."""
        say, since = self._say, shift.started_at if shift else now - _DAY_SECONDS
        until = (shift and shift.ended_at) or now
        shown = [each for each in tickets if each.state not in ("merged", "cancelled") or since <= each.since <= until]
        under_way = [ticket for ticket in shown if ticket.state not in ENDED and not _waits_for_user(ticket)]
        groups = {
            "decisions": [self._decision(t) for t in shown if _waits_for_user(t)],
            "merged": [self._merged(t) for t in shown if t.state == "merged"],
            "parked": [self._parked(t) for t in shown if t.state == "parked"],
            "unfinished": [self._open(t) for t in under_way if t.jobs],
            "never started": [self._open(t) for t in under_way if not t.jobs],
        }
        labels = {name: say(name).lower() for name in groups} | {"decisions": say("waiting for you")}
        sizes = {name: len(rows) for name, rows in groups.items()}
        sizes["decisions"] += requests
        if requests:
            groups["decisions"].insert(
                0, f"- {say('requests', requests, counted(requests, 'request'))}. `jarvis inbox`"
            )
        counts = ", ".join(say("count", size, labels[name]) for name, size in sizes.items() if size)
        period = say("period", self._clock(since), self._clock(until))
        lines = [f"# {say('title', counts or say('no tickets'))}", "", f"{period} {self._ending(shift)}".strip()]
        for name, rows in groups.items():
            if rows or name == "decisions":
                more = [f"- {say('more', len(rows) - _ROWS)}: `jarvis fleet list`"] * (len(rows) > _ROWS)
                lines += ["", f"## {say(name)}", "", *(rows[:_ROWS] or [say("none")]), *more]
        if shift and (setbacks := list(self._setbacks(shift))):
            lines += ["", f"## {say('machines')}", "", *setbacks[:_ROWS]]
        spending = (f"- {line[0].upper()}{line[1:]}" for line in self._spending(shift, shown, gauges))
        return "\n".join([*lines, "", f"## {say('spending')}", "", *spending, ""])

    def _ending(self, shift: Shift | None) -> str:
        """Its reason is recorded in English."""
        if not shift or not shift.reason:
            return ""
        budget, names = shift.terms.budget_usd or 0, ("time is up", "budget is spent", "work is done", "you ended it")
        return next((self._say(name, budget) for name in names if phrase(name, budget) == shift.reason), shift.reason)

    def _decision(self, ticket: Ticket) -> str:
        need = ticket.need
        if not need:
            opening = f"{_name(ticket)} {self._say('needs you')}:"
            return _row(opening, ticket.reason or "", f"`jarvis fleet show {ticket.id}`")
        command = {"question": "answer {} TEXT", "grant": "grant {}", "verdict": "show {} --diff"}[need.kind]
        asked = self._say(need.kind, _text(need.command))
        return _row(f"{_name(ticket)} {asked}:", need.text, f"`jarvis fleet {command.format(ticket.id)}`")

    def _merged(self, ticket: Ticket) -> str:
        say, checked = self._say, ticket.checked
        facts = (
            say("commits", (ticket.commit or "")[:10], (ticket.merged_as or "")[:10]),
            say("passed", _text(checked.command)) if checked and checked.passed else say("no check"),
            say("go", _text(ticket.go.judge)) if ticket.go else say("no go"),
            self._cost(ticket.cost_usd, partial=ticket.unpriced)
            if ticket.cost_usd or not ticket.unpriced
            else say("unknown cost"),
        )
        return f"- {_name(ticket)}: {', '.join(facts)}"

    def _parked(self, ticket: Ticket) -> str:
        head = self._say("head", ticket.commit[:10]) if ticket.commit and ticket.files else ""
        return _row(f"{_name(ticket)}{head}:", ticket.reason or "", f"`jarvis fleet retry {ticket.id}`")

    def _open(self, ticket: Ticket) -> str:
        state: str = ticket.state
        if ticket.paused:
            state = "paused"
        elif state == "judging" and ticket.verified != ticket.commit:
            state = "checking"
        return _row(f"{_name(ticket)}: {self._say(state)}.", ticket.reason or "")

    def _setbacks(self, shift: Shift) -> Iterator[str]:
        for stint in shift.machines.values():
            for each in stint.setbacks:
                names = map(_text, (stint.name, os.path.basename(each.repository), each.lane))
                yield _row(self._say("setback", *names), each.why)

    def _spending(self, shift: Shift | None, tickets: Sequence[Ticket], gauges: Sequence[Gauge]) -> Iterator[str]:
        say = self._say
        if shift:
            cost = self._cost(shift.cost_usd, partial=bool(shift.unpriced_runs))
            budget = say("of", shift.terms.budget_usd) if shift.terms.budget_usd else ""
            unpriced = say("unpriced", shift.unpriced_runs) * bool(shift.unpriced_runs)
            yield say("shift cost", cost + budget, shift.runs, unpriced, counted(shift.runs, "run"))
            for stint in (each for each in shift.machines.values() if each.runs):
                cost = self._cost(stint.cost_usd, partial=bool(shift.unpriced_runs))
                yield say("stint", _text(stint.name), cost, stint.runs, counted(stint.runs, "run"))
        else:
            total = sum(ticket.cost_usd for ticket in tickets)
            yield say("ticket cost", self._cost(total, partial=any(ticket.unpriced for ticket in tickets)))
        for gauge in gauges:
            left = say("left", max(100 - gauge.used_percent, 0), self._clock(gauge.observed_at.timestamp()))
            resets = say("resets", self._clock(gauge.resets_at.timestamp())) if gauge.resets_at else ""
            owner = say("bank", gauge.harness) if gauge.account == BANK else title(gauge.harness)
            yield f"{owner}, {say(gauge.window)}: {say('expired') if gauge.expired else left + resets}."
        yield from [say("no quota")] * (not gauges)

    def _cost(self, dollars: float, *, partial: bool) -> str:
        return self._say("at least", money(dollars)) if partial else money(dollars)

    def _clock(self, moment: float) -> str:
        local = time.localtime(moment)
        return f"{self._say('days').split()[local.tm_wday]} {time.strftime('%H:%M', local)}"


def _waits_for_user(ticket: Ticket) -> bool:
    return ticket.needs_user or (ticket.need is not None and not ticket.need.with_chief)


def _name(ticket: Ticket) -> str:
    has_pull = re.fullmatch(r"https?://[\w.:/-]+", ticket.pull_url or "")
    pull = f", [#{ticket.pull}]({ticket.pull_url})" if has_pull else ""
    return f"**{_text(ticket.title)}** ({_text(os.path.basename(ticket.repository))}{pull})"


def _row(opening: str, text: str, command: str = "") -> str:
    """A text's further lines go in a code block. They are cut in the middle, as a check's verdict comes last."""
    first, *rest = [line for line in re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text).splitlines() if line.strip()] or [""]
    row = " ".join(filter(None, ("-", opening, _text(first, _HEADLINE_CHARACTERS), command)))
    if len(rest) > _QUOTED_LINES:
        rest = [*rest[:2], "…", *rest[3 - _QUOTED_LINES :]]
    quoted = [shortened(plain(line.expandtabs(4).rstrip()), _CHARACTERS) for line in rest]
    fence = "`" * max(map(len, ["```", *(f"{run}`" for run in re.findall("`+", "\n".join(quoted)))]))
    return "\n  ".join([row, fence, *quoted, fence]) if quoted else row


def _text(text: str, most: int = _CHARACTERS) -> str:
    """One line, which stays text in Markdown."""
    line = shortened(" ".join(text.replace("`", "'").split()), most)
    return re.sub(r"[\\*_\[\]<>~&]", r"\\\g<0>", line)
