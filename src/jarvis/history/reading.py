"""A past conversation: from its transcript, or from what the index kept of it."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from jarvis.core.errors import NotFoundError
from jarvis.harness.history import reader_of
from jarvis.harness.model import Format, Message
from jarvis.harness.transcripts import open_transcript
from jarvis.history.catalog import describe, find_session
from jarvis.history.shapes import PastSession


class PastPage(Struct, frozen=True):
    """Oldest first, with the position of each message. `earlier` and `later` say whether there are more."""

    session: PastSession
    messages: list[Message]
    positions: list[int]
    earlier: bool
    later: bool


def transcript_of(database: sqlite3.Connection, session: str, subagent: str | None = None) -> tuple[int, str | None]:
    """Return the id of a conversation's file in the index, and its path, which is None once the file is gone."""
    query = """SELECT id, path FROM files WHERE session = ? AND (CASE WHEN subagent THEN stem END) IS ?
        ORDER BY path IS NULL, stamp DESC"""
    row = database.execute(query, (session, subagent)).fetchone()
    if not row:
        raise NotFoundError(f"The transcript of {subagent or session} is gone.")
    file, path = row
    if path is None:
        return file, None
    return file, os.fsdecode(path)


def conversation(
    database: sqlite3.Connection, about: PastSession, subagent: str | None = None
) -> Iterator[tuple[int, Message]]:
    """Yield each message with its position."""
    file, path = transcript_of(database, about["session"], subagent)
    if path:
        with open_transcript(path, about["harness"]) as lines:
            yield from reader_of(about["harness"], path, details=True).read(lines)
        return
    kept = "SELECT position, id, role, tool, text FROM messages WHERE file = ? ORDER BY position, id"
    for position, at, role, tool, text in database.execute(kept, (file,)).fetchall():
        shape: Format = "markdown" if role == "assistant" else "text"
        yield position, Message(role=role, text=text, at=at / 1000, tool=tool, format=shape)


def read_page(
    database: sqlite3.Connection,
    session: str,
    subagent: str | None,
    before: int | None,
    after: int | None,
    around: int | None,
    limit: int,
) -> PastPage:
    """Return up to `limit` of the transcript's lines that hold messages: the last, or those beside a position."""
    about = describe(database, find_session(database, session))
    lines: deque[list[tuple[int, Message]]] = deque(maxlen=limit)
    # The page ends once `wanted` lines have been read from the anchor on.
    if after is not None:
        anchor: int | None = after + 1
        wanted = limit
    else:
        anchor = around
        wanted = limit // 2 + 1
    seen = 0
    later = False
    for position, line in groupby(conversation(database, about, subagent), itemgetter(0)):
        if wanted == 0 or (before is not None and position >= before):
            later = True
            break
        seen += 1
        if after is None or position > after:
            lines.append(list(line))
        if anchor is not None and position >= anchor:
            wanted -= 1
    messages = [message for line in lines for _, message in line]
    positions = [position for line in lines for position, _ in line]
    return PastPage(about, messages, positions, earlier=seen > len(lines), later=later)
