"""What a live session's transcript says that no hook does: the model, a prompt as typed, a refusal and a failure."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from jarvis.harness import observations as seen
from jarvis.harness.calls import text_of
from jarvis.harness.decoding import decode
from jarvis.harness.hooks import signature
from jarvis.harness.tail import Tail

_CANCELLED = ("Request cancelled.", "User cancelled the request.")
_API_ERROR = "[API Error: "
_CONTEXT_WINDOW = 1_048_576  # what Gemini CLI itself assumes of every Gemini model
_LIMITS = ("RESOURCE_EXHAUSTED", "exhausted your", "exceeded your current quota", "Quota exceeded")


class _Tokens(Struct):
    input: int | None = None


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    timestamp: datetime | None = None


class _Record(Struct, rename="camel"):
    type: str = ""
    timestamp: datetime | None = None
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] | None = None


class Transcript(Tail):
    def __init__(self, session: str, path: str) -> None:
        super().__init__(path)
        self._session = session
        self._refused: set[str] = set()
        self.has_failed = False
        """Whether the latest request to the model failed."""

    def read(self) -> Iterator[seen.Observation]:
        """Yield what has been added since the last call."""
        if not self.grew():
            return
        records = []
        for line in self.lines():
            with contextlib.suppress(ValueError, RecursionError):  # the usage report names damaged lines
                records.append(decode(line, _Record))
        times = self.dated([record.timestamp.timestamp() if record.timestamp else None for record in records])
        for record, at in zip(records, times, strict=True):
            yield from self._observe(record, at)
            yield from self._refusals(record)
        yield seen.Described(self._session, self.modified_at, transcript_size=self.offset)

    def _refusals(self, record: _Record) -> Iterator[seen.ToolFinished]:
        """Yield the end of each call that the user has refused. The turn goes on if another beside it was allowed."""
        for call in record.tool_calls or ():
            if call.status == "cancelled" and call.timestamp and call.id not in self._refused:
                self._refused.add(call.id)
                yield seen.ToolFinished(self._session, call.timestamp.timestamp(), "", signature(call.name, call.args))

    def _observe(self, record: _Record, at: float) -> Iterator[seen.Observation]:
        if record.type in ("user", "gemini"):
            self.has_failed = False
        if record.model and record.tokens:
            yield seen.Described(self._session, at, model=record.model, context_tokens=record.tokens.input)
            if record.model.startswith("gemini-"):
                yield seen.Described(self._session, at, context_window=_CONTEXT_WINDOW)
        elif record.type == "user" and record.display_content:  # the hook has a prompt with `@` only as rewritten
            yield seen.Prompted(self._session, at, text_of(record.display_content))
        elif record.type == "info" and record.content in _CANCELLED:
            yield seen.Interrupted(self._session, at)
        elif record.type == "error" and str(record.content).startswith(_API_ERROR):
            self.has_failed = True
            message = record.content.removeprefix(_API_ERROR).removesuffix("]")
            yield seen.Failed(self._session, at, message, limit=any(words in message for words in _LIMITS))
