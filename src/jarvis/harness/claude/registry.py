"""Claude Code's own files about its live sessions. They are internal, so they are read leniently."""

import contextlib
import os
import sys
import time
from typing import Literal

import msgspec
import psutil

from jarvis.core.processes import Process, find_process
from jarvis.harness.claude import config_dir
from jarvis.harness.claude.transcripts import folder_name
from jarvis.harness.hooks import SessionId
from jarvis.harness.model import Task, TaskStatus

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
        self._folder = str(config_dir() / "sessions")
        self._versions: dict[str, tuple[int, int]] = {}
        self.entries: dict[str, Entry] = {}

    def changes(self) -> list[tuple[Entry, Entry | None]]:
        """Each entry that has changed since the last call, with what it was before."""
        versions, changed = {}, []
        with contextlib.suppress(OSError), os.scandir(self._folder) as files:
            for file in files:
                with contextlib.suppress(OSError, ValueError):  # exiting, or half written: the next look will tell
                    if file.name.endswith(".json"):
                        version = ((stat := file.stat()).st_mtime_ns, stat.st_size)
                        if version != self._versions.get(file.name):
                            with open(file, "rb") as opened:
                                entry = msgspec.json.decode(opened.read(), type=Entry)
                            if entry.status == "waiting" and 0 <= time.time() - stat.st_mtime < _HOOK_SECONDS:
                                continue
                            changed.append((entry, self.entries.get(file.name)))
                            self.entries[file.name] = entry
                        versions[file.name] = version
        self._versions = versions
        for name in self.entries.keys() - versions.keys():
            if not os.path.exists(f"{self._folder}/{name}"):
                del self.entries[name]
        return changed

    def entry_of(self, pid: int | None) -> Entry | None:
        return self.entries.get(f"{pid}.json")


def transcript_path(session: str, cwd: str) -> str:
    """Where the transcript is, or will be once there has been a prompt."""
    projects = config_dir() / "projects"
    expected = projects / folder_name(cwd) / f"{session}.jsonl"
    return str(expected if os.path.exists(expected) else next(projects.glob(f"*/{session}.jsonl"), expected))


def stored_tasks(session: str) -> tuple[Task, ...] | None:
    tasks = []
    for path in (config_dir() / "tasks" / session).glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            stored = msgspec.json.decode(path.read_bytes(), type=_StoredTask)
            tasks.append(Task(stored.id, stored.subject, stored.status))
    return tuple(sorted(tasks, key=lambda task: (len(task.id), task.id))) or None
