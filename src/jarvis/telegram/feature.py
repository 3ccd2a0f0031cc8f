"""Pairing, the one poller, and the bot as a channel of the alert policy."""

import asyncio
import contextlib
import secrets
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.alerts.model import Alert, Place
from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.pairing import OneTimeCode
from jarvis.core.records import Records
from jarvis.fleet.admission.shift import ShiftChanged
from jarvis.sessions.events import InboxChanged, InboxClosed, InboxOpened
from jarvis.telegram.cards import safe
from jarvis.telegram.chat import MESSAGE_RECORDS, Chat, Sent, drop_stored_voice_notes
from jarvis.telegram.commands import as_chat

if TYPE_CHECKING:
    from telegram import Update

    from jarvis.telegram.api import BotApi

_CODE_SECONDS = 600
_FIRST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 60
_UPKEEP_SECONDS = 60


class Account(Struct, frozen=True):
    """The bot and the person paired with it. It is kept in the daemon's store, which no run can read."""

    token: str
    bot: str
    person: int | None = None
    name: str | None = None
    offset: int = 0
    owes_report: bool = False


class Pair(Params, frozen=True):
    token: Annotated[str, Meta(pattern=r"\A\d+:[\w-]+\Z")] | None = None
    """The token from @BotFather. By default, the one that was given last."""


class Invitation(Struct, frozen=True):
    """Sending the code to the bot, within ten minutes, pairs the sender."""

    bot: str
    code: str


class TelegramState(Struct, frozen=True):
    """With a `problem` it is degraded: alerts wait, and go when it is back."""

    """The state of the bot. While it has a `problem`, alerts wait and are sent once it is back."""
    bot: str | None
    paired_with: str | None
    pairing: bool
    problem: str | None


