"""Sends replies. Each waits its turn until the session can take it, goes at most once, and is then confirmed."""

import asyncio
import collections
import re
import secrets
import time
from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.printable import CONTROL_CHARACTER
from jarvis.harness.model import Ability, QueuedReply, Session
from jarvis.harness.watcher import NotNowError
from jarvis.sessions.intake import Intake
from jarvis.sessions.reducer import add_failure
from jarvis.sessions.tracker import Tracker
from jarvis.sessions.views import OneSession

Text = Annotated[str, Meta(max_length=200_000)]
Receipt = Literal["delivered", "queued"]

_QUEUE_LENGTH = 50
_RECEIPT_SECONDS = 10
_UNCONFIRMED_SECONDS = 45
_RETRY_SECONDS = 0.3


class Reply(OneSession, frozen=True):
    text: Text


class Unqueue(OneSession, frozen=True):
    id: str


def require(ability: Ability, what: str) -> None:
    if not ability.via:
        raise JarvisError(f"Jarvis cannot {what} this session. {ability.hint or ''}".strip())


def typed_text(text: str) -> str:
    """Return text that means the same on every route. It refuses control characters, which would be keys."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").strip()
    found = re.search(CONTROL_CHARACTER, text)
    if found:
        raise InvalidError(f"The text holds the control character {found[0]!r}. Nothing was sent.")
    return text


class Replies(Feature):
    def __init__(self, context: Context, tracker: Tracker, intake: Intake) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._intake = intake
        self._turns: dict[str, asyncio.Lock] = collections.defaultdict(asyncio.Lock)
        self._queued = asyncio.Event()

    @action("sessions.reply", "control")
    async def reply(self, params: Reply) -> Receipt:
        """Send the user's words to a session. `queued` means that the model has not been seen to get them yet."""
        return await self.send(self._tracker.find(params.session).session.id, params.text)

    @action("sessions.unqueue", "control")
    async def unqueue(self, params: Unqueue) -> str:
        """Take back a queued reply that has not been sent, and return its text."""
        session = self._tracker.find(params.session).session
        reply = self._queued_reply(session.id, params.id)
        if not reply or reply.sent_at:
            raise NotFoundError("That reply has already gone to the session.")
        self._update(session.id, reply, None)
        return reply.text

    async def send(self, session_id: str, text: str) -> Receipt:
        """Queue a reply, and hand it over at once if nothing is in the way."""
        text = typed_text(text)
        if not text:
            raise InvalidError("The reply is empty.")
        await self._intake.refresh(session_id)
        async with self._turns[session_id]:
            session = self._tracker.find(session_id).session
            require(session.abilities.reply, "reply to")
            if len(session.queued) >= _QUEUE_LENGTH:
                raise InvalidError(f"{_QUEUE_LENGTH} replies are already queued for this session.")
            reply = QueuedReply(secrets.token_hex(4), text)
            is_next = all(other.sent_at for other in session.queued)
            with self._tracker.editing(session_id) as state:
                state.session.queued += (reply,)
            self._queued.set()
            try:
                if self.context.journal.write_error:
                    raise JarvisError(self.context.journal.write_error)
                sent = is_next and await self._hand_over(session, reply)
            except JarvisError:
                self._update(session_id, reply, None)
                raise
            if sent and session.status != "working":
                await self._await_receipt(session_id, reply)
            if self._queued_reply(session_id, reply.id):
                return "queued"
            return "delivered"

    async def send_now(self, session_id: str, text: str, before_sending: Callable[[], None]) -> None:
        """Send words that would be wrong later, and so are never queued. Raise NotNowError if nothing was sent."""
        async with self._turns[session_id]:
            state = self._tracker.find(session_id)
            require(state.session.abilities.reply, "reply to")
            if state.dialog or state.requests or state.session.queued:
                raise NotNowError("a dialog is open, or another reply comes first")
            send = await self._tracker.watcher_of(state.session).prepare_reply(state.session, typed_text(text))
            before_sending()
            await send()

    async def run(self) -> None:
        while True:
            self._queued.clear()
            names = [name for name, state in self._tracker.states.items() if state.session.queued]
            if not names:
                await self._queued.wait()
            await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.gather(*(self._advance(name) for name in names if not self._turns[name].locked()))

    async def _advance(self, session_id: str) -> None:
        """Send a session's next queued reply, and give up on those that can no longer arrive."""
        async with self._turns[session_id]:
            state = self._tracker.states.get(session_id)
            if not state:
                return
            session = state.session
            at_rest = session.status not in ("working", "waiting")
            for reply in session.queued:
                if session.status == "ended":
                    self._give_up(session_id, reply, "the session ended first")
                elif not reply.sent_at:
                    try:
                        if session.abilities.reply.via and await self._hand_over(session, reply):
                            await self._await_receipt(session_id, reply)
                    except JarvisError as error:
                        self._give_up(session_id, reply, str(error))
                    return
                elif at_rest and time.time() - max(reply.sent_at, session.since) > _UNCONFIRMED_SECONDS:
                    self._give_up(session_id, reply, "it was handed over, but never seen to start a turn")

    async def _hand_over(self, session: Session, reply: QueuedReply) -> bool:
        """Try to send a queued reply, and return whether it went."""
        state = self._tracker.states[session.id]
        watcher = self._tracker.watcher_of(session)
        if state.dialog or any(entry.request.blocking for entry in state.requests):
            return False
        try:
            send = await watcher.prepare_reply(session, reply.text)
            if not self._queued_reply(session.id, reply.id):  # taken back meanwhile
                return False
            # Saved first: after a crash, a reply that may have gone is reported, and never sent again.
            self._update(session.id, reply, replace(reply, sent_at=time.time()))
            await send()
        except NotNowError:
            self._update(session.id, reply, reply)
            return False
        return True

    async def _await_receipt(self, session_id: str, reply: QueuedReply) -> None:
        journal = self.context.journal
        try:
            async with asyncio.timeout(_RECEIPT_SECONDS):
                while self._queued_reply(session_id, reply.id):
                    await journal.wait_past(journal.seq)
        except TimeoutError:
            return

    def _queued_reply(self, session_id: str, reply_id: str) -> QueuedReply | None:
        state = self._tracker.states.get(session_id)
        if not state:
            return None
        return next((reply for reply in state.session.queued if reply.id == reply_id), None)

    def _update(self, session_id: str, reply: QueuedReply, new: QueuedReply | None) -> None:
        """Replace a queued reply, or with None remove it."""
        with self._tracker.editing(session_id) as state:
            queued = []
            for other in state.session.queued:
                if other.id != reply.id:
                    queued.append(other)
                elif new:
                    queued.append(new)
            state.session.queued = tuple(queued)

    def _give_up(self, session_id: str, reply: QueuedReply, why: str) -> None:
        with self._tracker.editing(session_id) as state:
            state.session.queued = tuple(other for other in state.session.queued if other.id != reply.id)
            add_failure(state, reply.id, f"A reply was not confirmed: {why}", time.time(), reply.text)
