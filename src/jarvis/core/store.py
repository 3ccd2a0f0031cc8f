"""SQLite files with numbered migrations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import locked

Migration = Sequence[str]


def open_store(path: Path, migrations: Sequence[Migration], *, timeout: float = 30) -> sqlite3.Connection:
    """Open `path` in autocommit mode, at the newest format. Migration N takes format N to N + 1."""
    database = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    try:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if _format(database) != len(migrations):
            _migrate(database, path, migrations)
    except sqlite3.Error as error:
        database.close()
        raise JarvisError(f"Cannot open {path}: {error}. The file was left as it is.") from error
    except JarvisError:
        database.close()
        raise
    return database


def damage_in(path: Path) -> str | None:
    """Read a whole database, and return what is wrong with it. It blocks, and changes nothing."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            finding = str(database.execute("PRAGMA quick_check(1)").fetchone()[0])
    except sqlite3.OperationalError:  # it is missing or locked, which is no damage
        return None
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if finding == "ok" else finding.splitlines()[-1]


@contextmanager
def shared_store(home: Home, name: str, migrations: Sequence[Migration]) -> Iterator[sqlite3.Connection]:
    """`NAME.db` in the home, which any number of processes may have open."""
    home.claim()
    path = home.root / f"{name}.db"
    # Of two processes that create the file at once, SQLite fails one in place of making it wait.
    with locked(home, f"{name}.open.lock"):
        if not path.exists():
            path.touch(mode=0o600)
        database = open_store(path, migrations)
    with closing(database):
        try:
            yield database
        except sqlite3.Error as error:
            raise JarvisError(f"Cannot use {path}: {error}. What it already held was left as it is.") from error


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock at once, so that what is read inside still holds at the commit."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[Migration]) -> None:
    with transaction(database):
        found = _format(database)
        if found > len(migrations):
            raise JarvisError(f"{path} was written by a newer Jarvis (format {found}). Upgrade Jarvis to open it.")
        for migration in migrations[found:]:
            for statement in migration:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")
