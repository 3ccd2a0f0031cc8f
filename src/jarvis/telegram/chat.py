"""The conversation with the paired person: what was sent, and what their taps and replies mean."""

import asyncio
import secrets
import time
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context
from jarvis.core.journal import Journal
from jarvis.core.languages import Phrases, choose_language
from jarvis.core.records import Records
from jarvis.sessions.events import InboxItem
from jarvis.telegram import commands
from jarvis.telegram.cards import MESSAGE_UNITS, Button, card_of, fingerprint, safe

if TYPE_CHECKING:
    from telegram import Message

    from jarvis.telegram.api import BotApi

MESSAGE_RECORDS = "telegram message"

_KEPT_MESSAGES = 500
_MOST_CARDS = 10
_STALE_SECONDS = 600
_VOICE_SECONDS = 300


class Sent(Struct, frozen=True):
    """A message that the bot sent. A button's data is `key` and its index, well within Telegram's 64 bytes."""

    message: int
    session: str | None
    ticket: str | None = None
    item: str | None = None
    fingerprint: str = ""
    key: str = ""
    buttons: tuple[Button, ...] = ()
    expires_at: float = 0


def drop_stored_voice_notes(journal: Journal) -> None:
    """Remove the transcripts that earlier releases stored with the bot's messages."""
    for key, record in journal.load(MESSAGE_RECORDS, dict[str, object]).items():
        if record.pop("heard", ""):
            journal.put(MESSAGE_RECORDS, key, record)


