"""The quota ledger: every reading, only ever added to."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.store import open_store, transaction
from jarvis.harness import offering
from jarvis.harness.quota import Reading, source_of
from jarvis.harness.transcripts import find_transcripts

_COLUMNS = ", ".join(Reading._fields)
MIGRATIONS = [
    [
        """CREATE TABLE readings (
            harness TEXT, account TEXT, window TEXT, observed_at REAL,
            used_percent REAL NOT NULL, resets_at REAL, source TEXT NOT NULL,
            PRIMARY KEY (harness, account, window, observed_at)
        ) WITHOUT ROWID""",
        "CREATE TABLE gauges (harness TEXT, account TEXT, window TEXT, PRIMARY KEY (harness, account, window))",
    ]
]


@contextlib.contextmanager
def _opened(home: Home) -> Iterator[sqlite3.Connection]:
    home.claim()
    path = home.root / "quota.db"
    with contextlib.closing(open_store(path, MIGRATIONS)) as database:
        try:
            yield database
        except sqlite3.Error as error:
            raise JarvisError(f"Cannot use {path}: {error}. What it already held was left as it is.") from error


def append(home: Home, readings: Sequence[Reading]) -> None:
    if readings:
        with _opened(home) as database, transaction(database):
            database.executemany(f"INSERT OR IGNORE INTO readings ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", readings)
            database.executemany("INSERT OR IGNORE INTO gauges VALUES (?, ?, ?)", {reading[:3] for reading in readings})


def collect(home: Home, since: float = 0, transcripts: Mapping[str, Sequence[str]] | None = None) -> bool:
    """Record what the harnesses have written, and return whether there was any. By default, look everywhere."""
    home.check_ours()
    if transcripts is None:
        found = sorted(find_transcripts(lambda _: None), key=lambda transcript: -transcript.modified_ns)
        transcripts = {name: [each.path for each in found if each.harness == name] for name in offering("quota")}
    readings = [
        r for name in offering("quota") for r in source_of(name).readings(home, since, transcripts.get(name, ()))
    ]
    append(home, readings)
    return bool(readings)


def histories(home: Home, seconds: float) -> Iterable[list[Reading]]:
    """For each account and window: the readings of the `seconds` up to its newest, oldest first."""
    one = "harness = ?1 AND account = ?2 AND window = ?3"
    query = f"""SELECT {_COLUMNS} FROM readings WHERE {one}
        AND observed_at >= (SELECT max(observed_at) FROM readings WHERE {one}) - ?4 ORDER BY observed_at"""
    with _opened(home) as database:
        gauges = database.execute("SELECT * FROM gauges ORDER BY 1, 2, 3").fetchall()
        return [[Reading(*row) for row in database.execute(query, (*gauge, seconds))] for gauge in gauges]
