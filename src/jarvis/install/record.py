"""What setup did, so that upkeep can repeat it and teardown can undo it."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from jarvis import __version__
from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.core.locks import folder_lock


class Target(msgspec.Struct):
    """One config folder of one harness."""

    harness: str
    folder: str
    program: str | None = None
    options: list[str] = []
    stamp: str = ""
    """What `current_stamp` was at the last setup."""

    def is_same(self, other: "Target") -> bool:
        return self.harness == other.harness and Path(self.folder).resolve() == Path(other.folder).resolve()

    def find_program(self, home: Home) -> str | None:
        """Return the program where setup found it, or else on PATH. The daemon's may be shorter than the user's."""
        if self.program and shutil.which(self.program):
            return self.program
        return find_on_path(home, self.harness)

    def current_stamp(self, home: Home) -> str:
        """Return a value that changes when the program or Jarvis is installed anew."""
        files = (os.stat(path) for path in (__file__, self.find_program(home)) if path)
        return " ".join((__version__, *(f"{file.st_size}:{file.st_ctime_ns}" for file in files)))


class Edited(msgspec.Struct):
    """One of the user's files."""

    original: str | None
    """Its text without Jarvis's entries; None if setup created it."""
    digest: str
    """Of the text that setup left, to tell whether anyone has changed it since."""


class Record(msgspec.Struct):
    targets: list[Target] = []
    skipped: list[str] = []
    """Harnesses that the user left out."""
    shell_files: list[str] = []
    """Start-up files that put the tmux shim on PATH."""
    files: dict[str, Edited] = {}
    created_folders: list[str] = []


def record_path(home: Home) -> Path:
    return home.setup_record


def shims_folder(home: Home) -> Path:
    return home.root / "shims"


def find_on_path(home: Home, program: str) -> str | None:
    """Return the real program on PATH, and never Jarvis's shim for it."""
    folders = (folder for folder in os.get_exec_path() if Path(folder) != shims_folder(home))
    found = shutil.which(program, path=os.pathsep.join(folders))
    if not found:
        return None
    return os.path.abspath(found)


def read_record(home: Home) -> Record | None:
    """Return the record of setup, or None unless Jarvis is set up."""
    return read_json(record_path(home), Record, exact=True)


def write_record(home: Home, record: Record) -> None:
    text = json.dumps(msgspec.to_builtins(record), indent=2) + "\n"
    if text != read_text(record_path(home)):
        write_text(record_path(home), text)


@contextlib.contextmanager
def locked(home: Home) -> Iterator[None]:
    """Hold the lock by which setup, teardown and upkeep take turns."""
    if not home.root.exists():
        yield
        return
    with folder_lock(home.root):
        yield
