"""Finding the folders of definitions that a run may have written.

A run's guards are set when it starts, so a folder of definitions that is chosen later is open to it.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from jarvis.core.home import Home
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import EDITING_TOOLS
from jarvis.runs.folders import definitions_of
from jarvis.runs.model import Proof


class _Orders(msgspec.Struct):
    job: Job
    proof: Proof


class Writer(NamedTuple):
    """A run that can write without asking."""

    run: str
    cwd: Path
    guarded: list[Path]
    since_ns: int

    def exposed(self, project: Path) -> list[str]:
        """Return the project's folders of definitions that it can write, and that have changed since it started."""
        # A file of that name is a sandbox's stand-in, and defines nothing.
        paths = {name: project / name for name in definitions_of(project) if not (project / name).is_file()}
        return [name for name, path in paths.items() if self._reaches(path) and self._has_changed(path, project)]

    def _reaches(self, folder: Path) -> bool:
        overlaps = folder.is_relative_to(self.cwd) or self.cwd.is_relative_to(folder)
        return overlaps and not any(map(Path(os.path.realpath(folder)).is_relative_to, self.guarded))

    def _has_changed(self, folder: Path, project: Path) -> bool:
        """Return whether anything in, or above, a folder has changed, by the ctime, which nobody can set back."""
        above = (parent for parent in folder.parents if project in parent.parents)
        inside = (Path(place, name) for place, folders, files in os.walk(folder) for name in (*folders, *files))
        for path in (folder, *above, *inside):
            with contextlib.suppress(OSError):
                if path.lstat().st_ctime_ns >= self.since_ns:
                    return True
        return False


def orders_of(home: Home, run: str) -> Path:
    return home.runs / run / "orders.json"


def writers(home: Home, runs: Iterable[str] | None = None) -> Iterator[Writer]:
    """Yield those of the runs that can write without asking. By default, look at all that have not been seen to end."""
    if runs is None:
        paths = list(home.runs.glob("*/orders.json"))
    else:
        paths = [orders_of(home, run) for run in runs]
    for path in paths:
        try:
            orders = msgspec.json.decode(path.read_bytes(), type=_Orders)
            since_ns = path.stat().st_mtime_ns
        except (OSError, ValueError):  # it has just ended, or has yet to start
            continue
        if orders.proof.check or orders.job.declares("Bash", *EDITING_TOOLS):
            cwd, *guarded = (Path(os.path.realpath(each)) for each in (orders.job.cwd, *orders.job.read_only))
            yield Writer(path.parent.name, cwd, guarded, since_ns)
