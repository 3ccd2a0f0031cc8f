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
from jarvis.harness.model import Session
from jarvis.sessions.events import SessionChanged, SessionRemoved

_SHUTDOWN_SECONDS = 60


class Stay(Struct, frozen=True):
    """One stretch for which a session was open."""

    session: str
    opened_at: float
    ended_at: float | None = None


class Mark(Struct, frozen=True):
    """The daemon started or stopped."""

    at: float
    stopped: bool


class Presence:
    """Writes only when a session opens or ends."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._open: dict[str, Stay] = {}
        stays, marks = journal.load("stay", Stay), journal.load("daemon mark", Mark)
        went_down = _went_down_at(marks.values())
        for key, stay in stays.items():
            if stay.ended_at is None:
                self._open[stay.session] = stay
            elif stay.ended_at < min(went_down, time.time()) - _SHUTDOWN_SECONDS:
                journal.put("stay", key, None)
        for key in marks.keys() - {repr(mark.at) for mark in _last_before_boot(marks.values())}:
            journal.put("daemon mark", key, None)

    def mark(self, *, stopped: bool) -> None:
        mark = Mark(time.time(), stopped)
        self._journal.put("daemon mark", repr(mark.at), mark)
        self._journal.commit()

    def hear(self, event: Event) -> None:
        match event:
            case SessionRemoved(id=name) | SessionChanged(session=Session(id=name, headless=True)):
                self._end(name, 0)
            case SessionChanged(session=session) if session.status == "ended":
                self._end(session.id, session.since)
            case SessionChanged(session=session) if session.id not in self._open:
                self._open[session.id] = self._save(Stay(session.id, session.since))

    def _end(self, session: str, at: float) -> None:
        if stay := self._open.pop(session, None):
            self._save(replace(stay, ended_at=at))

    def _save(self, stay: Stay) -> Stay:
        self._journal.put("stay", f"{stay.session} {stay.opened_at}", stay)
        self._journal.commit()
        return stay


def open_before_reboot(home: Home) -> set[str]:
    """It needs no running daemon, but one must have been watching before the reboot."""
    if not home.database.exists():
        return set()
    with contextlib.closing(Journal(home.database)) as journal:
        stays, marks = journal.load("stay", Stay), journal.load("daemon mark", Mark)
    booted, shutdown = boot_time(), _went_down_at(marks.values()) - _SHUTDOWN_SECONDS
    return {
        stay.session
        for stay in stays.values()
        if stay.opened_at < booted and (stay.ended_at is None or stay.ended_at >= shutdown)
    }


def boot_time() -> float:
    """JARVIS_BOOT_TIME stands in for it in tests, and in a container, which reports its host's."""
    given = os.environ.get("JARVIS_BOOT_TIME")
    try:
        return float(given) if given else psutil.boot_time()
    except ValueError as error:
        raise InvalidError(f"JARVIS_BOOT_TIME is {given!r}, which is not seconds since the epoch.") from error


def _last_before_boot(marks: Iterable[Mark]) -> list[Mark]:
    booted = boot_time()
    return sorted((mark for mark in marks if mark.at < booted), key=lambda mark: mark.at)[-1:]


def _went_down_at(marks: Iterable[Mark]) -> float:
    """After a crash or a power cut, all that is known is that it was before the boot."""
    return next((mark.at for mark in _last_before_boot(marks) if mark.stopped), boot_time())
