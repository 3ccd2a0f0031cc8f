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
        self._untold: dict[str, str] = {}

    def take(self, session: str) -> str | None:
        """Its latest name, once."""
        for line in self.lines() if self.grew() else ():
            with contextlib.suppress(ValueError):
                named = msgspec.json.decode(line, type=_Named)
                self._untold[named.id] = named.thread_name
        return self._untold.pop(session, None)
