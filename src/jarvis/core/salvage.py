"""Copying the rows that can still be read out of a damaged SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

Row = tuple[Any, ...]

_FIRST_ROWID = -(1 << 63)
_LAST_ROWID = (1 << 63) - 1
_PAGE_ROWS = 200


def copy_readable_rows(damaged: Path, fresh: sqlite3.Connection) -> None:
    """Fill the tables of `fresh` from those of the same name in `damaged`. Full-text indexes are left empty."""
    with closing(sqlite3.connect(f"{damaged.absolute().as_uri()}?mode=ro", uri=True)) as source:
        with suppress(sqlite3.Error):
            source.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused as a whole
        for table, has_rowid in _ordinary_tables(fresh):
            old_columns = _columns(source, table)
            columns = [name for name in _columns(fresh, table) if name in old_columns]
            if not columns:
                continue
            names = ", ".join(f'"{name}"' for name in columns)
            if has_rowid:
                rows = _Table(source, table, names).rows()
            else:
                rows = _rows_from_both_ends(source, table, names)
            insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})"
            fresh.executemany(insert, rows)


def _ordinary_tables(database: sqlite3.Connection) -> list[tuple[str, bool]]:
    """Return each table's name and whether it has rowids, leaving out virtual tables and the tables behind them."""
    tables = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
    virtual = [name for name, sql in tables if sql.startswith("CREATE VIRTUAL")]
    internal = ("sqlite_", *(f"{name}_" for name in virtual))
    return [
        (name, "WITHOUT ROWID" not in sql)
        for name, sql in tables
        if name not in virtual and not name.startswith(internal)
    ]


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for _, name, *_ in _rows_until_damage(database, f"PRAGMA table_info({table})")]


def _rows_until_damage(database: sqlite3.Connection, query: str) -> Iterator[Row]:
    with suppress(sqlite3.Error):
        yield from database.execute(query)


def _rows_from_both_ends(database: sqlite3.Connection, table: str, columns: str) -> Iterator[Row]:
    """Yield the rows of a table without rowids up to its first damaged page, and then back to its last. Some repeat."""
    keys = [name for _, _, name in _rows_until_damage(database, f"PRAGMA index_info({table})")]
    if not keys:
        return
    for direction in ("ASC", "DESC"):
        order = ", ".join(f'"{key}" {direction}' for key in keys)
        yield from _rows_until_damage(database, f"SELECT {columns} FROM {table} ORDER BY {order}")


class _Table:
    """A table that is read by rowid, so that reading can go on beyond a damaged page."""

    def __init__(self, database: sqlite3.Connection, name: str, columns: str) -> None:
        self._database = database
        self._query = f"SELECT rowid, {columns} FROM {name} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT ?"

    def rows(self) -> Iterator[Row]:
        start: int | None = _FIRST_ROWID
        while start is not None and start <= _LAST_ROWID:
            page = self._read(start, _PAGE_ROWS)
            if page is None:
                page = self._read(start, 1)
            if page is None:
                start = self._next_readable(start)
                continue
            if not page:
                return
            for row in page:
                yield row[1:]
            start = max(start, page[-1][0]) + 1

    def _read(self, start: int, count: int) -> list[Row] | None:
        """Return the rows from this rowid on, or None if one of them is damaged."""
        try:
            return self._database.execute(self._query, (start, count)).fetchall()
        except sqlite3.Error:
            return None

    def _next_readable(self, unreadable: int) -> int | None:
        """Return a later rowid at which reading works again. Strides of doubling length find it, then bisection."""
        strides = [1 << power for power in range(63)]
        candidates = {*strides, *(unreadable + stride for stride in strides)}
        for candidate in sorted(each for each in candidates if unreadable < each <= _LAST_ROWID):
            if self._read(candidate, 1) is not None:
                return self._bisect(unreadable, candidate)
            unreadable = candidate
        return None

    def _bisect(self, unreadable: int, readable: int) -> int:
        while readable - unreadable > 1:
            middle = (unreadable + readable) // 2
            if self._read(middle, 1) is None:
                unreadable = middle
            else:
                readable = middle
        return readable
