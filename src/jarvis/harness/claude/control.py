"""Steers Claude Code: through Jarvis's plugin where it is loaded, and otherwise by typing into tmux."""

import asyncio
import time
from abc import ABC
from typing import Any

from jarvis.core.errors import InvalidError
from jarvis.harness import tmux
from jarvis.harness.claude import launch
from jarvis.harness.claude.link import ClaudeLink, Outcome
from jarvis.harness.claude.quota import note_measures
from jarvis.harness.claude.screen import read_composer
from jarvis.harness.link import VIA
from jarvis.harness.model import TEXT_GUARD, Abilities, Ability, Menu, Session, SlashCommand
from jarvis.harness.observations import Described, Interrupted
from jarvis.harness.watcher import HEADLESS, Host, NotNowError, Send, Watcher

_MODELS = ("opus", "sonnet", "haiku", "fable")
_JUST_NOW_SECONDS = 10
_LONG_CONTEXT = "[1m]"
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_BASIC_COMMANDS = (
    SlashCommand("compact", "Summarise the conversation to free context"),
    SlashCommand("clear", "Start a new conversation"),
)
_LOAD_PLUGIN = "Run `jarvis setup`, then /reload-plugins in the session (Claude Code 2.1.287 or later)"


class ClaudeControl(Watcher, ABC):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.link = ClaudeLink(host)

    async def exchange(self, pid: int, body: bytes) -> Any:
        call = self.link.parse(body)
        if call.measures:
            self._note_quota(pid, call)
        if call.context_window:
            self._note_context_window(pid, call.context_window)
        order = await self.link.exchange(pid, call)
        if call.done == 0:  # the plugin only brought news
            return {"resumes": self.host.settings.current().resume.enabled}
        return order

    def _note_context_window(self, pid: int, tokens: int) -> None:
        for session in self.host.live_sessions():
            if session.pid == pid:
                self.host.observe(Described(session.id, time.time(), context_window=tokens))

    def _note_quota(self, pid: int, call: Outcome) -> None:
        home = self.host.home
        for session in self.host.live_sessions():
            if session.pid == pid:
                note_measures(home, session.id, session.transcript, call.measures, fresh=_has_just_worked(session))
                return
        note_measures(home, str(pid), None, call.measures, fresh=False)

    def abilities(self, session: Session) -> Abilities:
        if session.headless:
            return HEADLESS
        configure = Ability(hint=f"{_LOAD_PLUGIN}. Typing /model would change your saved default.")
        if self.link.reaches(session):
            typed = Ability(via=VIA)
            configure = typed
        elif session.pid and tmux.server_of(session.pid):
            typed = Ability(via="tmux")
        else:
            typed = Ability(hint=f"{_LOAD_PLUGIN}, or run it in tmux.")
        answer = Ability(hint="Run `jarvis setup`.")
        if self.host.home.hook.exists():
            answer = Ability(via="hook")
        jump = Ability(hint="Its process is not known.")
        if session.pid:
            jump = Ability(via="terminal")
        return Abilities(answer=answer, reply=typed, interrupt=typed, configure=configure, command=typed, jump=jump)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        if session.status == "working" and all(agent.ended_at for agent in session.subagents):
            raise NotNowError("a turn is under way")
        if text.startswith("/"):
            text = TEXT_GUARD + text
        if not self.link.reaches(session):
            # The spaces keep a leading ! from running a shell command, and a trailing \ or @name from eating Enter.
            if text.startswith(("!", "#", "?")):
                text = f" {text}"
            return await tmux.prepare(session, read_composer, f"{text} ")
        return await self.link.prepare_reply(session, text)

    async def interrupt(self, session: Session) -> None:
        if self.link.reaches(session):
            asked_at = time.time()
            await self.link.order(session, "abort")
            self.host.observe(Interrupted(session.id, asked_at))
        else:
            await asyncio.to_thread(lambda: tmux.Keyboard(session.pid, read_composer).escape())

    async def configure(self, session: Session, model: str | None, effort: str | None) -> None:
        if effort and effort not in _EFFORTS:
            raise InvalidError(f"Claude Code has no effort called {effort!r}. It has: {', '.join(_EFFORTS)}.")
        if model and model.lower().removesuffix(_LONG_CONTEXT) in _MODELS:
            model = model.lower()
        elif model and not any(mark in model for mark in "-./:"):
            raise InvalidError(f"{model!r} is neither a full model id nor one of: {', '.join(_MODELS)}.")
        chosen = {name: value for name, value in (("model", model), ("effort", effort)) if value}
        await self.link.order(session, "configure", override=chosen)
        self.host.observe(Described(session.id, time.time(), model=model, effort=effort))

    async def command(self, session: Session, name: str, arguments: str) -> str:
        if not self.link.reaches(session):
            return await tmux.type_command(session, read_composer, name, arguments)
        outcome = await self.link.order(session, "command", name=name, args=arguments)
        if outcome.text:
            return outcome.text
        if outcome.finished:
            return f"/{name} has run."
        return f"/{name} has started."

    async def menu(self, session: Session) -> Menu:
        commands: tuple[SlashCommand, ...] = _BASIC_COMMANDS
        if self.link.reaches(session):
            commands = (await self.link.order(session, "menu")).commands
        models = list(_MODELS)
        if session.model in [f"{name}{_LONG_CONTEXT}" for name in _MODELS]:
            models.append(session.model)
        return Menu(tuple(models), _EFFORTS, commands)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)


def _has_just_worked(session: Session) -> bool:
    """Return whether what the session knows of its quota can be taken to come from a new response."""
    if session.status in ("done", "limit"):
        return time.time() - session.since < _JUST_NOW_SECONDS
    return session.status == "working"
