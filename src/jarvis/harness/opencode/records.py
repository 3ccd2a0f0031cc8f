"""The rows of an OpenCode session, rendered as entries."""

import errno
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct, field

from jarvis.harness.calls import answer_of, prompt_of, result_of
from jarvis.harness.conversation import COMPACTED, IMAGE, clipped
from jarvis.harness.databases import tables_of, text
from jarvis.harness.decoding import decode
from jarvis.harness.entries import About, Call, Entry, Spent, rendered, said
from jarvis.harness.model import Message
from jarvis.harness.opencode.database import opened
from jarvis.harness.usage import Amounts, Count, unknown_kind

T = TypeVar("T")
Milliseconds = Annotated[float, msgspec.Meta(ge=0, lt=4e12)]

_KNOWN_PARTS = (
    *("text", "reasoning", "tool", "file", "agent", "subtask", "compaction"),
    *("step-start", "step-finish", "snapshot", "patch", "retry"),
)
_UNNAMED = re.compile(r"(New|Child) session - \d{4}-.*")
_REASONING_APART_FROM = (1, 3, 16)
_DEEPEST_SUBAGENT = 20


class _Cache(Struct):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct):
    input: Count
    output: Count
    reasoning: Count = 0
    total: Count = None
    cache: _Cache = field(default_factory=_Cache)

    def amounts(self, is_reasoning_apart: bool) -> Amounts:
        """Return the amounts. Early releases counted reasoning in the output too, which the total gives away."""
        fresh = self.input or 0
        output = self.output or 0
        read = self.cache.read or 0
        written = self.cache.write or 0
        if self.total:
            is_reasoning_apart = self.total > fresh + output + read + written
        if is_reasoning_apart:
            output += self.reasoning or 0
        return fresh, output, read, written, 0, 0


class _Times(Struct):
    created: Milliseconds = 0
    completed: Milliseconds | None = None
    end: Milliseconds | None = None


class _Cause(Struct):
    message: str = ""


class _Error(Struct):
    name: str = ""
    data: _Cause = field(default_factory=_Cause)


class _Info(Struct):
    role: str
    time: _Times
    id: str = ""
    model_id: str = field(default="", name="modelID")
    provider_id: str = field(default="", name="providerID")
    mode: str | None = None
    tokens: _Tokens | None = None
    cost: float | None = None
    finish: str | None = None
    error: _Error | None = None


class _Outcome(Struct):
    exit: Any = None


class _State(Struct):
    status: str = "pending"
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: _Outcome | None = None
    time: _Times = field(default_factory=_Times)


class _Part(Struct):
    type: str
    id: str = ""
    message_id: str = field(default="", name="messageID")
    text: str = ""
    synthetic: bool | None = None
    time: _Times | None = None
    tool: str = ""
    call_id: str | None = field(default=None, name="callID")
    state: _State = field(default_factory=_State)
    prompt: str = ""
    tokens: _Tokens | None = None
    cost: float | None = None

    @property
    def is_streaming(self) -> bool:
        if self.type == "tool":
            return self.state.status == "pending"
        return self.type == "text" and self.time is not None and self.time.end is None


class _Event(Struct):
    message_id: str = field(default="", name="messageID")
    info: _Info | None = None
    part: _Part | None = None


class _Message(NamedTuple):
    info: _Info
    parts: list[_Part]

    @property
    def at(self) -> float:
        return self.info.time.created / 1000

    @property
    def mark(self) -> str:
        """What a copy of the message has too. A fork has new ids throughout, but keeps the times and the words."""
        return f"{self.info.time.created:.0f}-{zlib.crc32(_typed(self).encode()):08x}"


class _Session(NamedTuple):
    about: About
    created_ms: float
    release: tuple[int, ...]


def render(path: str) -> bytes:
    """Return the transcript of the session that the path names."""
    database_path, name = os.path.split(path)
    problems: list[Entry] = []
    with opened(database_path) as database:
        session = _session(database, name, path)
        messages = _messages(database, name, problems)
        undone = _undone(database, name, problems)
        if _newer_responses(database, name) > sum(each.info.role == "assistant" for each in messages):
            problems.append(Entry(gap="messages in a format that is newer than Jarvis"))
    if messages:
        session.about.family = messages[0].mark
    spent = [entry for entry in _entries(session, undone) if entry.spent]
    return rendered([Entry(session.about), *spent, *_entries(session, messages), *problems])


def _session(database: sqlite3.Connection, name: str, path: str) -> _Session:
    query = "SELECT parent_id, directory, title, time_created + 0, version FROM session WHERE id = ?"
    row = database.execute(query, (name,)).fetchone()
    if not row:
        raise FileNotFoundError(errno.ENOENT, "There is no such session", path)
    parent, directory, title, created_ms, version = row
    about = About(name, subagent=bool(parent), cwd=text(directory))
    if not _UNNAMED.fullmatch(text(title)):
        about.title = text(title)
    for _ in range(_DEEPEST_SUBAGENT):
        if not parent:
            break
        about.session = text(parent)
        (parent, *_) = database.execute(query, (about.session,)).fetchone() or (None,)
    return _Session(about, created_ms or 0, tuple(map(int, re.findall(r"\d{1,9}", text(version))[:3])))


