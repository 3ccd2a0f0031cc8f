"""The store of what the assistant remembers, by project: conversations and lasting notes."""

import contextlib
import re
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterator
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import astuple

from jarvis.assistant.events import Exchange
from jarvis.core.actions import Params
from jarvis.core.damage import delete_damaged_copies
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.home import Home
from jarvis.core.store import open_store, transaction
from jarvis.history.traces import Erased

Folder = Annotated[Annotated[str, Meta(max_length=4096)] | None, Meta(description="A project's folder.")]

_KEPT_EXCHANGES = 10_000
_MOST_NOTES = 200
MIGRATIONS = [
    [
        "CREATE TABLE exchanges (id TEXT PRIMARY KEY, at REAL, project TEXT, heard TEXT, answer TEXT, intent TEXT,"
        " failed INTEGER)",
        "CREATE INDEX exchanges_at ON exchanges (at)",
        "CREATE TABLE notes (id TEXT PRIMARY KEY, at REAL, project TEXT, text TEXT)",
    ],
    ["ALTER TABLE notes ADD COLUMN exchange TEXT"],
    ["ALTER TABLE exchanges ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0"],
    ["ALTER TABLE exchanges ADD COLUMN sessions TEXT NOT NULL DEFAULT ''"],
]
# A note and the exchange that it came from say the same thing, so they go together.
_ERASURES = (
    "DELETE FROM exchanges WHERE id = :id OR project = :project OR :everything"
    " OR id IN (SELECT exchange FROM notes WHERE id = :id OR project = :project)",
    "DELETE FROM notes WHERE id = :id OR project = :project OR :everything OR exchange = :id",
)
_FORGOTTEN = """
SELECT at, text FROM notes WHERE id = :id OR project = :project OR exchange = :id
UNION ALL SELECT at, '' FROM exchanges WHERE id = :id OR project = :project"""
_TELLING_WORD = re.compile(r"\w{4,}|\d+")


class MemoryNote(Struct, frozen=True):
    """A lasting fact or preference. Without a project it holds everywhere."""

    id: str
    at: float
    project: str | None
    text: str


class Recollection(Struct, frozen=True):
    """Exchanges and notes, both newest first."""

    exchanges: list[Exchange]
    notes: list[MemoryNote]


class MemoryQuery(Params, frozen=True):
    unaudited = ("search",)
    project: Folder = None
    search: Annotated[str, Meta(max_length=200)] = ""
    before: Annotated[float | None, Meta(description="Only exchanges before this time, in epoch seconds.")] = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50


class MemoryEntry(Params, frozen=True):
    unaudited = ("memory",)
    memory: Annotated[str, Meta(min_length=1, max_length=500, description="One short sentence.")]
    project: Folder = None


