"""Notices that a command was allowed in the terminal, for a harness that says nothing until it has finished."""

import contextlib
import time
from collections.abc import Iterator

import psutil

from jarvis.core.processes import UNREADABLE, command_line
from jarvis.harness.observations import Resolved
from jarvis.harness.watcher import Host


def started_commands(host: Host) -> Iterator[Resolved]:
    """Close each request whose command a new child of the agent runs, as an argument or as whole lines of one."""
    for session in host.live_sessions():
        if session.status != "waiting" or not session.pid:
            continue
        commands = [request for request in host.requests(session.id) if request.format == "command"]
        if not commands:
            continue
        for script in _scripts(session.pid, session.since):
            for request in commands:
                if f"\n{request.detail.strip()}\n" in script:
                    yield Resolved(session.id, time.time(), request.key)


def _scripts(pid: int, since: float) -> Iterator[str]:
    """Yield the arguments of each child that has started since then, one to a line."""
    with contextlib.suppress(*UNREADABLE):
        for child in psutil.Process(pid).children():
            if child.create_time() > since - 1:  # a process's start is known only roughly
                yield "\n".join(["", *command_line(child.pid), ""])
