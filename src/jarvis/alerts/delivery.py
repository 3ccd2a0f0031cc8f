"""Hands alerts to the channels. Each has its own queue, so that a slow one holds up no other."""

import asyncio
import contextlib

from jarvis.alerts.model import Alert, Channel
from jarvis.core.errors import JarvisError
from jarvis.core.feature import pause_for
from jarvis.core.journal import Journal

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 300


class Courier:
    """Makes one channel show what is wanted and no more. A failed alert is tried again for as long as it is wanted."""

    def __init__(self, channel: Channel, journal: Journal) -> None:
        self.channel = channel
        self.error: str | None = None
        self._journal = journal
        self._kind = f"alert {channel.name}"
        self._handles = journal.load(self._kind, str)
        self._wanted: dict[str, Alert] = {}
        self._refused: list[str] = []
        """The latest last. They wait behind the others, since a service may never take one of them."""
        self._changed = asyncio.Event()

    def problem(self) -> str | None:
        """A channel that also listens can know of an outage before anything is sent."""
        return getattr(self.channel, "problem", None) or self.error

    def want(self, alerts: dict[str, Alert]) -> None:
        wanted = {name: alert for name, alert in alerts.items() if alert.place == self.channel.place}
        if wanted != self._wanted or self._handles.keys() - wanted.keys():
            self._wanted = wanted
            self._changed.set()

    async def run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            await pause_for(self._changed, pause if self.error and self._unsent() else None)
            self._changed.clear()
            for name in self._handles.keys() - self._wanted.keys():
                await self.withdraw(self._handles[name])
                self._note(name, None)
            try:
                while name := self._unsent():
                    handle = await self.show(self._wanted[name])
                    self._note(name, handle or "")
                    self.error, pause = None, _FIRST_RETRY_SECONDS
                    self._changed.set()  # it may have been answered while it was being sent
            except JarvisError as error:
                self._refused = [*(each for each in self._refused if each != name and each in self._wanted), name]
                self.error, pause = str(error), min(pause * 2 if self.error else pause, _LONGEST_RETRY_SECONDS)

    async def show(self, alert: Alert) -> str | None:
        """Whatever goes wrong in one channel, such as a plugin's, is a failed delivery and no more."""
        try:
            return await self.channel.show(alert) if self.channel.is_on() else None
        except JarvisError:
            raise
        except Exception as error:
            raise JarvisError(repr(error)) from error

    async def withdraw(self, handle: str) -> None:
        if handle:
            with contextlib.suppress(Exception):  # it has already gone
                await self.channel.withdraw(handle)

    def _unsent(self) -> str:
        in_order = (*(name for name in self._wanted if name not in self._refused), *self._refused)
        return next((name for name in in_order if name in self._wanted and name not in self._handles), "")

    def _note(self, name: str, handle: str | None) -> None:
        self._handles.pop(name) if handle is None else self._handles.update({name: handle})
        self._journal.put(self._kind, name, handle)
        self._journal.commit()
