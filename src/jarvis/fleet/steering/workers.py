"""Actions by which workers ask and are answered: questions, messages and grants."""

import asyncio
import secrets
import shlex
import time
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.commands import run
from jarvis.core.errors import ForbiddenError, InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.redact import redact
from jarvis.core.settings.fleet import Arm
from jarvis.fleet.machines.hosted import Guests, Word
from jarvis.fleet.steering.tickets import OneTicket
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief, own_ticket, reachable, speaker
from jarvis.fleet.tickets.model import About, Grant, Need, Post, Ticket
from jarvis.fleet.working import grants
from jarvis.workspace import git

Said = Annotated[str, Meta(min_length=1, max_length=20_000)]

_END_YOUR_TURN = "It has been passed on. End your turn now: you will be started again with the answer."
_GRANTED_SECONDS = 600
_CHIEF_MINUTES, _CHIEF_USES = 60, 10
_REMARKS = 20
_OWN_BRANCH = "{its branch}"


class Remark(Params, frozen=True):
    text: Said


class Query(Remark, frozen=True):
    about: Annotated[
        About,
        Meta(description="Open design, the place or priority of new work, a destructive act, branch protection."),
    ] = "other"


class Tell(OneTicket, frozen=True):
    text: Said


class Settle(Tell, frozen=True):
    key: Annotated[str | None, Meta(description="The key of the need that you have read.")] = None


class PlainCommand(Params, frozen=True):
    command: Annotated[Said, Meta(description="One plain command, with no pipe, chain or substitution.")]


class AskGrant(PlainCommand, frozen=True):
    arm: Arm
    reason: Said


class GiveGrant(OneTicket, frozen=True):
    shape: Annotated[str | None, Meta(description="By default the command as asked. `*` is one plain word.")] = None
    minutes: Annotated[float, Meta(gt=0, le=1440)] = 30
    uses: Annotated[int, Meta(ge=1, le=100)] = 1
    key: Annotated[str | None, Meta(description="The key of the need that you have read.")] = None