class Memory:
    def __init__(self, home: Home) -> None:
        self._path = home.root / "private" / "assistant.db"  # where no run can read
        self._database: sqlite3.Connection | None = None

    def recall(self, params: MemoryQuery, *, for_model: bool) -> Recollection:
        """Return what is remembered. A model gets no exchange that may repeat something forgotten."""
        asked = {"project": params.project, "search": params.search.casefold(), "before": params.before}
        with self._store() as store:
            exchanges = store.execute(
                "SELECT id, at, project, heard, answer, intent, failed FROM exchanges"
                " WHERE (:project IS NULL OR project = :project) AND NOT (withheld AND :for_model)"
                " AND (:before IS NULL OR at < :before) AND instr(folded(heard || ' ' || answer), :search)"
                " ORDER BY at DESC LIMIT :limit",
                asked | {"limit": params.limit, "for_model": for_model},
            ).fetchall()
            notes = store.execute(
                "SELECT id, at, project, text FROM notes"
                " WHERE (:project IS NULL OR project IS NULL OR project = :project)"
                " AND instr(folded(text), :search) ORDER BY at DESC",
                asked,
            ).fetchall()
        return Recollection(
            [Exchange(*row[:-1], failed=bool(row[-1])) for row in exchanges],  # type: ignore[misc]
            [MemoryNote(*row) for row in notes],
        )

    def add_note(self, entry: MemoryEntry, exchange: str | None) -> MemoryNote:
        note = MemoryNote(secrets.token_hex(4), time.time(), entry.project, " ".join(entry.memory.split()))
        with self._store() as store:
            if store.execute("SELECT count(*) FROM notes").fetchone()[0] >= _MOST_NOTES:
                raise InvalidError(f"There are {_MOST_NOTES} notes already. Forget one first.")
            store.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", (*astuple(note), exchange))
        return note

    def keep(self, exchange: Exchange, sessions: Collection[str], *, again: bool) -> None:
        """Store an exchange with the ids of the sessions that it is about.

        An answer that has grown is stored `again`, which does not bring back an exchange that was forgotten meanwhile.
        """
        about = " ".join(sessions)
        with self._store() as store:
            if again:
                change = (exchange.answer, exchange.failed, about, exchange.id)
                store.execute("UPDATE exchanges SET answer = ?, failed = ?, sessions = ? WHERE id = ?", change)
                return
            values = (*astuple(exchange), about)
            row = store.execute("INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?)", values).lastrowid
            store.execute("DELETE FROM exchanges WHERE rowid <= ? - ?", (row, _KEPT_EXCHANGES))

    def forget(self, entry_id: str | None, project: str | None, *, everything: bool) -> int:
        """Delete one exchange or note, a project's, or all of them, and return how many went."""
        chosen = {"id": entry_id, "project": project, "everything": everything}
        with self._store() as store:
            with transaction(store):
                forgotten = store.execute(_FORGOTTEN, chosen).fetchall()
                gone = sum(store.execute(erasure, chosen).rowcount for erasure in _ERASURES)
                gone += _forget_echoes(store, forgotten)
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if gone or not entry_id:  # a mistyped id must not cost the user what a damaged copy still holds
            delete_damaged_copies(self._path)
        return gone

    def erase(self, erased: Erased) -> None:
        """Delete the exchanges that may hold the words of erased sessions. Old ones are known only by their intent."""
        delete_damaged_copies(self._path)
        if not self._path.exists():
            return
        with self._store() as store:
            rows = store.execute("SELECT id, sessions FROM exchanges WHERE sessions != '' OR intent LIKE 'session.%'")
            with transaction(store):
                for exchange_id, sessions in rows.fetchall():
                    if erased.everything or not erased.sessions.keys().isdisjoint(sessions.split()):
                        store.execute("DELETE FROM exchanges WHERE id = ?", (exchange_id,))
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextlib.contextmanager
    def _store(self) -> Iterator[sqlite3.Connection]:
        path = self._path
        try:
            if not self._database:
                path.parent.mkdir(mode=0o700, exist_ok=True)
                self._database = open_store(path, MIGRATIONS)
                self._database.execute("PRAGMA secure_delete = ON")
                self._database.create_function("folded", 1, str.casefold, deterministic=True)
            yield self._database
        except (sqlite3.Error, OSError) as error:
            raise JarvisError(f"Cannot use the assistant's memory, {path}: {error}.") from error


def _forget_echoes(store: sqlite3.Connection, forgotten: list[tuple[float, str]]) -> int:
    """Erase the brain's later exchanges that repeat a forgotten note, and return how many went.

    It may have said the same in other words, so its other exchanges since then are withheld from it.
    """
    if not forgotten:
        return 0
    since = min(at for at, _ in forgotten)
    notes = [set(_TELLING_WORD.findall(text.casefold())) for _, text in forgotten if text]
    gone = 0
    exchanges = store.execute("SELECT id, at, folded(heard || ' ' || answer) FROM exchanges WHERE intent = 'ask'")
    for name, at, text in exchanges.fetchall():
        said = set(_TELLING_WORD.findall(text))
        repeats = any(words and 2 * len(words & said) >= len(words) for words in notes)
        if repeats and at >= since:
            gone += store.execute("DELETE FROM exchanges WHERE id = ?", (name,)).rowcount
        elif repeats or at >= since:
            store.execute("UPDATE exchanges SET withheld = 1 WHERE id = ?", (name,))
    return gone
