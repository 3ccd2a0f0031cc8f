"""Past conversations of pi."""

from jarvis.harness import history
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.history import Heading
from jarvis.harness.model import Message
from jarvis.harness.pi.conversation import Row, messages_of
from jarvis.harness.pi.transcripts import session_named


class Reader(history.Reader):
    def first_heading(self, stem: str) -> Heading:
        session = session_named(stem)
        return Heading(session or stem, memo={"is_session": int(session is not None)})

    def messages(self, line: bytes) -> list[Message]:
        row = decode_or_none(line, Row)
        if not row:
            return []
        heading = self.heading
        if row.type == "session" and not heading.cwd:
            heading.session = row.id or heading.session
            heading.cwd = row.cwd or ""
            heading.memo["is_session"] = 1
        if not heading.memo.get("is_session"):  # an extension's own log
            return []
        if row.type == "session_info":
            heading.title = row.name or ""
        elif not heading.family and row.message and row.message.role == "user":
            heading.family = f"{row.id} {row.at}"  # a clone keeps both
        return messages_of(row, details=self.details)
