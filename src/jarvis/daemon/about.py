"""Actions about the daemon itself."""

import os
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from jarvis import __version__
from jarvis.core import reading
from jarvis.core.actions import Params, action
from jarvis.core.events import Problem
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Audit
from jarvis.daemon.guard import Access


class DaemonStatus(Struct, frozen=True):
    version: str
    pid: int
    port: int
    write_error: str | None
    problems: list[Problem]


class Address(Struct, frozen=True):
    url: str


class Scraper(Struct, frozen=True):
    port: int
    token: str


class Latest(Params, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 50


class About(Feature):
    def __init__(self, context: Context, access: Access, stop: Callable[[], None]) -> None:
        super().__init__(context)
        self._access = access
        self._stop = stop

    @action("daemon.status", "read")
    async def status(self, params: Params) -> DaemonStatus:
        """The daemon's version and port, and its latest problems."""
        self.context.settings.current()
        journal = self.context.journal
        for path in reading.blocked_paths():
            journal.report(f"Reading {path} has blocked, so Jarvis leaves it alone until that read returns.")
        return DaemonStatus(__version__, os.getpid(), self._access.port, journal.write_error, list(journal.problems))

    @action("daemon.url", "private")
    async def url(self, params: Params) -> Address:
        """An address that signs a browser in to the panel. It works for ten minutes."""
        return Address(self._access.link())

    @action("daemon.scraper", "private")
    async def scraper(self, params: Params) -> Scraper:
        """The port, and a lasting token that opens /metrics and nothing else."""
        return Scraper(self._access.port, self._access.tokens.issue("metrics"))

    @action("daemon.stop", "control")
    async def stop(self, params: Params) -> str:
        """Stop the daemon. Agents carry on, and their events wait for its return."""
        self._stop()
        return "stopping"

    @action("daemon.audit", "private")
    async def audit(self, params: Latest) -> list[Audit]:
        """The latest actions that changed something or were refused, newest first."""
        return self.context.journal.audits(Audit, params.limit)
