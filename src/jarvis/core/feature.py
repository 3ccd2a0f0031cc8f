"""What the daemon hosts. A feature declares actions, may work in the background, and is listed in `app.py`."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.settings import SettingsFile

_RESTART_SECONDS = 5

log = logging.getLogger(__name__)


class Context(NamedTuple):
    home: Home
    journal: Journal
    settings: SettingsFile


class Feature:
    def __init__(self, context: Context) -> None:
        self.context = context

    async def run(self) -> None:
        """Work until cancelled, and undo in `finally` whatever was set up."""


async def pause_for(alarm: asyncio.Event, seconds: float | None) -> None:
    """Wait until the event is set, or at most this long."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await alarm.wait()


async def keep_running(work: Callable[[], Awaitable[None]], journal: Journal) -> None:
    """Run `work`, and after a fault report it and start it again. The rest of the daemon never notices."""
    while True:
        try:
            return await work()
        except Exception as error:
            log.exception("%s failed", work.__qualname__)
            journal.report(f"{work.__qualname__} failed and will start again: {error!r}")
            journal.commit()
            await asyncio.sleep(_RESTART_SECONDS)