class Chat:
    def __init__(self, context: Context, api: "BotApi", person: int, act: commands.Act) -> None:
        self._context = context
        self._api = api
        self._person = person
        self._act = act
        self._offering = asyncio.Lock()
        self._sent = Records(context.journal, MESSAGE_RECORDS, Sent, order=lambda sent: sent.message)
        self._voice_notes: dict[str, str] = {}
        """The transcripts that wait for a tap on Send, by the button's key. They are never written to disk."""

    @property
    def phrase(self) -> Phrases:
        return Phrases("telegram", choose_language(self._context.settings.current().language))

    async def say(self, text: str, session: str | None = None) -> None:
        """Send text, in several messages if it is long. A reply to any of them goes to `session`."""
        pages = [""]
        for row in safe(text, 5 * MESSAGE_UNITS).split("\n"):
            units = len((pages[-1] + row).encode("utf-16-le")) // 2
            if units >= MESSAGE_UNITS:
                pages.append("")
            pages[-1] += f"{row}\n"
        for page in pages:
            if not page.strip():
                continue
            message = await self._api.send(self._person, safe(page.strip()))
            if session:
                self._keep(Sent(message, session))

    async def show(self, items: list[InboxItem], *, again: bool = False) -> None:
        """Send a card for each item. One that already has a working card is skipped, unless `again` is set."""
        if not again:
            active = {(each.item, each.fingerprint) for each in self._sent.values() if each.expires_at > time.time()}
            items = [item for item in items if (item.id, fingerprint(item)) not in active]
        for item in items[:_MOST_CARDS]:
            card = card_of(item, self.phrase)
            sent = Sent(0, item.session, item.ticket, item.id, fingerprint(item), buttons=card.buttons)
            await self._offer(card.text, sent)

    async def remove_stale_buttons(self) -> None:
        """Take the buttons off the messages that have been answered or have expired."""
        still_open = {item.id for item in await self._act("inbox.list")}
        for sent in [each for each in self._sent.values() if each.buttons]:
            is_open = sent.key in self._voice_notes or sent.item in still_open
            if sent.expires_at < time.time() or not is_open:
                self._voice_notes.pop(sent.key, None)
                self._keep(replace(sent, buttons=()))
                await self._api.remove_buttons(self._person, sent.message)

    async def tapped(self, data: str) -> str:
        """Do what a tapped button stands for, and return the outcome in words."""
        key, _, index = data.partition(":")
        async with self._offering:  # a tap can arrive before Telegram has confirmed the card itself
            sent = next((each for each in self._sent.values() if key and each.key == key), None)
        if not sent or sent.expires_at < time.time() or index not in map(str, range(len(sent.buttons))):
            raise NotFoundError(self.phrase("expired"))
        button = sent.buttons[int(index)]
        if button.choice == "answer" and not button.pick:  # the Send button of a voice note
            self._keep(replace(sent, expires_at=0))
            if key not in self._voice_notes:
                raise NotFoundError(self.phrase("expired"))
            return await self._reply(sent, self._voice_notes.pop(key))
        item = await self._unchanged_item(sent)
        if not item:
            raise NotFoundError(self.phrase("changed"))
        if button.pick:
            outcome = await self._act("inbox.answer", id=item.id, answers=[[button.pick]])
        else:
            outcome = await self._act(f"inbox.{button.choice}", id=item.id)
        return self.phrase(outcome)

    async def heard(self, message: "Message") -> None:
        """Act on a message from the person, and answer it."""
        about = None
        async with self._offering:
            if message.reply_to_message:
                about = self._sent.get(str(message.reply_to_message.id))
        session = None
        if about and not about.ticket:
            session = about.session
        try:
            answer = await self._answer(message, about)
            if answer:
                await self.say(answer, session)
        except JarvisError as error:
            await self.say(str(error))

    async def _answer(self, message: "Message", about: Sent | None) -> str | None:
        text = message.text or ""
        if time.time() - message.date.timestamp() > _STALE_SECONDS:
            raise InvalidError(self.phrase("stale"))
        if not about:
            if text.startswith("/"):
                return await self._run_command(text[1:])
            return f"{self.phrase('for whom')}\n\n{self.phrase('help')}"
        if not message.voice:
            return await self._reply(about, text)
        if (message.voice.file_size or 0) > _VOICE_SECONDS * 16_000:
            raise InvalidError(self.phrase("too long"))
        audio = await self._api.download(message.voice.file_id)
        transcript = await self._act("voice.transcribe", audio=audio)
        if not transcript.text:
            return self.phrase("unheard")
        send = Button(self.phrase("send"), "answer")
        await self._offer(safe(self.phrase("heard", transcript.text)), replace(about, buttons=(send,)), transcript.text)
        return None

    async def _run_command(self, text: str) -> str | None:
        first, *rest = text.split(maxsplit=1) or [""]
        name = first.partition("@")[0].lower()
        if name != "inbox":
            return await commands.answer(name, "".join(rest), self._act, self.phrase)
        items = await self._act("inbox.list")
        await self.show(items, again=True)
        if not items:
            return self.phrase("nothing")
        if len(items) > _MOST_CARDS:
            return self.phrase("more", len(items) - _MOST_CARDS)
        return None

    async def _reply(self, about: Sent, text: str) -> str:
        """Pass text on as the answer to the message's question, or else to its ticket or session."""
        item = await self._unchanged_item(about)
        if item and "answer" in item.choices:
            lines = [text]
            if len(item.questions) > 1:
                lines = [line for line in text.splitlines() if line.strip()]
            return self.phrase(await self._act("inbox.answer", id=item.id, typed=lines))
        if about.ticket:
            await self._act("fleet.message", id=about.ticket, text=text)
            return self.phrase("queued")
        return self.phrase(await self._act("sessions.reply", session=about.session, text=text))

    async def _unchanged_item(self, sent: Sent) -> InboxItem | None:
        """Return the inbox item that a message showed, if it is still open and reads the same."""
        items: list[InboxItem] = await self._act("inbox.list")
        return next((each for each in items if each.id == sent.item and fingerprint(each) == sent.fingerprint), None)

    async def _offer(self, text: str, sent: Sent, voice_note: str = "") -> None:
        """Send a message with buttons, and record it under a new key."""
        key = secrets.token_hex(12)
        minutes = self._context.settings.current().telegram.button_minutes
        buttons = [(button.label, f"{key}:{index}") for index, button in enumerate(sent.buttons)]
        async with self._offering:
            message = await self._api.send(self._person, text, buttons)
            if voice_note:
                self._voice_notes[key] = voice_note
            self._keep(replace(sent, message=message, key=key, expires_at=time.time() + minutes * 60))

    def _keep(self, sent: Sent) -> None:
        self._sent.put(str(sent.message), sent)
        for old in self._sent.trim(_KEPT_MESSAGES):
            self._voice_notes.pop(old.key, None)
        self._context.journal.commit()
