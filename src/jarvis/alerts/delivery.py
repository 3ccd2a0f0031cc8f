"""Hands alerts to the channels. Each has its own queue, so that a slow one holds up no other."""

import asyncio
import contextlib
from collections.abc import Mapping

from jarvis.alerts.model import Alert, Channel
from jarvis.core.errors import JarvisError
from jarvis.core.feature import pause_for
from jarvis.core.journal import Journal
from jarvis.core.records import Records

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 300


class DeliveryQueue:
    """Keeps one channel showing exactly the wanted alerts. A failed alert is retried for as long as it is wanted."""

    def __init__(self, channel: Channel, journal: Journal) -> None:
        self.channel = channel
        self.error: str | None = None
        self._journal = journal
        self._handles = Records(journal, f"alert {channel.name}", str)
        self._wanted: dict[str, Alert] = {}
        self._refused: list[str] = []
        """The alerts that failed, oldest first. They wait behind the others, since a service may never accept them."""
        self._changed = asyncio.Event()

    def problem(self) -> str | None:
        """Return what is wrong with the channel. One that also listens can know of an outage before a send."""
        return getattr(self.channel, "problem", None) or self.error

    def want(self, alerts: Mapping[str, Alert]) -> None:
        wanted = {name: alert for name, alert in alerts.items() if alert.place == self.channel.place}
        if wanted != self._wanted or self._handles.keys() - wanted.keys():
            self._wanted = wanted
            self._changed.set()

    async def run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            timeout = None
            if self.error and self._next_unsent():
                timeout = pause
            await pause_for(self._changed, timeout)
            self._changed.clear()
            for name in self._handles.keys() - self._wanted.keys():
                await self.withdraw(self._handles[name])
                self._handles.delete(name)
                self._journal.commit()
            try:
                while name := self._next_unsent():
                    handle = await self.show(self._wanted[name])
                    self._handles.put(name, handle or "")
                    self._journal.commit()
                    self.error = None
                    pause = _FIRST_RETRY_SECONDS
                    self._changed.set()  # it may have been answered while it was being sent
            except JarvisError as error:
                self._refused = [each for each in self._refused if each != name and each in self._wanted]
                self._refused.append(name)
                if self.error:
                    pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
                self.error = str(error)

    async def show(self, alert: Alert) -> str | None:
        """Show an alert and return its handle. Any exception, such as a plugin's, counts as a failed delivery."""
        try:
            if not self.channel.is_on():
                return None
            return await self.channel.show(alert)
        except JarvisError:
            raise
        except Exception as error:
            raise JarvisError(repr(error)) from error

    async def withdraw(self, handle: str) -> None:
        if handle:
            with contextlib.suppress(Exception):  # it has already gone
                await self.channel.withdraw(handle)

    def _next_unsent(self) -> str:
        """Return the id of the next alert to send, or an empty string."""
        untried = [name for name in self._wanted if name not in self._refused]
        for name in untried + self._refused:
            if name in self._wanted and name not in self._handles:
                return name
        return ""
