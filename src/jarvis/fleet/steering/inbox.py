"""What the fleet puts in the inbox: questions, grants, commits to approve, and news."""

import os
import textwrap
import time

from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.steering.tickets import OneCommit, Reject, TicketActions
from jarvis.fleet.steering.workers import GiveGrant, Settle, WorkerActions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Chief, Need, Ticket
from jarvis.fleet.tickets.states import ENDED
from jarvis.harness.model import Answer, Question, Request
from jarvis.sessions.events import InboxItem
from jarvis.sessions.reducer import one_line
from jarvis.sessions.sources import Entry, Source, notice
from jarvis.sessions.state import Open, item_of


class FleetInbox(Source):
    def __init__(
        self, journal: Journal, board: Board, tickets: TicketActions, workers: WorkerActions, chiefs: Chiefs
    ) -> None:
        super().__init__(journal, "fleet notice")
        self._board = board
        self._tickets = tickets
        self._workers = workers
        self._waits = {ticket.id: _item_id(ticket, _waiting(ticket)) for ticket in board.open() if ticket.needs_user}
        """The notice of each ticket that needs the user. It stays up while the ticket is merely tried again."""
        self.show(self._asked(), silently=True)
        board.changed.connect(self._on_ticket_changed)
        chiefs.ended.connect(self._on_chief_ended)

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        """Carry out the user's answer to a ticket's need."""
        ticket_id = item.session
        need = self._board.tickets[ticket_id].need
        assert need
        is_denied = answer.choice == "deny"
        if need.kind == "question" and is_denied:
            await self._workers.answer(Settle(ticket_id, f"Decide for yourself. {answer.reason}"))
        elif need.kind == "question":
            await self._workers.answer(Settle(ticket_id, ", ".join(answer.picks[0])))
        elif need.kind == "grant" and is_denied:
            await self._workers.refuse(Settle(ticket_id, answer.reason))
        elif need.kind == "grant":
            await self._workers.grant(GiveGrant(ticket_id))
        else:
            commit, _, _ = need.key.partition(" ")
            if is_denied:
                findings = answer.reason or f"No reason was given. They were shown this: {need.text}"
                await self._tickets.reject(Reject(ticket_id, commit, findings))
            else:
                await self._tickets.approve(OneCommit(ticket_id, commit))

    def _on_chief_ended(self, chief: Chief) -> None:
        text = f"The chief is done. {chief.handover}"
        if chief.reason:
            text = f"The chief has stopped. {chief.reason}"
        request = notice(f"turn {chief.turns}", text, failed=bool(chief.reason))
        project = os.path.basename(chief.repository)
        self.post((request, item_of(Open(request, time.time()), chief.id, "fleet", project, chief.repository)))

    def _on_ticket_changed(self, before: Ticket | None, ticket: Ticket) -> None:
        if not before:
            return
        if before.state != ticket.state:
            if before.state == "parked":
                self.withdraw(_item_id(before, _parked(before)))
            if ticket.state == "parked":
                self.post(_entry(ticket, _parked(ticket), ticket.since))
            elif ticket.state == "merged" and not ticket.chief:
                self.post(_entry(ticket, _merged(ticket), ticket.since))
        if before.need != ticket.need:
            self.show(self._asked())
        if ticket.needs_user:
            self._tell_of_wait(ticket)
        elif ticket.id in self._waits and _has_got_on(before, ticket):
            self.withdraw(self._waits.pop(ticket.id))

    def _tell_of_wait(self, ticket: Ticket) -> None:
        """Post what the user must do. Of the tickets behind one failing target, only the first is posted."""
        item_id = _item_id(ticket, _waiting(ticket))
        if self._waits.get(ticket.id) == item_id:
            return
        others = (self._board.tickets.get(name) for name in self._waits if name != ticket.id)
        if ticket.hold and any(other and other.hold and other.hold.base == ticket.hold.base for other in others):
            return
        self.withdraw(self._waits.get(ticket.id, ""))
        self._waits[ticket.id] = item_id
        self.post(_entry(ticket, _waiting(ticket), time.time()))
        if ticket.hold and ticket.chief:
            self._board.post("jarvis", ticket.chief, f"Add a ticket with fixes_target. {ticket.reason}")

    def _asked(self) -> list[Entry]:
        entries = []
        for ticket in self._board.tickets.values():
            if ticket.need and not ticket.need.with_chief:
                entries.append(_entry(ticket, _request(ticket, ticket.need), ticket.need.at))
        return entries


