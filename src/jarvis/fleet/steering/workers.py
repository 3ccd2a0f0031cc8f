"""Actions by which workers ask and are answered: questions, messages and grants."""

import asyncio
import secrets
import shlex
import time
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.commands import run
from jarvis.core.errors import ForbiddenError, InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.redact import redact
from jarvis.core.settings.fleet import Arm
from jarvis.fleet.machines.hosted import HostedAttempts, WorkerMessages
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.steering.tickets import OneTicket
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief, own_ticket, reachable, speaker
from jarvis.fleet.tickets.model import About, Grant, Need, Post, Ticket
from jarvis.fleet.tickets.options import MessageText, Remark
from jarvis.fleet.working import grants
from jarvis.workspace import git

_END_YOUR_TURN = "It has been passed on. End your turn now: you will be started again with the answer."
_GRANTED_SECONDS = 600
_CHIEF_MINUTES = 60
_CHIEF_USES = 10
_REMARKS = 20
_OWN_BRANCH = "{its branch}"


class Query(Remark, frozen=True):
    about: Annotated[
        About,
        Meta(description="Open design, the place or priority of new work, a destructive act, branch protection."),
    ] = "other"


class Tell(OneTicket, frozen=True):
    text: MessageText


class Settle(Tell, frozen=True):
    key: Annotated[str | None, Meta(description="The key of the need that you have read.")] = None


class PlainCommand(Params, frozen=True):
    command: Annotated[MessageText, Meta(description="One plain command, with no pipe, chain or substitution.")]


class AskGrant(PlainCommand, frozen=True):
    arm: Arm
    reason: MessageText


class GiveGrant(OneTicket, frozen=True):
    shape: Annotated[str | None, Meta(description="By default the command as asked. `*` is one plain word.")] = None
    minutes: Annotated[float, Meta(gt=0, le=1440)] = 30
    uses: Annotated[int, Meta(ge=1, le=100)] = 1
    key: Annotated[str | None, Meta(description="The key of the need that you have read.")] = None


