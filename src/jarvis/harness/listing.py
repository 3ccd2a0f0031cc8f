"""Finding the transcripts that a store has yet to read.

A store has the tables `files` and `facts`. It keeps its last listing, since one `stat` of each file and folder in that
costs half as much as a new listing.
"""

import contextlib
import marshal
import os
import sqlite3
import time
from collections.abc import Iterable

from jarvis.harness import offering
from jarvis.harness.transcripts import Transcript, find_transcripts, folders_of

_LAYOUT = "folders, files"
_SETTLED_NS = 2_000_000_000  # on a coarse clock, a later write could leave a newer change time as it is
_UNSETTLED = -1


class Listing:
    def __init__(self, database: sqlite3.Connection, version: str = "") -> None:
        """List the transcripts. A listing that was kept under another `version` is not trusted."""
        self.problems: list[str] = []
        self._database = database
        self._began_at_ns = time.time_ns()
        roots = (folder for name in offering("transcripts") for folder in folders_of(name))
        self._conditions = [_LAYOUT, version, *(str(folder.absolute()) for folder in roots)]
        self._visited: list[str] = []
        """It stays empty if the kept listing still holds."""
        found = self._suspects()
        if found is None:
            found = list(find_transcripts(self._note_unreadable, self._visited))
        self._found = found

    def changes(self, others: list[Transcript] | None = None) -> tuple[list[Transcript], list[bytes]]:
        """Return the transcripts, and any `others`, that differ from what was read, and the paths that are gone."""
        found = self._found + (others or [])
        query = "SELECT path, size, stamp FROM files WHERE path"
        rows: Iterable[tuple[bytes, int, int]]
        if self._visited:
            rows = self._database.execute(f"{query} IS NOT NULL")
        else:
            paths = (os.fsencode(each.path) for each in found)
            rows = (row for path in paths for row in self._database.execute(f"{query} = ?", (path,)))
        known = {row[0]: row[1:] for row in rows}
        changed = [each for each in found if known.pop(os.fsencode(each.path), None) != (each.size, each.stamp)]
        return changed, [path for path in known if self._is_gone(os.fsdecode(path))]

    def keep(self) -> None:
        """Store a new listing, once all of it has been read. A folder that has only just changed prevents that."""
        if not self._visited:
            return
        settled_at = self._began_at_ns - _SETTLED_NS
        folders = {path: _changed_at(path) for path in self._visited}
        if max(folders.values()) > settled_at:
            return
        # A transcript with no file of its own changes with the file that holds it, which is among the folders.
        holders = tuple(f"{path}/" for path in folders if os.path.isfile(path))
        files = []
        for harness, path, _, modified_ns, stamp in self._found:
            changed_at = stamp - modified_ns
            if changed_at > settled_at:
                changed_at = _UNSETTLED
            if not path.startswith(holders):
                files.append((harness, path, changed_at))
        listing = marshal.dumps((self._conditions, (list(folders.items()), files)))
        with contextlib.suppress(sqlite3.OperationalError):  # on a full disk the next listing is merely slower
            self._database.execute("INSERT OR REPLACE INTO facts VALUES ('survey', ?)", (listing,))

    def _suspects(self) -> list[Transcript] | None:
        """Return the transcripts that may have changed, or None if some may have come or gone."""
        row = self._database.execute("SELECT value FROM facts WHERE name = 'survey'").fetchone()
        if not row:
            return None
        conditions, (folders, files) = marshal.loads(row[0])
        if conditions != self._conditions or any(_changed_at(path) != stamp for path, stamp in folders):
            return None
        changed = []
        try:
            for harness, path, changed_at in files:
                stat = os.stat(path)
                if stat.st_ctime_ns != changed_at:
                    changed.append(Transcript.of(harness, path, stat))
        except OSError:
            return None
        return changed

    def _is_gone(self, path: str) -> bool:
        """Return whether a transcript that was not found is gone. It may be out of sight, under another account."""
        holder = os.path.dirname(path)
        if os.path.isfile(holder):
            return holder in self._visited
        return not os.path.exists(path)

    def _note_unreadable(self, error: OSError) -> None:
        self.problems.append(f"Cannot read {error.filename}: {error.strerror}.")


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
