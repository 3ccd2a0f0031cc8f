"""The quota ledger: every reading, only ever added to."""

from collections.abc import Iterable, Mapping, Sequence

from jarvis.core.home import Home
from jarvis.core.store import shared_store, transaction
from jarvis.harness import offering
from jarvis.harness.quota import WINDOW_SECONDS, Reading, source_of
from jarvis.harness.transcripts import find_transcripts

_COLUMNS, _BLANKS = ", ".join(Reading._fields), ", ".join("?" * len(Reading._fields))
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
    if readings:
        with shared_store(home, "quota", MIGRATIONS) as database, transaction(database):
            database.executemany(f"INSERT OR IGNORE INTO readings ({_COLUMNS}) VALUES ({_BLANKS})", readings)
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
    with shared_store(home, "quota", MIGRATIONS) as database:
        gauges = database.execute("SELECT * FROM gauges ORDER BY 1, 2, 3").fetchall()
        return [[Reading(*row) for row in database.execute(query, (*gauge, seconds))] for gauge in gauges]


def latest(home: Home, harness: str, account: str) -> list[Reading]:
    """The newest reading of each of one account's windows."""
    query = f"""SELECT {_COLUMNS} FROM readings
        WHERE harness = ? AND account = ? AND window = ? ORDER BY observed_at DESC LIMIT 1"""
    with shared_store(home, "quota", MIGRATIONS) as database:
        return [
            Reading(*row) for window in WINDOW_SECONDS for row in database.execute(query, (harness, account, window))
        ]
