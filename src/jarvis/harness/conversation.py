"""Reading a page of a conversation from its transcript, and shortening what tool calls hold."""

from collections.abc import Callable
from typing import Any, BinaryIO

from msgspec import Struct

from jarvis.harness.model import Message

Parser = Callable[[bytes], list[Message]]

IMAGE = "[Image]"
"""Stands for a message or a result that holds an image and no text."""
COMPACTED = "The conversation was compacted."

_STEP_BYTES = 1 << 18
_PAGE_BYTES = 1 << 25
_TOOL_CHARACTERS = 20_000
_TOPICS = ("query", "url", "path", "title", "summary", "topic", "question", "prompt", "message", "status")
_LISTS = ("todos", "plan", "questions")
_ENTRY_TEXTS = ("content", "step", "question")
_IDENTIFIERS = ("id", "name", "path")


class Page(Struct, frozen=True):
    """Some messages of a conversation, oldest first.

    Pass `start` as `before` to get earlier messages (0 means that there are none), and `end` as `after` for later ones.
    """

    messages: list[Message]
    start: int
    end: int


def clipped(text: str) -> str:
    """Return a tool's input or output, cut short enough for a page to hold hundreds of them."""
    extra = len(text) - _TOOL_CHARACTERS
    if extra <= 0:
        return text
    return f"{text[:_TOOL_CHARACTERS]}\n… {extra:,} more characters"


def topic_of(arguments: dict[str, Any]) -> str:
    """Return what a call of any tool is about, going by the names of its arguments.

    The result is indexed for search, so other arguments stay out: they can hold a file's contents or a password.
    """
    for name in _LISTS:
        entries = arguments.get(name)
        if isinstance(entries, list):
            texts = [first_text(entry, _ENTRY_TEXTS) for entry in entries if isinstance(entry, dict)]
            return "; ".join(filter(None, texts))
    identifiers = [name for name in arguments if name.lower().endswith(_IDENTIFIERS)]
    return first_text(arguments, (*_TOPICS, *identifiers))


def first_text(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    """Return the first of these fields that holds a text or a number."""
    for name in names:
        value = fields.get(name)
        if value and isinstance(value, str | int):
            return str(value)
    return ""


def read_after(transcript: BinaryIO, parse: Parser, after: int, limit: int) -> Page:
    """Return the page that starts at the position `after`."""
    messages: list[Message] = []
    end = transcript.seek(after)
    while len(messages) < limit and end - after < _PAGE_BYTES:
        line = transcript.readline()
        if not line.endswith(b"\n"):
            break
        messages += parse(line)
        end += len(line)
    return Page(messages, after, end)


def read_before(transcript: BinaryIO, parse: Parser, before: int, limit: int) -> Page:
    """Return the page that ends at the position `before`. It reads backwards, so a long file costs no more."""
    rows: list[list[Message]] = []
    count = 0
    start = before
    end = None
    step = _STEP_BYTES
    while start > 0 and count < limit and before - start < _PAGE_BYTES:
        origin = transcript.seek(max(0, start - step))
        *lines, unfinished = transcript.read(start - origin).split(b"\n")
        whole = lines
        if origin:  # the first line began before what was read
            whole = lines[1:]
            if not whole:
                step *= 4
                continue
        start -= len(unfinished)
        if end is None:
            end = start
        while whole and count < limit:
            line = whole.pop()
            start -= len(line) + 1
            rows.append(parse(line))
            count += len(rows[-1])
    return Page([message for row in reversed(rows) for message in row], start, end or 0)
