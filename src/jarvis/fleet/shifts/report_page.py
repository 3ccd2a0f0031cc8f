"""Writes the morning report as Markdown. Every line comes from records, and none from a worker's own summary."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from jarvis.core.languages import Phrases
from jarvis.core.printable import money, plain, shortened
from jarvis.fleet.admission.reserve import in_english
from jarvis.fleet.admission.shift import Shift
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.states import CLOSED, ENDED
from jarvis.harness import title
from jarvis.harness.quota import BANK
from jarvis.quota.gauges import Gauge

DAY_SECONDS = 86400

_ROWS = 25
_CHARACTERS = 240
_QUOTED_LINES = 10
_HEADLINE_CHARACTERS = 600  # a reason ends with the commands that mend it
_ENDINGS = ("time is up", "budget is spent", "work is done", "you ended it")
_COMMANDS = {"question": "answer {} TEXT", "grant": "grant {}", "verdict": "show {} --diff"}


SectionName = Literal["decisions", "merged", "parked", "unfinished", "never started", "machines", "spending"]


class ReportRow(Struct, frozen=True):
    """One line of Markdown, the lines of a code block under it, and the command that acts on it."""

    text: str
    quoted: tuple[str, ...] = ()
    command: str = ""
    ticket: str | None = None


class ReportSection(Struct, frozen=True):
    name: SectionName
    title: str
    rows: list[ReportRow]


class ReportOutline(Struct, frozen=True):
    """The morning report in parts. Only the section of decisions is there when it has no rows."""

    title: str
    period: str
    sections: list[ReportSection]


class Page:
    def __init__(self, language: str) -> None:
        self._say = Phrases("report", language)

    def outline(
        self, shift: Shift | None, tickets: Sequence[Ticket], gauges: Sequence[Gauge], now: float, requests: int = 0
    ) -> ReportOutline:
        """Return the report of a shift, or of the last day. `requests` counts what sessions and runs ask."""
        say = self._say
        since = now - DAY_SECONDS
        until = now
        if shift:
            since = shift.started_at
            until = shift.ended_at or now
        shown = [ticket for ticket in tickets if ticket.state not in CLOSED or since <= ticket.since <= until]
        groups = self._groups(shown)
        title = self._title(groups, requests)
        period = f"{say('period', self._clock(since), self._clock(until))} {self._ending(shift)}".strip()

        if requests:
            groups["decisions"].insert(0, ReportRow(f"{say('requests', requests)}.", command="jarvis inbox"))
        for rows in groups.values():
            if len(rows) > _ROWS:
                rows[_ROWS:] = [ReportRow(f"{say('more', len(rows) - _ROWS)}:", command="jarvis fleet list")]
        if shift:
            groups["machines"] = list(self._host_failures(shift))[:_ROWS]
        spending = [*self._costs(shift, shown), *self._quotas(gauges)]
        groups["spending"] = [ReportRow(line[0].upper() + line[1:]) for line in spending]
        sections = [
            ReportSection(name, say(name), rows) for name, rows in groups.items() if rows or name == "decisions"
        ]
        return ReportOutline(title, period, sections)

    def markdown(self, outline: ReportOutline) -> str:
        lines = [f"# {outline.title}", "", outline.period]
        for section in outline.sections:
            lines += ["", f"## {section.title}", ""]
            if not section.rows:
                lines.append(self._say("none"))
            for row in section.rows:
                line = f"- {row.text}"
                if row.command:
                    line += f" `{row.command}`"
                lines.append("\n  ".join([line, *row.quoted]))
        return "\n".join(lines) + "\n"

    def _groups(self, tickets: Sequence[Ticket]) -> dict[SectionName, list[ReportRow]]:
        under_way = [ticket for ticket in tickets if ticket.state not in ENDED and not _waits_for_user(ticket)]
        return {
            "decisions": [self._decision(ticket) for ticket in tickets if _waits_for_user(ticket)],
            "merged": [self._merged(ticket) for ticket in tickets if ticket.state == "merged"],
            "parked": [self._parked(ticket) for ticket in tickets if ticket.state == "parked"],
            "unfinished": [self._open(ticket) for ticket in under_way if ticket.jobs],
            "never started": [self._open(ticket) for ticket in under_way if not ticket.jobs],
        }

    def _title(self, groups: dict[SectionName, list[ReportRow]], requests: int) -> str:
        say = self._say
        counts = []
        for name, rows in groups.items():
            size = len(rows)
            label = say(name).lower()
            if name == "decisions":
                size += requests
                label = say("waiting for you")
            if size:
                counts.append(say("count", size, label))
        return say("title", ", ".join(counts) or say("no tickets"))

    def _ending(self, shift: Shift | None) -> str:
        """Return why the shift ended, translated from the English in which that is stored."""
        if not shift or not shift.reason:
            return ""
        budget = shift.terms.budget_usd or 0
        for name in _ENDINGS:
            if in_english(name, budget) == shift.reason:
                return self._say(name, budget)
        return shift.reason

    def _decision(self, ticket: Ticket) -> ReportRow:
        need = ticket.need
        if not need:
            opening = f"{_name(ticket)} {self._say('needs you')}:"
            return _row(opening, ticket.reason or "", f"jarvis fleet show {ticket.id}", ticket.id)
        asked = self._say(need.kind, _text(need.command))
        command = f"jarvis fleet {_COMMANDS[need.kind].format(ticket.id)}"
        return _row(f"{_name(ticket)} {asked}:", need.text, command, ticket.id)

    def _merged(self, ticket: Ticket) -> ReportRow:
        say = self._say
        facts = [say("commits", (ticket.commit or "")[:10], (ticket.merged_as or "")[:10])]
        if ticket.commit == ticket.merged_as:
            facts = [f"`{(ticket.commit or '')[:10]}`"]
        if ticket.checked and ticket.checked.passed:
            facts.append(say("passed", _text(ticket.checked.command)))
        else:
            facts.append(say("no check"))
        if ticket.go:
            facts.append(say("go", _text(ticket.go.judge)))
        else:
            facts.append(say("no go"))
        if ticket.unpriced and not ticket.cost_usd:
            facts.append(say("unknown cost"))
        else:
            facts.append(self._cost(ticket.cost_usd, partial=ticket.unpriced))
        return ReportRow(f"{_name(ticket)}: {', '.join(facts)}", ticket=ticket.id)

    def _parked(self, ticket: Ticket) -> ReportRow:
        name = _name(ticket)
        if ticket.commit and ticket.files:
            name += self._say("head", ticket.commit[:10])
        command = f"jarvis fleet retry {ticket.id}"
        if ticket.deferred:
            command = f"jarvis fleet {_COMMANDS[ticket.deferred.kind].format(ticket.id)}"
        return _row(f"{name}:", ticket.reason or "", command, ticket.id)

    def _open(self, ticket: Ticket) -> ReportRow:
        state: str = ticket.state
        if ticket.paused:
            state = "paused"
        elif state == "judging" and ticket.verified != ticket.commit:
            state = "checking"
        return _row(f"{_name(ticket)}: {self._say(state)}.", ticket.reason or "", ticket=ticket.id)

    def _host_failures(self, shift: Shift) -> Iterator[ReportRow]:
        for machine in shift.machines.values():
            for failure in machine.setbacks:
                project = os.path.basename(failure.repository)
                opening = self._say("machine failure", _text(machine.name), _text(project), _text(failure.lane))
                yield _row(opening, failure.why)

    def _costs(self, shift: Shift | None, tickets: Sequence[Ticket]) -> Iterator[str]:
        say = self._say
        if not shift:
            total = sum(ticket.cost_usd for ticket in tickets)
            yield say("ticket cost", self._cost(total, partial=any(ticket.unpriced for ticket in tickets)))
            return
        is_partial = shift.unpriced_runs > 0
        cost = self._cost(shift.cost_usd, partial=is_partial)
        if shift.terms.budget_usd:
            cost += say("of", shift.terms.budget_usd)
        unpriced = ""
        if is_partial:
            unpriced = say("unpriced", shift.unpriced_runs)
        yield say("shift cost", cost, say("runs", shift.runs), unpriced)
        for machine in shift.machines.values():
            if machine.runs:
                cost = self._cost(machine.cost_usd, partial=is_partial)
                yield say("machine cost", _text(machine.name), cost, say("runs", machine.runs))

    def _quotas(self, gauges: Sequence[Gauge]) -> Iterator[str]:
        say = self._say
        if not gauges:
            yield say("no quota")
        for gauge in gauges:
            owner = say("bank", gauge.harness) if gauge.account == BANK else title(gauge.harness)
            left = say("left", max(100 - gauge.used_percent, 0), self._clock(gauge.observed_at.timestamp()))
            if gauge.expired:
                left = say("expired quota")
            elif gauge.resets_at:
                left += say("resets", self._clock(gauge.resets_at.timestamp()))
            yield f"{owner}, {say(gauge.window)}: {left}."

    def _cost(self, dollars: float, *, partial: bool) -> str:
        if partial:
            return self._say("at least", money(dollars))
        return money(dollars)

    def _clock(self, moment: float) -> str:
        local = time.localtime(moment)
        return f"{self._say('days').split()[local.tm_wday]} {time.strftime('%H:%M', local)}"


def _waits_for_user(ticket: Ticket) -> bool:
    return ticket.needs_user or (ticket.need is not None and not ticket.need.with_chief)


def _name(ticket: Ticket) -> str:
    place = _text(os.path.basename(ticket.repository))
    if re.fullmatch(r"https?://[\w.:/-]+", ticket.pull_url or ""):
        place += f", [#{ticket.pull}]({ticket.pull_url})"
    return f"**{_text(ticket.title)}** ({place})"


def _row(opening: str, text: str, command: str = "", ticket: str | None = None) -> ReportRow:
    """Return a row with a text's first line, and its further lines in a code block."""
    uncoloured = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text)
    first, *rest = [line for line in uncoloured.splitlines() if line.strip()] or [""]
    headline = f"{opening} {_text(first, _HEADLINE_CHARACTERS)}".strip()
    if not rest:
        return ReportRow(headline, (), command, ticket)
    if len(rest) > _QUOTED_LINES:  # cut in the middle, as a check's result comes last
        rest = [*rest[:2], "…", *rest[3 - _QUOTED_LINES :]]
    quoted = [shortened(plain(line.expandtabs(4).rstrip()), _CHARACTERS) for line in rest]
    fence = "```"
    while any(fence in line for line in quoted):
        fence += "`"
    return ReportRow(headline, (fence, *quoted, fence), command, ticket)


def _text(text: str, most: int = _CHARACTERS) -> str:
    """Return a text as one line that stays text in Markdown."""
    line = shortened(" ".join(text.replace("`", "'").split()), most)
    return re.sub(r"[\\*_\[\]<>~&]", r"\\\g<0>", line)
