"""Taking a snapshot of a checkout, with a copy of its index. Everything here blocks."""

import contextlib
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.review.diffs import changes_between, in_checkout, shown
from jarvis.review.store import MAX_FILE_BYTES, Store
from jarvis.workspace import submodules
from jarvis.workspace.changes import record_of
from jarvis.workspace.generated import tool_made_part

MAX_NEW_FILES = 5000
MAX_BYTES = 200 << 20

_TRIES = 3
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Snapshot(NamedTuple):
    tree: str
    left_out: tuple[str, ...]
    """The changed files that are past a limit, and repositories inside the checkout."""
    operation: str | None
    """What git is in the middle of there, such as a rebase."""
    changing: tuple[str, ...]
    """The files that were written while they were read, and so may be half there."""


def take_snapshot(store: Store, root: str) -> Snapshot:
    """Return the checkout's files as a tree, without those that git ignores."""
    if not os.path.exists(f"{root}/.git"):
        raise NotFoundError(f"The worktree {root} was deleted. Its earlier turns and your comments are kept.")
    git_folder = Path(store.text("rev-parse", "--absolute-git-dir", cwd=root))
    operation = next((name for file, name in _OPERATIONS.items() if (git_folder / file).exists()), None)
    failure = None
    for _ in range(_TRIES):  # git fails on a file that shrinks or goes while it is read
        try:
            tree, left_out, changing = _write_tree(store, root, git_folder)
        except JarvisError as error:
            failure = error
        else:
            return Snapshot(tree, left_out, operation, changing)
    raise JarvisError(f"The files in {root} cannot be read, or keep changing while they are. Try again. {failure}")


def require_at_rest(snapshot: Snapshot, root: str) -> None:
    """Raise an error if git or some other program was in the middle of changing the checkout."""
    if snapshot.operation:
        raise InvalidError(f"A {snapshot.operation} is under way in {root}. Finish or abort it first.")
    if snapshot.changing:
        raise InvalidError(f"{snapshot.changing[0]} changed while it was read. Try again once it is at rest.")


def as_it_was(store: Store, root: str, tree: str, earlier: str, moment: float) -> str:
    """Return a snapshot without what was written since a moment, for which an earlier snapshot stands in.

    The agent never waits for a snapshot, so it may have begun to write before the one that opens its turn was taken.
    """
    entries = [
        (change.path, change.old_mode, change.old_blob)
        for change in changes_between(store, earlier, tree)
        if _changed_at(in_checkout(root, change.path)) >= moment
    ]
    if not entries:
        return tree
    return store.edited(tree, entries)


def _write_tree(store: Store, root: str, git_folder: Path) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """Return the tree, the files that are left out of it, and those that changed while they were read."""
    with store.scratch() as scratch:
        index = scratch / "index"
        with contextlib.suppress(FileNotFoundError):  # a new repository has none
            shutil.copy2(git_folder / "index", index)  # git needs its time to notice a file that changed just after it
        untracked = "all"
        if any(folder.resolve().is_relative_to(root) for folder in (Path.home(), store.folder)):
            untracked = "no"  # as in a repository of dotfiles, where the untracked files include the user's keys
        how = ("--porcelain", "-z", "--no-renames", f"--untracked-files={untracked}", "--ignore-submodules=dirty")
        entries = store.git("status", *how, cwd=root, index=index).split(b"\0")[:-1]
        paths, left_out = _within_limits(root, _without_set_up(store, root, entries))
        if os.path.isfile(f"{root}/.git") and os.path.exists(f"{root}/.gitmodules"):
            left_out += tuple(submodules.written(root))  # git does not look into a workspace's copies of them
        stamps = {path: _stamp_of(in_checkout(root, path)) for path in paths}
        if paths:
            how_added = ("--add", "--remove", "--replace", "-z", "--stdin")
            store.git("update-index", *how_added, cwd=root, stdin=b"\0".join(paths), index=index)
        changing = tuple(shown(path) for path in paths if _stamp_of(in_checkout(root, path)) != stamps[path])
        return store.text("write-tree", cwd=root, index=index), left_out, changing


def _without_set_up(store: Store, root: str, entries: list[bytes]) -> list[bytes]:
    """Return the entries of git's status without the files that are as a workspace's install left them."""
    if not os.path.isfile(f"{root}/.git"):
        return entries
    made = record_of(root).made
    work = []
    for entry in entries:
        name = os.fsdecode(entry[3:])
        is_made = name in made and os.path.isfile(f"{root}/{name}")
        if not is_made or store.text("hash-object", "--", name, cwd=root) != made[name].blob:
            work.append(entry)
    return work


def _within_limits(root: str, entries: list[bytes]) -> tuple[list[bytes], tuple[str, ...]]:
    """Return the paths to read again, and those that are left out."""
    paths = []
    left_out = []
    new_files = 0
    room = MAX_BYTES
    for entry in entries:
        path = entry[3:]
        is_new = entry.startswith(b"??")
        if entry[1:2] == b" " or (is_new and tool_made_part(os.fsdecode(path))):
            continue  # the index has it as it is, or it is an unignored dependency
        size = _size_of(in_checkout(root, path))
        if is_new:
            new_files += 1
        is_surplus = is_new and new_files > MAX_NEW_FILES
        is_too_large = size > min(MAX_FILE_BYTES, room) and b"U" not in entry[:2]  # no tree can hold a conflict
        if path.endswith(b"/") or is_surplus or is_too_large:
            left_out.append(shown(path))
        else:
            paths.append(path)
            room -= size
    return paths, tuple(left_out)


def _size_of(path: str) -> int:
    with contextlib.suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode):
            return status.st_size
    return 0


def _stamp_of(path: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = os.lstat(path)
        return status.st_size, status.st_mtime_ns
    return None


def _changed_at(path: str) -> float:
    """Return when a file last changed. For one that is gone, that is when the folder around it did."""
    for candidate in (Path(path), *Path(path).parents):
        with contextlib.suppress(OSError):
            return candidate.lstat().st_ctime
    return 0
