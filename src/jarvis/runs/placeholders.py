"""Noting and clearing a sandbox's stand-ins.

A sandbox guards a path that does not exist by mounting over an empty stand-in, which stays if the sandbox is killed.
"""

import contextlib
import fcntl
import json
import os
import sys
from pathlib import Path

from jarvis.harness import helpers
from jarvis.harness.runner import Job, runner_of
from jarvis.harness.toolnames import EDITING_TOOLS
from jarvis.runs import excludes

_LIST = "placeholders.json"
_READ_BY_GIT = ".gitmodules"


def missing_paths(job: Job, harness: str) -> set[Path]:
    """Return the guarded paths in the run's folder that do not exist, with the missing folders above them."""
    return missing_under(Path(job.cwd), _guarded(job, harness))


def missing_under(folder: Path, paths: list[Path]) -> set[Path]:
    """Return those of the paths inside the folder that do not exist, with the missing folders above them."""
    steps = {step for path in paths for step in (path, *path.parents) if folder in step.parents}
    return {step for step in steps if not os.path.lexists(step) and step.resolve().is_relative_to(folder.resolve())}


def _guarded(job: Job, harness: str) -> list[Path]:
    return [*map(Path, job.read_only), *(Path(job.cwd, name) for name in runner_of(harness).ALSO_GUARDED)]


def _empty_files(job: Job, harness: str) -> set[Path]:
    """Return the guarded files in the run's folder that are empty, as the stand-ins of a run that is under way are."""
    found = set()
    for path in _guarded(job, harness):
        with contextlib.suppress(OSError):
            if path.is_relative_to(job.cwd) and path.is_file() and not path.stat().st_size:
                found.add(path)
    return found


def prepare(job: Job, harness: str, run_folder: Path) -> None:
    """Note in the run's folder which stand-ins may appear, so that they can be cleared however the run ends.

    In a workspace they are made now, as empty folders, which git and most other tools pass over. The sandbox's own
    would be devices that cannot be opened. Anywhere else, git is told to pass over them.
    """
    missing = missing_paths(job, harness)
    (run_folder / _LIST).write_text(json.dumps([str(path) for path in missing]))
    is_workspace = job.sandbox and Path(job.cwd, ".git").is_file()
    if sys.platform == "linux" and is_workspace and job.declares("Bash"):
        for path in sorted(missing):
            if path.name == _READ_BY_GIT:
                path.touch()
            else:
                path.mkdir(exist_ok=True)
    elif sys.platform == "linux" and not is_workspace and job.declares("Bash", *EDITING_TOOLS):
        # A sandbox fails to start if it has to guard several paths in one folder that is missing.
        folders = {path.parent for path in map(Path, job.read_only) if path.parent in missing}
        folders.discard(Path(job.cwd, ".git"))
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        excludes.add(job.cwd, (missing - folders) | _empty_files(job, harness), run_folder)


def clear(run_folder: Path, *, stand_ins: bool = True) -> None:
    """Remove what a run's sandbox has left behind. Its processes must have ended."""
    helpers.remove(str(run_folder))
    excludes.remove(run_folder)
    if stand_ins:
        with contextlib.suppress(OSError, ValueError):
            remove_empty(set(map(Path, json.loads((run_folder / _LIST).read_text()))))


def remove_empty(paths: set[Path]) -> None:
    """Remove those of the paths that are empty files or folders, the innermost first."""
    for path in sorted(paths, reverse=True):
        with contextlib.suppress(OSError):
            if path.is_dir():
                path.rmdir()
            elif not path.lstat().st_size:
                path.unlink()


class Presence:
    """A lock that shows that a run is at work in a folder. Removing a stand-in would lift another run's guard there."""

    def __init__(self, folder: str) -> None:
        self._descriptor: int | None = None
        with contextlib.suppress(OSError):
            self._descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(self._descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)

    def is_alone(self) -> bool:
        try:
            if self._descriptor is not None:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
