"""Finding what has changed for half the cost of a listing: one `stat` of each file and folder of the last one."""

import marshal
import os
import sqlite3

from jarvis.harness import offering
from jarvis.harness.transcripts import Transcript, folders_of

_LAYOUT = "folders, files"
_SETTLED_NS = 2_000_000_000  # on a coarse clock, a later write could leave a newer change time as it is
_UNSETTLED = -1


def suspects(database: sqlite3.Connection, policy_version: str) -> list[Transcript] | None:
    """Return the transcripts that may have changed, or None if some may have come or gone, which needs a listing."""
    row = database.execute("SELECT value FROM facts WHERE name = 'survey'").fetchone()
    if not row:
        return None
    conditions, (folders, files) = marshal.loads(row[0])
    if conditions != _conditions(policy_version):
        return None
    if any(_changed_at(path) != stamp for path, stamp in folders):
        return None
    changed = []
    try:
        for harness, path, stamp in files:
            stat = os.stat(path)
            if stat.st_ctime_ns != stamp:
                changed.append(Transcript.of(harness, path, stat))
    except OSError:
        return None
    return changed


def take(folders: list[str], found: list[Transcript], listed_at_ns: int, policy_version: str) -> bytes | None:
    """Return a record of what a listing found, or None if a folder has changed since then, or just before."""

    def stamp(path: str) -> int:
        changed_at = _changed_at(path)
        if changed_at > listed_at_ns - _SETTLED_NS:
            return _UNSETTLED
        return changed_at

    settled = [(path, stamp(path)) for path in folders]
    if any(each == _UNSETTLED for _, each in settled):
        return None
    # A transcript with no file of its own changes with the file that holds it, which is among the folders.
    holders = {path for path in folders if os.path.isfile(path)}
    files = [(each.harness, each.path, stamp(each.path)) for each in found if os.path.dirname(each.path) not in holders]
    return marshal.dumps((_conditions(policy_version), (settled, files)))


def _conditions(policy_version: str) -> list[str]:
    """Return what must be unchanged for a record of a listing to hold."""
    folders = (folder for name in offering("transcripts") for folder in folders_of(name))
    return [_LAYOUT, policy_version, *(str(folder.absolute()) for folder in folders)]


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
