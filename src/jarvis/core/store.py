"""SQLite files with numbered migrations. A damaged one is kept, and replaced by what can be read of it."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import file_lock

Migration = Sequence[str]

_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_EMPTY = "the file is empty"
_REBUILT = "rebuilt"  # a table whose presence says that the store's owner has yet to look over a rebuild


def open_store(path: Path, migrations: Sequence[Migration], *, timeout: float = 30) -> sqlite3.Connection:
    """Open `path` in autocommit mode, at the newest format. Migration N takes format N to N + 1.

    A missing file is created, and one that is too damaged to open is rebuilt.
    """
    try:
        with _opening(path):
            if not path.exists():
                _create(path, migrations)
            elif _is_empty(path):
                _rebuild(path, migrations, _EMPTY)
            try:
                return _connect(path, migrations, timeout)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                _rebuild(path, migrations, str(error))
            return _connect(path, migrations, timeout)
    except (sqlite3.Error, OSError) as error:
        raise JarvisError(f"Cannot open {path}: {error}. The file was left as it is.") from error


@contextmanager
def shared_store(home: Home, name: str, migrations: Sequence[Migration]) -> Iterator[sqlite3.Connection]:
    """Open `NAME.db` in the home. Any number of processes may have it open."""
    home.claim()
    path = home.root / f"{name}.db"
    try:
        with closing(open_store(path, migrations)) as database:
            yield database
    except sqlite3.Error as error:
        if is_damage(error) and repair(path, migrations):
            raise JarvisError(f"{path} was damaged, and has been rebuilt. Run the command again.") from error
        raise JarvisError(f"Cannot use {path}: {error}. What it already held was left as it is.") from error


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Run a transaction that takes the write lock at once, so that what it reads still holds at the commit."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def is_damage(error: sqlite3.Error) -> bool:
    """Return whether an error means that the file is damaged, as opposed to locked or on a full disk."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE_CODES


def damage_in(path: Path) -> str | None:
    """Read a whole database, and return what is wrong with it. It blocks, and changes nothing."""
    if _is_empty(path):
        return _EMPTY
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            finding = str(database.execute("PRAGMA quick_check(1)").fetchone()[0])
    except sqlite3.OperationalError:  # it is missing or locked, which is no damage
        return None
    except sqlite3.DatabaseError as error:
        return str(error)
    if finding == "ok":
        return None
    return finding.splitlines()[-1]


def repair(path: Path, migrations: Sequence[Migration]) -> str | None:
    """Read a whole database, and rebuild it if it is damaged. Return what the user should be told of that."""
    if not path.exists():
        return None
    try:
        with _opening(path):
            damage = damage_in(path)
            if not damage:
                return None
            return _rebuild(path, migrations, damage)
    except (sqlite3.Error, OSError) as error:
        raise JarvisError(f"Cannot rebuild {path}: {error}. The file was left as it is.") from error


def finish_rebuild(database: sqlite3.Connection, reconcile: Callable[[sqlite3.Connection], None]) -> bool:
    """Call `reconcile` once after each rebuild, and return whether it was called.

    A rebuild copies each table's readable rows, and only the store's owner knows how the tables must agree.
    """
    query = f"SELECT 1 FROM sqlite_master WHERE name = '{_REBUILT}'"
    if not database.execute(query).fetchone():
        return False
    with transaction(database):
        if not database.execute(query).fetchone():  # another process came first
            return False
        reconcile(database)
        database.execute(f"DROP TABLE {_REBUILT}")
    return True


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    """Keep other processes from opening, creating or replacing the file meanwhile."""
    with file_lock(path.with_suffix(".open.lock")):
        yield


def _is_empty(path: Path) -> bool:
    """Return whether the file was cut to nothing. SQLite would take it for a new one, and delete its log."""
    try:
        return path.stat().st_size == 0
    except OSError:
        return False


def _connect(path: Path, migrations: Sequence[Migration], timeout: float = 30) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    try:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if _format(database) != len(migrations):
            _migrate(database, path, migrations)
    except (sqlite3.Error, JarvisError):
        database.close()
        raise
    return database


@contextmanager
def _draft(path: Path, migrations: Sequence[Migration]) -> Iterator[Path]:
    """Make a new store beside `path`. It takes that name only when it is whole, so an empty file is always damage."""
    draft = path.with_name(f"draft-{path.name}")
    _delete(draft)
    try:
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft, isolation_level=None)) as database:
            _migrate(database, draft, migrations)
            database.execute("PRAGMA journal_mode = WAL")
        yield draft
    finally:
        _delete(draft)


def _create(path: Path, migrations: Sequence[Migration]) -> None:
    with _draft(path, migrations) as draft:
        _delete(path)  # the log of a file that was deleted must not be replayed into this one
        os.replace(draft, path)


def _rebuild(path: Path, migrations: Sequence[Migration], damage: str) -> str:
    """Replace a damaged store by its readable rows, and return the notice, which is also logged."""
    import logging

    from jarvis.core.damage import keep_damaged, notice_of
    from jarvis.core.salvage import copy_readable_rows

    with _draft(path, migrations) as draft:
        with closing(sqlite3.connect(draft, isolation_level=None)) as database, transaction(database):
            if not _is_empty(path):
                copy_readable_rows(path, database)
            database.execute(f"CREATE TABLE {_REBUILT} (unused)")
        kept = keep_damaged(path)
        os.replace(draft, path)
    notice = notice_of(path, kept, damage)
    logging.getLogger(__name__).warning("%s", notice)  # a command has no log, so there it goes to stderr
    return notice


def _delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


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