class WorkerActions(Feature):
    """A worker on another machine's ticket has what it says kept, to be sent there when its run ends."""

    def __init__(self, context: Context, board: Board, chiefs: Chiefs, hosted: HostedAttempts) -> None:
        super().__init__(context)
        self._board = board
        self._chiefs = chiefs
        self._hosted = hosted

    @action("fleet.ask", "control", roles=("worker",))
    async def ask(self, params: Query) -> str:
        """For a worker: ask the chief or the user what only they can decide. Then end your turn."""
        return self._raise(Need("question", secrets.token_hex(4), params.text, time.time(), about=params.about))

    @action("fleet.request_grant", "control", roles=("worker",))
    async def request_grant(self, params: AskGrant) -> str:
        """For a worker: ask for one command that the sandbox blocks. Then end your turn."""
        hosted = self._hosted.calling()
        ticket = hosted.ticket if hosted else own_ticket(self._board)
        command = params.command
        grants.words_of(command, params.arm, ticket)
        if hosted:  # it is used on the ticket's own machine, where the branch has another name
            command = command.replace(ticket.branch, _OWN_BRANCH)
        return self._raise(Need("grant", secrets.token_hex(4), params.reason, time.time(), params.arm, command))

    @action("fleet.use_grant", "control", roles=("worker",))
    async def use_grant(self, params: PlainCommand) -> str:
        """For a worker: have Jarvis run a command that was granted, in your worktree. Returns its output."""
        if self._hosted.calling():
            raise ForbiddenError("Nothing is granted on this machine. Ask with fleet_request_grant.")
        ticket = own_ticket(self._board)
        grant, words = _fitting(ticket, params.command)
        left = list(ticket.grants)
        left[left.index(grant)] = replace(grant, uses_left=grant.uses_left - 1)
        self._board.save(replace(ticket, grants=tuple(left)))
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
        """For a worker: say why the ticket cannot be done. It is set aside, with your work kept."""
        hosted = self._hosted.calling()
        if hosted:
            self._hosted.keep_messages(hosted, replace(hosted.messages, gave_up=params.text))
        else:
            self._board.save(replace(own_ticket(self._board), gave_up=params.text))
            self.context.journal.commit()
        return "End your turn now."

    @action("fleet.report_in", "control", roles=("worker",))
    async def report_in(self, params: Remark) -> list[Post]:
        """For a worker: tell the chief something that needs no answer. Returns the messages that you have been sent."""
        hosted = self._hosted.calling()
        if hosted:
            remarks = (*hosted.messages.remarks, params.text)[-_REMARKS:]
            self._hosted.keep_messages(hosted, replace(hosted.messages, remarks=remarks))
            return []
        ticket = own_ticket(self._board)
        self._board.post(ticket.id, ticket.chief or "user", params.text)
        self.context.journal.commit()
        return self._board.messages_to(ticket.id)

    @action("fleet.message", "control", roles=("chief",))
    async def message(self, params: Tell) -> Post:
        """Send a worker a message, at once if it is running. It does not change its scope."""
        ticket = reachable(self._board, params.id)
        if ticket.state == "merged":
            raise InvalidError("That ticket is merged, so no worker would read this.")
        post = self._board.post(speaker(), ticket.id, params.text)
        self.context.journal.commit()
        return post

    @action("fleet.answer", "control", roles=("chief",))
    async def answer(self, params: Settle) -> Ticket:
        """Answer a worker's question."""
        ticket, _ = self._needing(params.id, "question", params.key)
        return self._reply(ticket, params.text)

    @action("fleet.grant", "control", roles=("chief",))
    async def grant(self, params: GiveGrant) -> Ticket:
        """Grant the command that a worker has asked for, for a time and a number of uses."""
        ticket, need = self._needing(params.id, "grant", params.key)
        assert need.arm
        shape = params.shape or need.command
        allowed = self.context.settings.current().fleet.chief_may_grant
        if calling_chief() and (need.arm not in allowed or shape != need.command):
            raise ForbiddenError("That is the user's to grant. Leave it, and it goes to them.")
        if calling_chief() and (params.minutes > _CHIEF_MINUTES or params.uses > _CHIEF_USES):
            raise ForbiddenError(f"A chief grants at most {_CHIEF_MINUTES} minutes and {_CHIEF_USES} uses.")
        grants.words_of(shape, need.arm, ticket)
        given = Grant(need.arm, shape, time.time() + params.minutes * 60, params.uses, speaker())
        return self._reply(replace(ticket, grants=(*ticket.grants[-20:], given)), f"Granted: {shape}")

    @action("fleet.refuse", "control", roles=("chief",))
    async def refuse(self, params: Settle) -> Ticket:
        """Refuse a grant, and say why."""
        ticket, _ = self._needing(params.id, "grant", params.key)
        return self._reply(ticket, f"The grant was refused. {params.text}")

    def take_remote_messages(self, ticket: Ticket, messages: WorkerMessages) -> Ticket:
        """Take in what the ticket's worker said on another machine, as if it had said it here."""
        for text in messages.remarks[-_REMARKS:]:
            self._board.post(ticket.id, ticket.chief or "user", text)
        ticket = self._board.save(replace(ticket, gave_up=messages.gave_up))
        need = messages.need
        if not need:
            return ticket
        kind: Literal["grant", "question"] = "grant" if need.arm else "question"  # a worker cannot ask for a verdict
        command = need.command.replace(_OWN_BRANCH, ticket.branch)
        return self._put(ticket, replace(need, kind=kind, key=secrets.token_hex(4), at=time.time(), command=command))

    async def _run_with_network(self, ticket: Ticket, command: str) -> str:
        """Run a command in the worker's sandbox, with the network open."""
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
        """Record what the calling worker needs, and return what it is told."""
        hosted = self._hosted.calling()
        earlier = hosted.messages.need if hosted else own_ticket(self._board).need
        if earlier:
            raise InvalidError("You are already waiting for an answer. End your turn.")
        if hosted:
            self._hosted.keep_messages(hosted, replace(hosted.messages, need=need))
        else:
            self._put(own_ticket(self._board), need)
            self.context.journal.commit()
        return _END_YOUR_TURN

    def _put(self, ticket: Ticket, need: Need) -> Ticket:
        """Put a need to the ticket's chief if that can meet it, and otherwise to the user."""
        chief_may_decide = not need.arm or need.arm in self.context.settings.current().fleet.chief_may_grant
        recipient = "user"
        if ticket.chief and chief_may_decide and self._chiefs.can_answer(ticket):
            recipient = ticket.chief
        text = f"Question: {need.text}"
        if need.arm:
            text = f"I ask for a grant on {need.arm}: {need.command}\n{need.text}"
        self._board.post(ticket.id, recipient, text)
        return self._board.save(replace(ticket, need=replace(need, with_chief=recipient != "user")))

    def _needing(self, prefix: str, kind: str, key: str | None = None) -> tuple[Ticket, Need]:
        """Find a ticket and its open need, which must be the one that the caller has read."""
        ticket = reachable(self._board, prefix)
        need = ticket.need or ticket.deferred
        if not need or need.kind != kind or key not in (None, need.key):
            raise NotFoundError(f"That ticket has no such open {kind}. Nothing was sent.")
        return ticket, need

    def _reply(self, ticket: Ticket, text: str) -> Ticket:
        """Answer a ticket's need. A worker that has not ended its turn yet is started again, to see the answer."""
        self._board.post(speaker(), ticket.id, text)
        if ticket.job:
            ticket = transitions.moved(ticket, "working", answered=True)
        else:
            ticket = transitions.moved(ticket, "queued")
        ticket = self._board.save(ticket)
        self.context.journal.commit()
        return ticket


def _prepare_git(ticket: Ticket, words: list[str]) -> None:
    """Refuse an unknown remote, and upload the large files of a push.

    Git takes a name that is no remote for a folder, and would run the hooks of a repository that the worker made.
    """
    remote = grants.remote_of(words)
    if remote and remote not in git.git(ticket.worktree, "remote").split("\n"):
        raise InvalidError(f"This repository has no remote called {remote}.")
    if remote and words[1] == "push" and "--dry-run" not in words:
        git.upload_large_files(ticket.worktree, remote, ticket.branch)


def _fitting(ticket: Ticket, command: str) -> tuple[Grant, list[str]]:
    """Return the grant that covers a command, and the command's words."""
    complaint = "No grant fits that command, or it has run out."
    for grant in ticket.grants:
        try:
            words = grants.words_of(command, grant.arm, ticket)
            if grants.fits(words, grant, time.time()):
                return grant, words
        except InvalidError as error:
            complaint = f"No grant fits that command. {error}"
    raise ForbiddenError(complaint)
