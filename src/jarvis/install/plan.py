"""Working out every change to the user's files first, then making all of them or none."""

import contextlib
import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.files import is_read_only, read_text, write_text
from jarvis.core.home import Home
from jarvis.harness.patches import OwnFile, Patch
from jarvis.install.record import Edited, Record

_NOTHING_LEFT = ("", "{}")


class Change(NamedTuple):
    path: Path
    before: str | None
    after: str | None
    original: str | None
    """The file without Jarvis's entries."""
    patches: list[Patch]
    """Those that are in the file afterwards."""
    is_ours: bool
    """The whole file is Jarvis's, so it needs no backup."""
    mode: int


def plan_changes(record: Record, wanted: Sequence[Patch], installed: Sequence[Patch]) -> list[Change]:
    """Return one change for each file, which applies the `wanted` patches and undoes other `installed` ones."""
    return [
        _plan_file(path, record, [p for p in wanted if p.path == path], [p for p in installed if p.path == path])
        for path in dict.fromkeys(patch.path for patch in (*wanted, *installed))
    ]


def _plan_file(path: Path, record: Record, wanted: list[Patch], installed: list[Patch]) -> Change:
    before = read_text(path)
    known = record.files.get(str(path))
    earlier = known.original if known else None
    with naming(path):
        if known and known.digest == _digest(before):
            original = earlier
        else:
            original = _undo(installed, before, earlier)
            if known and earlier is None and (original or "").strip() in _NOTHING_LEFT:
                original = None
        after = original
        if wanted:
            after = _undo([patch for patch in installed if patch not in wanted], before, original)
        for patch in wanted:
            after = patch.apply(after)
    first = (wanted or installed)[0]
    return Change(path, before, after, original, wanted, isinstance(first, OwnFile), first.mode)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the file's name to an error about its content."""
    try:
        yield
    except InvalidError as error:
        raise InvalidError(f"{path}, {error}. Nothing was changed; mend the file, then try again.") from error


def check_writable(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.before != change.after and is_read_only(change.path):
            raise JarvisError(
                f"{change.path} is read-only, so nothing was changed. If a tool such as Nix makes it, "
                "make the edit there: run this command with --dry-run to see it."
            )


def back_up(home: Home, record: Record, changes: Iterable[Change]) -> None:
    """Copy each file of the user's that setup has not seen in this state."""
    for change in changes:
        known = record.files.get(str(change.path))
        if change.before is not None and not change.is_ours and not (known and known.digest == _digest(change.before)):
            copy = backups_folder(home) / f"{time.strftime('%Y%m%d-%H%M%S')}-{_digest(change.before)[:6]}"
            copy.mkdir(parents=True, exist_ok=True)
            write_text(copy / change.path.name, change.before)


def backups_folder(home: Home) -> Path:
    return home.root / "backups"


def note_changes(record: Record, changes: Iterable[Change]) -> None:
    """Record changes before they are made, so that teardown can finish a setup that was cut short."""
    for change in changes:
        if change.patches and not change.is_ours:
            record.files[str(change.path)] = Edited(change.original, _digest(change.after))
        else:
            record.files.pop(str(change.path), None)
        missing = [str(folder) for folder in change.path.parents if change.patches and not folder.exists()]
        record.created_folders = sorted({*record.created_folders, *missing})


def note_completion(record: Record, change: Change, patch: Patch) -> None:
    """Count the file's present text as setup's own, unless something besides `patch` has changed it too."""
    text = read_text(change.path)
    now = _undo([patch], text, None) or ""
    planned = _undo([patch], change.after, None) or ""
    if now.split() == planned.split():
        record.files[str(change.path)].digest = _digest(text)


def make_changes(record: Record, changes: Iterable[Change]) -> None:
    """Write the changes. If one fails, those already made are taken back."""
    with contextlib.ExitStack() as undo:
        for change in changes:
            if change.before == change.after:
                continue
            if read_text(change.path) != change.before:
                raise JarvisError(f"{change.path} was changed by another program just now. Try again.")
            undo.callback(_put, record, change, change.before)
            _put(record, change, change.after)
        undo.pop_all()


def _put(record: Record, change: Change, text: str | None) -> None:
    if text is None:
        if change.is_ours:
            change.path.unlink(missing_ok=True)
        else:
            change.path.resolve().unlink(missing_ok=True)  # the user's link stays
        for folder in change.path.parents:
            if any(map(folder.is_relative_to, record.created_folders)):
                with contextlib.suppress(OSError):  # it holds something else
                    folder.rmdir()
    elif text != read_text(change.path):
        change.path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_text(change.path, text, change.mode)


def _undo(patches: Iterable[Patch], text: str | None, original: str | None) -> str | None:
    for patch in patches:
        if text is not None:
            text = patch.undo(text, original)
    return text


def _digest(text: str | None) -> str:
    if text is None:
        return ""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
