"""What was open when the machine last went down.

The daemon notes when each session opens and ends, and when it starts and stops itself. A shutdown ends sessions just
as the user does, so the only sign that one was still wanted is that it ended as the daemon was stopped, or later.
"""

import contextlib
import os
import time
from collections.abc import Iterable

import psutil
from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import InvalidError
from jarvis.core.events import Event
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.harness.model import Session
from jarvis.sessions.events import SessionChanged, SessionRemoved

_SHUTDOWN_SECONDS = 60


class OpenPeriod(Struct, frozen=True):
    """One period for which a session was open."""

    session: str
    opened_at: float
    ended_at: float | None = None


class Mark(Struct, frozen=True):
    """A moment at which the daemon started or stopped."""

    at: float
    stopped: bool


class Presence:
    """Records when sessions are open. It writes only when one opens or ends."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._periods = _periods_in(journal)
        self._marks = _marks_in(journal)
        self._open: dict[str, OpenPeriod] = {}
        shutdown = min(_went_down_at(self._marks.values()), time.time()) - _SHUTDOWN_SECONDS
        for key, period in list(self._periods.items()):
            if period.ended_at is None:
                self._open[period.session] = period
            elif period.ended_at < shutdown:
                self._periods.delete(key)
        last = _last_before_boot(self._marks.values())
        self._marks.trim(0, where=lambda mark: mark != last)

    def mark(self, *, stopped: bool) -> None:
        mark = Mark(time.time(), stopped)
        self._marks.put(repr(mark.at), mark)
        self._journal.commit()

    def hear(self, event: Event) -> None:
        match event:
            case SessionRemoved(id=name) | SessionChanged(session=Session(id=name, headless=True)):
                self._end(name, 0)
            case SessionChanged(session=session) if session.status == "ended":
                self._end(session.id, session.since)
            case SessionChanged(session=session) if session.id not in self._open:
                self._open[session.id] = OpenPeriod(session.id, session.since)
                self._save(self._open[session.id])

    def _end(self, session: str, at: float) -> None:
        period = self._open.pop(session, None)
        if period:
            self._save(replace(period, ended_at=at))

    def _save(self, period: OpenPeriod) -> None:
        self._periods.put(f"{period.session} {period.opened_at}", period)
        self._journal.commit()


def open_before_reboot(home: Home) -> set[str]:
    """Return the sessions that were open when the machine last went down. A daemon must have been watching then."""
    if not home.database.exists():
        return set()
    with contextlib.closing(Journal(home.database)) as journal:
        periods = _periods_in(journal)
        marks = _marks_in(journal)
    booted = boot_time()
    shutdown = _went_down_at(marks.values()) - _SHUTDOWN_SECONDS
    return {
        period.session
        for period in periods.values()
        if period.opened_at < booted and (period.ended_at is None or period.ended_at >= shutdown)
    }


def boot_time() -> float:
    """Return when the machine booted. JARVIS_BOOT_TIME overrides it, for a container, which reports its host's."""
    given = os.environ.get("JARVIS_BOOT_TIME")
    if not given:
        return psutil.boot_time()
    try:
        return float(given)
    except ValueError as error:
        raise InvalidError(f"JARVIS_BOOT_TIME is {given!r}, which is not seconds since the epoch.") from error


def _periods_in(journal: Journal) -> Records[OpenPeriod]:
    return Records(journal, "stay", OpenPeriod)


def _marks_in(journal: Journal) -> Records[Mark]:
    return Records(journal, "daemon mark", Mark)


def _last_before_boot(marks: Iterable[Mark]) -> Mark | None:
    booted = boot_time()
    return max((mark for mark in marks if mark.at < booted), key=lambda mark: mark.at, default=None)


def _went_down_at(marks: Iterable[Mark]) -> float:
    """Return when the machine went down. After a crash, all that is known is that it was before the boot."""
    last = _last_before_boot(marks)
    if last and last.stopped:
        return last.at
    return boot_time()
