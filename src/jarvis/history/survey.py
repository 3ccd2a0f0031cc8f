"""Proof that no transcript has changed, for half the cost of listing them: one `stat` of each file and folder."""

import marshal
import os
import sqlite3

from jarvis.harness import offering, part

_SETTLED_NS = 2_000_000_000  # on a coarse clock, a later write could leave a newer change time as it is


def still_holds(database: sqlite3.Connection, wishes: str) -> bool:
    if not (row := database.execute("SELECT value FROM facts WHERE name = 'survey'").fetchone()):
        return False
    conditions, stamps = marshal.loads(row[0])
    return conditions == _conditions(wishes) and all(_changed_at(path) == stamp for stamp, path in stamps)


def take(paths: list[str], listed_at_ns: int, wishes: str) -> bytes | None:
    """Of the folders and files that a listing found. None if any has changed since, or just before."""
    stamps = []
    for path in paths:
        if (stamp := _changed_at(path)) > listed_at_ns - _SETTLED_NS:
            return None
        stamps.append((stamp, path))
    # The newest first, as they are the likeliest to change again.
    return marshal.dumps((_conditions(wishes), sorted(stamps, reverse=True)), 2)


def _conditions(wishes: str) -> list[str]:
    folders = (folder for name in offering("transcripts") for folder in part(name, "transcripts").folders())
    return [wishes, *(str(folder.absolute()) for folder in folders)]


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
