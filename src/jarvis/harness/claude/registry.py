"""Claude Code's own files about its live sessions. They are internal, so they are read leniently."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
import psutil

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
    def state(self) -> Literal["idle", "busy", "permission", "question", "dialog"] | None:
        if self.status == "waiting":
            reason = self.waiting_for or "permission"
            return "dialog" if "dialog" in reason else "question" if "input" in reason else "permission"
        return None if self.status is None else "busy" if self.status == "busy" else "idle"

    def process(self) -> Process | None:
        """The file outlives kill -9, and by then the pid may be another program's."""
        with contextlib.suppress(psutil.Error):
            if process := find_process(self.pid):
                if sys.platform == "linux" and self.proc_start and self.proc_start.isdecimal():
                    same = abs(int(self.proc_start) / os.sysconf("SC_CLK_TCK") - process.started) <= 2
                else:
                    began = process.started + (psutil.boot_time() if psutil.LINUX else 0)
                    same = not self.started_at or began <= self.started_at / 1000 + 5
                return process if same else None
        return None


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
        """Each entry that has changed since the last call, with what it was before."""
        versions, changed = {}, []
        for file in self._files():
            with contextlib.suppress(OSError, ValueError):  # exiting, or half written: the next look will tell
                version = ((stat := file.stat()).st_mtime_ns, stat.st_size)
                if version != self._versions.get(file.path):
                    with open(file, "rb") as opened:
                        entry = msgspec.json.decode(opened.read(), type=Entry)
                    if entry.status == "waiting" and 0 <= time.time() - stat.st_mtime < _HOOK_SECONDS:
                        continue
                    entry.account = str(Path(file.path).parents[1])
                    changed.append((entry, self.entries.get(file.path)))
                    self.entries[file.path] = entry
                versions[file.path] = version
        self._versions = versions
        for path in self.entries.keys() - versions.keys():
            if not os.path.exists(path):
                del self.entries[path]
        return changed

    def entry_of(self, pid: int | None) -> Entry | None:
        """The newest, as another account may hold the file of a killed process that had this pid."""
        found = filter(None, (self.entries.get(f"{folder}/{pid}.json") for folder in self._folders))
        return max(found, key=lambda entry: entry.started_at, default=None)

    def is_busy(self, pid: int | None, session: str) -> bool:
        """Return whether the process's file says now that it works on this session."""
        for file in self._files():
            if file.name == f"{pid}.json":
                with contextlib.suppress(OSError, ValueError):
                    entry = msgspec.json.decode(Path(file).read_bytes(), type=Entry)
                    if entry.session_id == session and entry.state == "busy":
                        return True
        return False

    def _files(self) -> Iterator[os.DirEntry[str]]:
        if time.monotonic() - self._listed_at > _ACCOUNTS_SECONDS:
            self._listed_at = time.monotonic()
            self._folders = [str(folder) for folder in distinct([each / "sessions" for each in config_dirs()])]
        for folder in self._folders:
            with contextlib.suppress(OSError), os.scandir(folder) as files:
                yield from (file for file in files if file.name.endswith(".json"))


def transcript_path(entry: Entry) -> str | None:
    """Where the transcript is, or will be once there has been a prompt."""
    if not entry.cwd:
        return None
    projects, name = Path(entry.account, "projects"), f"{entry.session_id}.jsonl"
    expected = projects / folder_name(entry.cwd) / name
    return str(expected if os.path.exists(expected) else next(projects.glob(f"*/{name}"), expected))


def stored_tasks(entry: Entry) -> tuple[Task, ...] | None:
    tasks = []
    for path in Path(entry.account, "tasks", entry.session_id).glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            stored = msgspec.json.decode(path.read_bytes(), type=_StoredTask)
            tasks.append(Task(stored.id, stored.subject, stored.status))
    return tuple(sorted(tasks, key=lambda task: (len(task.id), task.id))) or None
