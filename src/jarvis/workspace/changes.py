"""Staging the work in a workspace, without what its checkout and its set-up made or rewrote. It blocks.

A record of what they did is kept in git's folder for the worktree, which no run can write.
"""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.files import write_text
from jarvis.core.jsonfile import read_json
from jarvis.workspace import submodules
from jarvis.workspace.generated import is_compiled, is_source, is_usual_output, tool_made_part
from jarvis.workspace.git import git, paths
from jarvis.workspace.merging import marked_files

_FILE_MODES = ("100644", "100755")
_MOST_IGNORED_SOURCES = 200


class Entry(NamedTuple):
    """A file as git's index has it. One that is missing has a mode of zeros."""

    mode: str
    blob: str


class Record(msgspec.Struct, frozen=True):
    is_setting_up: bool = False
    """While it is true, nothing that differs from HEAD is work."""
    made: dict[str, Entry] = {}
    """The files that differed from HEAD after the set-up."""
    ignored: tuple[str, ...] = ()
    """The ignored files and folders that the set-up made."""
    rewritten: tuple[str, ...] = ()
    """The tracked files that are changed whatever the work is: by a checkout, or by a set-up of the target."""
    knows_set_up: bool = False
    """Whether `rewritten` covers the set-up yet."""
    installed: str | None = None
    """The key of the dependencies that are installed."""


class Staged(NamedTuple):
    tree: str
    nested: list[str]
    """Repositories of their own, which cannot be committed."""
    left_out: list[str]
    """What may be somebody's work, but was taken for a tool's. A build's output folder ends in a slash."""


def record_of(folder: str) -> Record:
    return read_json(_record_path(folder), Record) or Record()


def set_up_at(folder: str) -> float:
    """Return when the set-up last ended."""
    return _record_path(folder).stat().st_mtime


def note_installed(folder: str, key: str | None) -> None:
    _save_record(folder, replace(record_of(folder), installed=key))


def begin_set_up(folder: str) -> None:
    """Note that what happens next is not work. All work must have been committed."""
    _save_record(folder, replace(record_of(folder), is_setting_up=True))


def end_set_up(folder: str, ignored_before: Sequence[str] | None = None, *, has_work: bool = False) -> None:
    """Record what now differs from HEAD. After a set-up command, also the ignored paths that are new since before it.

    A tracked file that the set-up rewrites only because of the work, such as a lock file, is part of the work.
    """
    record = record_of(folder)
    if ignored_before is not None:
        new = set(ignored_entries(folder)).difference(ignored_before)
        record = replace(record, ignored=tuple(sorted(new.union(record.ignored))))
    _add_all(folder, record)
    differences = _differences(folder)
    _set_entries(folder, {name: old for name, (old, _) in differences.items()})

    tracked = {name for name, (old, _) in differences.items() if int(old.mode)}
    work = set()
    if has_work and record.knows_set_up:
        work = tracked.difference(record.rewritten)
    if has_work and tracked:  # an installer may have resolved a conflict
        work.update(marked_files(folder, git(folder, "hash-object", "-t", "tree", "--stdin"), "HEAD", tracked))
    record = replace(
        record,
        is_setting_up=False,
        made={name: new for name, (_, new) in differences.items() if name not in work},
        rewritten=tuple(sorted((tracked - work).union(record.rewritten))),
        knows_set_up=record.knows_set_up or ignored_before is not None,
    )
    _save_record(folder, record)


def stage(folder: str, known_outputs: Sequence[str] = ()) -> Staged:
    """Put the work in the index, and return its tree.

    New source files that git ignores are added too, unless they are in `known_outputs` or look like a build's output.
    """
    record = record_of(folder)
    if record.is_setting_up:
        return Staged(git(folder, "rev-parse", "HEAD^{tree}"), [], [])
    nested = _add_all(folder, record)
    sources, left_out = _ignored_sources(folder, record, known_outputs)
    if sources:
        git(folder, "update-index", "--add", "-z", "--stdin", stdin="\0".join(sources))

    corrected = {}
    for name, (committed, current) in _differences(folder).items():
        made = record.made.get(name)
        if made is None:
            continue
        if made == current:
            corrected[name] = committed
        elif not int(committed.mode):
            corrected[name] = committed
            left_out.append(name)
        else:
            corrected[name] = _without_set_up(folder, committed, made, current)
    _set_entries(folder, corrected)
    return Staged(git(folder, "write-tree"), nested, left_out)


def remove_made_files(folder: str) -> None:
    """Delete the untracked files that the set-up made. One would stop a merge that brings a file of its name."""
    for name in set(_untracked(folder)).intersection(record_of(folder).made):
        Path(folder, name).unlink()
        note_installed(folder, None)


def has_uncommitted_work(folder: str) -> bool:
    """Return whether the workspace holds anything but HEAD, ignored files and what its set-up made."""
    record = record_of(folder)
    untracked = _untracked(folder)
    changed = paths(folder, "diff", "--name-only", "--no-renames", "HEAD", "--")
    tool_made = _tool_made(folder, untracked, record)
    names = [*changed, *(name for name in untracked if not _is_under(name, tool_made))]
    if not set(names) <= set(record.made):
        return True
    return bool(names) and stage(folder).tree != git(folder, "rev-parse", "HEAD^{tree}")


