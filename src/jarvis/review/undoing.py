"""Taking changes back out of a checkout's files. The user's index is not touched. Everything here blocks."""

import contextlib
import os
import stat
from pathlib import Path

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.review.diffs import SUBMODULE, Change, changes_between, in_checkout, shown
from jarvis.review.snapshots import Snapshot
from jarvis.review.store import Store
from jarvis.workspace.git import common_folder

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
    else:
        ignored = _ignored_before(store, root, base, changes)
        changes = [change for change in changes if change.path not in ignored]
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
    _rehearse(store, root, now, entries)
    return entries


def write_entries(store: Store, root: str, entries: list[Entry]) -> None:
    """Delete and write the files, as a checkout would, but with the permissions and line ends that they have."""
    files = [Path(in_checkout(root, path)) for path, mode, _ in entries if mode.startswith("100")]
    modes = {file: file.stat().st_mode for file in files if _is_plain(file)}
    converted = {file for file in modes if _is_converted(store, root, file)}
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
    for file, old_mode in modes.items():
        if file in converted:
            file.write_bytes(_with_lf(file.read_bytes()).replace(b"\n", b"\r\n"))
        mode_bits = old_mode & 0o666
        if file.stat().st_mode & stat.S_IXUSR:
            mode_bits |= (mode_bits & 0o444) >> 2  # whoever may read it may run it
        file.chmod(mode_bits)


def _ignored_before(store: Store, root: str, base: str, changes: list[Change]) -> set[bytes]:
    """Return the files that may only look new, because the `.gitignore` files of `base` hid them."""
    if not any(os.path.basename(change.path) == b".gitignore" for change in changes):
        return set()
    added = [(change.path, change.new_mode, change.new_blob) for change in changes if change.letter == "A"]
    with store.scratch() as scratch:
        index = scratch / "index"
        store.git("read-tree", base, index=index)
        names = store.git("ls-files", "-z", index=index).split(b"\0")
        rules = b"\0".join(name for name in names if os.path.basename(name) == b".gitignore")
        store.git("checkout-index", f"--prefix={scratch}/tree/", "-z", "--stdin", cwd=root, stdin=rules, index=index)
        (scratch / "tree").mkdir(exist_ok=True)
        store.set_entries(scratch / "added", added)
        where = (f"--git-dir={common_folder(root)}", "--work-tree=.")
        how = ("-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore")
        ignored = store.git(*where, "ls-files", *how, cwd=f"{scratch}/tree", index=scratch / "added")
    return set(ignored.split(b"\0"))


def _rehearse(store: Store, root: str, now: Snapshot, entries: list[Entry]) -> None:
    """Raise an error unless git can write the files, and could write back those that they replace.

    A snapshot lacks what a filter strips, and the edits to a file that git was told to assume unchanged.
    """
    try:
        replaced = changes_between(store, now.tree, store.edited(now.tree, entries))
        current = [(each.path, each.old_mode, each.old_blob) for each in replaced if each.old_mode.startswith("100")]
        with store.scratch() as scratch:
            for side, files in (("next", [entry for entry in entries if int(entry[1])]), ("now", current)):
                index = scratch / f"{side}.index"
                store.set_entries(index, files)
                store.git("checkout-index", "--all", f"--prefix={scratch}/{side}/", cwd=root, index=index)
            for name, _, _ in current:
                file = Path(in_checkout(root, name))
                copy = Path(in_checkout(f"{scratch}/now", name))
                if _is_plain(file) and _with_lf(file.read_bytes()) != _with_lf(copy.read_bytes()):
                    raise InvalidError(f"{shown(name)} holds changes that git does not see, which would be lost.")
    except JarvisError as error:
        raise InvalidError(f"Nothing was undone. {error}") from error


def _is_converted(store: Store, root: str, file: Path) -> bool:
    """Return whether all of a file's lines end in CRLF, and git stores them otherwise."""
    content = file.read_bytes()
    if b"\r\n" not in content or content.count(b"\n") != content.count(b"\r\n"):
        return False
    hashing = ("hash-object", "--stdin", f"--path={file.relative_to(root)}")
    return store.git(*hashing, cwd=root, stdin=content) == store.git(*hashing, cwd=root, stdin=_with_lf(content))


def _with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _is_plain(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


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
