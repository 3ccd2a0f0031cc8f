"""Where a project's caches and copies are kept, and copying and deleting whole folders. It blocks."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.home import Home
from jarvis.sessions.state import digest


def store_path(home: Home, repository: str) -> Path:
    """Return the folder for all that can be made again for this project: its caches, snapshots and benches."""
    return home.root.resolve() / "workspaces" / digest(repository)


def store_of(home: Home, repository: str) -> Path:
    """Make the project's store if it is missing, and note that it is in use."""
    store = store_path(home, repository)
    store.mkdir(parents=True, exist_ok=True)
    os.utime(store)
    return store


def copy_tree(source: Path, destination: Path) -> None:
    """Copy a file or a folder with its modes and times. A file system that can share the blocks does so."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "darwin":
        run("/bin/cp", "-RPpc", source, destination, timeout=3600)
    else:
        run("cp", "-a", "--reflink=auto", source, destination, timeout=3600)


def remove_tree(path: Path) -> None:
    """Delete a file or a folder, also one that a tool has made read-only, as Go does with its modules."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if not path.exists():
        return
    with contextlib.suppress(OSError):
        path.chmod(0o700)
        for place, names, _ in os.walk(path):
            for folder in (Path(place, name) for name in names):
                if not folder.is_symlink():
                    folder.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)


def is_inside(folder: Path, name: str) -> bool:
    """Return whether a relative path stays in the folder. A link on its way could lead anywhere."""
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())
