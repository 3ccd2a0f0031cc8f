"""The ledger: every request that Jarvis has seen, kept after its transcript is gone."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.store import finish_rebuild, shared_store, transaction
from jarvis.harness import ACP, offering
from jarvis.harness.listing import Listing
from jarvis.harness.transcripts import Transcript
from jarvis.usage.prices import Prices
from jarvis.usage.report import Query, Report, build_report
from jarvis.usage.tables import MIGRATIONS, reconcile, tally


@contextlib.contextmanager
def open_ledger(home: Home) -> Iterator["Ledger"]:
    """Open the ledger, which any number of processes may do. Its calls block, so keep them off an event loop."""
    with shared_store(home, "usage", MIGRATIONS) as database:
        finish_rebuild(database, reconcile)
        yield Ledger(home, database)


class Ledger:
    def __init__(self, home: Home, database: sqlite3.Connection) -> None:
        self._home = home
        self._database = database
        self._prices = Prices(home.root / "prices.json")
        self._problems: list[str] = []
        self._learn_tiers()
        self._place_old_sources()

    def refresh(self, progress: Callable[[int, int], None] | None = None, *, parallel: bool = False) -> None:
        """Read what the harnesses have written since last time. If that is nothing, nothing is opened or written.

        `progress` is told the bytes read and the bytes to read. `parallel` may fork: not for a process with threads.
        """
        listing = Listing(self._database)
        self._problems = list(listing.problems)
        receipts = list(self._receipts())
        changed, gone = listing.changes(receipts)
        if not changed and not gone:
            return
        from jarvis.core.projects import Projects
        from jarvis.usage.scan import scan

        with locked(self._home, "usage.scan.lock") as waited:
            if waited:
                changed, gone = listing.changes(receipts)
            self._problems += scan(self._database, changed, Projects(self._home), progress, parallel)
            if gone:
                with transaction(self._database):
                    self._database.executemany("DELETE FROM files WHERE path = ?", zip(gone))
            if not self._problems:
                listing.keep()

    def report(self, query: Query) -> Report:
        """Report what the ledger holds now. It opens no transcript."""
        self._database.execute("BEGIN")  # one snapshot for all its queries
        with self._database:
            return build_report(self._database, self._prices, query, self._problems)

    def _receipts(self) -> Iterator[Transcript]:
        """Yield the files that hold the usage of runs with no transcript, which each harness reads as one."""
        for harness in (*offering("transcripts"), ACP):
            path = self._home.receipts / f"{harness}.jsonl"
            if path.exists():
                yield Transcript.of(harness, str(path), path.stat())

    def _place_old_sources(self) -> None:
        """Give each source of the first format its repository. That format took a worktree for a project."""
        unplaced = self._database.execute(
            "SELECT DISTINCT cwd, project FROM sources WHERE repository IS NULL"
        ).fetchall()
        if not unplaced:
            return
        from jarvis.core.projects import Projects

        projects = Projects(self._home)
        with locked(self._home, "usage.scan.lock"), transaction(self._database):
            self._database.executemany(
                "UPDATE sources SET project = ?, repository = ? WHERE cwd = ? AND project = ? AND repository IS NULL",
                [(*projects.of_named(cwd, name), cwd, name) for cwd, name in unplaced],
            )

    def _learn_tiers(self) -> None:
        """Make the sums again if the prices bring a long-context threshold that is new."""
        known = {above for (above,) in self._database.execute("SELECT above FROM tiers")}
        new = self._prices.thresholds - known
        if new:
            with locked(self._home, "usage.scan.lock"), transaction(self._database):
                self._database.executemany("INSERT OR IGNORE INTO tiers VALUES (?)", zip(new))
                self._database.execute("DELETE FROM totals")
                tally(self._database, 1, "TRUE")
