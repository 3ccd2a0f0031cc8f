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
from jarvis.fleet.admission.shift import ShiftChanged
from jarvis.sessions.events import InboxClosed
from jarvis.telegram.cards import safe
from jarvis.telegram.chat import Chat, Sent
from jarvis.telegram.commands import as_chat

if TYPE_CHECKING:
    from telegram import Update

    from jarvis.telegram.line import Line

_CODE_SECONDS = 600
_LONGEST_PAUSE_SECONDS, _TIDY_SECONDS = 60, 60


class Account(Struct, frozen=True):
    """It is kept in the daemon's store, which no run can read."""

    token: str
    bot: str
    person: int | None = None
    name: str | None = None
    offset: int = 0
    owes_report: bool = False


class Pair(Params, frozen=True):
    token: Annotated[str, Meta(pattern=r"\A\d+:[\w-]+\Z")] | None = None
    """From @BotFather. By default, the last."""


class Invitation(Struct, frozen=True):
    """Sending the code to the bot, within ten minutes, pairs the sender."""

    bot: str
    code: str


class TelegramState(Struct, frozen=True):
    """With a `problem` it is degraded: alerts wait, and go when it is back."""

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
        self._changed, self._chores = asyncio.Event(), asyncio.Event()
        self.problem: str | None = None

    @action("telegram.state", "read")
    async def state(self, params: Params) -> TelegramState:
        """The bot, who is paired with it, and whether Telegram can be reached."""
        account = self._account
        return TelegramState(
            account.bot if account else None, account.name if account else None, self._code.is_open(), self.problem
        )

    @action("telegram.pair", "private")
    async def pair(self, params: Pair) -> Invitation:
        """Get a one-time code. Whoever sends it to the bot becomes the one person that it obeys."""
        if not (token := params.token or (self._account and self._account.token)):
            raise InvalidError("Make a bot with @BotFather, and give its token.")
        async with self._line(token).opened() as bot:
            if not self._account or self._account.token != token:
                self._store(Account(token, bot))
                self._changed.set()
        self._code.issue(code := secrets.token_hex(6), _CODE_SECONDS)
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
        if not (chat := self._chat):
            raise JarvisError(self.problem or "Telegram is connecting.")
        items = [item for item in await self._act("inbox.list") if item.id in alert.items]
        await chat.show(items if alert.count == 1 else [item for item in items if item.kind != "result"])
        if alert.count > 1 or not alert.items:
            await chat.say("\n".join(filter(None, (alert.title, alert.body, alert.facts))), alert.session)

    async def withdraw(self, handle: str) -> None:
        """Buttons follow the inbox itself, so `show` gives no handle."""

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._notice)
        try:
            while True:
                self._changed.clear()
                async with asyncio.TaskGroup() as tasks:
                    working = [tasks.create_task(work()) for work in (self._connect, self._do_chores) if self._account]
                    await self._changed.wait()
                    for task in working:
                        task.cancel()
        finally:
            stop_listening()

    async def _connect(self) -> None:
        assert self._account
        line, pause = self._line(self._account.token), 0.5
        while self._account:
            try:
                async with line.opened():
                    self._open_chat(line)
                    while self._account:
                        for update in await self._poll(line, self._account.offset):
                            # Saved first: after a crash, what may have been done is not done again.
                            self._store(replace(self._account, offset=update.update_id + 1))
                            with contextlib.suppress(JarvisError):  # the answer could not be sent
                                await self._handle(line, update)
                        pause = 0.5
            except JarvisError as error:
                if self.problem != str(error):
                    self.context.journal.report(f"Telegram is degraded. {error}")
                    self.context.journal.commit()
                self.problem = str(error)
            finally:
                self._chat = None
            await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SECONDS))

    async def _poll(self, line: "Line", offset: int) -> list["Update"]:
        """A refusal comes at once, so a poll that has stayed open for a moment shows that all is well."""
        recovered = asyncio.get_running_loop().call_later(2, setattr, self, "problem", None)
        try:
            return list(await line.updates(offset))
        finally:
            recovered.cancel()

    async def _handle(self, line: "Line", update: "Update") -> None:
        sender, chat, message = update.effective_user, update.effective_chat, update.message
        if not self._account or not sender or not chat or chat.id != sender.id:
            return
        if message and self._code.spend((message.text or "").removeprefix("/start").strip().lower()):
            self._store(replace(self._account, person=sender.id, name=sender.name), forget_messages=True)
            self._open_chat(line)
            assert self._chat
            await self._chat.say(f"{self._chat.word('paired')}\n\n{self._chat.word('help')}")
        elif sender.id == self._account.person and self._chat and message:
            await self._chat.heard(message)
        elif sender.id == self._account.person and self._chat and (query := update.callback_query):
            try:
                outcome = await self._chat.tapped(query.data or "")
            except JarvisError as error:
                outcome = str(error)
            await line.acknowledge(query.id, safe(outcome, 200))
            self._chores.set()

    async def _do_chores(self) -> None:
        while True:
            await pause_for(self._chores, _TIDY_SECONDS)
            self._chores.clear()
            with contextlib.suppress(JarvisError):  # it is tried again
                if self._chat and self._account and self._account.owes_report:
                    await self._chat.say(as_chat(await self._act("fleet.report")))
                    self._store(replace(self._account, owes_report=False))
                if self._chat:
                    await self._chat.tidy()

    def _notice(self, event: Event) -> None:
        if isinstance(event, ShiftChanged) and event.shift.state == "over" and self._account and self.is_on():
            self._store(replace(self._account, owes_report=True))
        if isinstance(event, ShiftChanged | InboxClosed):
            self._chores.set()

    def _open_chat(self, line: "Line") -> None:
        person = self._account and self._account.person
        self._chat = Chat(self.context, line, person, self._act) if person else None
        self._chores.set()

    def _line(self, token: str) -> "Line":
        from jarvis.telegram.line import Line

        return Line(token, self.context.settings.current().telegram.server)

    async def _act(self, name: str, **params: Any) -> Any:
        return await self._run_action(name, params, Caller("user", "telegram"))

    def _store(self, account: Account | None, *, forget_messages: bool = False) -> None:
        journal, self._account = self.context.journal, account
        for name in journal.load("telegram message", Sent) if forget_messages or not account else ():
            journal.put("telegram message", name, None)
        journal.put("telegram", "account", account)
        journal.commit()
