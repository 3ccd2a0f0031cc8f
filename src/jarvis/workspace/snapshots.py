"""A copy of what a project's install made, from which its next workspace is filled. It blocks."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.workspace.folders import copy_tree, is_inside, remove_tree

_KEPT = 2


class _Manifest(msgspec.Struct, frozen=True):
    entries: list[str]
    places: dict[str, str]
    """The absolute paths that it was installed with, by name."""
    to_relocate: list[str]
    """The text files and links that hold one of those paths, such as a virtual environment's scripts."""


def has_snapshot(store: Path, key: str) -> bool:
    return (store / "snapshots" / key).exists()


def save_snapshot(store: Path, key: str, entries: Sequence[str], places: Mapping[str, str]) -> None:
    """Copy these entries of the folder `places["folder"]`, and drop the project's older snapshots."""
    (store / "snapshots").mkdir(exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=store))
    files = draft / "files"
    files.mkdir()
    try:
        _copy_entries(Path(places["folder"]), files, entries)
        manifest = _Manifest(list(entries), dict(places), _mentioning(files, list(places.values())))
        (draft / "manifest.json").write_text(json.dumps(msgspec.to_builtins(manifest)))
        with contextlib.suppress(OSError):  # another check was first
            draft.rename(store / "snapshots" / key)
    finally:
        remove_tree(draft)
    for old in sorted((store / "snapshots").iterdir(), key=os.path.getmtime)[:-_KEPT]:
        (old / "manifest.json").unlink(missing_ok=True)
        remove_tree(old)


def restore_snapshot(store: Path, key: str, places: Mapping[str, str]) -> bool:
    """Fill the folder `places["folder"]` from a snapshot. Return false if it must be installed after all."""
    snapshot = store / "snapshots" / key
    folder = Path(places["folder"])
    manifest = read_json(snapshot / "manifest.json", _Manifest)
    if manifest is None:
        return False
    if any(os.path.lexists(folder / entry) or not is_inside(folder, entry) for entry in manifest.entries):
        return False
    moves = {os.fsencode(old): os.fsencode(places[name]) for name, old in manifest.places.items()}
    try:
        _copy_entries(snapshot / "files", folder, manifest.entries)
        for name in manifest.to_relocate:
            _relocate(folder / name, moves)
    except (JarvisError, OSError):
        for entry in manifest.entries:
            remove_tree(folder / entry)
        return False
    return True


def _copy_entries(source: Path, destination: Path, entries: Sequence[str]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda entry: copy_tree(source / entry, destination / entry), entries))


def _mentioning(root: Path, texts: Sequence[str]) -> list[str]:
    search = 'grep -r -l -I -F --null "$@" . || test $? = 1'
    patterns = (word for text in texts for word in ("-e", text))
    found = run("/bin/sh", "-c", search, "sh", *patterns, cwd=root, env={"PATH": os.defpath}, timeout=3600)
    names = found.split("\0")[:-1]
    for link in run("find", ".", "-type", "l", "-print0", cwd=root, timeout=3600).split("\0")[:-1]:
        if os.readlink(root / link).startswith(tuple(texts)):
            names.append(link)
    return names


def _relocate(path: Path, moves: Mapping[bytes, bytes]) -> None:
    pattern = re.compile(b"|".join(map(re.escape, moves)))

    def moved(text: bytes) -> bytes:
        return pattern.sub(lambda found: moves[found[0]], text)

    if path.is_symlink():
        target = moved(os.fsencode(os.readlink(path)))
        path.unlink()
        path.symlink_to(os.fsdecode(target))
    else:
        path.write_bytes(moved(path.read_bytes()))
