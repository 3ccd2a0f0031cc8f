"""A Gemini CLI session, rendered as entries. It writes a whole message again whenever some of it changes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from jarvis.core.reading import exists, open_regular
from jarvis.harness.calls import answer_of, prompt_of, result_of, text_of
from jarvis.harness.conversation import COMPACTED, clipped
from jarvis.harness.decoding import decode
from jarvis.harness.entries import About, Call, Entry, Spent, rendered, said
from jarvis.harness.gemini.transcripts import root_of
from jarvis.harness.model import Message
from jarvis.harness.transcripts import stem_of
from jarvis.harness.usage import Amounts, Count, Moment, unknown_kind

_NOTES = ("info", "warning", "error")
_ENDINGS = ("success", "error", "cancelled")
_CONTEXT = re.compile(r"<(session_context|hook_context)>.*?(</\1>|\Z)", re.S)
_WRAPPER = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")


class _Tokens(Struct):
    input: Count
    output: Count
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0

    def amounts(self) -> Amounts:
        cached = self.cached or 0
        fresh = max((self.input or 0) - cached, 0) + (self.tool or 0)
        return fresh, (self.output or 0) + (self.thoughts or 0), cached, 0, 0, 0


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    result: Any = None
    timestamp: Moment | None = None


class _Record(Struct, rename="camel"):
    """The fields of every kind of line: a message, the session's own details, and changes to either."""

    id: str | None = None
    type: str = ""
    timestamp: Moment | None = None
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] | None = None

    session_id: str | None = None
    kind: str | None = None
    summary: str | None = None
    messages: list[msgspec.Raw] | None = None

    changed: "_Record | None" = field(default=None, name="$set")
    patch: msgspec.Raw = field(default=msgspec.Raw(), name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")


def render(path: str) -> bytes:
    """Return the transcript in a file. What was rewound or compressed away stays, as it was said and paid for."""
    chat = _Chat(Path(path))
    entries = [Entry(msgspec.structs.replace(chat.about))]
    with open_regular(path) as file:
        if path.endswith(".jsonl"):
            entries += (entry for line in file if line.endswith(b"\n") and line.strip() for entry in chat.read(line))
        elif not exists(f"{path}l"):  # resuming a session of an early release copies it there
            entries += chat.read(file.read())
    return rendered(entries)


class _Chat:
    """Turns each record into entries for what is new in it."""

    def __init__(self, path: Path) -> None:
        self.about = About(stem_of(path.name).removesuffix(".json"))
        chats = path.parent
        self._is_nested = chats.name != "chats"
        if self._is_nested:
            self.about = About(chats.name, subagent=True)
            chats = chats.parent
        self.about.cwd = root_of(chats.parent)
        self._seen: set[tuple[object, ...]] = set()
        self._is_retelling = False
        """After a compression, Gemini CLI writes the messages that it keeps again, under new ids."""

    def read(self, data: bytes) -> list[Entry]:
        try:
            return list(self._entries(decode(data, _Record)))
        except (ValueError, RecursionError):
            return [Entry(damaged=True)]

    def _entries(self, record: _Record) -> Iterator[Entry]:
        if record.id and record.type:
            yield from self._message(record)
        elif record.changed or record.session_id:
            details = record.changed or record
            yield from self._describe(details)
            for message in details.messages or ():
                yield from self.read(bytes(message))
        elif not record.patch and not record.rewind_to:
            yield Entry(gap=unknown_kind(record.type))
        if record.patch or record.model:
            self._is_retelling = False

    def _describe(self, details: _Record) -> Iterator[Entry]:
        about = msgspec.structs.replace(self.about, title=details.summary or self.about.title)
        if details.session_id and not self._is_nested:
            about.session = details.session_id
        if about != self.about:
            self.about = about
            yield Entry(about)

    def _message(self, record: _Record) -> Iterator[Entry]:
        if record.type not in ("user", "gemini", *_NOTES):
            yield Entry(gap=unknown_kind(record.type))
            return
        at = _seconds(record.timestamp)
        words = _words(record, at)
        if words and self._is_new("words", record.id):
            text = words[0].text
            if text == COMPACTED:
                self._is_retelling = True
            if self._is_new("text", text) or text == COMPACTED or record.model or not self._is_retelling:
                yield from said(words)
        if record.tokens and self._is_new("tokens", record.id, record.tokens.amounts()):
            yield Entry(spent=Spent(str(record.id), at or -1, record.model or "", record.tokens.amounts()))
        for call in record.tool_calls or ():
            if self._is_new("call", record.id, call.id):
                yield Entry(call=Call(call.name, call.id, call.args, at))
            if call.status in _ENDINGS and self._is_new("result", record.id, call.id):
                ended_at = _seconds(call.timestamp) or at
                yield Entry(message=result_of(call.id, _output(call), ended_at, failed=call.status != "success"))

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _words(record: _Record, at: float | None) -> list[Message]:
    """Return what a message says. What the user typed is kept apart if the model was sent more, such as files."""
    text = text_of(record.display_content or record.content)
    if record.type == "user":
        if "<state_snapshot>" in text:
            return [Message(role="note", text=COMPACTED, at=at)]
        return prompt_of(_CONTEXT.sub("", text).strip(), at)
    if record.type in _NOTES and text:
        return [Message(role="note", text=clipped(text), at=at, failed=record.type == "error")]
    if not record.model and isinstance(record.content, list):  # Gemini CLI put these words in the model's mouth
        return []
    return answer_of(text, at)


def _output(call: _ToolCall) -> str:
    match call.result:
        case [{"functionResponse": {"response": {"error": str(output)} | {"output": str(output)}}}, *_]:
            return _WRAPPER.sub("", output)
    return text_of(call.result)


def _seconds(moment: Moment | None) -> float | None:
    if moment is None:
        return None
    return moment.timestamp()
