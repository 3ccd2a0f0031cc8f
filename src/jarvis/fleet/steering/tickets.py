"""Actions that show the board and steer its tickets."""

import asyncio
import contextlib
import hmac
import os
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import current_caller
from jarvis.core.git import root_of
from jarvis.core.printable import money
from jarvis.core.settings.group import Dollars
from jarvis.fleet.merging.queue import MergeQueue
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief, reachable, speaker
from jarvis.fleet.tickets.model import Post, Ticket, Verdict
from jarvis.fleet.tickets.options import Terms, Text, configured, require_a_check, survey_for
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.tickets.states import CLOSED, ENDED, TicketState
from jarvis.fleet.tickets.survey import in_subfolder
from jarvis.fleet.tickets.timeline import Timelines, TimelineStep
from jarvis.sessions.tracker import Tracker
from jarvis.workspace import git

_DIFF_CHARACTERS = 1_000_000
_HANDED_BACK = "I have worked in your worktree myself. Keep my changes, and finish whatever is left of the ticket."


class ListTickets(Params, frozen=True):
    repository: Annotated[str | None, Meta(description="Any folder in one, to leave out the others.")] = None


class OneTicket(Params, frozen=True):
    id: Annotated[str, Meta(description="A ticket's id, or a unique prefix of it.")]


class Retask(OneTicket, frozen=True):
    text: Annotated[Text, Meta(description="The new scope.")]
    token: Annotated[str, Meta(description="The ticket's token. The user need not give it.")] = ""


class Retry(OneTicket, frozen=True):
    budget_usd: Annotated[Dollars | None, Meta(description="A new budget for the ticket's whole life.")] = None
    check: Annotated[Text | None, Meta(description="A new check of its own.")] = None
    folder: Annotated[str | None, Meta(description="Where that check runs. By default, the project's root.")] = None
    target: Annotated[str | None, Meta(description="Another branch to merge into.")] = None
    fixes_target: Annotated[bool, Meta(description="It is to mend what fails on the target.")] = False


class OneCommit(OneTicket, frozen=True):
    commit: Annotated[
        Annotated[str, Meta(min_length=7)] | None,
        Meta(
            description="The commit that you have read, or its first letters. By default, the one that waits for you."
        ),
    ] = None


class Reject(OneCommit, frozen=True):
    findings: Text = "No reason was given."


class FleetStatus(Struct, frozen=True):
    cap: int
    working: int
    stopped: bool
    dry_run: bool
    states: dict[TicketState, int]
    cost_usd: float


class TicketView(Struct, frozen=True):
    """A ticket in full. `diff` is that of `ticket.commit`, cut at a million characters."""

    ticket: Ticket
    posts: list[Post]
    diff: str
    timeline: list[TimelineStep] = []
    rivals: list[Ticket] = []


