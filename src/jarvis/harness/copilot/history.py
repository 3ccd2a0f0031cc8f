"""Past conversations of Copilot CLI."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jarvis.core.reading import read_bytes
from jarvis.harness import history
from jarvis.harness.copilot.conversation import Row, messages_of
from jarvis.harness.copilot.transcripts import session_of
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.history import Heading
from jarvis.harness.model import Message

_NAME = re.compile(r"""^name: (["']?)([^|>\n].*)\1$""", re.MULTILINE)


class Reader(history.Reader):
    def first_heading(self, stem: str) -> Heading:
        return Heading(session_of(self.path))

    def read(self, lines: Iterable[bytes]) -> Iterator[tuple[int, Message]]:
        """Yield the messages. The session's name is in no event, but in a file beside them."""
        with contextlib.suppress(OSError):
            named = _NAME.search(
                read_bytes(Path(self.path).with_name("workspace.yaml"), 1 << 16).decode(errors="replace")
            )
            if named:
                self.heading.title = named[2]
        return super().read(lines)

    def messages(self, line: bytes) -> list[Message]:
        row = decode_or_none(line, Row)
        if not row:
            return []
        if row.type in ("session.start", "session.resume"):
            self.heading.family = self.heading.family or row.id or ""  # a fork keeps the first event's id
            self.heading.cwd = self.heading.cwd or row.cwd
        return messages_of(row, details=self.details)
