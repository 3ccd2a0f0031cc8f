"""The ledger's tables, and the sums that reports read in place of single requests."""

import sqlite3

QUARTER_MS = 900_000
"""Every time zone's midnight falls on a quarter of an hour, so one set of sums serves them all."""

AMOUNTS = ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "web_searches")
SUMS = ", ".join(f"sum({name})" for name in ("requests", *AMOUNTS))

KEY_INDEX = "CREATE INDEX requests_by_key ON requests (key, attempt)"

MIGRATIONS = (
    (
        """CREATE TABLE files (
            path BLOB PRIMARY KEY, size, stamp, offset, checksum, skipped_lines, state
        ) WITHOUT ROWID""",
        "CREATE TABLE sources (id INTEGER PRIMARY KEY, harness, session, cwd, branch, model, speed, project)",
        "CREATE INDEX sources_by_session ON sources (session)",
        """CREATE TABLE sessions (
            harness, session, billing, reported_cost, PRIMARY KEY (harness, session)
        ) WITHOUT ROWID""",
        """CREATE TABLE requests (
            id INTEGER PRIMARY KEY, key INTEGER, attempt, at, source,
            input, output, cache_read, cache_write_5m, cache_write_1h, web_searches, replayed DEFAULT 0
        )""",
        KEY_INDEX,
        """CREATE TABLE steps (
            thread INTEGER, position, key INTEGER, total, parent INTEGER, forked_at, PRIMARY KEY (thread, position, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX steps_of_forks ON steps (parent) WHERE parent IS NOT NULL",
        "CREATE TABLE tiers (above INTEGER PRIMARY KEY)",
        """CREATE TABLE totals (
            quarter INTEGER, source INTEGER, above, requests,
            input, output, cache_read, cache_write_5m, cache_write_1h, web_searches,
            PRIMARY KEY (quarter, source, above)
        ) WITHOUT ROWID""",
    ),
    (
        # It is null until the ledger has looked for the repository of a source that an earlier format stored.
        "ALTER TABLE sources ADD COLUMN repository",
        "CREATE INDEX sources_to_place ON sources (cwd, project) WHERE repository IS NULL",
    ),
    (
        "ALTER TABLE files ADD COLUMN gaps",
        "CREATE INDEX files_not_counted_in_full ON files (path) WHERE skipped_lines OR gaps IS NOT NULL",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL)",
    ),
)


def totals_of(condition: str, sign: int = 1) -> str:
    """Return a query that sums the chosen requests into rows like those of `totals`.

    No cost is stored. Requests are only kept apart by the highest long-context threshold that their prompt passed, so
    that all those in one row have one price, whatever the prices are.
    """
    return f"""
        SELECT at / {QUARTER_MS} AS quarter, source,
            (SELECT coalesce(max(above), 0) FROM tiers
                WHERE above < input + cache_read + cache_write_5m + cache_write_1h) AS above,
            {sign} * count(*) AS requests, {", ".join(f"{sign} * sum({name}) AS {name}" for name in AMOUNTS)}
        FROM requests WHERE NOT replayed AND {condition} GROUP BY 1, 2, 3"""


def tally(database: sqlite3.Connection, sign: int, condition: str, *values: object) -> None:
    """Add the chosen requests to `totals`, or with a sign of -1 take them out."""
    additions = ", ".join(f"{name} = {name} + excluded.{name}" for name in ("requests", *AMOUNTS))
    database.execute(f"INSERT INTO totals {totals_of(condition, sign)} ON CONFLICT DO UPDATE SET {additions}", values)


def reconcile(database: sqlite3.Connection) -> None:
    """Make the sums of a rebuilt ledger agree with its requests, and have every transcript read again."""
    database.execute("DELETE FROM files")
    database.execute("DELETE FROM facts")
    database.execute("DELETE FROM requests WHERE at IS NULL OR source IS NULL")
    database.execute("DELETE FROM totals")
    tally(database, 1, "TRUE")
