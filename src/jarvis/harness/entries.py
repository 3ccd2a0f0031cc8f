"""A transcript for harnesses whose own records change in place, or repeat themselves.

Such a harness renders each session as lines of entries. As a session goes on, its lines stay as they are and more
follow, so a position in them means what it does in any other transcript. The readers of those lines are here too.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from jarvis.harness import history
from jarvis.harness.calls import call_of
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.history import Heading
from jarvis.harness.model import Message
from jarvis.harness.usage import COPIED, UNNAMED, Reading

Seconds = Annotated[float, msgspec.Meta(ge=0, lt=1 << 32)]
Amount = Annotated[int, msgspec.Meta(ge=0, lt=1 << 42)]

_TITLE_CHARACTERS = 200
_ABOUT_BYTES = 2048


class About(Struct, omit_defaults=True):
    """What is known of the session. The fields mean what those of a `Heading` do."""

    session: str
    family: str = ""
    subagent: bool = False
    cwd: str = ""
    title: str = ""


class Call(Struct):
    tool: str
    id: str | None
    arguments: Any
    at: float | None


class Spent(Struct, omit_defaults=True):
    """One request to a model."""

    id: str
    """The same in every copy of the request."""
    at: Seconds
    model: str
    amounts: tuple[Amount, Amount, Amount, Amount, Amount, Amount]
    copied: bool = False
    cost: float = 0
    """The harness's own figure, in dollars."""


class Entry(Struct, omit_defaults=True):
    """One line, which sets one field."""

    about: About | None = None
    message: Message | None = None
    call: Call | None = None
    spent: Spent | None = None
    gap: str = ""
    """What was left out because it is not understood."""
    damaged: bool = False


def rendered(entries: Iterable[Entry]) -> bytes:
    """Return the entries as lines. A line about the session is padded, so that a new title moves no later line."""
    lines = []
    for entry in entries:
        if entry.about:
            about = msgspec.structs.replace(entry.about, title=entry.about.title[:_TITLE_CHARACTERS])
            lines.append(msgspec.json.encode(Entry(about)).ljust(_ABOUT_BYTES))
        else:
            lines.append(msgspec.json.encode(entry))
    return b"\n".join([*lines, b""])


def said(messages: Iterable[Message]) -> list[Entry]:
    return [Entry(message=message) for message in messages]


def messages(line: bytes) -> list[Message]:
    """Return the messages in one line."""
    return _messages_of(decode_or_none(line, Entry) or Entry(), details=True)


class Reader(history.Reader):
    def first_heading(self, stem: str) -> Heading:
        return Heading(stem)

    def messages(self, line: bytes) -> list[Message]:
        entry = decode_or_none(line, Entry) or Entry()
        if entry.about:
            for name, value in msgspec.structs.asdict(entry.about).items():
                setattr(self.heading, name, value)
        return _messages_of(entry, details=self.details)


def read(lines: Iterable[bytes], reading: Reading) -> None:
    """Add the requests in these lines to the reading."""
    about = About(reading.name)
    cost = 0.0
    for entry in reading.rows(lines, lambda line: line.startswith((b'{"message"', b'{"call"')), Entry):
        about = entry.about or about
        spent = entry.spent
        if spent:
            source = (about.session, about.cwd, "", spent.model, "")
            known_as = UNNAMED
            if spent.copied:
                known_as = COPIED
            else:
                cost += spent.cost
            reading.add(spent.id, known_as, datetime.fromtimestamp(spent.at, UTC), source, spent.amounts)
        if entry.gap:
            reading.gaps.add(entry.gap)
        if entry.damaged:
            reading.skipped_lines += 1
    if cost and not about.subagent:
        reading.reported_cost[about.session] = cost


def _messages_of(entry: Entry, *, details: bool) -> list[Message]:
    if entry.call:
        call = entry.call
        return [call_of(call.tool, call.id, call.arguments, call.at, details=details)]
    if entry.message:
        return [entry.message]
    return []
