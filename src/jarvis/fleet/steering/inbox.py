"""What the fleet puts in the inbox: questions, grants, commits to rule on, and news."""

import os
import textwrap
import time

from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.fleet.steering.tickets import Fleet, Reject, Rule
from jarvis.fleet.steering.workers import Crew, GiveGrant, Settle
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import ENDED, Chief, Need, Ticket
from jarvis.harness.model import Answer, Question, Request
from jarvis.sessions.events import InboxItem
from jarvis.sessions.reducer import one_line
from jarvis.sessions.sources import Entry, Source, notice
from jarvis.sessions.state import Open, item_of


class FleetInbox(Source):
    def __init__(self, journal: Journal, board: Board, fleet: Fleet, crew: Crew) -> None:
        super().__init__(journal, "fleet notice")
        self._board = board
        self._fleet = fleet
        self._crew = crew
        self._waits = {
            ticket.id: _entry(ticket, _waiting(ticket), 0)[1].id for ticket in board.open() if ticket.needs_user
        }
        """The notice of each ticket that needs the user. It stays up while the ticket is merely tried again."""
        self.show(self._asked(), silently=True)
        board.listeners.append(self._follow)

    def tell_of_chief(self, chief: Chief) -> None:
        text = f"The chief has stopped. {chief.reason}" if chief.reason else f"The chief is done. {chief.handover}"
        request = notice(f"turn {chief.turns}", text, failed=bool(chief.reason))
        self.post(
            (
                request,
                item_of(
                    Open(request, time.time()), chief.id, "fleet", os.path.basename(chief.repository), chief.repository
                ),
            )
        )

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        name, denied, need = item.session, answer.choice == "deny", self._board.tickets[item.session].need
        assert need
        if need.kind == "question":
            text = f"Decide for yourself. {answer.reason}" if denied else ", ".join(answer.picks[0])
            await self._crew.answer(Settle(name, text))
        elif need.kind == "grant":
            await (self._crew.refuse(Settle(name, answer.reason)) if denied else self._crew.grant(GiveGrant(name)))
        elif denied:
            findings = answer.reason or f"No reason was given. They were shown this: {need.text}"
            await self._fleet.reject(Reject(name, need.key.split()[0], findings))
        else:
            await self._fleet.approve(Rule(name, need.key.split()[0]))

    def _follow(self, before: Ticket | None, ticket: Ticket) -> None:
        if before and before.state != ticket.state:
            if before.state == "parked":
                self.withdraw(_entry(before, _parked(before), 0)[1].id)
            if ticket.state == "parked":
                self.post(_entry(ticket, _parked(ticket), ticket.since))
            elif ticket.state == "merged" and not ticket.chief:
                self.post(_entry(ticket, _merged(ticket), ticket.since))
        if before and before.need != ticket.need:
            self.show(self._asked())
        if before and ticket.needs_user:
            self._tell_of_wait(ticket)
        elif before and ticket.id in self._waits and _has_got_on(before, ticket):
            self.withdraw(self._waits.pop(ticket.id))

    def _tell_of_wait(self, ticket: Ticket) -> None:
        """Post what the user must do. Of the tickets behind one failing target, only the first is posted."""
        entry = _entry(ticket, _waiting(ticket), time.time())
        if self._waits.get(ticket.id) == entry[1].id:
            return
        others = (self._board.tickets.get(name) for name in self._waits if name != ticket.id)
        if ticket.hold and any(other and other.hold and other.hold.base == ticket.hold.base for other in others):
            return
        self.withdraw(self._waits.get(ticket.id, ""))
        self._waits[ticket.id] = entry[1].id
        self.post(entry)
        if ticket.hold and ticket.chief:
            self._board.post("jarvis", ticket.chief, f"Add a ticket with fixes_target. {ticket.reason}")

    def _asked(self) -> list[Entry]:
        needs = ((ticket, ticket.need) for ticket in self._board.tickets.values() if ticket.need)
        return [_entry(ticket, _request(ticket, need), need.at) for ticket, need in needs if not need.with_chief]


def _parked(ticket: Ticket) -> Request:
    headline, _, output = (ticket.reason or "").partition("\n")
    retry = f"jarvis fleet retry {ticket.id}"
    if ticket.cost_usd >= ticket.budget_usd:
        headline += f" To go on, run `{retry} --budget DOLLARS`."
    elif retry not in headline:
        headline += f" To go on, run `{retry}`."
    text = f"Parked: {ticket.title}\n\n{headline}\n\n{_as_code(output)}"
    return notice(f"parked {ticket.jobs}", text.strip(), failed=True)


def _merged(ticket: Ticket) -> Request:
    parts = [f"Merged into {ticket.target}: {ticket.title}"]
    if ticket.dropped_check:
        parts.append(f"`{ticket.dropped_check}` was not run, because it fails on {ticket.target}.")
    if ticket.left_out:
        parts.append(f"These were left out, as a tool's output: {', '.join(ticket.left_out)}")
    return notice("merged", "\n\n".join(parts), failed=False)


def _waiting(ticket: Ticket) -> Request:
    """A check's output differs from run to run, so the key holds only the reason's first line."""
    headline, _, output = (ticket.reason or "").partition("\n")
    text = f"{headline}\n\nThe ticket is {ticket.id}: {ticket.title}\n\n{_as_code(output)}"
    return notice(f"waits {ticket.hold and ticket.hold.base} {headline}", text.strip(), failed=True)


def _has_got_on(before: Ticket, ticket: Ticket) -> bool:
    is_past_the_wait = ticket.run != before.run or ticket.verified != before.verified or ticket.round != before.round
    return is_past_the_wait or ticket.state in (*ENDED, "review")


def _as_code(output: str) -> str:
    return textwrap.indent(output, "    ")


def _request(ticket: Ticket, need: Need) -> Request:
    if need.kind == "question":
        return Request(
            key=need.key,
            kind="question",
            summary=one_line(need.text),
            questions=(Question(need.text),),
            reason=ticket.title,
        )
    if need.kind == "grant":
        reason = f"{ticket.title}: one use on the {need.arm} arm, within 30 minutes. {need.text}"
        return Request(
            key=need.key,
            kind="permission",
            summary=need.command,
            detail=need.command,
            format="command",
            reason=reason,
            tool="Grant",
        )
    flags = ticket.verdict.flags if ticket.verdict and ticket.verdict.commit == ticket.commit else ()
    parts = (
        need.text,
        *(concern for concern in ticket.concerns if concern not in need.text),
        *flags,
        f"It changes {', '.join(ticket.files[:30])}.",
        f"Read it with `jarvis fleet show {ticket.id} --diff`.",
    )
    summary = f"Merge {ticket.title} at {(ticket.commit or '')[:10]}?"
    return Request(key=need.key, kind="plan", summary=summary, detail="\n\n".join(parts), format="markdown")


def _entry(ticket: Ticket, request: Request, at: float) -> Entry:
    item = item_of(Open(request, at), ticket.id, "fleet", os.path.basename(ticket.repository), ticket.worktree)
    return request, replace(item, ticket=ticket.id)
