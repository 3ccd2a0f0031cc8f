"""Writing what was read into the ledger, so that each request counts once, in whatever order its copies arrive."""

import functools
import json
import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from jarvis.core.projects import Projects
from jarvis.harness.usage import UNNAMED
from jarvis.usage.tables import AMOUNTS, KEY_INDEX, tally

_REPLAY_MS = 1000
"""A fork writes what it replays within this time of its creation."""

_ROWS_PER_INSERT = 32  # nearly twice as fast as one at a time
_LISTED = "id IN (SELECT value FROM json_each(?))"
_BULK_BYTES_PER_REQUEST = 4000  # a transcript has some 12,000 for each, so this means a third more requests

# The keys that more than one request has. Nothing compares pairs, as a gateway may give every response one id. That
# rules out EXISTS, which newer releases of SQLite turn into a join.
_CONTESTED = "SELECT key FROM requests GROUP BY key HAVING count(*) > 1"
_CONTESTED_BY_NEW = """
    SELECT DISTINCT key FROM requests new NOT INDEXED
    WHERE id > {} AND (SELECT 1 FROM requests WHERE key = new.key AND id < new.id)"""
# Of the copies of an attempt the largest wins, then the earliest, then the one that was read first. An attempt that
# is not known loses to any that is better known.
_BEATEN = f"""
    SELECT json_group_array(id) FROM (
        SELECT id, key, attempt,
            row_number() OVER (PARTITION BY key, attempt ORDER BY {" + ".join(AMOUNTS)} DESC, at, id) AS place
        FROM ({{}}) CROSS JOIN requests USING (key)) copy
    WHERE place > 1 OR (attempt <= {UNNAMED} AND attempt < (SELECT max(attempt) FROM requests WHERE key = copy.key))"""
_FORKS = """
    SELECT thread, parent, forked_at FROM steps WHERE thread IN (SELECT value FROM json_each(?1)) AND parent
    UNION SELECT thread, parent, forked_at FROM steps WHERE parent IN (SELECT value FROM json_each(?1))"""


class Batch(NamedTuple):
    """The rows that some transcripts gave, for each table, and why others could not be read."""

    files: list[tuple[Any, ...]]
    sources: list[tuple[Any, ...]]
    sessions: list[tuple[Any, ...]]
    requests: list[tuple[Any, ...]]
    steps: list[tuple[Any, ...]]
    problems: list[str]


class Recording:
    """Writes batches to the ledger, inside the caller's transaction. Recording a batch again changes nothing.

    Keys are hashes, so each request lands on a random page of their index. When there are many, it is quicker to drop
    the index and sort them once, and that cost does not grow with the ledger.
    """

    def __init__(self, database: sqlite3.Connection, projects: Projects, expected_bytes: int) -> None:
        self._database = database
        self._projects = projects
        self._threads: set[int] = set()
        self._last_known = self._last_request()
        self._is_bulk = expected_bytes > self._last_known * _BULK_BYTES_PER_REQUEST
        if self._is_bulk:
            database.execute("DROP INDEX requests_by_key")

    def add(self, batch: Batch) -> None:
        database = self._database
        database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", batch.files)
        database.executemany(
            "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (key, harness, session, cwd, *rest, *self._projects.of(cwd))
                for key, harness, session, cwd, *rest in batch.sources
            ],
        )
        database.executemany(
            """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                billing = iif(billing = 'subscription', billing, coalesce(excluded.billing, billing)),
                reported_cost = coalesce(excluded.reported_cost, reported_cost)""",
            batch.sessions,
        )
        before = self._last_request()
        _insert(database, f"FAIL INTO requests (key, attempt, at, source, {', '.join(AMOUNTS)})", batch.requests)
        tally(database, 1, "id > ?", before)
        _insert(database, "IGNORE INTO steps", batch.steps)
        self._threads.update(step[0] for step in batch.steps)

    def finish(self) -> None:
        """Take out the copies among all that was added."""
        database = self._database
        contested = _CONTESTED_BY_NEW.format(self._last_known)
        if self._is_bulk:
            database.execute(KEY_INDEX)
            contested = _CONTESTED
        (beaten,) = database.execute(_BEATEN.format(contested)).fetchone()
        tally(database, -1, _LISTED, beaten)
        database.execute(f"DELETE FROM requests WHERE {_LISTED}", (beaten,))
        for fork in database.execute(_FORKS, (json.dumps(list(self._threads)),)).fetchall():
            _mark_replay(database, *fork)
        if self._is_bulk:
            database.execute("DELETE FROM totals WHERE NOT requests")

    def _last_request(self) -> int:
        return int(self._database.execute("SELECT coalesce(max(id), 0) FROM requests").fetchone()[0])


def _insert(database: sqlite3.Connection, target: str, rows: Sequence[tuple[Any, ...]]) -> None:
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        some = rows[start : start + _ROWS_PER_INSERT]
        database.execute(_insertion(target, len(some[0]), len(some)), [*chain.from_iterable(some)])


@functools.cache
def _insertion(target: str, columns: int, rows: int) -> str:
    row = f"({', '.join('?' * columns)})"
    return f"INSERT OR {target} VALUES {', '.join([row] * rows)}"


def _mark_replay(database: sqlite3.Connection, fork: int, parent: int, forked_at: int) -> None:
    """Mark the leading steps of a fork that only replay its parent, so that they are not counted twice.

    A step is a replay if the parent took it too. If the parent is unknown, it is one if it came right at the fork.
    """
    query = "SELECT id, total, at, replayed FROM steps JOIN requests USING (key) WHERE thread = ? ORDER BY position"
    steps = database.execute(query, (fork,)).fetchall()
    parents_steps = database.execute(query, (parent,)).fetchall()
    deadline = forked_at + _REPLAY_MS
    inherited = {total for _, total, at, _ in parents_steps if at <= deadline}
    changed = []
    is_replay = True
    for request, total, at, was_replay in steps:
        if parents_steps:
            is_replay = is_replay and total in inherited
        else:
            is_replay = is_replay and at <= deadline
        if is_replay != bool(was_replay):
            changed.append(request)
    if changed:
        listed = json.dumps(changed)
        tally(database, -1, _LISTED, listed)
        database.execute(f"UPDATE requests SET replayed = NOT replayed WHERE {_LISTED}", (listed,))
        tally(database, 1, _LISTED, listed)
