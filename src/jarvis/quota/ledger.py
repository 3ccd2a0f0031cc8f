"""The quota ledger: every reading, only ever added to."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from jarvis.core.home import Home
from jarvis.core.store import finish_rebuild, shared_store, transaction
from jarvis.harness import offering
from jarvis.harness.quota import SAME_WINDOW_SECONDS, WINDOW_SECONDS, Reading, Undated, end_of, source_of
from jarvis.harness.transcripts import find_transcripts

_COLUMNS = ", ".join(Reading._fields)
_BLANKS = ", ".join("?" * len(Reading._fields))
MIGRATIONS = [
    [
        """CREATE TABLE readings (
            harness TEXT, account TEXT, window TEXT, observed_at REAL,
            used_percent REAL NOT NULL, resets_at REAL, source TEXT NOT NULL,
            PRIMARY KEY (harness, account, window, observed_at)
        ) WITHOUT ROWID""",
        "CREATE TABLE gauges (harness TEXT, account TEXT, window TEXT, PRIMARY KEY (harness, account, window))",
    ],
    ["ALTER TABLE readings ADD COLUMN tier TEXT"],
]


def append(home: Home, readings: Sequence[Reading]) -> None:
    """Record the readings, less any undated one that is no newer than what is known."""
    if not readings:
        return
    insert = f"INSERT OR IGNORE INTO readings ({_COLUMNS}) VALUES ({_BLANKS})"
    undated = [reading for reading in readings if isinstance(reading, Undated)]
    with shared_store(home, "quota", MIGRATIONS) as database, transaction(database):
        database.executemany(insert, [reading for reading in readings if not isinstance(reading, Undated)])
        for reading in sorted(undated, key=lambda reading: reading.observed_at):
            if _is_news(database, reading):
                database.execute(insert, reading)
        database.executemany("INSERT OR IGNORE INTO gauges VALUES (?, ?, ?)", {reading[:3] for reading in readings})


def _is_news(database: sqlite3.Connection, reading: Undated) -> bool:
    """Return whether it is of a later window than the newest reading, or shows more use of the same one."""
    query = f"""SELECT {_COLUMNS} FROM readings
        WHERE harness = ? AND account = ? AND window = ? ORDER BY observed_at DESC LIMIT 1"""
    row = database.execute(query, reading[:3]).fetchone()
    if not row:
        return True
    known = Reading(*row)
    if reading.resets_at and known.resets_at and abs(reading.resets_at - known.resets_at) > SAME_WINDOW_SECONDS:
        return reading.resets_at > known.resets_at
    return reading.used_percent > known.used_percent or reading.observed_at >= end_of(known)


def collect(home: Home, since: float = 0, transcripts: Mapping[str, Sequence[str]] | None = None) -> bool:
    """Record what the harnesses have written, and return whether there was any. By default, look everywhere."""
    home.check_ours()
    if transcripts is None:
        listed = find_transcripts(lambda _: None, harnesses=set(offering("quota")) & set(offering("transcripts")))
        found = sorted(listed, key=lambda transcript: -transcript.modified_ns)
        transcripts = {name: [each.path for each in found if each.harness == name] for name in offering("quota")}
    readings: list[Reading] = []
    for name in offering("quota"):
        readings += source_of(name).readings(home, since, transcripts.get(name, ()))
    append(home, readings)
    return bool(readings)


def histories(home: Home, seconds: float) -> Iterable[list[Reading]]:
    """Return, for each account and window, the readings of the `seconds` up to its newest, oldest first."""
    one = "harness = ?1 AND account = ?2 AND window = ?3"
    query = f"""SELECT {_COLUMNS} FROM readings WHERE {one}
        AND observed_at >= (SELECT max(observed_at) FROM readings WHERE {one}) - ?4 ORDER BY observed_at"""
    with shared_store(home, "quota", MIGRATIONS) as database:
        finish_rebuild(database, _list_gauges_again)
        gauges = database.execute("SELECT * FROM gauges ORDER BY 1, 2, 3").fetchall()
        return [[Reading(*row) for row in database.execute(query, (*gauge, seconds))] for gauge in gauges]


def _list_gauges_again(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM gauges")
    database.execute("INSERT INTO gauges SELECT DISTINCT harness, account, window FROM readings")


def latest(home: Home, harness: str, account: str) -> list[Reading]:
    """Return the newest reading of each of one account's windows."""
    query = f"""SELECT {_COLUMNS} FROM readings
        WHERE harness = ? AND account = ? AND window = ? ORDER BY observed_at DESC LIMIT 1"""
    with shared_store(home, "quota", MIGRATIONS) as database:
        return [
            Reading(*row) for window in WINDOW_SECONDS for row in database.execute(query, (harness, account, window))
        ]
