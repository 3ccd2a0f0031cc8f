"""Actions about the daemon itself."""

import itertools
import os
from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from jarvis import __version__
from jarvis.core import reading
from jarvis.core.actions import Params, action
from jarvis.core.events import Problem
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Audit
from jarvis.core.journal import KEPT_AUDITS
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
    only_reads: ClassVar[bool] = True
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 50
    before: Annotated[float | None, Meta(description="Only entries older than this time, for the next page.")] = None
    containing: Annotated[str, Meta(max_length=200, description="Only entries that hold all of these words.")] = ""
    by: Literal["user", "rule", "agent"] | None = None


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
        entries = self.context.journal.audits(Audit, KEPT_AUDITS)
        return list(itertools.islice((entry for entry in entries if _fits(entry, params)), params.limit))


def _fits(entry: Audit, wanted: Latest) -> bool:
    if wanted.before is not None and entry.at >= wanted.before:
        return False
    by = "rule" if entry.caller.via.startswith("rule:") else entry.caller.role
    if wanted.by not in (None, by):
        return False
    text = f"{entry.action} {entry.caller.via} {entry.params} "
    if entry.about:
        text += " ".join(filter(None, (entry.about.text, entry.about.project, entry.about.title, entry.about.session)))
    return all(word in text.casefold() for word in wanted.containing.casefold().split())