def ignored_entries(folder: str) -> list[str]:
    """Return the paths that an ignore rule matches. A folder is one entry, with no slash at its end."""
    how = ("--porcelain", "--no-renames", "--ignore-submodules", "--untracked-files=all", "--ignored=matching")
    return [entry[3:].rstrip("/") for entry in paths(folder, "status", *how) if entry.startswith("!! ")]


def _record_path(folder: str) -> Path:
    return Path(git(folder, "rev-parse", "--absolute-git-dir"), "jarvis-workspace.json")


def _save_record(folder: str, record: Record) -> None:
    write_text(_record_path(folder), msgspec.json.encode(record).decode())


def _untracked(folder: str) -> list[str]:
    return paths(folder, "ls-files", "--others", "--exclude-standard")


def _add_all(folder: str, record: Record) -> list[str]:
    """Add all but what tools made, and return the nested repositories.

    Git would run a nested repository's own programs to look inside it, so none is added or looked at.
    """
    untracked = _untracked(folder)
    tool_made = _tool_made(folder, untracked, record)
    nested = [name.rstrip("/") for name in untracked if name.endswith("/") and not _is_under(name, tool_made)]
    excluded = (f":(exclude,literal){name}" for name in (*nested, *tool_made, *submodules.pins(folder)))
    git(folder, "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul", stdin="\0".join((".", *excluded)))
    return nested


def _tool_made(folder: str, untracked: Sequence[str], record: Record) -> set[str]:
    """Return the untracked paths that are no work, even in a project that does not ignore them."""
    folders = {str(parent) for name in untracked for parent in PurePosixPath(name).parents}
    found = {part for part in map(tool_made_part, (*folders, *untracked)) if part}
    found |= folders.union(untracked).intersection(record.ignored)  # the worker has changed a .gitignore
    if not found:
        return found
    # A project may keep such a folder on purpose, as a test's fixture.
    return found.difference(paths(folder, "ls-tree", "-r", "-t", "--name-only", "HEAD"))


def _is_under(name: str, entries: set[str]) -> bool:
    path = PurePosixPath(name)
    return any(str(each) in entries for each in (path, *path.parents))


def _ignored_sources(folder: str, record: Record, known_outputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the new files that git ignores: those that look like work, and what is left out though it may be work."""
    root = Path(folder)
    not_work = {*record.ignored, *submodules.pins(folder)}
    outputs = set(known_outputs)
    work: list[str] = []
    left_out: list[str] = []
    for entry in ignored_entries(folder):
        if tool_made_part(entry) or _is_under(entry, not_work):
            continue
        for name in _files_in(root, entry):
            if is_compiled(name) or _is_under(name, not_work):
                continue
            if _is_under(name, outputs) or is_usual_output(root, name):
                if name != entry:
                    left_out.append(f"{entry}/")
                break
            if is_source(name):
                work.append(name)
            else:
                left_out.append(name)
    if len(work) > _MOST_IGNORED_SOURCES:
        return [], [*work, *left_out]
    return work, left_out


def _files_in(root: Path, entry: str) -> Iterator[str]:
    if (root / entry).is_symlink():
        return
    if (root / entry).is_file():
        yield entry
    for place, folders, files in os.walk(root / entry):
        if ".git" in (*folders, *files) or "CACHEDIR.TAG" in files or "pyvenv.cfg" in files:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not tool_made_part(name))
        yield from (os.path.relpath(f"{place}/{name}", root) for name in sorted(files))


def _differences(folder: str) -> dict[str, tuple[Entry, Entry]]:
    """Return each file that differs between HEAD and the index, with its entry in both."""
    fields = paths(folder, "diff-index", "--cached", "--raw", "--no-renames", "HEAD", "--")
    differences = {}
    for description, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = description.removeprefix(":").split()
        differences[name] = (Entry(old_mode, old_blob), Entry(new_mode, new_blob))
    return differences


def _set_entries(folder: str, entries: dict[str, Entry]) -> None:
    if entries:
        lines = "".join(f"{entry.mode} {entry.blob}\t{name}\0" for name, entry in entries.items())
        git(folder, "update-index", "-z", "--index-info", stdin=lines)


def _without_set_up(folder: str, committed: Entry, made: Entry, current: Entry) -> Entry:
    """Return a file that both the set-up and the worker changed, with the worker's edits alone if they stand apart."""
    if not all(entry.mode in _FILE_MODES for entry in (committed, made, current)):
        return current
    with tempfile.TemporaryDirectory() as scratch, contextlib.suppress(JarvisError):
        git_folder = f"--git-dir={git(folder, 'rev-parse', '--absolute-git-dir')}"
        ours, base, theirs = (git(scratch, git_folder, "unpack-file", each.blob) for each in (committed, made, current))
        git(scratch, "merge-file", "--quiet", ours, base, theirs)
        blob = git(scratch, git_folder, "hash-object", "-w", "--no-filters", ours)
        return Entry(committed.mode if made.mode == current.mode else current.mode, blob)
    return current
