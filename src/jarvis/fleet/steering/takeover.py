"""Taking a ticket over by hand, and letting its id stand for its worker's session."""

import asyncio
import os
from collections.abc import Awaitable
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from jarvis import harness
from jarvis.core.actions import Action, Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate, current_caller
from jarvis.fleet.steering.tickets import OneTicket, TicketActions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.states import CLOSED
from jarvis.harness.launch import Launch, launch, launcher_of
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.tracker import Tracker

_STOP_SECONDS = 60
_SHORTEST_PREFIX = 4


class TakeOver(OneTicket, frozen=True):
    here: Annotated[bool, Meta(description="Only return the command, for the caller to run in its own terminal.")] = (
        False
    )


class Takeovers(Feature):
    def __init__(
        self, context: Context, board: Board, tickets: TicketActions, launcher: Launcher, tracker: Tracker, gate: Gate
    ) -> None:
        super().__init__(context)
        self._board = board
        self._tickets = tickets
        self._launcher = launcher
        self._tracker = tracker
        self._gate = gate
        gate.forward(self._forward_to_ticket)

    @action("fleet.take_over", "private")
    async def take_over(self, params: TakeOver) -> Launch:
        """Stop a ticket, and open its worker's conversation in its workspace. `fleet.continue` hands it back."""
        ticket = self._board.find(params.id)
        if ticket.state in CLOSED:
            raise InvalidError(f"That ticket is {ticket.state}.")
        run = self._latest_worker(ticket)
        if not run.session or not harness.find(run.harness).has("launch"):
            raise InvalidError(f"Its worker's conversation cannot be opened. Its files are in {ticket.worktree}.")
        if not os.path.isdir(ticket.worktree):
            raise InvalidError(f"Its worktree is gone. `jarvis fleet retry {ticket.id}` makes it again.")
        opener = launcher_of(run.harness)
        if ticket.taken_over and await asyncio.to_thread(opener.is_open, run.session, ticket.worktree):
            raise InvalidError("Its conversation is open already.")

        await self._tickets.hold_for_user(ticket.id)
        await self._wait_for_job(ticket.id)
        command = [*opener.command(resume=run.session), *harness.find(run.harness).resuming_a_run]
        return await asyncio.to_thread(launch, command, ticket.worktree, params.here, self.context.home)

    async def _wait_for_job(self, ticket_id: str) -> None:
        """Wait until the ticket's worker has stopped and its work is committed."""
        journal = self.context.journal
        try:
            async with asyncio.timeout(_STOP_SECONDS):
                while self._board.tickets[ticket_id].job:
                    await journal.wait_past(journal.seq)
        except TimeoutError as error:
            raise JarvisError("Its worker has not stopped yet. The ticket is paused, so try again.") from error

    def _latest_worker(self, ticket: Ticket) -> Run:
        runs = [run for run in self._launcher.runs.values() if run.kind == "worker" and run.subject == ticket.id]
        if not runs:
            raise NotFoundError("That ticket has had no worker on this machine, or none of late.")
        return runs[-1]

    def _forward_to_ticket(self, declared: Action, params: Params) -> Awaitable[Any] | None:
        """Take over the user's call to a session's action, if it names a ticket and no session."""
        name = getattr(params, "session", None)
        if not isinstance(name, str) or len(name) < _SHORTEST_PREFIX or current_caller().role != "user":
            return None
        if declared.name not in _FOR_TICKETS:
            return None
        try:
            self._tracker.find(name)
        except NotFoundError:
            tickets = [ticket for ticket in self._board.tickets.values() if ticket.id.startswith(name)]
            if len(tickets) == 1:
                return self._for_ticket(declared.name, tickets[0], params)
        except InvalidError:
            pass  # it fits several sessions, which the action itself will say
        return None

    async def _for_ticket(self, name: str, ticket: Ticket, params: Any) -> Any:
        caller = current_caller()
        if name == "sessions.reply":
            is_an_answer = ticket.need and ticket.need.kind == "question"
            verb = "fleet.answer" if is_an_answer else "fleet.message"
            await self._gate.run(verb, {"id": ticket.id, "text": params.text}, caller)
            return "queued"
        if name == "sessions.interrupt":
            await self._gate.run("fleet.pause", {"id": ticket.id}, caller)
            return "paused"
        if name in ("sessions.reopen", "history.resume"):
            return await self._gate.run("fleet.take_over", {"id": ticket.id, "here": params.here}, caller)
        run = self._latest_worker(ticket)
        if name == "sessions.conversation":
            paging = {"before": params.before, "after": params.after, "limit": params.limit}
            return await self._gate.perform("runs.log", {"id": run.id, **paging}, caller)
        if not run.session:
            raise NotFoundError("That ticket's worker has no conversation yet.")
        return await self._gate.perform(name, msgspec.to_builtins(replace(params, session=run.session)), caller)


_FOR_TICKETS = (
    "sessions.reply",
    "sessions.interrupt",
    "sessions.reopen",
    "sessions.conversation",
    "history.resume",
    "history.conversation",
    "history.export",
)
