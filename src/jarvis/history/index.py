"""The search index: a private SQLite file that follows the transcripts."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.store import finish_rebuild, shared_store
from jarvis.harness.listing import Listing
from jarvis.history.rules import RULES_FILE
from jarvis.history.tables import MIGRATIONS, POLICY_VERSION, fact, reconcile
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
        version = self._policy_version()
        listing = Listing(self.database, version)
        self.problems = list(listing.problems)
        changed, gone = listing.changes()
        if changed or gone or version != fact(self.database, POLICY_VERSION):
            from jarvis.core.projects import Projects
            from jarvis.history.scan import scan

            with self.writing():
                self.apply_policy()
                changed, gone = listing.changes()
                self.problems += scan(self.database, changed, gone, Projects(self.home), progress, parallel)
        if not self.problems:
            listing.keep()

    def writing(self) -> contextlib.AbstractContextManager[bool]:
        return locked(self.home, "search.write.lock")

    def apply_policy(self) -> None:
        """Bring the index in line with the user's rules and settings. Call it while `writing`."""
        version = self._policy_version()
        if version != fact(self.database, POLICY_VERSION):
            from jarvis.history.purge import apply_policy

            apply_policy(self.database, self.home, version)

    def _policy_version(self) -> str:
        """Return a text that changes whenever the rules or the settings do. It costs far less than reading them."""
        stats = (path.stat() for path in (self.home.root / RULES_FILE, self.home.settings) if path.exists())
        return repr([(stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats])


@contextlib.contextmanager
def open_index(home: Home) -> Iterator[Index]:
    """Open the index, which any number of processes may do. Its calls block, so keep them off an event loop."""
    with shared_store(home, "search", MIGRATIONS) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.create_function("indexed", 1, lambda text: words(fold(text)), deterministic=True)
        finish_rebuild(database, reconcile)
        yield Index(home, database)
