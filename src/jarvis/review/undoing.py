"""Taking changes back out of a checkout's files. The user's index is not touched. Everything here blocks."""

import contextlib
import os
from pathlib import Path

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.review.diffs import SUBMODULE, Change, changes_between, in_checkout, shown
from jarvis.review.snapshots import Snapshot
from jarvis.review.store import Store

Entry = tuple[bytes, str, str]
"""A path with the mode and the blob that it is to have."""


def plan_undo(store: Store, root: str, now: Snapshot, base: str, tree: str, path: str | None) -> list[Entry]:
    """Return what must be written to take back the changes from `base` to `tree`, in every file or in one.

    Later changes to other lines are kept. If anything would be lost, it raises an error instead.
    """
    changes = changes_between(store, base, tree)
    if path is not None:
        named = [each for each in changes_between(store, base, tree, renames=True) if shown(each.path) == path]
        paths = {name for each in named for name in (each.old_path, each.path)}
        changes = [change for change in changes if change.path in paths]
    later = {change.path: change for change in changes_between(store, tree, now.tree)}

    entries = []
    absent = []
    for change in changes:
        since = later.get(change.path)
        if SUBMODULE in (change.old_mode, change.new_mode) or shown(change.path) in now.left_out:
            raise InvalidError(f"{shown(change.path)} is a submodule or is too large to keep. Nothing was undone.")
        if not since:
            entries.append((change.path, change.old_mode, change.old_blob))
            if not int(change.new_mode):
                absent.append(change.path)
        elif since.new_blob != change.old_blob:
            entries.append((change.path, change.old_mode, _merged(store, change, since)))
    if not entries:
        raise InvalidError("There is nothing to undo there.")
    deleted = {in_checkout(root, name) for name, mode, _ in entries if not int(mode)}
    for name in absent:
        _check_is_free(root, name, deleted)
    return entries


def write_entries(store: Store, root: str, entries: list[Entry]) -> None:
    """Delete and write the files, as a checkout would."""
    for path, mode, _ in entries:
        if not int(mode):
            file = Path(in_checkout(root, path))
            file.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.removedirs(file.parent)  # it stops at the first folder that holds anything
    written = [entry for entry in entries if int(entry[1])]
    with store.scratch() as scratch:
        store.set_entries(scratch / "index", written)
        store.git("checkout-index", "--all", "--force", cwd=root, index=scratch / "index")


def _merged(store: Store, change: Change, since: Change) -> str:
    """Return the blob of a file without one change but with a later one."""
    if all(mode.startswith("100") for mode in (change.old_mode, change.new_mode, since.new_mode)):
        with store.scratch() as scratch, contextlib.suppress(JarvisError):
            versions = {"now": since.new_blob, "changed": change.new_blob, "original": change.old_blob}
            for name, blob in versions.items():
                (scratch / name).write_bytes(store.read(blob))
            merged = store.git("merge-file", "--stdout", "--quiet", *(str(scratch / name) for name in versions))
            return store.text("hash-object", "-w", "--stdin", stdin=merged)
    raise InvalidError(f"{shown(change.path)} has changed in the same place since. Nothing was undone.")


def _check_is_free(root: str, name: bytes, deleted: set[str]) -> None:
    """Refuse to bring a file back over something that no snapshot holds, such as an ignored file."""
    path = Path(in_checkout(root, name))
    in_the_way = [str(each) for each in (path, *path.parents) if _is_file_in(root, each)]
    if path.is_dir() and not path.is_symlink():
        in_the_way += [str(each) for each in path.rglob("*") if _is_file_in(root, each)]
    for each in in_the_way:
        if each not in deleted:
            raise InvalidError(f"{shown(os.fsencode(each))} is in the way of {shown(name)}. Nothing was undone.")


def _is_file_in(root: str, path: Path) -> bool:
    return str(path).startswith(f"{root}/") and (path.is_symlink() or path.is_file())
