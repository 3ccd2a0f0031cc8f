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

from jarvis.core.damage import delete_damaged_copies
from jarvis.core.errors import JarvisError
from jarvis.core.events import Event, Problem
from jarvis.core.store import finish_rebuild, is_damage, open_store, transaction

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

_DAMAGED = "{path} is damaged: {error}. Run `jarvis repair`."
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
        self.was_rebuilt = self._finish_rebuild()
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
        """Store an event at the next commit, and then publish it."""
        self._events.append(event)

    def flash(self, event: Event) -> None:
        """Publish an event that is frequent or private to listeners and the user's streams, without storing it."""
        self.flashed += 1
        self._flashes.append((self.flashed, event))
        self._announce([event])

    def flashes(self, after: int) -> list[Event]:
        return [event for number, event in self._flashes if number > after]

    def report(self, message: str) -> None:
        """Tell the log, the stream and `jarvis doctor` about a problem. A repeat is told at most once a minute."""
        problem = Problem(time.time(), message[:1000].encode(errors="replace").decode())
        if not any(seen.message == problem.message and problem.at - seen.at < 60 for seen in self.problems):
            log.warning("%s", problem.message)
            self.problems.append(problem)
            self.emit(problem)

    def put(self, kind: str, key: str, value: object) -> None:
        """Save a record at the next commit, or delete it if `value` is None. `Records` wraps this for a collection."""
        self._records[kind, key] = value

    def load(self, kind: str, shape: type[T]) -> dict[str, T]:
        """Return the stored records of one kind, by their keys."""
        rows = self._read("SELECT id, body FROM records WHERE kind = ?", kind)
        try:
            return {key: msgspec.json.decode(body, type=shape) for key, body in rows}
        except (ValueError, TypeError) as error:
            raise JarvisError(f"{self._path} holds a {kind} record that cannot be read: {error}.") from error

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._reading():
            return self._database.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise JarvisError(_DAMAGED.format(path=self._path, error=error)) from error
            raise JarvisError(f"Cannot read {self._path}: {error}. See `jarvis doctor`.") from error

    def _finish_rebuild(self) -> bool:
        with self._reading():
            return finish_rebuild(self._database, _reconcile)

    def commit(self) -> bool:
        """Save the changes, and return whether all were saved. What could not be saved is kept for the next commit."""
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
            if is_damage(error):
                self.write_error = _DAMAGED.format(path=self._path, error=error)
            else:
                self.write_error = (
                    f"Cannot write to {self._path}: {error}. Free some disk space; nothing stored is lost."
                )
            self.report(self.write_error)
            return False
        events = list(self._events)
        self.write_error = None
        self.seq += len(events)
        self._events.clear()
        self._records.clear()
        if events:
            self._announce(events)
        return True

    def listen(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Call `listener` soon after each commit, once for each event. Return a function that unsubscribes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def can_resume(self, after: int) -> bool:
        """Return whether every event after this position is still stored."""
        return max(self.seq - KEPT_EVENTS, self._dropped_until) <= after <= self.seq

    def read(self, after: int) -> list[tuple[int, str, bytes]]:
        """Return the next page of stored events, as (seq, type, JSON)."""
        page = []
        size = 0
        query = "SELECT seq, type, body FROM events WHERE seq > ? ORDER BY seq"
        with self._reading(), contextlib.closing(self._database.execute(query, (after,))) as rows:
            for row in rows:
                page.append(row)
                size += len(row[2])
                if size > _PAGE_BYTES:
                    break
        return page

    async def wait_past(self, seq: int, flashed: int | None = None) -> None:
        while self.seq <= seq and (flashed is None or self.flashed <= flashed):
            await self._grew.wait()

    def audit(self, entry: object) -> bool:
        """Write an entry to the audit log, and return whether that worked."""
        try:
            with transaction(self._database):
                seq = self._database.execute("INSERT INTO audit VALUES (NULL, ?)", (msgspec.json.encode(entry),))
                self._database.execute("DELETE FROM audit WHERE seq <= ? - ?", (seq.lastrowid, KEPT_AUDITS))
        except sqlite3.Error as error:
            self.report(f"Cannot write the audit record to {self._path}: {error}.")
            return False
        return True

    def audits(self, shape: type[T], limit: int) -> list[T]:
        rows = self._read("SELECT body FROM audit ORDER BY seq DESC LIMIT ?", limit)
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
        delete_damaged_copies(self._path)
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


def _reconcile(database: sqlite3.Connection) -> None:
    """Make a rebuilt journal safe to start from."""
    for table in ("records", "audit"):
        for rowid, body in database.execute(f"SELECT rowid, body FROM {table}").fetchall():
            try:
                msgspec.json.decode(body)
            except (ValueError, TypeError):
                database.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
    # The events may have gaps. The stream goes on from beyond any old position, so that each client takes a snapshot.
    database.execute("DELETE FROM events")
    position = b"%d" % (time.time() * 1000)
    database.execute("INSERT OR REPLACE INTO records VALUES ('events', 'dropped', ?)", (position,))
    # A shift's budget, or the record that the fleet was stopped, may be lost while its tickets are not.
    database.execute("INSERT OR REPLACE INTO records VALUES ('fleet', 'stopped', ?)", (b"true",))


def _is_storable(value: object) -> bool:
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return False
    return True
