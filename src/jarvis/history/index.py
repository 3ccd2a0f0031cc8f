"""The search index: a private SQLite file that follows the transcripts."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.store import shared_store
from jarvis.harness.transcripts import Transcript, compare, find_transcripts
from jarvis.history import survey
from jarvis.history.rules import RULES_FILE
from jarvis.history.tables import MIGRATIONS, fact, set_fact
from jarvis.history.text import fold, words

Progress = Callable[[int, int], None]


class Index:
    def __init__(self, home: Home, database: sqlite3.Connection) -> None:
        self.home = home
        self.database = database
        self.problems: list[str] = []

    def refresh(self, progress: Progress | None = None, *, parallel: bool = False) -> None:
        """Read what is new. If nothing is, no transcript is opened and nothing is written.

        `progress` is told the bytes read and the bytes to read. `parallel` may fork: not for a process with threads.
        """
        self.problems = []
        wishes, listed_at, folders = self._wishes(), time.time_ns(), list[str]()
        suspects = survey.suspects(self.database, wishes)
        listed = suspects is None
        found = list(find_transcripts(self._note_unreadable, folders)) if suspects is None else suspects
        if wishes != fact(self.database, "wishes") or self._compare(found, listed) != ([], []):
            from jarvis.core.projects import Projects
            from jarvis.history.scan import scan

            with self.writing():
                self.obey()
                changed, gone = self._compare(found, listed)
                self.problems += scan(self.database, changed, gone, Projects(self.home), progress, parallel)
        if listed and not self.problems and (proof := survey.take(folders, found, listed_at, wishes)):
            with contextlib.suppress(sqlite3.OperationalError):  # on a full disk the next search is merely slower
                set_fact(self.database, "survey", proof)

    def writing(self) -> contextlib.AbstractContextManager[bool]:
        return locked(self.home, "search.write.lock")

    def obey(self) -> None:
        """Bring the index in line with the user's rules and settings. Call it while `writing`."""
        if (wishes := self._wishes()) != fact(self.database, "wishes"):
            from jarvis.history.purge import apply_wishes

            apply_wishes(self.database, self.home, wishes)

    def _note_unreadable(self, error: OSError) -> None:
        self.problems.append(f"Cannot read {error.filename}: {error.strerror}.")

    def _wishes(self) -> str:
        """Changes whenever the rules or the settings do, and costs far less than reading them."""
        stats = (path.stat() for path in (self.home.root / RULES_FILE, self.home.settings) if path.exists())
        return repr([(stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats])

    def _compare(self, found: list[Transcript], are_all: bool) -> tuple[list[Transcript], list[bytes]]:
        read, query = self.database.execute, "SELECT path, size, stamp FROM files WHERE path"
        if are_all:
            return compare(found, read(f"{query} IS NOT NULL"))
        return compare(found, (row for each in found for row in read(f"{query} = ?", (os.fsencode(each.path),))))


@contextlib.contextmanager
def open_index(home: Home) -> Iterator[Index]:
    """Any number of processes may have it open. Its calls block, so keep them off an event loop."""
    with shared_store(home, "search", MIGRATIONS) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.create_function("indexed", 1, lambda text: words(fold(text)), deterministic=True)
        yield Index(home, database)
