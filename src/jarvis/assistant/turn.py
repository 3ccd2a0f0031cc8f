"""One turn of the conversation: what was heard, and the sentences that answer it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from jarvis.assistant.events import (
    AssistantAnswered,
    AssistantLink,
    AssistantLinked,
    AssistantSaid,
    AssistantSpoken,
    Exchange,
    Outlet,
)
from jarvis.assistant.memory import Memory
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.languages import Phrases, choose_language, language_written_in
from jarvis.voice.speakable import MOST_CHARACTERS, is_cyrillic

Call = Callable[..., Awaitable[Any]]
"""Runs an action for the user: its name, then its input as keywords."""


class Turn:
    def __init__(
        self, context: Context, memory: Memory, call: Call, heard: str, project: str | None, voice: Outlet
    ) -> None:
        self._memory = memory
        self._call = call
        self._journal = context.journal
        self._settings = context.settings
        self.exchange = Exchange(secrets.token_hex(4), time.time(), project, heard)
        self.voice = voice
        self.on_page = False
        self.hands_free = False
        """It came through the machine's microphone, so a question is followed by listening."""
        self.language = _language_of(heard, choose_language(context.settings.current().language))
        self.sessions: set[str] = set()
        """The ids of the sessions whose words it may hold. Erasing one of them erases this exchange."""
        self.is_remembered = True
        self._kept = False
        self._speech: list[asyncio.Task[bool]] = []

    def words(self, name: str, *values: object) -> str:
        return Phrases("assistant", self.language)(name, *values)

    def tell(self, name: str, *values: object, aloud: bool = True) -> None:
        """Say one of the assistant's own phrases."""
        self.say(self.words(name, *values), aloud=aloud)

    def say(self, text: str, *, aloud: bool = True, failed: bool = False) -> None:
        voice: Outlet = self.voice if aloud else "none"
        self.exchange = replace(self.exchange, answer=f"{self.exchange.answer} {text}".strip())
        self._journal.flash(AssistantSaid(self.exchange.id, text, voice, failed))
        if voice == "speaker":
            self._speech.append(asyncio.create_task(self._speak(text)))
        if self._kept:
            self.end()

    def link(self, link: AssistantLink, *, opens: bool = False) -> None:
        self._journal.flash(AssistantLinked(self.exchange.id, link, opens))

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
        """Store the exchange and announce it. It is called again whenever the answer grows afterwards."""
        if self.is_remembered and self._settings.current().assistant.keep_history:
            try:
                self._memory.keep(self.exchange, self.sessions, again=self._kept)
            except JarvisError as error:
                self._journal.report(str(error))
        self._kept = True
        self._journal.flash(AssistantAnswered(self.exchange))

    async def _speak(self, text: str) -> bool:
        """Say a sentence through the speaker, and return whether it was said to its end."""
        is_said = False
        problem = None
        try:
            spoken = await self._call("voice.say", text=text[:MOST_CHARACTERS], wait=True)
            is_said = spoken.outcome == "said"
            if spoken.outcome == "silenced":
                problem = spoken.reason
        except JarvisError as error:
            problem = str(error)
        self._journal.flash(AssistantSpoken(self.exchange.id, problem))
        return is_said


def _language_of(heard: str, preferred: str) -> str:
    """Return the language in which to answer, which goes by the alphabet of what was heard."""
    if not any(map(str.isalpha, heard)):
        return preferred
    if is_cyrillic(heard):
        return language_written_in("cyrillic", preferred)
    return language_written_in("latin", preferred)