def _messages(database: sqlite3.Connection, session: str, problems: list[Entry]) -> list[_Message]:
    messages = {}
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for name, data in database.execute(query, (session,)):
        info = _decoded(data, _Info, problems)
        if info and info.role in ("user", "assistant"):
            messages[name] = _Message(info, [])
        elif info:
            problems.append(Entry(gap=unknown_kind(info.role)))
    for name, message in messages.items():
        for (data,) in database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (text(name),)):
            part = _decoded(data, _Part, problems)
            if part and part.type in _KNOWN_PARTS:
                part.state.output = clipped(part.state.output)
                message.parts.append(part)
            elif part:
                problems.append(Entry(gap=unknown_kind(part.type)))
    return list(messages.values())


def _undone(database: sqlite3.Connection, session: str, problems: list[Entry]) -> list[_Message]:
    """Return the messages that `/undo` has removed, from the log of events. Their requests were paid for."""

    def events(kind: str) -> Iterator[_Event]:
        query = "SELECT data FROM event WHERE aggregate_id = ? AND type GLOB ? ORDER BY seq"
        rows = database.execute(query, (session, f"message.{kind}.*"))
        return filter(None, (_decoded(data, _Event, problems) for (data,) in rows))

    if "event" not in tables_of(database):
        return []
    removed = {event.message_id for event in events("removed")}
    if not removed:
        return []
    infos = {event.info.id: event.info for event in events("updated") if event.info and event.info.id in removed}
    parts: dict[str, dict[str, _Part]] = {name: {} for name in infos}
    for event in events("part.updated"):
        if event.part and event.part.message_id in parts:
            parts[event.part.message_id][event.part.id] = event.part
    return [_Message(info, list(parts[name].values())) for name, info in infos.items()]


def _decoded(data: object, shape: type[T], problems: list[Entry]) -> T | None:
    try:
        if isinstance(data, bytes):
            return decode(data, shape)
    except (ValueError, RecursionError):
        pass
    problems.append(Entry(damaged=True))
    return None


def _newer_responses(database: sqlite3.Connection, session: str) -> int:
    """Return how many responses the session has in the table that OpenCode is moving its messages to."""
    if "session_message" not in tables_of(database):
        return 0
    query = "SELECT count(*) FROM session_message WHERE session_id = ? AND type = 'assistant'"
    return int(database.execute(query, (session,)).fetchone()[0])


def _entries(session: _Session, messages: list[_Message]) -> Iterator[Entry]:
    """Yield the entries, as far as nothing can come between them any more."""
    last_response = next((each for each in reversed(messages) if each.info.role == "assistant"), None)
    prompt = ""
    for message in messages:
        info = message.info
        if info.role == "user":
            prompt = message.mark
            yield from said(prompt_of(_typed(message), message.at))
            continue
        is_over = bool(info.time.completed or info.finish or info.error) or message is not last_response
        for part in message.parts:
            if part.is_streaming and not is_over:
                break
            if part.type == "tool":
                yield Entry(call=Call(part.tool, part.call_id, part.state.input, message.at))
            elif part.type == "text" and info.mode != "compaction":
                yield from said(answer_of(part.text, _ended_at(part.time, message)))
        if not is_over:
            yield from _requests(session, message, prompt)
            return
        yield from said(_results(message))
        yield from _requests(session, message, prompt)
        if info.error:
            failed = info.error.name != "MessageAbortedError"
            cause = clipped(info.error.data.message or info.error.name)
            yield Entry(message=Message(role="note", text=cause, at=message.at, failed=failed))
        elif info.mode == "compaction":
            yield Entry(message=Message(role="note", text=COMPACTED, at=message.at))


def _typed(message: _Message) -> str:
    """Return the user's own words, without the contents of the files that OpenCode adds."""
    texts = [part.text or part.prompt for part in message.parts if not part.synthetic]
    words = "\n".join(filter(None, texts))
    if not words and any(part.type == "file" for part in message.parts):
        return IMAGE
    return words


def _ended_at(times: _Times | None, message: _Message) -> float:
    if times and times.end:
        return times.end / 1000
    return message.at


def _results(message: _Message) -> Iterator[Message]:
    for part in message.parts:
        state = part.state
        if part.type == "tool" and state.status in ("completed", "error"):
            failed = state.status == "error" or bool(state.metadata and state.metadata.exit)
            yield result_of(part.call_id, state.error or state.output, _ended_at(state.time, message), failed=failed)


def _requests(session: _Session, message: _Message, prompt: str) -> Iterator[Entry]:
    """Yield the requests of a message. One that took several keeps only the last one's tokens itself."""
    info = message.info
    steps = [(part.tokens, part.cost) for part in message.parts if part.tokens]
    if len(steps) <= 1 and info.tokens and any(info.tokens.amounts(is_reasoning_apart=True)):
        steps = [(info.tokens, info.cost)]
    is_reasoning_apart = session.release >= _REASONING_APART_FROM or info.provider_id.startswith("google")
    first_call = next((part.call_id for part in message.parts if part.call_id), "")
    for number, (tokens, cost) in enumerate(steps):
        amounts = tokens.amounts(is_reasoning_apart)
        if any(amounts):
            name = f"{prompt} {info.time.created} {first_call} {number}"
            is_copy = info.time.created < session.created_ms
            yield Entry(spent=Spent(name, message.at, info.model_id, amounts, is_copy, cost or 0))
