"""A ticket's timeline: each attempt's work, checks and verdicts, in the order in which they happened."""

import time
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from jarvis.core.journal import Journal
from jarvis.core.printable import shortened
from jarvis.core.records import Records
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket

_KEPT_STEPS = 200
_TEXT_CHARACTERS = 300


class TimelineStep(Struct, frozen=True, kw_only=True):
    """One thing that happened to a ticket. `passed` is null where there is nothing to pass."""

    at: float
    attempt: int
    kind: Literal["work", "check", "verdict", "merge"]
    passed: bool | None = None
    by: str = ""
    """The lane of a worker, the command of a check, or the name of a judge."""
    text: str = ""
    commit: str | None = None
    run: str | None = None
    cost_usd: float = 0


class Timelines:
    def __init__(self, journal: Journal, board: Board) -> None:
        self._board = board
        self._steps = Records(journal, "ticket timeline", tuple[TimelineStep, ...])
        board.changed.connect(self._on_ticket_changed)

    def of(self, ticket: Ticket) -> list[TimelineStep]:
        return list(self._steps.get(ticket.id, ()))

    def _on_ticket_changed(self, before: Ticket | None, ticket: Ticket) -> None:
        if not before:
            return
        steps = list(steps_between(before, ticket, time.time()))
        if steps:
            self._steps.put(ticket.id, (*self.of(ticket), *steps)[-_KEPT_STEPS:])
        if ticket.state == "merged":  # that is when the board forgets its oldest tickets
            for forgotten in self._steps.keys() - self._board.tickets.keys():
                self._steps.delete(forgotten)


def steps_between(before: Ticket, ticket: Ticket, now: float) -> Iterator[TimelineStep]:
    """Yield what one change to a ticket adds to its timeline."""
    cost_usd = ticket.cost_usd - before.cost_usd
    if ticket.worked > before.worked:
        text = ticket.summary
        if ticket.state != "judging":
            text = ticket.reason or ticket.summary
        if ticket.round > before.round:
            text = ticket.feedback
        yield TimelineStep(
            at=now,
            attempt=before.round,
            kind="work",
            by=before.lane,
            text=_one_line(text),
            commit=ticket.commit,
            run=ticket.run,
            cost_usd=cost_usd,
        )

    checked = ticket.checked
    if checked and checked != before.checked and not (checked.passed and before.checked and before.checked.passed):
        output = checked.output.strip().split("\n")
        text = _one_line(" ".join(output[-2:]))
        yield TimelineStep(
            at=now, attempt=before.round, kind="check", passed=checked.passed, by=checked.command, text=text
        )

    verdict = ticket.verdict
    if verdict and verdict != before.verdict:
        outcomes: dict[str, bool] = {"go": True, "no_go": False, "unreadable": False}
        yield TimelineStep(
            at=now,
            attempt=before.round,
            kind="verdict",
            passed=outcomes.get(verdict.ruling),
            by=verdict.judge,
            text=_one_line(" ".join(verdict.findings)),
            commit=verdict.commit,
            run=verdict.run,
            cost_usd=cost_usd,
        )

    if ticket.state == "merged" and before.state != "merged":
        yield TimelineStep(
            at=now, attempt=ticket.round, kind="merge", passed=True, by=ticket.target, commit=ticket.merged_as
        )


def _one_line(text: str) -> str:
    return shortened(" ".join(text.split()), _TEXT_CHARACTERS)
