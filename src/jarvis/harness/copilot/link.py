"""The daemon's side of `extension.js`. Copilot CLI runs it in a child process, once for each session."""

from collections.abc import Iterator
from typing import Any

import psutil

from jarvis.harness.link import Call, Link
from jarvis.harness.model import Session
from jarvis.harness.observations import Observation
from jarvis.harness.watcher import Host


class ExtensionCall(Call, frozen=True):
    session: str | None = None
    """A poll names the session that the extension has joined."""


class ExtensionLink(Link[ExtensionCall]):
    def __init__(self, host: Host) -> None:
        super().__init__(host, ExtensionCall, "Turn it on with /extensions, or run the session in tmux.")
        self._extensions: dict[str, int] = {}
        """The pid of each session's extension."""

    def pid_of(self, session: Session) -> int:
        return self._extensions.get(session.id, 0)

    async def exchange(self, pid: int, call: ExtensionCall) -> Any:
        if call.session:
            self._extensions[call.session] = pid
        return await super().exchange(pid, call)

    def check(self) -> Iterator[Observation]:
        for name, pid in list(self._extensions.items()):
            if not psutil.pid_exists(pid):  # the user turned it off, or the session has ended
                del self._extensions[name]
                self.forget(pid)
        return super().check()