class Telegram(Feature):
    name = "telegram"
    place: Place = "phone"

    def __init__(self, context: Context, run_action: RunAction) -> None:
        super().__init__(context)
        self._run_action = run_action
        self._account = context.journal.load("telegram", Account).get("account")
        self._code = OneTimeCode()
        self._chat: Chat | None = None
        self._changed = asyncio.Event()
        self._upkeep_due = asyncio.Event()
        self.problem: str | None = None
        drop_stored_voice_notes(context.journal)

    @action("telegram.state", "read")
    async def state(self, params: Params) -> TelegramState:
        """Show the bot, who is paired with it, and whether Telegram can be reached."""
        if not self._account:
            return TelegramState(None, None, self._code.is_open(), self.problem)
        return TelegramState(self._account.bot, self._account.name, self._code.is_open(), self.problem)

    @action("telegram.pair", "private")
    async def pair(self, params: Pair) -> Invitation:
        """Get a one-time code. Whoever sends it to the bot becomes the one person that it obeys."""
        token = params.token
        if not token and self._account:
            token = self._account.token
        if not token:
            raise InvalidError("Make a bot with @BotFather, and give its token.")
        async with self._api(token).opened() as bot:
            if not self._account or self._account.token != token:
                self._store(Account(token, bot))
                self._changed.set()
        code = secrets.token_hex(6)
        self._code.issue(code, _CODE_SECONDS)
        return Invitation(bot, code)

    @action("telegram.unpair", "private")
    async def unpair(self, params: Params) -> TelegramState:
        """Forget the person and the bot's token."""
        self._code.withdraw()
        self.problem = None
        self._store(None)
        self._changed.set()
        return await self.state(params)

    def is_on(self) -> bool:
        return bool(self._account and self._account.person)

    async def show(self, alert: Alert) -> None:
        chat = self._chat
        if not chat:
            raise JarvisError(self.problem or "Telegram is connecting.")
        items = [item for item in await self._act("inbox.list") if item.id in alert.items]
        if alert.count > 1:
            items = [item for item in items if item.kind != "result"]
        await chat.show(items)
        if alert.count > 1 or not alert.items:
            await chat.say(f"{alert.title}\n{alert.details}", alert.session)

    async def withdraw(self, handle: str) -> None:
        """Do nothing: buttons are removed when their inbox item closes, so `show` gives no handle."""

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._on_event)
        try:
            while True:
                self._changed.clear()
                async with asyncio.TaskGroup() as tasks:
                    working = []
                    if self._account:
                        working = [tasks.create_task(self._connect()), tasks.create_task(self._do_upkeep())]
                    await self._changed.wait()
                    for task in working:
                        task.cancel()
        finally:
            stop_listening()

    async def _connect(self) -> None:
        assert self._account
        api = self._api(self._account.token)
        pause = _FIRST_PAUSE_SECONDS
        while self._account:
            try:
                async with api.opened():
                    self._open_chat(api)
                    while self._account:
                        for update in await self._poll(api, self._account.offset):
                            # Saved first: after a crash, what may have been done is not done again.
                            self._store(replace(self._account, offset=update.update_id + 1))
                            with contextlib.suppress(JarvisError):  # the answer could not be sent
                                await self._handle(api, update)
                        pause = _FIRST_PAUSE_SECONDS
            except JarvisError as error:
                if self.problem != str(error):
                    self.context.journal.report(f"Telegram is degraded. {error}")
                    self.context.journal.commit()
                self.problem = str(error)
            finally:
                self._chat = None
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _poll(self, api: "BotApi", offset: int) -> list["Update"]:
        """Wait for updates. A refusal comes at once, so a poll that stays open for a moment clears the problem."""
        recovered = asyncio.get_running_loop().call_later(2, setattr, self, "problem", None)
        try:
            return list(await api.updates(offset))
        finally:
            recovered.cancel()

    async def _handle(self, api: "BotApi", update: "Update") -> None:
        sender = update.effective_user
        chat = update.effective_chat
        message = update.message
        if not self._account or not sender or not chat or chat.id != sender.id:
            return
        if message and self._code.spend((message.text or "").removeprefix("/start").strip().lower()):
            self._store(replace(self._account, person=sender.id, name=sender.name), forget_messages=True)
            self._open_chat(api)
            assert self._chat
            await self._chat.say(f"{self._chat.phrase('paired')}\n\n{self._chat.phrase('help')}")
            return
        if sender.id != self._account.person or not self._chat:
            return
        query = update.callback_query
        if message:
            await self._chat.heard(message)
        elif query:
            try:
                outcome = await self._chat.tapped(query.data or "")
            except JarvisError as error:
                outcome = str(error)
            await api.acknowledge(query.id, safe(outcome, 200))
            self._upkeep_due.set()

    async def _do_upkeep(self) -> None:
        """Send the morning report and the answers that are owed, and remove stale buttons."""
        while True:
            await pause_for(self._upkeep_due, _UPKEEP_SECONDS)
            self._upkeep_due.clear()
            with contextlib.suppress(JarvisError):  # it is tried again
                if self._chat and self._account and self._account.owes_report:
                    await self._chat.say(as_chat(await self._act("fleet.report")))
                    self._store(replace(self._account, owes_report=False))
                if self._chat:
                    await self._chat.bring_answers()
                if self._chat:
                    await self._chat.remove_stale_buttons()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, ShiftChanged) and event.shift.state == "over" and self._account and self.is_on():
            self._store(replace(self._account, owes_report=True))
        if isinstance(event, ShiftChanged | InboxOpened | InboxChanged | InboxClosed):
            self._upkeep_due.set()

    def _open_chat(self, api: "BotApi") -> None:
        self._chat = None
        if self._account and self._account.person:
            self._chat = Chat(self.context, api, self._account.person, self._act)
        self._upkeep_due.set()

    def _api(self, token: str) -> "BotApi":
        from jarvis.telegram.api import BotApi

        return BotApi(token, self.context.settings.current().telegram.server)

    async def _act(self, name: str, **params: Any) -> Any:
        return await self._run_action(name, params, Caller("user", "telegram"))

    def _store(self, account: Account | None, *, forget_messages: bool = False) -> None:
        journal = self.context.journal
        self._account = account
        if forget_messages or not account:
            Records(journal, MESSAGE_RECORDS, Sent).clear()
        journal.put("telegram", "account", account)
        journal.commit()
