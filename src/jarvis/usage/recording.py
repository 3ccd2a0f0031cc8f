"""Writing what was read into the ledger, so that each request counts once, in whatever order its copies arrive."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from jarvis.core.projects import Projects
from jarvis.harness.usage import UNNAMED
from jarvis.usage.tables import AMOUNTS, tally

_REPLAY_MS = 1000
"""A fork writes what it replays within this time of its creation."""

_ROWS_PER_INSERT = 32  # nearly twice as fast as one at a time
_LISTED = "id IN (SELECT value FROM json_each(?))"


class Batch(NamedTuple):
    """The rows that some transcripts gave, for each table, and why others could not be read."""

    files: list[tuple[Any, ...]]
    sources: list[tuple[Any, ...]]
    sessions: list[tuple[Any, ...]]
    requests: list[tuple[Any, ...]]
    steps: list[tuple[Any, ...]]
    problems: list[str]


def record(database: sqlite3.Connection, batch: Batch, projects: Projects) -> None:
    """Write a batch to the ledger, inside the caller's transaction. Recording the same batch again changes nothing."""
    database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", batch.files)
    database.executemany(
        "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(key, harness, session, cwd, *rest, *projects.of(cwd)) for key, harness, session, cwd, *rest in batch.sources],
    )
    database.executemany(
        """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            billing = iif(billing = 'subscription', billing, coalesce(excluded.billing, billing)),
            reported_cost = coalesce(excluded.reported_cost, reported_cost)""",
        batch.sessions,
    )
    _add_requests(database, batch.requests)
    database.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?)", batch.steps)
    threads = json.dumps(list({thread for thread, *_ in batch.steps}))
    forks = database.execute(
        """SELECT thread, parent, forked_at FROM steps WHERE thread IN (SELECT value FROM json_each(?1)) AND parent
        UNION SELECT thread, parent, forked_at FROM steps WHERE parent IN (SELECT value FROM json_each(?1))""",
        (threads,),
    )
    for fork in forks.fetchall():
        _mark_replay(database, *fork)


# Of the copies of an attempt the largest wins, then the earliest, then the one that was read first. An attempt that
# is not known loses to any that is better known. Nothing compares pairs, as a gateway may give every response one id.
# That rules out EXISTS, which newer releases of SQLite turn into a join.
_BEATEN = f"""
    WITH contested AS (
        SELECT DISTINCT key, attempt FROM requests new NOT INDEXED
        WHERE id > ? AND (SELECT 1 FROM requests WHERE key = new.key AND id < new.id))
    SELECT id FROM (
        SELECT id, row_number() OVER (PARTITION BY key, attempt ORDER BY {" + ".join(AMOUNTS)} DESC, at, id) AS place
        FROM contested CROSS JOIN requests USING (key, attempt)) WHERE place > 1
    UNION SELECT id FROM (SELECT DISTINCT key FROM contested) CROSS JOIN requests vague USING (key)
    WHERE attempt <= {UNNAMED} AND attempt < (SELECT max(attempt) FROM requests WHERE key = vague.key)"""


def _add_requests(database: sqlite3.Connection, requests: Sequence[tuple[Any, ...]]) -> None:
    (known,) = database.execute("SELECT coalesce(max(id), 0) FROM requests").fetchone()
    columns = ("key", "attempt", "at", "source", *AMOUNTS)
    row = f"({', '.join('?' * len(columns))})"
    for start in range(0, len(requests), _ROWS_PER_INSERT):
        rows = requests[start : start + _ROWS_PER_INSERT]
        statement = f"INSERT OR FAIL INTO requests ({', '.join(columns)}) VALUES {', '.join([row] * len(rows))}"
        database.execute(statement, [*chain.from_iterable(rows)])
    beaten = [request for (request,) in database.execute(_BEATEN, (known,))]
    tally(database, -1, _LISTED, json.dumps([request for request in beaten if request <= known]))
    database.execute(f"DELETE FROM requests WHERE {_LISTED}", (json.dumps(beaten),))
    tally(database, 1, "id > ?", known)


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
