"""One call of the hook script, as the daemon reads it from the spool."""

import contextlib
import hashlib
import os
import re
import select
import shlex
from pathlib import Path
from typing import Annotated, Any

import msgspec

from jarvis.core.home import Home
from jarvis.core.processes import Process, command_line, find_process
from jarvis.harness.decoding import decode as decode

SessionId = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.:-]*\Z", max_length=200)]

SELF_TEST = "self-test-"
"""Starts the id of the session that `jarvis doctor` makes up."""

_FROM_AGENT = "--from-agent"
_FIELDS = 7  # the payload, five values and the ending
_SHORT_NAMES = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "notification": "Notification",
    "stop": "Stop",
    "session-end": "SessionEnd",
}


def hook_command(hook: Path, harness: str, event: str) -> str:
    """Return the command that setup registers.

    It stays silent once Jarvis is deleted, and its `exec` makes the agent the hook's parent.
    """
    path = shlex.quote(str(hook))
    return f"test -x {path} && exec {path} {harness} {event} {_FROM_AGENT} || cat >/dev/null"


def signature(*parts: Any) -> str:
    """Return a name for a tool call, made from its content. A permission request does not carry its call's id."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]


class Waiter:
    """A hook that waits on a named pipe for one line to print."""

    def __init__(self, pipe: Path) -> None:
        self.pipe = pipe
        self._descriptor: int | None = None

    @classmethod
    def of(cls, key: str, home: Home) -> "Waiter":
        """Return the waiter of the hook with this key. A daemon that has restarted finds it this way."""
        return cls(home.spool.with_suffix(".answers") / key.partition("-")[0])

    @property
    def held(self) -> bool:
        return self._descriptor is not None

    def hold(self) -> bool:
        """Keep the hook waiting. Return whether it still is."""
        return self._write(b"hold\n")

    def is_waiting(self) -> bool:
        try:
            os.close(os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return False
        return True

    def release(self, output: bytes = b"") -> bool:
        """Let the hook print `output` and exit. Return whether it was there to take it."""
        taken = self._write(output + b"\n")
        self.close()
        self.pipe.unlink(missing_ok=True)
        return taken

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _write(self, data: bytes) -> bool:
        with contextlib.suppress(OSError):
            if self._descriptor is None:
                self._descriptor = os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK)
            while data and select.select([], [self._descriptor], [], 2)[1]:
                data = data[os.write(self._descriptor, data) :]
            return not data
        return False


class Hook(msgspec.Struct, frozen=True):
    harness: str
    event: str
    payload: bytes
    at: float
    key: str
    agent_pid: int | None = None
    """The hook's parent, if the registered command ran it. A person's shell is no session's process."""
    waiter: Waiter | None = None

    @classmethod
    def parse(cls, data: bytes, at: float, key: str, answers: Path) -> "Hook | None":
        """Return the hook call in a spool file, or None while the hook script has not finished writing it."""
        parts = data.rsplit(b"\0", _FIELDS - 1)
        if len(parts) != _FIELDS or parts[-1] != b"end":
            return None
        harness, event, flag, parent, pipe = (part.decode(errors="replace") for part in parts[1:-1])
        agent_pid = None
        if flag == _FROM_AGENT and parent.isdigit():
            agent_pid = int(parent)
        waiter = None
        if re.fullmatch(r"\d+\.\d+", pipe):
            waiter = Waiter(answers / pipe)
        return cls(harness.lower(), _SHORT_NAMES.get(event, event), parts[0], at, key, agent_pid, waiter)

    def agent_process(self) -> Process | None:
        """Return the agent's process that ran the hook. One that has died is returned too, so that its session ends."""
        if self.agent_pid is None:
            return None
        process = find_process(self.agent_pid)
        if not process:
            return Process(self.agent_pid, started=-9)
        words = [word for word in command_line(process.pid) if not word.startswith("--")]  # as in `node --flag agent`
        if any(self.harness in word for word in words[:2]):
            return process
        return None