def _parked(ticket: Ticket) -> Request:
    headline, _, output = (ticket.reason or "").partition("\n")
    retry = f"jarvis fleet retry {ticket.id}"
    if ticket.deferred and ticket.deferred.kind == "question":
        headline += f" To answer, run `jarvis fleet answer {ticket.id} TEXT`."
    elif ticket.cost_usd >= ticket.budget_usd:
        headline += f" To go on, run `{retry} --budget DOLLARS`."
    elif retry not in headline:
        headline += f" To go on, run `{retry}`."
    text = f"Set aside: {ticket.title}\n\n{headline}\n\n{_as_code(output)}"
    return notice(f"parked {ticket.jobs}", text.strip(), failed=True)


def _merged(ticket: Ticket) -> Request:
    parts = [f"Merged into {ticket.target}: {ticket.title}"]
    if ticket.dropped_check:
        parts.append(f"`{ticket.dropped_check}` was not run, because it fails on {ticket.target}.")
    if ticket.current_new_tests and not ticket.current_new_tests.fail_without_source:
        parts.append("Its tests also pass without its other changes, so they prove nothing.")
    if ticket.left_out:
        parts.append(f"These were left out, as a tool's output: {', '.join(ticket.left_out)}")
    return notice("merged", "\n\n".join(parts), failed=False)


def _waiting(ticket: Ticket) -> Request:
    """Return the notice of what the user must do. Its key leaves out a check's output, which varies."""
    headline, _, output = (ticket.reason or "").partition("\n")
    text = f"{headline}\n\nThe ticket is {ticket.id}: {ticket.title}\n\n{_as_code(output)}"
    return notice(f"waits {ticket.hold and ticket.hold.base} {headline}", text.strip(), failed=True)


def _has_got_on(before: Ticket, ticket: Ticket) -> bool:
    is_past_the_wait = ticket.run != before.run or ticket.verified != before.verified or ticket.round != before.round
    return is_past_the_wait or ticket.state in (*ENDED, "review")


def _as_code(output: str) -> str:
    return textwrap.indent(output, "    ")


def _request(ticket: Ticket, need: Need) -> Request:
    """Return a ticket's need as a request: a question, a permission, or a commit to approve."""
    if need.kind == "question":
        return Request(
            key=need.key,
            kind="question",
            summary=one_line(need.text),
            questions=(Question(need.text),),
            reason=ticket.title,
        )
    if need.kind == "grant":
        reason = f"{ticket.title}: one use of {need.arm} access, within 30 minutes. {need.text}"
        return Request(
            key=need.key,
            kind="permission",
            summary=need.command,
            detail=need.command,
            format="command",
            reason=reason,
            tool="Grant",
        )
    flags: tuple[str, ...] = ()
    if ticket.verdict and ticket.verdict.commit == ticket.commit:
        flags = ticket.verdict.flags
    parts = (
        need.text,
        *(concern for concern in ticket.concerns if concern not in need.text),
        *flags,
        f"It changes {', '.join(ticket.files[:30])}.",
        *(f"Approving it cancels {rival}, the same ticket on another lane." for rival in ticket.rivals),
        f"Read it with `jarvis fleet show {ticket.id} --diff`.",
    )
    summary = f"Merge {ticket.title} at {(ticket.commit or '')[:10]}?"
    return Request(key=need.key, kind="plan", summary=summary, detail="\n\n".join(parts), format="markdown")


def _item_id(ticket: Ticket, request: Request) -> str:
    _, item = _entry(ticket, request, 0)
    return item.id


def _entry(ticket: Ticket, request: Request, at: float) -> Entry:
    item = item_of(Open(request, at), ticket.id, "fleet", os.path.basename(ticket.repository), ticket.worktree)
    return request, replace(item, ticket=ticket.id)
