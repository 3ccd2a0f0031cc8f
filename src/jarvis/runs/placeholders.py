"""A sandbox guards a path that does not exist by mounting over an empty stand-in, which stays if it is killed."""

import contextlib
import fcntl
import json
import os
import sys
from pathlib import Path

from jarvis.harness import helpers
from jarvis.harness.runner import Job, runner_of

_LIST = "placeholders.json"
_READ_BY_GIT = ".gitmodules"


def missing_paths(job: Job, harness: str) -> set[Path]:
    """Return the guarded paths in the run's folder that do not exist, with the missing folders above them."""
    cwd = Path(job.cwd)
    guarded = [*map(Path, job.read_only), *(cwd / name for name in runner_of(harness).ALSO_GUARDED)]
    steps = {step for path in guarded for step in (path, *path.parents) if cwd in step.parents}
    return {step for step in steps if not os.path.lexists(step) and step.resolve().is_relative_to(cwd.resolve())}


def prepare(job: Job, harness: str, run_folder: Path) -> None:
    """Note in the run's folder which stand-ins may appear, so that they can be cleared however the run ends.

    In a workspace they are made now, as empty folders, which git and most other tools pass over. The sandbox's own
    would be devices that cannot be opened.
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


def clear(run_folder: Path, *, stand_ins: bool = True) -> None:
    """Remove what a run's sandbox has left behind. Its processes must have ended."""
    helpers.remove(str(run_folder))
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
    """Shows that a run is at work in a folder. Removing a stand-in would lift the guard of another run there."""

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
