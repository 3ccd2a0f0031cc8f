"""A sandbox guards a path that does not exist by mounting over an empty stand-in, which stays if it is killed."""

import contextlib
from pathlib import Path

from jarvis.harness.runner import Job, runner_of


def missing_paths(job: Job, harness: str) -> set[Path]:
    """The guarded names at the top of the run's folder that do not exist."""
    own = (f"{job.cwd}/{name}" for name in runner_of(harness).ALSO_GUARDED)
    inside = (Path(path).relative_to(job.cwd) for path in (*job.read_only, *own) if path.startswith(f"{job.cwd}/"))
    return {top for path in inside if not (top := Path(job.cwd, path.parts[0])).exists()}


def remove_empty(paths: set[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            if path.is_dir():
                path.rmdir()
            elif not path.lstat().st_size:
                path.unlink()
