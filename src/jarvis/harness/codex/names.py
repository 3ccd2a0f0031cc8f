"""The names of sessions. Outside its shared daemon, Codex tells of one only in its account's index."""

import contextlib
from pathlib import Path

import msgspec

from jarvis.harness.tail import Tail


class _Named(msgspec.Struct):
    id: str
    thread_name: str


class Names(Tail):
    def __init__(self, account: Path) -> None:
        super().__init__(str(account / "session_index.jsonl"))
        self._unreported: dict[str, str] = {}

    def take(self, session: str) -> str | None:
        """Return a session's latest name, unless it has been returned before."""
        if self.grew():
            for line in self.lines():
                with contextlib.suppress(ValueError):
                    named = msgspec.json.decode(line, type=_Named)
                    self._unreported[named.id] = named.thread_name
        return self._unreported.pop(session, None)
