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

_AWAITED_RECORDS = "telegram awaited"
_AWAITED_SECONDS = 24 * 3600
_START_SECONDS = 300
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


def _is_send(button: Button) -> bool:
    """Return whether a button sends text that is waiting. It is always the last on its message."""
    return button.choice == "answer" and not button.pick


class Chat:
    def __init__(self, context: Context, api: "BotApi", person: int, act: commands.Act) -> None:
        self._context = context
        self._api = api
        self._person = person
        self._act = act
        self._offering = asyncio.Lock()
        self._showing = asyncio.Lock()
        self._sent = Records(context.journal, MESSAGE_RECORDS, Sent, order=lambda sent: sent.message)
        self._unsent: dict[str, str] = {}
        """Transcripts and typed text that wait for a tap, by the button's key. They are never written to disk."""
        self._awaited = Records(context.journal, _AWAITED_RECORDS, float)
        """When a message was sent from here, by its session, or by the folder of a session that is starting."""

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
        async with self._showing:  # an alert and an awaited answer can be about the same item
            await self._show(items, again=again)

    async def _show(self, items: list[InboxItem], *, again: bool) -> None:
        if not again:
            active = {(each.item, each.fingerprint) for each in self._sent.values() if each.expires_at > time.time()}
            items = [item for item in items if (item.id, fingerprint(item)) not in active]
        shows_titles = "title" in self._context.settings.current().alerts.fields
        for item in items[:_MOST_CARDS]:
            card = card_of(item if shows_titles else replace(item, title=None), self.phrase)
            sent = Sent(0, item.session, item.ticket, item.id, fingerprint(item), buttons=card.buttons)
            await self._offer(card.text, sent)

    async def bring_answers(self) -> None:
        """Show what came of the messages that were sent from here, without waiting for the alert policy."""
        if not self._awaited:
            return
        sessions = {session.id: session for session in await self._act("sessions.list")}
        items = await self._act("inbox.list")
        for name, since in list(self._awaited.items()):
            if name.startswith("/"):
                started = [each for each in sessions.values() if each.cwd == name and each.started_at >= since]
                if not started and time.time() < since + _START_SECONDS:
                    continue
                self._awaited.delete(name)
                if not started:
                    continue
                name = started[0].id
                self._awaited.put(name, since)
            news = [item for item in items if item.session == name and item.opened_at >= since]
            await self.show(news)
            has_ended = any(item.kind in ("result", "failure") for item in news)
            is_over = name not in sessions or time.time() > since + _AWAITED_SECONDS
            if is_over or (has_ended and not sessions[name].queued):
                self._awaited.delete(name)
        self._context.journal.commit()

    async def remove_stale_buttons(self) -> None:
        """Take the buttons off the messages that have been answered, have changed or have expired."""
        still_open = {(item.id, fingerprint(item)) for item in await self._act("inbox.list") if item.choices}
        for sent in [each for each in self._sent.values() if each.buttons]:
            is_open = (sent.item, sent.fingerprint) in still_open
            if _is_send(sent.buttons[-1]):
                is_open = sent.key in self._unsent and (is_open or len(sent.buttons) == 1)
            if sent.expires_at < time.time() or not is_open:
                self._unsent.pop(sent.key, None)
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
        if _is_send(sent.buttons[-1]):
            self._keep(replace(sent, expires_at=0))
            if key not in self._unsent:
                raise NotFoundError(self.phrase("expired"))
            text = self._unsent.pop(key)
            if _is_send(button):
                return await self._reply(sent, text)
            if not await self._unchanged_item(sent):
                raise NotFoundError(self.phrase("changed"))
            self._await(sent.session)
            return self.phrase(await self._act("inbox.deny", id=sent.item, reason=text))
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
            if text.startswith("@"):
                return await self._run_command(f"to {text[1:]}")
            if text.startswith("/"):
                return await self._run_command(text[1:])
            return f"{self.phrase('for whom')}\n\n{self.phrase('help')}"
        item = await self._unchanged_item(about)
        buttons: tuple[Button, ...] = (Button(self.phrase("send"), "answer"),)
        if item and {"approve", "deny"} <= set(item.choices):
            buttons = (Button(self.phrase("deny so"), "deny"), *buttons)
        if not message.voice and len(buttons) == 1:
            return await self._reply(about, text)
        if not message.voice:
            await self._offer(safe(self.phrase("still waiting", text)), replace(about, buttons=buttons), text)
            return None
        if (message.voice.file_size or 0) > _VOICE_SECONDS * 16_000:
            raise InvalidError(self.phrase("too long"))
        audio = await self._api.download(message.voice.file_id)
        transcript = await self._act("voice.transcribe", audio=audio)
        if not transcript.text:
            return self.phrase("unheard")
        await self._offer(safe(self.phrase("heard", transcript.text)), replace(about, buttons=buttons), transcript.text)
        return None

    async def _run_command(self, text: str) -> str | None:
        first, *rest = text.split(maxsplit=1) or [""]
        name = first.partition("@")[0].lower()
        target, *words = "".join(rest).split(maxsplit=1) or [""]
        if name == "to" and words:
            session = await self._act("sessions.get", session=target)
            outcome = await self._reply(Sent(0, session.id), words[0])
            await self.say(f"{session.project}: {outcome}", session.id)
            return None
        if name == "new" and words:
            await self._start(target, words[0])
            return None
        if name != "inbox":
            return await commands.answer(name, "".join(rest), self._act, self.phrase)
        items = await self._act("inbox.list")
        await self.show(items, again=True)
        if not items:
            return self.phrase("nothing")
        if len(items) > _MOST_CARDS:
            return self.phrase("more", len(items) - _MOST_CARDS)
        return None

    async def _start(self, project: str, prompt: str) -> None:
        """Start a session in the known project of this name."""
        projects = await self._act("projects.list")
        folders = [each.path for each in projects if each.name.casefold() == project.casefold()]
        if len(folders) != 1:
            raise NotFoundError(self.phrase("which project", ", ".join(each.name for each in projects) or "-"))
        self._await(folders[0])
        await self.say(self.phrase("starting", project))  # first, as its cards can come before the start returns
        await self._act("sessions.start", cwd=folders[0], prompt=prompt)

    def _await(self, name: str | None) -> None:
        if name:
            self._awaited.put(name, time.time())
            self._context.journal.commit()

    async def _reply(self, about: Sent, text: str) -> str:
        """Pass text on as the answer to the message's question, or else to its ticket or session."""
        item = await self._unchanged_item(about)
        self._await(about.session)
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

    async def _offer(self, text: str, sent: Sent, unsent: str = "") -> None:
        """Send a message with buttons, and record it under a new key."""
        key = secrets.token_hex(12)
        minutes = self._context.settings.current().telegram.button_minutes
        buttons = [(button.label, f"{key}:{index}") for index, button in enumerate(sent.buttons)]
        async with self._offering:
            message = await self._api.send(self._person, text, buttons)
            if unsent:
                self._unsent[key] = unsent
            self._keep(replace(sent, message=message, key=key, expires_at=time.time() + minutes * 60))

    def _keep(self, sent: Sent) -> None:
        self._sent.put(str(sent.message), sent)
        for old in self._sent.trim(_KEPT_MESSAGES):
            self._unsent.pop(old.key, None)
        self._context.journal.commit()
