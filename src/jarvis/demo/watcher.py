"""A harness whose sessions are actors. The daemon cannot tell it from a real one."""

import asyncio
import functools
from collections.abc import Iterable

import msgspec

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.demo.actor import Actor, Turn
from jarvis.demo.stories import STORIES, follow_up
from jarvis.harness import observations as seen
from jarvis.harness.hooks import Hook
from jarvis.harness.model import Abilities, Ability, Answer, Menu, Message, Request, Session, SlashCommand
from jarvis.harness.watcher import Host, NotNowError, Send, Watcher

_SIMULATED = Ability(via="demo")
_NO_TERMINAL = "The demo's sessions are simulated, so it opens no terminal."
_COMMANDS = (
    SlashCommand("compact", "Summarise the conversation to free context"),
    SlashCommand("review", "Review the changes on this branch"),
    SlashCommand("init", "Write down the project's conventions"),
)
_MENUS = {
    "claude": Menu(("claude-opus-4-5", "claude-sonnet-4-5", "claude-haiku-4-5"), ("low", "medium", "high"), _COMMANDS),
    "codex": Menu(("gpt-5-codex", "gpt-5"), ("low", "medium", "high", "xhigh"), _COMMANDS),
}


class Simulation(Watcher):
    def __init__(self, name: str, host: Host) -> None:
        super().__init__(host)
        self._menu = _MENUS[name]
        self._stories = [story for story in STORIES if story.harness == name]
        self._actors: dict[str, Actor] = {}
        self._turns: dict[str, asyncio.Task[None]] = {}

    async def run(self) -> None:
        for story in self._stories:
            actor = Actor(self.host, story)
            self._actors[actor.id] = actor
            actor.open()
            self._play(actor, story.prompt, story.turn)
        try:
            await asyncio.Event().wait()
        finally:
            for turn in self._turns.values():
                turn.cancel()

    def read_hook(self, hook: Hook) -> Iterable[seen.Observation]:
        return ()

    def poll(self) -> Iterable[seen.Observation]:
        return ()

    def messages(self, line: bytes) -> list[Message]:
        return [msgspec.json.decode(line, type=Message)]

    def abilities(self, session: Session) -> Abilities:
        return Abilities(_SIMULATED, _SIMULATED, _SIMULATED, _SIMULATED, _SIMULATED, jump=Ability(hint=_NO_TERMINAL))

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        asking = self._actors[session.id].asking
        if not asking or asking.done():
            raise JarvisError("The session no longer waits for that.")
        asking.set_result(answer)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        if not self._turns[session.id].done():
            raise NotNowError("a turn is under way")

        async def send() -> None:
            self._play(self._now(session), text, follow_up)

        return send

    async def interrupt(self, session: Session) -> None:
        self._turns[session.id].cancel()
        await asyncio.wait([self._turns[session.id]])  # its subagents stop first
        actor = self._now(session)
        actor.write(Message(role="note", text="Interrupted."))
        actor.observe(seen.Interrupted)

    async def configure(self, session: Session, model: str | None, effort: str | None) -> None:
        self._now(session).observe(
            seen.Described, model=_choose(model, self._menu.models), effort=_choose(effort, self._menu.efforts)
        )

    async def command(self, session: Session, name: str, arguments: str) -> str:
        if _choose(name, [command.name for command in _COMMANDS]) == "compact":
            self._now(session).compact()
            return "The conversation was compacted."
        self._play(self._now(session), f"/{name} {arguments}".strip(), follow_up)
        return f"/{name} is running."

    async def menu(self, session: Session) -> Menu:
        return self._menu

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        raise JarvisError(_NO_TERMINAL)

    def _now(self, session: Session) -> Actor:
        actor = self._actors[session.id]
        actor.catch_up()
        return actor

    def _play(self, actor: Actor, prompt: str, turn: Turn) -> None:
        self._turns[actor.id] = asyncio.create_task(actor.play(prompt, turn))


def _choose(wanted: str | None, offered: Iterable[str]) -> str | None:
    """Return the shortest offered name that holds the wanted one, so that a part such as `opus` will do."""
    if wanted is None:
        return None
    names = sorted(offered, key=len)
    for name in names:
        if wanted in name:
            return name
    raise InvalidError(f"The demo has no {wanted!r}. It has: {', '.join(names)}.")


WATCHERS = {name: functools.partial(Simulation, name) for name in _MENUS}
