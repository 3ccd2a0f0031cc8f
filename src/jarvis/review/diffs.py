"""The one diff: what differs between two trees. Everything here blocks."""

import os
import re
from typing import Literal, NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.review.model import FileDiff
from jarvis.review.store import Store

MAX_FILES = 3000
SUBMODULE = "160000"

_FOLDED_LINES = 1500
_FOLDED_BYTES = 200_000
_SENT_BYTES = 4_000_000
_PLAIN = ("-r", "--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")
_LOCK_FILE = re.compile(r"(\.lockb?|[-.]lock\.(json|ya?ml)|(^|/)go\.sum|shrinkwrap\.json|\.min\.(js|css))$")
_STATUSES: dict[str, Literal["added", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}


class Change(NamedTuple):
    """One line of git's raw diff. On a side where the file is missing, its mode and blob are all zeros."""

    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    letter: str
    old_path: bytes
    path: bytes


def shown(path: bytes) -> str:
    """Return a path as text. A byte that is not UTF-8 is written as an escape."""
    return path.decode(errors="backslashreplace")


def changes_between(store: Store, base: str, tree: str, *, renames: bool = False) -> list[Change]:
    """Return the files that differ, without their hunks."""
    how = "-M" if renames else "--no-renames"
    return _parse_raw(_diff_tree(store, "-z", "--raw", how, base, tree))[0]


def unified(store: Store, base: str, tree: str) -> bytes:
    """Return the diff as `git apply` takes it."""
    return _diff_tree(store, "--patch", "--binary", "-M", base, tree)


def files_between(store: Store, base: str, tree: str, only: str | None = None) -> list[FileDiff]:
    """Return each changed file with its hunks. Those of folded files are left out, unless `only` names the file."""
    files = []
    room = _SENT_BYTES
    for change, patch in patches_between(store, base, tree):
        path = shown(change.path)
        if only not in (None, path):
            continue
        start = patch.find(b"\n@@ ")
        hunks = b""
        if start >= 0:
            hunks = patch[start + 1 :]
        added = hunks.count(b"\n+")
        removed = hunks.count(b"\n-")
        folded = added + removed > _FOLDED_LINES or len(hunks) > _FOLDED_BYTES or bool(_LOCK_FILE.search(path))
        text = None
        if only or (not folded and len(hunks) <= room):
            text = hunks.decode(errors="replace")
            room -= len(hunks)
        file = FileDiff(
            path=path,
            old_path=shown(change.old_path),
            status=_STATUSES.get(change.letter, "modified"),
            old_blob=_blob(change.old_mode, change.old_blob),
            new_blob=_blob(change.new_mode, change.new_blob),
            old_mode=change.old_mode,
            new_mode=change.new_mode,
            added=added,
            removed=removed,
            binary=not hunks and b"\nBinary files " in patch,
            folded=folded,
            patch=text,
        )
        files.append(file)
    return files


def patches_between(store: Store, base: str, tree: str, context: int = 3) -> list[tuple[Change, bytes]]:
    """Return each changed file with its patch. They are matched by their order, so no file name is ever parsed."""
    changes, rest = _parse_raw(_diff_tree(store, "-z", "--raw", "--patch", f"-U{context}", "-M", base, tree))
    parts = iter((b"\n" + rest).split(b"\ndiff --git ")[1:])
    patches = []
    for change in changes:
        patch = next(parts)
        if change.letter == "T":  # git writes a file that became a link as a deletion and then an addition
            _, mark, hunks = next(parts).partition(b"\n@@ ")
            patch += mark + hunks
        patches.append((change, patch.removesuffix(b"\n")))
    return patches


def on_new_base(store: Store, earlier: str, old_base: str, new_base: str) -> str:
    """Return an earlier tree with the files that the target has brought since, which are not the agent's work."""
    brought = changes_between(store, old_base, new_base)
    if not brought:
        return earlier
    own = {change.path for change in changes_between(store, old_base, earlier)}
    entries = [(change.path, change.new_mode, change.new_blob) for change in brought if change.path not in own]
    return store.edited(earlier, entries)


def in_checkout(root: str, path: bytes) -> str:
    return os.path.join(root, os.fsdecode(path))


def _blob(mode: str, blob: str) -> str | None:
    if not int(mode) or mode == SUBMODULE:
        return None
    return blob


def _diff_tree(store: Store, *arguments: str) -> bytes:
    try:
        return store.git("diff-tree", *_PLAIN, "--no-abbrev", *arguments)
    except JarvisError as error:
        raise JarvisError(f"Those changes cannot be read. Git may have pruned a commit of theirs. {error}") from error


def _parse_raw(output: bytes) -> tuple[list[Change], bytes]:
    """Return the changes at the start of git's output, and what follows them."""
    changes = []
    at = 0

    def field() -> bytes:
        nonlocal at
        start = at
        at = output.index(b"\0", start) + 1
        return output[start : at - 1]

    while output.startswith(b":", at):
        old_mode, new_mode, old_blob, new_blob, status = field()[1:].decode().split()
        old_path = field()
        path = old_path
        if status.startswith("R"):
            path = field()
        changes.append(Change(old_mode, new_mode, old_blob, new_blob, status[0], old_path, path))
    return changes, output[at:].removeprefix(b"\0")
