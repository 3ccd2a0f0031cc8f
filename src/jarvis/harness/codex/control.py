"""Steers Codex: through its shared daemon, and for a session outside it by typing into tmux or with `codex queue`."""

import asyncio
import os
import time
from abc import ABC

from jarvis.core.commands import run
from jarvis.core.errors import InvalidError
from jarvis.harness import tmux
from jarvis.harness.codex import launch, releases
from jarvis.harness.codex.appserver import RefusedError, as_input
from jarvis.harness.codex.links import Links
from jarvis.harness.codex.screen import read_composer
from jarvis.harness.codex.terminals import Terminals
from jarvis.harness.launch import as_before
from jarvis.harness.model import TEXT_GUARD, Abilities, Ability, Answer, Menu, Request, Session, SlashCommand
from jarvis.harness.observations import Described
from jarvis.harness.watcher import HEADLESS, NotNowError, Send, Watcher

_COMMANDS = (
    SlashCommand("compact", "Summarise the conversation to free context"),
    SlashCommand("review", "Review the uncommitted changes, or what you describe"),
    SlashCommand("rename", "Rename the session"),
)
_QUEUE_BYTES = 130_000  # the text is one argument, which Linux limits to 128 KiB
_OUTSIDE = "It runs outside Codex's shared daemon."


class CodexControl(Watcher, ABC):
    links: Links
    terminals: Terminals

    def abilities(self, session: Session) -> Abilities:
        if session.headless:
            return HEADLESS
        if self.links.hosts(session.id):
            direct = Ability(via="app-server")
            return Abilities(direct, direct, direct, direct, direct, jump=Ability(via="terminal"))
        if not session.pid or session.pid in self.agent_pids():
            lost = Ability(hint="Jarvis is not connected to the Codex that runs it. See `jarvis doctor`.")
            return Abilities(lost, lost, lost, lost, lost, lost)
        return _abilities_outside_daemon(session.pid)

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        if request.kind != "plan":
            await self.links.of(session.id).answer(request.key, answer)
        elif answer.choice == "approve":  # what Codex's own dialog does
            settings = {"model": session.model, "reasoning_effort": session.effort, "developer_instructions": None}
            await self._start_turn(
                session, "Implement the plan.", collaborationMode={"mode": "default", "settings": settings}
            )
        elif answer.reason:
            await self._start_turn(session, answer.reason)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        via = session.abilities.reply.via
        if via == "app-server":
            if session.status != "working":
                return lambda: self._start_turn(session, text)
            turn = await self.links.of(session.id).current_turn(session.id)
            if not turn:
                raise NotNowError("the turn is ending")
            return lambda: self._steer(session, turn["id"], text)
        if via == "tmux":
            if session.status == "working":  # an approval could open just as Enter is pressed, and take it as a Yes
                raise NotNowError("a turn is under way")
            # Codex trims spaces before it looks for a ! or a /, so an invisible character goes first. A space keeps
            # a numbered list from looking like a dialog's options.
            if text.startswith(("!", "/", "?")):
                text = TEXT_GUARD + text
            elif text[0].isdigit():
                text = f" {text}"
            return await tmux.prepare(session, read_composer, f"{text} ")

        if len(text.encode()) > _QUEUE_BYTES:
            raise InvalidError(f"`codex queue` takes up to {_QUEUE_BYTES:,} bytes. Name a file in a shorter reply.")
        wanted = os.environ | as_before("codex", session.transcript)
        env = {name: value for name, value in wanted.items() if value is not None}

        async def queue() -> None:
            argv = ("codex", "queue", "--thread", session.id, f"--message={text}")
            await asyncio.to_thread(run, *argv, timeout=30, env=env)

        return queue

    async def interrupt(self, session: Session) -> None:
        if not self.links.hosts(session.id):
            await asyncio.to_thread(lambda: tmux.Keyboard(session.pid, read_composer).escape())
            return
        link = self.links.of(session.id)
        turn = await link.current_turn(session.id)
        if turn:
            await link.request("turn/interrupt", threadId=session.id, turnId=turn["id"])

    async def configure(self, session: Session, model: str | None, effort: str | None) -> None:
        efforts = (await self._models(session)).get(model or session.model or "")
        if effort and efforts and effort not in efforts:
            raise InvalidError(
                f"{model or session.model} has no effort called {effort!r}. It has: {', '.join(efforts)}."
            )
        await self.links.of(session.id).request(
            "thread/settings/update", threadId=session.id, model=model, effort=effort
        )
        self.host.observe(Described(session.id, time.time(), model=model, effort=effort))

    async def command(self, session: Session, name: str, arguments: str) -> str:
        if not self.links.hosts(session.id):
            return await tmux.type_command(session, read_composer, name, arguments)
        if name == "compact":
            await self.links.of(session.id).request("thread/compact/start", threadId=session.id)
        elif name == "review":
            target = {"type": "uncommittedChanges"}
            if arguments:
                target = {"type": "custom", "instructions": arguments}
            await self.links.of(session.id).request("review/start", threadId=session.id, target=target)
        elif name == "rename":
            await self.links.of(session.id).request("thread/name/set", threadId=session.id, name=arguments)
        else:
            offered = ", ".join(f"/{command.name}" for command in _COMMANDS)
            raise InvalidError(
                f"/{name} can be run only in Codex's own terminal. From here: {offered}, /model, /effort."
            )
        return f"/{name} has started."

    async def menu(self, session: Session) -> Menu:
        models: dict[str, tuple[str, ...]] = {}
        if self.links.hosts(session.id):
            models = await self._models(session)
        return Menu(tuple(models), models.get(session.model or "", ()), _COMMANDS)

    def terminal_pid(self, session: Session) -> int | None:
        if self.links.hosts(session.id):
            return self.terminals.sole(session.id)
        return session.pid

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)

    async def _models(self, session: Session) -> dict[str, tuple[str, ...]]:
        """Return the efforts of each model that the session's daemon offers."""
        listed = (await self.links.of(session.id).request("model/list"))["data"]
        return {m["model"]: tuple(e["reasoningEffort"] for e in m["supportedReasoningEfforts"]) for m in listed}

    async def _start_turn(self, session: Session, text: str, **settings: object) -> None:
        await self.links.of(session.id).request("turn/start", threadId=session.id, input=as_input(text), **settings)

    async def _steer(self, session: Session, turn: str, text: str) -> None:
        try:
            await self.links.of(session.id).request(
                "turn/steer", threadId=session.id, expectedTurnId=turn, input=as_input(text)
            )
        except RefusedError as error:
            raise NotNowError("the turn has moved on") from error


def _abilities_outside_daemon(pid: int) -> Abilities:
    if releases.is_before(pid, releases.FIRST_TO_START_ITS_DAEMON):
        advice = f"{_OUTSIDE} {releases.GAIN_DAEMON}"
    else:
        advice = f"{_OUTSIDE} Start Codex without --no-daemon, -c or -p"
    unavailable = Ability(hint=f"{advice}.")
    typed = Ability(hint=f"{advice}, or run it in tmux.")
    if tmux.server_of(pid):
        typed = Ability(via="tmux")
    reply = typed
    if not typed.via and not releases.is_before(pid, releases.FIRST_WITH_QUEUE):
        reply = Ability(via="queue")
    return Abilities(
        answer=unavailable,
        reply=reply,
        interrupt=typed,
        configure=unavailable,
        command=typed,
        jump=Ability(via="terminal"),
    )