class Crew(Feature):
    def __init__(self, context: Context, board: Board, has_chief: Callable[[Ticket], bool], guests: Guests) -> None:
        super().__init__(context)
        self._board = board
        self._has_chief = has_chief
        self._guests = guests

    @action("fleet.ask", "control", roles=("worker",))
    async def ask(self, params: Query) -> str:
        """For a worker: ask the chief or the user what only they can decide. Then end your turn."""
        return self._raise(Need("question", secrets.token_hex(4), params.text, time.time(), about=params.about))

    @action("fleet.request_grant", "control", roles=("worker",))
    async def request_grant(self, params: AskGrant) -> str:
        """For a worker: ask for one command that the sandbox blocks. Then end your turn."""
        guest, command = self._guests.calling(), params.command
        grants.words_of(command, params.arm, guest.ticket if guest else own_ticket(self._board))
        if guest:  # it is used on the ticket's own machine, where the branch has another name
            command = command.replace(guest.ticket.branch, _OWN_BRANCH)
        return self._raise(Need("grant", secrets.token_hex(4), params.reason, time.time(), params.arm, command))

    @action("fleet.use_grant", "control", roles=("worker",))
    async def use_grant(self, params: PlainCommand) -> str:
        """For a worker: have Jarvis run a command that was granted, in your worktree. Returns its output."""
        if self._guests.calling():
            raise ForbiddenError("Nothing is granted on this machine. Ask with fleet_request_grant.")
        ticket = own_ticket(self._board)
        grant, words = _fitting(ticket, params.command)
        left = tuple(replace(each, uses_left=each.uses_left - 1) if each is grant else each for each in ticket.grants)
        self._board.save(replace(ticket, grants=left))
        self.context.journal.commit()
        if grant.arm.startswith("git-"):
            await asyncio.to_thread(_prepare_git, ticket, words)
        if grant.arm != "network":
            output = await asyncio.to_thread(
                run, *words, cwd=ticket.worktree, env=git.environment(), timeout=_GRANTED_SECONDS
            )
            return redact(output)[-20_000:] or "It succeeded."
        return await self._run_with_network(ticket, shlex.join(words))

    @action("fleet.give_up", "control", roles=("worker",))
    async def give_up(self, params: Remark) -> str:
        """For a worker: say why the ticket cannot be done. It is parked, with your work kept."""
        if guest := self._guests.calling():
            self._guests.note(guest, replace(guest.word, gave_up=params.text))
        else:
            self._board.save(replace(own_ticket(self._board), gave_up=params.text))
            self.context.journal.commit()
        return "End your turn now."

    @action("fleet.report_in", "control", roles=("worker",))
    async def report_in(self, params: Remark) -> list[Post]:
        """For a worker: tell the chief something that needs no answer. Returns the messages that you have been sent."""
        if guest := self._guests.calling():
            self._guests.note(guest, replace(guest.word, remarks=(*guest.word.remarks, params.text)[-_REMARKS:]))
            return []
        ticket = own_ticket(self._board)
        self._board.post(ticket.id, ticket.chief or "user", params.text)
        self.context.journal.commit()
        return [
            post for post in self._board.posts_of(ticket.id) if post.recipient == ticket.id and post.kind == "message"
        ]

    @action("fleet.message", "control", roles=("chief",))
    async def message(self, params: Tell) -> Post:
        """Send a worker a message, at once if it is running. It does not change its scope."""
        if (ticket := reachable(self._board, params.id)).state == "merged":
            raise InvalidError("That ticket is merged, so no worker would read this.")
        post = self._board.post(speaker(), ticket.id, params.text)
        self.context.journal.commit()
        return post

    @action("fleet.answer", "control", roles=("chief",))
    async def answer(self, params: Settle) -> Ticket:
        """Answer a worker's question."""
        return self._settle(self._needing(params.id, "question", params.key)[0], params.text)

    @action("fleet.grant", "control", roles=("chief",))
    async def grant(self, params: GiveGrant) -> Ticket:
        """Grant the command that a worker has asked for, for a time and a number of uses."""
        ticket, need = self._needing(params.id, "grant", params.key)
        assert need.arm
        shape, allowed = params.shape or need.command, self.context.settings.current().fleet.chief_may_grant
        if calling_chief() and (need.arm not in allowed or shape != need.command):
            raise ForbiddenError("That is the user's to grant. Leave it, and it goes to them.")
        if calling_chief() and (params.minutes > _CHIEF_MINUTES or params.uses > _CHIEF_USES):
            raise ForbiddenError(f"A chief grants at most {_CHIEF_MINUTES} minutes and {_CHIEF_USES} uses.")
        grants.words_of(shape, need.arm, ticket)
        given = Grant(need.arm, shape, time.time() + params.minutes * 60, params.uses, speaker())
        return self._settle(replace(ticket, grants=(*ticket.grants[-20:], given)), f"Granted: {shape}")

    @action("fleet.refuse", "control", roles=("chief",))
    async def refuse(self, params: Settle) -> Ticket:
        """Refuse a grant, and say why."""
        return self._settle(self._needing(params.id, "grant", params.key)[0], f"The grant was refused. {params.text}")

    def hear(self, ticket: Ticket, word: Word) -> Ticket:
        """Take in what its worker on another machine has said, as if it had said it here."""
        for text in word.remarks[-_REMARKS:]:
            self._board.post(ticket.id, ticket.chief or "user", text)
        ticket = self._board.save(replace(ticket, gave_up=word.gave_up))
        if not (need := word.need) or need.kind != ("grant" if need.arm else "question"):
            return ticket
        command = need.command.replace(_OWN_BRANCH, ticket.branch)
        return self._put(ticket, replace(need, key=secrets.token_hex(4), at=time.time(), command=command))

    async def _run_with_network(self, ticket: Ticket, command: str) -> str:
        from jarvis.fleet.working.workspaces import workspace_for_worker
        from jarvis.workspace.checking import run_check

        settings = self.context.settings.current()
        workspace = await asyncio.to_thread(workspace_for_worker, self.context.home, settings, ticket)
        sandbox = replace(workspace.sandbox, network=True)
        try:
            status, output = await asyncio.wait_for(run_check(command, ticket.worktree, sandbox), _GRANTED_SECONDS)
        except TimeoutError:
            return f"It did not finish within {_GRANTED_SECONDS} s."
        return f"{redact(output)}\nIt exited with {status}."

    def _raise(self, need: Need) -> str:
        guest = self._guests.calling()
        if guest.word.need if guest else own_ticket(self._board).need:
            raise InvalidError("You are already waiting for an answer. End your turn.")
        if guest:
            self._guests.note(guest, replace(guest.word, need=need))
        else:
            self._put(own_ticket(self._board), need)
            self.context.journal.commit()
        return _END_YOUR_TURN

    def _put(self, ticket: Ticket, need: Need) -> Ticket:
        may_grant = need.arm in (None, *self.context.settings.current().fleet.chief_may_grant)
        need = replace(need, with_chief=may_grant and self._has_chief(ticket))
        text = f"I ask for a grant on {need.arm}: {need.command}\n{need.text}" if need.arm else f"Question: {need.text}"
        self._board.post(ticket.id, (need.with_chief and ticket.chief) or "user", text)
        return self._board.save(replace(ticket, need=need))

    def _needing(self, prefix: str, kind: str, key: str | None = None) -> tuple[Ticket, Need]:
        ticket = reachable(self._board, prefix)
        if not ticket.need or ticket.need.kind != kind or key not in (None, ticket.need.key):
            raise NotFoundError(f"That ticket has no such open {kind}. Nothing was sent.")
        return ticket, ticket.need

    def _settle(self, ticket: Ticket, text: str) -> Ticket:
        """A worker that has not ended its turn yet is started again all the same, as it has not seen the answer."""
        self._board.post(speaker(), ticket.id, text)
        ticket = self._board.save(
            transitions.moved(ticket, "working" if ticket.job else "queued", answered=bool(ticket.job))
        )
        self.context.journal.commit()
        return ticket


def _prepare_git(ticket: Ticket, words: list[str]) -> None:
    """Git takes a name that is no remote for a folder, and would run the hooks of a repository that the worker made."""
    if (remote := grants.remote_of(words)) and remote not in git.git(ticket.worktree, "remote").split("\n"):
        raise InvalidError(f"This repository has no remote called {remote}.")
    if remote and words[1] == "push" and "--dry-run" not in words:
        git.upload_large_files(ticket.worktree, remote, ticket.branch)


def _fitting(ticket: Ticket, command: str) -> tuple[Grant, list[str]]:
    complaint = "No grant fits that command, or it has run out."
    for grant in ticket.grants:
        try:
            if grants.fits(words := grants.words_of(command, grant.arm, ticket), grant, time.time()):
                return grant, words
        except InvalidError as error:
            complaint = f"No grant fits that command. {error}"
    raise ForbiddenError(complaint)
