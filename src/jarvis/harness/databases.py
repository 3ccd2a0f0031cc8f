"""Reading a harness's own SQLite file, which may hold its logins too."""

import contextlib
import errno
import functools
import os
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

_WAIT_SECONDS = 2


@contextlib.contextmanager
def open_tables(path: str, tables: Collection[str]) -> Iterator[sqlite3.Connection]:
    """Open a snapshot in which only these tables can be read. Any failure raises OSError. Text comes as bytes.

    While the harness is not running there is no write-ahead log, and an ordinary reader would create one. The file is
    then read without locks, and the read is void if the file changed meanwhile.
    """
    before = os.stat(path)
    if not os.path.isfile(path):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    is_at_rest = not os.path.exists(f"{os.path.realpath(path)}-wal")
    address = f"{Path(path).absolute().as_uri()}?mode=ro&immutable={int(is_at_rest)}"
    try:
        with contextlib.closing(sqlite3.connect(address, _WAIT_SECONDS, uri=True, isolation_level=None)) as database:
            database.text_factory = bytes
            database.execute("BEGIN")
            database.set_authorizer(functools.partial(_authorize, tables))
            yield database
    except sqlite3.Error as error:
        raise OSError(None, str(error), path) from error
    if is_at_rest and os.stat(path).st_mtime_ns != before.st_mtime_ns:
        raise OSError(errno.EAGAIN, "It changed while it was read", path)


def _authorize(readable: Collection[str], action: int, table: str | None, *_: str | None) -> int:
    """Allow queries of the readable tables, and nothing else."""
    if action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION):
        return sqlite3.SQLITE_OK
    if action == sqlite3.SQLITE_READ and (table in readable or table == "sqlite_master"):
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def tables_of(database: sqlite3.Connection) -> list[str]:
    return [text(name) for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def text(value: object) -> str:
    """Return a column's value as text, whatever it holds."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return ""
