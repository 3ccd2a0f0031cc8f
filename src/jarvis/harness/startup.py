"""Finds an agent that is asking whether to trust its folder. It has no session yet, so no watcher reports it."""

import contextlib
import os
from collections.abc import Sequence

import psutil

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.processes import UNREADABLE, environment
from jarvis.harness import find, offering
from jarvis.harness.model import Session


def agent_asking_for_trust(sessions: Sequence[Session]) -> str | None:
    """Return the title of an agent that runs in a terminal, has no session, and does not trust its folder yet."""
    harnesses = {name: find(name) for name in offering("watcher")}
    for process in psutil.process_iter():
        with contextlib.suppress(*UNREADABLE, JarvisError):
            programs = [os.path.basename(argument) for argument in process.cmdline()[:2]]  # a script is the second
            harness = next((harnesses[name] for name in programs if name in harnesses), None)
            if not harness or not harness.asks_for_trust:
                continue
            if environment(process.pid, "HOME").get("HOME") != os.environ.get("HOME"):
                continue
            folder = process.cwd()
            has_session = any(each.harness == harness.name and _is_in(each, process, folder) for each in sessions)
            if not has_session and harness.asks_for_trust(folder) and _has_terminal(process.pid):
                return harness.title
    return None


def _has_terminal(pid: int) -> bool:
    """Ask `ps`, since psutil knows only the terminals that existed when it was first asked."""
    return not run("ps", "-o", "tty=", "-p", str(pid)).strip().startswith("?")


def _is_in(session: Session, process: psutil.Process, folder: str) -> bool:
    return session.pid == process.pid or os.path.realpath(session.cwd or "/") == folder
