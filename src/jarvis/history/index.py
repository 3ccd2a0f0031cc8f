"""The search index: a private SQLite file that follows the transcripts."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.store import finish_rebuild, shared_store
from jarvis.harness.transcripts import Transcript, compare, find_transcripts
from jarvis.history import survey
from jarvis.history.rules import RULES_FILE
from jarvis.history.tables import MIGRATIONS, POLICY_VERSION, fact, reconcile, set_fact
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
        version = self._policy_version()
        listed_at = time.time_ns()
        folders: list[str] = []
        found = survey.suspects(self.database, version)
        is_full_listing = found is None
        if found is None:
            found = list(find_transcripts(self._note_unreadable, folders))
        changed, gone = self._compare(found, folders)
        if changed or gone or version != fact(self.database, POLICY_VERSION):
            from jarvis.core.projects import Projects
            from jarvis.history.scan import scan

            with self.writing():
                self.apply_policy()
                changed, gone = self._compare(found, folders)
                self.problems += scan(self.database, changed, gone, Projects(self.home), progress, parallel)
        if is_full_listing and not self.problems:
            listing = survey.take(folders, found, listed_at, version)
            if listing:
                with contextlib.suppress(sqlite3.OperationalError):  # on a full disk the next search is merely slower
                    set_fact(self.database, "survey", listing)

    def writing(self) -> contextlib.AbstractContextManager[bool]:
        return locked(self.home, "search.write.lock")

    def apply_policy(self) -> None:
        """Bring the index in line with the user's rules and settings. Call it while `writing`."""
        version = self._policy_version()
        if version != fact(self.database, POLICY_VERSION):
            from jarvis.history.purge import apply_policy

            apply_policy(self.database, self.home, version)

    def _note_unreadable(self, error: OSError) -> None:
        self.problems.append(f"Cannot read {error.filename}: {error.strerror}.")

    def _policy_version(self) -> str:
        """Return a text that changes whenever the rules or the settings do. It costs far less than reading them."""
        stats = (path.stat() for path in (self.home.root / RULES_FILE, self.home.settings) if path.exists())
        return repr([(stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats])

    def _compare(self, found: list[Transcript], folders: list[str]) -> tuple[list[Transcript], list[bytes]]:
        """Return the transcripts that have changed, and the paths of those that are gone, if folders were listed."""
        query = "SELECT path, size, stamp FROM files WHERE path"
        if folders:
            return compare(found, self.database.execute(f"{query} IS NOT NULL"), folders)
        known = []
        for transcript in found:
            known += self.database.execute(f"{query} = ?", (os.fsencode(transcript.path),)).fetchall()
        return compare(found, known)


@contextlib.contextmanager
def open_index(home: Home) -> Iterator[Index]:
    """Open the index, which any number of processes may do. Its calls block, so keep them off an event loop."""
    with shared_store(home, "search", MIGRATIONS) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.create_function("indexed", 1, lambda text: words(fold(text)), deterministic=True)
        finish_rebuild(database, reconcile)
        yield Index(home, database)
