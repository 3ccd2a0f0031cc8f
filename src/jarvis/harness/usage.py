"""Reading token usage from transcripts.

A reader reports every request that it sees, copies included. Telling copies from originals takes other files, so the
ledger does that, from the ids given here. Reading the same lines again must give the same ids.
"""

import functools
import json
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from itertools import filterfalse
from typing import Annotated, Any, Literal, Protocol, TypeVar

import msgspec

from jarvis.harness import find
from jarvis.harness.transcripts import stem_of

Row = TypeVar("Row")

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 40)] | None
Moment = Annotated[datetime, msgspec.Meta(tz=True)]
Billing = Literal["api", "subscription"]

Source = tuple[str, str, str, str, str]
"""Session, working directory, branch, model and speed. Each is empty if unknown; speed also if it is the standard."""
Amounts = tuple[int, int, int, int, int, int]
"""Uncached input, output with reasoning, cache reads, five-minute and one-hour cache writes; then web searches."""

# Attempts that are not known. Any better-known attempt at the same response replaces them.
COPIED = 0
UNNAMED = 1

NEWER_FORMAT = "a format that is newer than Jarvis"

_LAST_MILLISECOND = 1 << 42  # in the year 2109
_first_integer: Callable[[bytes], tuple[int, ...]] = struct.Struct("<q").unpack_from


def attempt(request_id: str | None) -> int:
    """Return the number of an attempt at a response. Some gateways reuse a response's id for different requests."""
    if not request_id:
        return UNNAMED
    return zlib.crc32(request_id.encode()) + 2


def attempt_in_fork(at: datetime, created_ms: int) -> int:
    """Return the attempt for a request that a fork may have copied. One that is older than its session is a copy."""
    if milliseconds(at) < created_ms:
        return COPIED
    return UNNAMED


def unknown_kind(kind: str) -> str:
    """Return the gap that records of this kind leave."""
    if not kind:
        return "records of an unknown kind"
    return f"records of the unknown kind {kind[:60]!r}"


def digest(text: str) -> int:
    """Return a 64-bit hash, which keeps the ledger's index small. In a million ids, odds of a clash are 1 in 37M."""
    return _first_integer(blake2b(text.encode()).digest())[0]


_digest_of_thread = functools.lru_cache(digest)


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


class Reading:
    """What one pass over a transcript found."""

    def __init__(self, harness: str, path: str, state: Any) -> None:
        self.harness = harness
        self.path = path
        self.name = stem_of(path)
        """The file's name, which stands in for a session's id where the rows give none."""
        self.state = state
        """Any JSON value that the reader wants back at the next pass; None at the start of a file."""
        self.requests: list[tuple[int, ...]] = []
        self.steps: list[tuple[int | None, ...]] = []
        self.sources: dict[Source, int] = {}
        self.billing: dict[str, Billing] = {}
        self.reported_cost: dict[str, float] = {}
        """By session: the harness's own total, in dollars."""
        self.skipped_lines = 0
        self.gaps: set[str] = set()
        """What the file holds that may stand for usage but was not counted. Each is a phrase, for the report."""

    def rows(self, lines: Iterable[bytes], irrelevant: Callable[[bytes], object], shape: type[Row]) -> Iterator[Row]:
        """Decode the lines whose first bytes do not prove them irrelevant, and count those that are broken."""
        decode = _decoder(shape)
        for line in filterfalse(irrelevant, lines):
            try:
                yield decode(line)
            except (ValueError, RecursionError):
                try:
                    yield decode(_with_valid_unicode(line))
                except (ValueError, RecursionError):
                    if not line.isspace():
                        self.skipped_lines += 1

    def add(self, response_id: str, attempt: int, at: datetime, source: Source, amounts: Amounts) -> int:
        """Report a request, and return its key."""
        key = digest(self.harness + response_id)
        when = milliseconds(at)
        source_id = self.sources.get(source)
        if source_id is None:
            source_id = digest(repr((self.harness, source)))
            self.sources[source] = source_id
        if 0 < when < _LAST_MILLISECOND:
            self.requests.append((key, attempt, when, source_id, *amounts))
        else:
            self.skipped_lines += 1
        return key

    def add_step(self, key: int, position: int, total: str, thread: str, parent: str, forked_at: int) -> None:
        """Say that a request is known only as a step of its thread's running total, which a fork may replay."""
        parent_key = _digest_of_thread(parent) if parent else None
        self.steps.append((_digest_of_thread(thread), position, key, digest(total), parent_key, forked_at))


class UsageReader(Protocol):
    """What a harness's `usage` module holds."""

    def read(self, lines: Iterable[bytes], reading: Reading) -> None:
        """Add the requests in these lines of a transcript to the reading."""


def usage_reader_of(harness: str) -> UsageReader:
    record = find(harness)
    return record.load(record.usage, "read the usage of")


_decoders: dict[type, Callable[[bytes], Any]] = {}


def _decoder(shape: type[Row]) -> Callable[[bytes], Row]:
    if shape not in _decoders:
        _decoders[shape] = msgspec.json.Decoder(shape).decode
    return _decoders[shape]


def _with_valid_unicode(line: bytes) -> bytes:
    """Return the line with broken characters replaced. JavaScript writes half an emoji when it cuts a string."""
    return json.dumps(json.loads(line.decode("utf-8-sig", "replace")), ensure_ascii=False).encode(errors="replace")
