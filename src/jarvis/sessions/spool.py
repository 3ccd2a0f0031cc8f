"""The folder where the hook script leaves its events, one file each. docs/architecture.md gives the format."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jarvis.harness.hooks import Hook, Waiter

PAYLOAD_BYTES = 16 << 20
_ENDING_BYTES = 200  # room for what the hook adds
_UNFINISHED_SECONDS = 60


class Entry(NamedTuple):
    written_ns: int
    pid: int
    name: str
    size: int

    @property
    def key(self) -> str:
        return f"{self.name}-{self.written_ns}"


class Spool:
    def __init__(self, folder: Path, report: Callable[[str], None]) -> None:
        self._folder = folder
        self._report = report
        self._unfinished_since: dict[str, float] = {}
        self._answers = folder.with_suffix(".answers")
        self._bell = folder.with_suffix(".bell")
        self._rung = folder.with_suffix(".rung")
        self._tally = folder.with_suffix(".tally")
        self._gap = folder.with_suffix(".gap")

    def open_bell(self) -> int:
        """Return a descriptor that becomes readable when a hook has run."""
        if not self._bell.is_fifo():
            self._bell.unlink(missing_ok=True)
            os.mkfifo(self._bell, 0o600)
        return os.open(self._bell, os.O_RDWR | os.O_NONBLOCK)

    def scan(self) -> list[Entry]:
        """Return the spool's entries, oldest first. File times are coarse, so pids break ties."""
        self._rung.unlink(missing_ok=True)
        self._tally.unlink(missing_ok=True)
        if not self._folder.is_dir():  # deleted by hand; the hook has left a gap meanwhile
            for folder in (self._folder, self._answers):
                with contextlib.suppress(FileExistsError):
                    folder.mkdir(mode=0o700)
        entries = []
        with os.scandir(self._folder) as files:
            for file in files:
                with contextlib.suppress(FileNotFoundError):
                    if not file.is_file():  # no hook wrote it, and reading a pipe would block
                        continue
                    stat = file.stat()
                    prefix = file.name.partition(".")[0]
                    pid = int(prefix) if prefix.isdecimal() else 0
                    entries.append(Entry(stat.st_mtime_ns, pid, file.name, stat.st_size))
        for gone in self._unfinished_since.keys() - (entry.key for entry in entries):
            del self._unfinished_since[gone]
        return sorted(entries)

    def read(self, entry: Entry) -> Hook | None:
        """Return an entry's hook call, or None if it is unfinished. A useless file is reported and deleted."""
        if entry.size > PAYLOAD_BYTES + _ENDING_BYTES:
            self._skip(entry, f"Skipped a hook payload of more than {PAYLOAD_BYTES >> 20} MiB.")
            return None
        path = self._folder / entry.name
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            self._report(f"Cannot read {path}: {error.strerror}.")
            return None
        if len(data) != entry.size:
            return None  # it grew since the scan, so its key is out of date; its ring is still to come
        hook = Hook.parse(data, entry.written_ns / 1e9, entry.key, self._answers)
        if hook:
            return hook
        # Not by the file's age: when the clock jumps ahead, one that is being written would look old.
        now = time.monotonic()
        if now - self._unfinished_since.setdefault(entry.key, now) > _UNFINISHED_SECONDS:
            self._skip(entry, "Skipped a hook event that was never finished.")
        return None

    def remove(self, entry: Entry) -> None:
        (self._folder / entry.name).unlink(missing_ok=True)

    def take_gap(self) -> float | None:
        """Return when the hook first had to drop an event, if it has since this was last asked."""
        try:
            since = self._gap.stat().st_mtime
        except FileNotFoundError:
            return None
        self._gap.unlink()
        return since

    def sweep_answers(self) -> None:
        """Delete the pipes of hooks that were killed while they waited."""
        for pipe in self._answers.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - pipe.stat().st_mtime > _UNFINISHED_SECONDS and not Waiter(pipe).is_waiting():
                    pipe.unlink()

    def _skip(self, entry: Entry, message: str) -> None:
        self._report(message)
        self.remove(entry)