class TicketActions(Feature):
    def __init__(
        self, context: Context, board: Board, queue: MergeQueue, signer: Signer, timelines: Timelines, tracker: Tracker
    ) -> None:
        super().__init__(context)
        self._board = board
        self._queue = queue
        self._signer = signer
        self._timelines = timelines
        self._tracker = tracker

    @action("fleet.status", "read", roles=("chief",))
    async def status(self, params: Params) -> FleetStatus:
        """How many workers are at work and may be, how many tickets are in each state."""
        settings = self.context.settings.current().fleet
        tickets = self._board.tickets.values()
        states = Counter(ticket.state for ticket in tickets)
        cost = sum(ticket.cost_usd for ticket in tickets)
        return FleetStatus(settings.cap, states["working"], self._board.stopped, settings.dry_run, dict(states), cost)

    @action("fleet.list", "read", roles=("chief",))
    async def tickets(self, params: ListTickets) -> list[Ticket]:
        """Tickets, oldest first."""
        tickets = list(self._board.tickets.values())
        if params.repository:
            root = root_of(os.path.realpath(params.repository))
            tickets = [ticket for ticket in tickets if ticket.repository == root]
        chief = calling_chief()
        if chief:
            tickets = [ticket for ticket in tickets if ticket.chief == chief]
        return tickets

    @action("fleet.get", "read", roles=("chief",))
    async def get(self, params: OneTicket) -> TicketView:
        """A ticket, with its messages, its diff and its timeline."""
        ticket = reachable(self._board, params.id)
        diff = ""
        with contextlib.suppress(JarvisError):  # its repository may be gone
            if ticket.commit:
                diff = await asyncio.to_thread(
                    git.diff, ticket.repository, ticket.base or ticket.base_ref, ticket.commit
                )
        posts = self._board.posts_of(ticket.id)
        return TicketView(ticket, posts, diff[:_DIFF_CHARACTERS], self._timelines.of(ticket), self._rivals_of(ticket))

    @action("fleet.retask", "control", roles=("chief",))
    async def retask(self, params: Retask) -> Ticket:
        """Change a ticket's scope. Its worker starts again from what it has done. Its permissions stay as they are."""
        async with self._changing(params.id, *CLOSED) as ticket:
            token = self._board.token_of(ticket)
            if current_caller().role != "user" and not hmac.compare_digest(params.token.encode(), token.encode()):
                raise ForbiddenError("A change of scope must carry the ticket's token.")
            self._board.post(speaker(), ticket.id, params.text, "retask")
            return self._board.save(
                transitions.moved(
                    transitions.interrupted(ticket), "queued", round=1, vetoed=(), feedback="", message=""
                )
            )

    @action("fleet.pause", "control", roles=("chief",))
    async def pause(self, params: OneTicket) -> Ticket:
        """Hold a ticket where it is. A worker is stopped, its work is committed, and its slot is freed."""
        async with self._changing(params.id, *ENDED) as ticket:
            return self._board.save(replace(transitions.interrupted(ticket), paused=True))

    @action("fleet.continue", "control", roles=("chief",))
    async def carry_on(self, params: OneTicket) -> Ticket:
        """Let a paused ticket go on, or hand one that you took over back to a worker."""
        async with self._changing(params.id, *ENDED) as ticket:
            if not ticket.taken_over:
                return self._board.save(replace(ticket, paused=False))
            self._require_user_is_done(ticket)
            self._board.post("user", ticket.id, _HANDED_BACK)
            return self._board.save(transitions.handed_back(ticket))

    async def hold_for_user(self, ticket_id: str) -> None:
        """Stop a ticket, for the user to work in its worktree."""
        async with self._changing(ticket_id, *CLOSED) as ticket:
            self._board.save(transitions.taken_over(ticket))

    def _require_user_is_done(self, ticket: Ticket) -> None:
        """Refuse to put a worker beside a session of the user's that is still at work in the ticket's worktree."""
        if not ticket.taken_over:
            return
        if current_caller().role != "user":
            raise ForbiddenError("The user has taken that ticket over, and only they can hand it back.")
        for session in self._tracker.sessions():
            is_there = session.cwd and not session.host and Path(session.cwd).is_relative_to(ticket.worktree)
            if is_there and session.status in ("working", "waiting"):
                raise InvalidError("Your session in its worktree is still at work. Let that finish, or interrupt it.")

    def _rivals_of(self, ticket: Ticket) -> list[Ticket]:
        return [self._board.tickets[name] for name in ticket.rivals if name in self._board.tickets]

    @action("fleet.cancel", "control", roles=("chief",))
    async def cancel(self, params: OneTicket) -> Ticket:
        """End a ticket. Its work stays on its branch."""
        async with self._changing(params.id, *CLOSED) as ticket:
            return self._board.save(transitions.moved(transitions.interrupted(ticket), "cancelled"))

    @action("fleet.retry", "control", roles=("chief",))
    async def retry(self, params: Retry) -> Ticket:
        """Read the project's config again, and give a stopped ticket new attempts, or have a held one checked again."""
        async with self._changing(params.id, "merged") as ticket:
            if calling_chief() and (params.budget_usd or params.check or params.target or ticket.state == "cancelled"):
                raise ForbiddenError("Only the user raises a budget, changes a check or a target, or undoes a cancel.")
            self._require_user_is_done(ticket)
            budget = params.budget_usd or ticket.budget_usd
            if budget <= ticket.cost_usd and ticket.state in ENDED:
                raise InvalidError(f"It has cost {money(ticket.cost_usd)}. Give it a larger budget.")
            changed = await self._reconfigured(ticket, params)
            ticket = self._board.tickets[ticket.id]
            is_under_way = ticket.state in ("waiting", "checking") or (ticket.job and ticket.state not in ENDED)
            if is_under_way and not transitions.is_reconfigured(ticket, changed):
                raise InvalidError(
                    f"That ticket is {ticket.state}, and neither its checks nor its set-up have changed."
                )
            after = tuple(name for name in ticket.after if self._board.tickets[name].state != "cancelled")
            changed = replace(transitions.interrupted(changed), budget_usd=budget, after=after)
            if params.budget_usd and params.budget_usd != ticket.budget_usd:
                changed = replace(changed, has_own_budget=True)
            return self._board.save(transitions.retried(ticket, changed))

    async def _reconfigured(self, ticket: Ticket, params: Retry) -> Ticket:
        """Return the ticket with the project's config as it is now, and with what the retry changes."""
        folder: str | None = ticket.repository
        if params.check and root_of(os.path.realpath(params.folder or "/")) == ticket.repository:
            folder = params.folder
        elif not params.check and os.path.isdir(f"{ticket.repository}/{ticket.subfolder}"):
            folder = f"{ticket.repository}/{ticket.subfolder}"
        terms = Terms(repository=folder, target=params.target or ticket.target, check=params.check or ticket.check)
        found = await asyncio.to_thread(survey_for, terms, self.context.home)
        ticket = self._board.tickets[ticket.id]
        changed = replace(
            configured(ticket, found), target=found.target, fixes_target=ticket.fixes_target or params.fixes_target
        )
        if params.check:
            changed = replace(
                changed,
                check=in_subfolder(params.check, found.subfolder),
                subfolder=found.subfolder,
                passed_on_target=False,
            )
        if params.check and ticket.hold and ticket.needs_user and changed.check_is_detected:
            changed = transitions.without_detected_check(changed)  # it is the user's answer to those tests failing
        require_a_check(changed)
        return changed

    @action("fleet.approve", "private")
    async def approve(self, params: OneCommit) -> Ticket:
        """Approve a commit yourself, in place of a judge. The checks must still pass."""
        async with self._judging(params) as ticket:
            ticket = replace(
                transitions.interrupted(ticket), verdict=Verdict(ticket.commit or "", "user", "go"), not_before=0
            )
            go = self._signer.sign(ticket, "user")
            for rival in self._rivals_of(ticket):
                if rival.state not in CLOSED:
                    reason = f"You picked {ticket.id}, on the lane {ticket.lane}."
                    self._board.save(transitions.moved(transitions.interrupted(rival), "cancelled", reason))
            if ticket.verified == ticket.commit:
                return self._board.save(transitions.moved(ticket, "ready", go=go))
            return self._board.save(transitions.moved(ticket, "judging", go=go, checked=None))

    @action("fleet.reject", "control")
    async def reject(self, params: Reject) -> Ticket:
        """Send a commit back to its worker, with your findings."""
        async with self._judging(params) as ticket:
            ticket = replace(
                transitions.interrupted(ticket),
                verdict=Verdict(ticket.commit or "", "user", "no_go", (params.findings,)),
            )
            return self._board.save(
                transitions.refused(ticket, f"The user rejected it.\n{params.findings}", ticket.round + 1)
            )

    @action("fleet.stop", "control")
    async def stop(self, params: Params) -> FleetStatus:
        """Stop every worker, judge and chief, and merge nothing more. All work is kept."""
        async with self._queue.lock:
            self._board.switch(stopped=True)
            for ticket in self._board.open():
                self._board.save(transitions.interrupted(ticket))
        self.context.journal.commit()
        return await self.status(params)

    @action("fleet.start", "control")
    async def start(self, params: Params) -> FleetStatus:
        """Let a stopped fleet go on."""
        self._board.switch(stopped=False)
        self.context.journal.commit()
        return await self.status(params)

    @contextlib.asynccontextmanager
    async def _changing(self, prefix: str, *barred: TicketState) -> AsyncIterator[Ticket]:
        """Lend a ticket to be changed while nothing merges, and commit afterwards. Refuse one in a barred state."""
        async with self._queue.lock:
            ticket = reachable(self._board, prefix)
            if ticket.state == "checking":
                await self._queue.notice_if_landed(ticket)
                ticket = self._board.tickets[ticket.id]
            if ticket.state in barred:
                raise InvalidError(f"That ticket is {ticket.state}.")
            yield ticket
            self.context.journal.commit()

    @contextlib.asynccontextmanager
    async def _judging(self, params: OneCommit) -> AsyncIterator[Ticket]:
        """Lend a ticket for the user's verdict, if the commit that they have read is still its latest work."""
        async with self._changing(params.id, "working", *CLOSED) as ticket:
            if not params.commit and not (ticket.need and ticket.need.kind == "verdict"):
                raise InvalidError("That ticket does not wait for your verdict. Name the commit that you have read.")
            may_still_change = ticket.taken_over or (ticket.job and ticket.state != "judging")
            if not ticket.files or not (ticket.commit or "").startswith(params.commit or "") or may_still_change:
                raise InvalidError("That commit is not the ticket's latest work. See `jarvis fleet show`.")
            yield ticket
