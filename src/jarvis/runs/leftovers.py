"""The stand-ins that a sandbox puts in a repository's `.git` and main checkout, whichever worktree it runs in.

All the runs in a repository share them, so the last one to end removes them.
"""

import contextlib
import hashlib
import json
import sys
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.harness.runner import Job, runner_of
from jarvis.harness.toolnames import EDITING_TOOLS
from jarvis.runs.placeholders import Presence, missing_paths, missing_under, remove_empty
from jarvis.workspace.git import git

_LINK = "repository"


def expect(home: Home, job: Job, harness: str, run_folder: Path) -> Presence | None:
    """Note which of them are missing now, in a list that outlasts the run. Return its presence in the repository."""
    names: tuple[str, ...] = ()
    if sys.platform == "linux" and job.declares("Bash"):
        names = runner_of(harness).GUARDED_IN_REPOSITORY
    writes_checkout = job.declares("Bash", *EDITING_TOOLS) and not Path(job.cwd, ".git").is_file()
    if not names and not writes_checkout:
        return None
    try:
        found = git(job.cwd, "rev-parse", "--git-common-dir", "--git-dir")
        common, own = (Path(job.cwd, line).resolve() for line in found.splitlines())
    except (OSError, JarvisError, ValueError):  # it is no repository
        return None
    presence = Presence(str(common))
    with contextlib.suppress(OSError):
        (run_folder / _LINK).symlink_to(common)
        lists = _lists(home, common)
        lists.mkdir(parents=True, exist_ok=True)
        missing = _missing(names, common, own)
        if writes_checkout:  # a later run finds its stand-ins there, and so does not note them
            missing |= missing_paths(job, harness)
        (lists / run_folder.name).write_text(json.dumps([str(path) for path in missing]))
    return presence


def clear(home: Home, run_folder: Path, presence: Presence | None = None) -> None:
    """Remove those that are still empty, unless another run is at work in the repository.

    A run whose supervisor was killed has no presence any more.
    """
    if not (run_folder / _LINK).is_symlink():
        return
    common = (run_folder / _LINK).readlink()
    with contextlib.closing(presence or Presence(str(common))) as held:
        if not held.is_alone():
            return
        paths: set[Path] = set()
        for file in _lists(home, common).glob("*"):
            with contextlib.suppress(OSError, ValueError):
                text = file.read_text()
                file.unlink()
                paths.update(map(Path, json.loads(text)))
        remove_empty(paths)


def _lists(home: Home, common: Path) -> Path:
    return home.root / "private" / "stand-ins" / hashlib.sha256(bytes(common)).hexdigest()[:16]


def _missing(names: tuple[str, ...], common: Path, own: Path) -> set[Path]:
    missing: set[Path] = set()
    for name in names:
        if name.startswith(".git/"):
            for folder in (common, own):
                missing |= missing_under(folder, [folder / name.removeprefix(".git/")])
        elif common.name == ".git":
            missing |= missing_under(common.parent, [common.parent / name])
    return missing
