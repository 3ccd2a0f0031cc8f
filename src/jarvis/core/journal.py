"""The daemon's memory: the event stream, and the records that must be saved together with it."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event, Problem
from jarvis.core.store import open_store, transaction

T = TypeVar("T")

KEPT_EVENTS = 20_000
KEPT_AUDITS = 10_000
_PAGE_BYTES = 1 << 20
MIGRATIONS = [
    [
        "CREATE TABLE events (seq INTEGER PRIMARY KEY, type TEXT NOT NULL, body BLOB NOT NULL)",
        "CREATE TABLE records (kind TEXT, id TEXT, body BLOB NOT NULL, PRIMARY KEY (kind, id))",
        "CREATE TABLE audit (seq INTEGER PRIMARY KEY, body BLOB NOT NULL)",
    ]
]

log = logging.getLogger(__name__)


class Journal:
    """Changes collect in memory until `commit` saves them as one, and only then reach the stream."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = open_store(path, MIGRATIONS)
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        self._records: dict[tuple[str, str], object] = {}
        self._listeners: list[Callable[[Event], None]] = []
        self._grew = asyncio.Event()
        self._dropped_until = self.load("events", int).get("dropped", 0)
        self.seq: int = self._read("SELECT coalesce(max(seq), 0) FROM events")[0][0] or self._dropped_until
        self._flashes: deque[tuple[int, Event]] = deque(maxlen=200)
        self.flashed = 0
        self.problems: deque[Problem] = deque(maxlen=20)
        self.write_error: str | None = None

    def close(self) -> None:
        self.commit()
        self._database.close()

    def emit(self, event: Event) -> None:
        self._events.append(event)

    def flash(self, event: Event) -> None:
        """For what is frequent or private: it reaches listeners and the user's open streams, and is never stored."""
        self.flashed += 1
        self._flashes.append((self.flashed, event))
        self._announce([event])

    def flashes(self, after: int) -> list[Event]:
        return [event for number, event in self._flashes if number > after]

    def report(self, message: str) -> None:
        """Tell the log, the stream and `jarvis doctor` about a problem. A repeat is told once a minute."""
        problem = Problem(time.time(), message[:1000].encode(errors="replace").decode())
        if not any(seen.message == problem.message and problem.at - seen.at < 60 for seen in self.problems):
            log.warning("%s", problem.message)
            self.problems.append(problem)
            self.emit(problem)

    def put(self, kind: str, key: str, value: object) -> None:
        """Save a record at the next commit. None deletes it."""
        self._records[kind, key] = value

    def load(self, kind: str, shape: type[T]) -> dict[str, T]:
        rows = self._read("SELECT id, body FROM records WHERE kind = ?", kind)
        return {key: msgspec.json.decode(body, type=shape) for key, body in rows}

    def _read(self, query: str, *values: str) -> list[Any]:
        try:
            return self._database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise JarvisError(f"Cannot read {self._path}: {error}. See `jarvis doctor`.") from error

    def commit(self) -> bool:
        """Return whether all is saved. What could not be saved is kept for the next commit."""
        if not self._events and not self._records:
            return True
        try:
            self._write()
        except UnicodeEncodeError:  # kept for the next commit, it would make every later one fail too
            self._events = deque(filter(_is_storable, self._events), maxlen=KEPT_EVENTS)
            self._records = dict(filter(_is_storable, self._records.items()))
            self.report("A change was not saved, because it holds a name that is not valid UTF-8.")
            return self.commit()
        except sqlite3.Error as error:
            self.write_error = f"Cannot write to {self._path}: {error}. Free some disk space; nothing stored is lost."
            self.report(self.write_error)
            return False
        events, self.write_error = list(self._events), None
        self.seq += len(events)
        self._events.clear()
        self._records.clear()
        if events:
            self._announce(events)
        return True

    def listen(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Call `listener` soon after each commit, once for each event. Returns the undo."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def can_resume(self, after: int) -> bool:
        return max(self.seq - KEPT_EVENTS, self._dropped_until) <= after <= self.seq

    def read(self, after: int) -> list[tuple[int, str, bytes]]:
        """The next page of stored events, as (seq, type, JSON)."""
        page, size = [], 0
        rows = self._database.execute("SELECT seq, type, body FROM events WHERE seq > ? ORDER BY seq", (after,))
        for row in rows:
            page.append(row)
            if (size := size + len(row[2])) > _PAGE_BYTES:
                break
        rows.close()
        return page

    async def wait_past(self, seq: int, flashed: int | None = None) -> None:
        while self.seq <= seq and (flashed is None or self.flashed <= flashed):
            await self._grew.wait()

    def audit(self, entry: object) -> bool:
        """Return whether it was written."""
        try:
            with transaction(self._database):
                seq = self._database.execute("INSERT INTO audit VALUES (NULL, ?)", (msgspec.json.encode(entry),))
                self._database.execute("DELETE FROM audit WHERE seq <= ? - ?", (seq.lastrowid, KEPT_AUDITS))
        except sqlite3.Error as error:
            self.report(f"Cannot write the audit record to {self._path}: {error}.")
            return False
        return True

    def audits(self, shape: type[T], limit: int) -> list[T]:
        rows = self._database.execute("SELECT body FROM audit ORDER BY seq DESC LIMIT ?", (limit,))
        return [msgspec.json.decode(body, type=shape) for (body,) in rows]

    def drop_events(self) -> None:
        """Delete the stored events. A client that has not read them all gets a snapshot in their place."""
        self.commit()
        with self._erasing(), transaction(self._database):
            self._database.execute("DELETE FROM events")
            self._database.execute(
                "INSERT OR REPLACE INTO records VALUES ('events', 'dropped', ?)", (b"%d" % self.seq,)
            )
        self._dropped_until = self.seq

    def rewrite_audits(self, rewrite: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        with self._erasing(), transaction(self._database):
            for seq, body in self._database.execute("SELECT seq, body FROM audit").fetchall():
                rewritten = msgspec.json.encode(rewrite(msgspec.json.decode(body)))
                if rewritten != body:
                    self._database.execute("UPDATE audit SET body = ? WHERE seq = ?", (rewritten, seq))

    def scrub(self) -> None:
        """Commit, and leave nothing that was deleted in the file or its write-ahead log."""
        if not self.commit():
            raise JarvisError(self.write_error or "")
        with self._erasing():
            self._database.execute("VACUUM")
            if self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading it")

    @contextlib.contextmanager
    def _erasing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise JarvisError(
                f"Cannot erase from {self._path}: {error}. Erase again once that is put right."
            ) from error

    def _write(self) -> None:
        encode = msgspec.json.encode
        with transaction(self._database):
            self._database.executemany(
                "INSERT INTO events VALUES (?, ?, ?)",
                ((seq, e.__struct_config__.tag, encode(e)) for seq, e in enumerate(self._events, self.seq + 1)),
            )
            self._database.execute("DELETE FROM events WHERE seq <= ?", (self.seq + len(self._events) - KEPT_EVENTS,))
            for key, value in self._records.items():
                if value is None:
                    self._database.execute("DELETE FROM records WHERE kind = ? AND id = ?", key)
                else:
                    self._database.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", (*key, encode(value)))

    def _announce(self, events: list[Event]) -> None:
        self._grew.set()
        self._grew = asyncio.Event()
        for listener in self._listeners:
            for event in events:  # through the loop, so that one listener's failure cannot reach another
                asyncio.get_running_loop().call_soon(listener, event)


def _is_storable(value: object) -> bool:
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return False
    return True
