"""What is uncommitted in a repository. Asking changes nothing in it, and runs none of its diff or monitor programs."""

from typing import Literal

from msgspec import Struct

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.git import root_of

FileStatus = Literal["modified", "added", "deleted", "untracked", "conflicted"]

_DIFF_CHARACTERS = 1_000_000
_FILES = 2000
_STATUSES: dict[str, FileStatus] = {"?": "untracked", "U": "conflicted", "A": "added", "D": "deleted"}


class ChangedFile(Struct, frozen=True):
    path: str
    status: FileStatus


class Changes(Struct, frozen=True):
    """`diff` covers tracked files, staged or not. `cut` is set when it, or the list of files, is not whole."""

    files: list[ChangedFile]
    diff: str
    cut: bool


def changes_in(cwd: str) -> Changes | None:
    """Return the uncommitted changes around `cwd`, or None outside a repository. It blocks."""
    root = root_of(cwd)
    if not root:
        return None
    # Taking the index's lock could make the agent's own git command fail.
    git = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "diff.autoRefreshIndex=false")
    entries = run(*git, "status", "--porcelain", "-z", "--no-renames", cwd=root).split("\0")[:-1]
    files = [ChangedFile(entry[3:], _status(entry[:2])) for entry in entries]
    options = ("-c", "core.quotePath=false", "-c", "core.bigFileThreshold=4m", "diff", "--no-ext-diff", "--no-textconv")
    try:
        diff = run(*git, *options, "--no-color", "HEAD", "--", cwd=root)
    except JarvisError:  # there is no commit yet
        diff = run(*git, *options, "--no-color", "--cached", cwd=root)
    return Changes(files[:_FILES], diff[:_DIFF_CHARACTERS], len(files) > _FILES or len(diff) > _DIFF_CHARACTERS)


def _status(code: str) -> FileStatus:
    for letter, status in _STATUSES.items():
        if letter in code:
            return status
    return "modified"
