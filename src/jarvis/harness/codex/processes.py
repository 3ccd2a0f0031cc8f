"""Codex's processes. Its shared daemon runs the hooks, so nothing in a hook says which terminal shows a session."""

import contextlib
import os
import re
from itertools import pairwise
from typing import NamedTuple

import psutil

from jarvis.core.processes import UNREADABLE, command_line
from jarvis.core.reading import bounded, real_path
from jarvis.harness.codex import config_dirs

_TAKE_A_VALUE = {
    *("-a", "--ask-for-approval", "-c", "--config", "-C", "--cd", "-i", "--image", "-m", "--model", "-p", "--profile"),
    *("-s", "--sandbox", "--add-dir", "--disable", "--enable", "--env", "--local-provider"),
    *("--remote", "--remote-auth-token-env"),
}


class Program(NamedTuple):
    pid: int
    arguments: list[str]
    folder: str

    @property
    def is_terminal(self) -> bool:
        return subcommand(self.arguments) != "app-server" and not is_headless(self.arguments)


def subcommand(arguments: list[str]) -> str | None:
    """Return the first argument that is neither an option nor its value. After `--` there is only a prompt."""
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word in _TAKE_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None


def is_headless(arguments: list[str]) -> bool:
    return subcommand(arguments) in ("exec", "e", "review")


def folder_named(arguments: list[str]) -> str:
    """Return the folder that `-C` or `--cd` names, or nothing."""
    for word, following in pairwise((*arguments, "")):
        if word == "--":
            break
        found = re.fullmatch(r"-C=?(.*)|--cd(?:=(.*))?", word)
        if found:
            return found[1] or found[2] or following
    return ""


def is_shared_daemon(arguments: list[str]) -> bool:
    return "app-server" in arguments and "unix://" in arguments


def runs_command(pid: int, command: str, since: float) -> bool:
    """Return whether Codex has started this command. Until it ends, that is the only sign of a Yes in the terminal."""
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children():
            line = " ".join(command_line(child.pid))
            if child.create_time() > since - 2 and line and (command in line or line in command):
                return True
    return False


class Programs:
    """Finds the running Codex programs. Only processes that are new since the last scan are examined."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._found: dict[int, Program] = {}

    def scan(self) -> list[Program]:
        pids = set(psutil.pids())
        self._found = {pid: program for pid, program in self._found.items() if pid in pids}
        for pid in pids - self._seen:
            with contextlib.suppress(*UNREADABLE):
                process = psutil.Process(pid)
                if process.name().startswith(("codex-x86", "codex-aarch")) or process.name() == "codex":
                    arguments = process.cmdline()[1:]
                    named = folder_named(arguments)
                    self._found[pid] = Program(pid, arguments, real_path(os.path.join(process.cwd(), named)))
        self._seen = pids
        return list(self._found.values())

    def terminals_in(self, folder: str) -> dict[int, Program]:
        """Return the terminals in a folder that use the shared daemon, by pid."""
        folder = real_path(folder)
        return {
            p.pid: p for p in self.scan() if p.is_terminal and p.folder == folder and "--no-daemon" not in p.arguments
        }


def open_rollouts(pid: int) -> list[str]:
    """Return the rollouts that a process holds open."""
    folders = tuple(real_path(folder / "sessions") + "/" for folder in config_dirs())
    with contextlib.suppress(TimeoutError, *UNREADABLE):
        files = bounded(f"/proc/{pid}/fd", psutil.Process(pid).open_files)  # it asks for the status of each
        paths = (file.path for file in files)
        return [path for path in paths if path.startswith(folders) and path.endswith(".jsonl")]
    return []
