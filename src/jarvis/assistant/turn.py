"""One turn of the conversation: what was heard, and the sentences that answer it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from jarvis.alerts.wording import is_russian
from jarvis.assistant.events import AssistantAnswered, AssistantSaid, AssistantSpoken, Exchange, Outlet
from jarvis.assistant.memory import Memory
from jarvis.assistant.phrases import phrase
from jarvis.core.errors import JarvisError
from jarvis.voice.speakable import MOST_CHARACTERS, is_cyrillic

Call = Callable[..., Awaitable[Any]]
"""Runs an action for the user: its name, then its input as keywords."""


class Turn:
    def __init__(self, memory: Memory, call: Call, heard: str, project: str | None, voice: Outlet) -> None:
        self._memory, self._call, self._journal = memory, call, memory.context.journal
        self.exchange = Exchange(secrets.token_hex(4), time.time(), project, heard)
        self.voice = voice
        self.on_page = False
        self.hands_free = False
        """It came through the machine's microphone, so a question is followed by listening."""
        has_words = any(map(str.isalpha, heard))
        self.russian = is_cyrillic(heard) if has_words else is_russian(memory.context.settings.current())
        self._kept = False
        self._speech: list[asyncio.Task[bool]] = []

    def words(self, name: str, *values: object) -> str:
        return phrase(self.russian, name, *values)

    def tell(self, name: str, *values: object, aloud: bool = True) -> None:
        self.say(self.words(name, *values), aloud=aloud)

    def say(self, text: str, *, aloud: bool = True, failed: bool = False) -> None:
        voice: Outlet = self.voice if aloud else "none"
        self.exchange = replace(self.exchange, answer=f"{self.exchange.answer} {text}".strip())
        self._journal.flash(AssistantSaid(self.exchange.id, text, voice, failed))
        if voice == "speaker":
            self._speech.append(asyncio.create_task(self._speak(text)))
        if self._kept:
            self.end()

    async def spoken(self) -> bool:
        """Wait for the speaker to finish, and return whether the last sentence was said to its end."""
        if self._speech:
            await asyncio.wait(self._speech)
        return not self._speech or await asyncio.shield(self._speech[-1])

    def fail(self, error: JarvisError) -> None:
        self.exchange = replace(self.exchange, failed=True)
        self.say(str(error), failed=True)

    def is_for(self, intent: str) -> None:
        self.exchange = replace(self.exchange, intent=intent)

    def end(self) -> None:
        self._memory.keep(self.exchange, again=self._kept)
        self._kept = True
        self._journal.flash(AssistantAnswered(self.exchange))

    async def _speak(self, text: str) -> bool:
        try:
            spoken = await self._call("voice.say", text=text[:MOST_CHARACTERS], wait=True)
            is_said, problem = spoken.outcome == "said", spoken.reason if spoken.outcome == "silenced" else None
        except JarvisError as error:
            is_said, problem = False, str(error)
        self._journal.flash(AssistantSpoken(self.exchange.id, problem))
        return bool(is_said)
