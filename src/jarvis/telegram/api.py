"""The client for Telegram's Bot API. It is imported only once a bot has been set up."""

import asyncio
import contextlib
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from datetime import timedelta
from typing import TypeVar

import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, Update
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError
from telegram.warnings import PTBDeprecationWarning

from jarvis.core.errors import JarvisError

T = TypeVar("T")

_POLL_SECONDS = 50
_PAUSE_SECONDS = 1.0  # the most that Telegram allows in one chat
_LONGEST_WAIT_SECONDS = 120

warnings.filterwarnings("ignore", category=PTBDeprecationWarning)  # `retry_after` is becoming a timedelta


class BotApi:
    def __init__(self, token: str, server: str) -> None:
        self._token = token
        self._bot = telegram.Bot(token, f"{server.rstrip('/')}/bot", f"{server.rstrip('/')}/file/bot")
        self._sending = asyncio.Lock()
        self._unsent_count = 0
        self._free_at = 0.0
        self._confirmed = 0

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[str]:
        """Connect for the length of the block, and yield the bot's user name."""
        try:
            await self._call(self._bot.initialize)
            yield self._bot.username
        finally:
            await self._bot.shutdown()

    async def updates(self, offset: int) -> Sequence[Update]:
        """Wait for the next updates.

        An offset is sent only until Telegram has taken it, since after a quiet week the ids start anew, maybe lower.
        """
        kinds = ("message", "callback_query")
        start = None if offset == self._confirmed else offset
        found = await self._call(lambda: self._bot.get_updates(start, timeout=_POLL_SECONDS, allowed_updates=kinds))
        self._confirmed = offset
        return found

    async def send(self, chat: int, text: str, buttons: Sequence[tuple[str, str]] = ()) -> int:
        """Send a message and return its id. Previews are off, or Telegram would fetch any address in it."""
        rows = [[InlineKeyboardButton(label, callback_data=key)] for label, key in buttons]
        markup = InlineKeyboardMarkup(rows) if rows else None
        no_preview = LinkPreviewOptions(is_disabled=True)
        self._unsent_count += 1
        try:
            async with self._sending:
                message = await self._paced(
                    lambda: self._bot.send_message(chat, text, reply_markup=markup, link_preview_options=no_preview)
                )
                return message.id
        finally:
            self._unsent_count -= 1

    async def remove_buttons(self, chat: int, message: int) -> None:
        """Remove a message's buttons once nothing waits to be sent. A stale button does nothing in the meantime."""
        while self._unsent_count or self._sending.locked() or asyncio.get_running_loop().time() < self._free_at:  # noqa: ASYNC110
            await asyncio.sleep(_PAUSE_SECONDS)
        async with self._sending:
            with contextlib.suppress(JarvisError):
                await self._paced(lambda: self._bot.edit_message_reply_markup(chat, message), retries=0)

    async def acknowledge(self, query: str, text: str) -> None:
        with contextlib.suppress(JarvisError):  # Telegram takes no answer to an old tap
            await self._call(lambda: self._bot.answer_callback_query(query, text))

    async def download(self, file_id: str) -> bytes:
        file = await self._call(lambda: self._bot.get_file(file_id))
        return bytes(await self._call(file.download_as_bytearray))

    async def _paced(self, request: Callable[[], Awaitable[T]], retries: int = 5) -> T:
        """Make a request within Telegram's rate limit, and repeat it if Telegram asks for a pause."""
        clock = asyncio.get_running_loop().time
        while True:
            if self._free_at - clock() > _LONGEST_WAIT_SECONDS:
                raise JarvisError("Telegram has asked Jarvis to send nothing for a while.")
            await asyncio.sleep(self._free_at - clock())
            try:
                return await self._call(request)
            except JarvisError as error:
                if not isinstance(error.__cause__, RetryAfter) or retries == 0:
                    raise
                retries -= 1
            finally:
                self._free_at = max(self._free_at, clock() + _PAUSE_SECONDS)

    async def _call(self, request: Callable[[], Awaitable[T]]) -> T:
        try:
            return await request()
        except RetryAfter as error:
            wait = _seconds(error.retry_after)
            self._free_at = asyncio.get_running_loop().time() + wait
            raise JarvisError(f"Telegram has asked Jarvis to wait {wait:g} s.") from error
        except Conflict:
            raise JarvisError(
                "Another program, or a webhook, takes this bot's messages. Each needs a bot of its own."
            ) from None
        except InvalidToken:
            raise JarvisError("Telegram does not know this bot token.") from None
        except TelegramError as error:
            raise JarvisError(f"Telegram: {str(error).replace(self._token, '')}") from None


def _seconds(period: int | timedelta) -> float:
    if isinstance(period, timedelta):
        return period.total_seconds()
    return period
