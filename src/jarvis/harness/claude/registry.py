"""Claude Code's own files about its live sessions. They are internal, so they are read leniently."""

import contextlib
import functools
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from jarvis.core import reading
from jarvis.core.processes import Process, find_process
from jarvis.harness.accounts import distinct
from jarvis.harness.claude import config_dirs
from jarvis.harness.claude.transcripts import folder_name
from jarvis.harness.hooks import SessionId
from jarvis.harness.model import Task, TaskStatus

_ACCOUNTS_SECONDS = 3
_HOOK_SECONDS = 0.5  # the hook that says what a new dialog is about gets this long to come first


class Entry(msgspec.Struct, rename="camel"):
    pid: int
    session_id: SessionId
    cwd: str | None = None
    started_at: float = 0
    session_since: float | None = None
    proc_start: str | None = None
    entrypoint: str = "cli"
    status: str | None = None
    waiting_for: str | None = None
    status_updated_at: float | None = None
    account: str = msgspec.field(default="", name="jarvisAccount")
    """The config folder that it was found in. The file does not say."""

    @property
    def opened_at(self) -> float:
        return (self.session_since or self.started_at) / 1000 or time.time()

    @property
    def state(self) -> Literal["idle", "busy", "permission", "question", "dialog"] | None:
        if self.status is None:
            return None
        if self.status == "busy":
            return "busy"
        if self.status != "waiting":
            return "idle"
        reason = self.waiting_for or ""
        if "dialog" in reason:
            return "dialog"
        if "input" in reason:
            return "question"
        return "permission"

    def process(self) -> Process | None:
        """Return the entry's process if it still runs. The file outlives kill -9, and its pid may be reused."""
        with contextlib.suppress(psutil.Error):
            process = find_process(self.pid)
            if process and self._is_of(process):
                return process
        return None

    def _is_of(self, process: Process) -> bool:
        if sys.platform == "linux" and self.proc_start and self.proc_start.isdecimal():
            return abs(int(self.proc_start) / os.sysconf("SC_CLK_TCK") - process.started) <= 2
        began = float(process.started)
        if psutil.LINUX:
            began += psutil.boot_time()
        return not self.started_at or began <= self.started_at / 1000 + 5


class _StoredTask(msgspec.Struct):
    id: str
    subject: str
    status: TaskStatus


class Registry:
    def __init__(self) -> None:
        self._folders: list[str] = []
        self._listed_at = -math.inf
        self._versions: dict[str, tuple[int, int]] = {}
        self.entries: dict[str, Entry] = {}
        """By the path of their file."""

    def changes(self) -> list[tuple[Entry, Entry | None]]:
        """Return each entry that has changed since the last call, with what it was before."""
        versions = {}
        changed = []
        for path, stat in self._files():
            with contextlib.suppress(OSError, ValueError):  # exiting, or half written: the next look will tell
                version = (stat.st_mtime_ns, stat.st_size)
                if version != self._versions.get(path):
                    entry = _read_entry(path)
                    if entry.status == "waiting" and 0 <= time.time() - stat.st_mtime < _HOOK_SECONDS:
                        continue
                    entry.account = str(Path(path).parents[1])
                    changed.append((entry, self.entries.get(path)))
                    self.entries[path] = entry
                versions[path] = version
        self._versions = versions
        for path in self.entries.keys() - versions.keys():
            if not reading.exists(path):
                del self.entries[path]
        return changed

    def entry_of(self, pid: int | None) -> Entry | None:
        """Return a process's newest entry. Another account may hold the file of a killed process with the same pid."""
        found = filter(None, (self.entries.get(f"{folder}/{pid}.json") for folder in self._folders))
        return max(found, key=lambda entry: entry.started_at, default=None)

    def is_busy(self, pid: int | None, session: str) -> bool:
        """Return whether the process's file says now that it works on this session."""
        for path, _ in self._files():
            if path.endswith(f"/{pid}.json"):
                with contextlib.suppress(OSError, ValueError):
                    entry = _read_entry(path)
                    if entry.session_id == session and entry.state == "busy":
                        return True
        return False

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        if time.monotonic() - self._listed_at > _ACCOUNTS_SECONDS:
            self._listed_at = time.monotonic()
            self._folders = [str(folder) for folder in distinct([each / "sessions" for each in config_dirs()])]
        for folder in self._folders:
            with contextlib.suppress(OSError):
                if reading.exists(folder):
                    yield from reading.bounded(folder, functools.partial(_json_files_in, folder))


def _json_files_in(folder: str) -> list[tuple[str, os.stat_result]]:
    found = []
    with os.scandir(folder) as files:
        for file in files:
            with contextlib.suppress(OSError):  # it was deleted just now
                if file.name.endswith(".json"):
                    found.append((file.path, file.stat()))
    return found


def _read_entry(path: str) -> Entry:
    return msgspec.json.decode(reading.read_bytes(path), type=Entry)


def _glob(folder: Path, pattern: str) -> list[Path]:
    with contextlib.suppress(OSError):
        return reading.bounded(folder, lambda: list(folder.glob(pattern)))
    return []


def transcript_path(entry: Entry) -> str | None:
    """Return where the session's transcript is, or will be once there has been a prompt."""
    if not entry.cwd:
        return None
    projects = Path(entry.account, "projects")
    name = f"{entry.session_id}.jsonl"
    expected = projects / folder_name(entry.cwd) / name
    if not reading.exists(expected):
        for moved in _glob(projects, f"*/{name}"):
            return str(moved)
    return str(expected)


def stored_tasks(entry: Entry) -> tuple[Task, ...] | None:
    """Return the session's tasks as Claude Code has stored them, or None if there are none."""
    tasks = []
    for path in _glob(Path(entry.account, "tasks", entry.session_id), "*.json"):
        with contextlib.suppress(OSError, ValueError):
            stored = msgspec.json.decode(reading.read_bytes(path), type=_StoredTask)
            tasks.append(Task(stored.id, stored.subject, stored.status))
    return tuple(sorted(tasks, key=lambda task: (len(task.id), task.id))) or None
