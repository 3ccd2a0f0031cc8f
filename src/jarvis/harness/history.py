"""Reading a past conversation from its start. A harness's `history` part is a subclass of `Reader`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import msgspec

from jarvis.harness import find
from jarvis.harness.model import Message
from jarvis.harness.transcripts import stem_of


class Heading(msgspec.Struct):
    """What a transcript has said of itself so far. A later pass over the same file goes on from it."""

    session: str
    """For a subagent, its parent's."""
    family: str = ""
    """The same for a session and for the forks that copied its messages."""
    copied_until: float = 0
    """A fork's messages up to this time may be copies, which carry the time of copying in place of their own."""
    subagent: bool = False
    cwd: str = ""
    """Where the harness must be started for it to find the session."""
    title: str = ""
    position: int = 0
    at: float | None = None
    memo: dict[str, int] = {}
    """The reader's own. It is stored, so it must hold nothing that was said."""


class Reader(ABC):
    def __init__(self, path: str, heading: Heading | None, details: bool) -> None:
        """Prepare to read a transcript, going on from `heading`. Without `details`, tool calls may have no detail."""
        self.path = path
        self.details = details
        self.heading = heading or self.first_heading(stem_of(path))

    def read(self, lines: Iterable[bytes]) -> Iterator[tuple[int, Message]]:
        """Yield each message in the lines, with the position of its line."""
        heading = self.heading
        for line in lines:
            for message in self.messages(line):
                heading.at = message.at or heading.at
                yield heading.position, message
            heading.position += len(line)

    @abstractmethod
    def first_heading(self, stem: str) -> Heading:
        """Return the heading that can be told from the file's path alone."""

    @abstractmethod
    def messages(self, line: bytes) -> list[Message]:
        """Return the messages in the next line, and note in the heading what the line says about the session."""


def reader_of(harness: str, path: str, heading: Heading | None = None, *, details: bool) -> Reader:
    """Return the harness's reader for one transcript."""
    record = find(harness)
    return record.load(record.history, "read the conversations of")(path, heading, details)
