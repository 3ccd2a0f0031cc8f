"""Token usage in pi's sessions. A clone or a fork copies entries, with their times."""

import re
from collections.abc import Iterable

import msgspec
from msgspec import Struct, field

from jarvis.harness.pi.transcripts import session_named
from jarvis.harness.usage import (
    NEWER_FORMAT,
    Amounts,
    Count,
    Moment,
    Reading,
    attempt_in_fork,
    milliseconds,
    unknown_kind,
)

# Matches only the key order that pi writes. Any other row is decoded.
_IRRELEVANT = re.compile(
    rb'\{"type":"message",(?:"\w++":(?:null|"[^"]*+"),)*+"message":\{"role":"(?:user|system|bashExecution)"'
).match
_NEWEST_VERSION = 3
_KNOWN_KINDS = (
    *("session", "message", "usage", "compaction", "branch_summary", "model_change", "thinking_level_change"),
    *("context_edit", "custom", "custom_message", "label", "session_info"),
)


class _Cost(Struct, gc=False):
    total: float | None = None


class _Usage(Struct, gc=False, rename="camel"):
    input: Count
    output: Count
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = field(default=0, name="cacheWrite1h")
    cost: _Cost | None = None

    def amounts(self) -> Amounts:
        long = self.cache_write_1h or 0
        short = max((self.cache_write or 0) - long, 0)
        return self.input or 0, self.output or 0, self.cache_read or 0, short, long, 0


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    model: str | None = None
    response_model: str | None = None
    response_id: str | None = None
    usage: _Usage | None = None


class _Row(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: Moment | None = None
    version: int | None = None
    cwd: str | None = None
    model: str | None = None
    model_id: str | None = None
    usage: _Usage | None = None
    message: _Message | None = None


class _Session(Struct):
    """What later rows depend on. It is kept with the file's bookmark."""

    id: str | None
    created_at: int = 0
    cwd: str = ""
    model: str = ""
    cost: float = 0


def read(lines: Iterable[bytes], reading: Reading) -> None:
    session = _Session(session_named(reading.name))
    if reading.state:
        session = msgspec.convert(reading.state, _Session)
    for row in reading.rows(lines, _IRRELEVANT, _Row):
        if row.type == "session" and row.timestamp:
            session = _Session(row.id or session.id or reading.name, milliseconds(row.timestamp), row.cwd or "")
            if (row.version or 1) > _NEWEST_VERSION:
                reading.gaps.add(NEWER_FORMAT)
        elif not session.id:  # an extension's own log
            continue
        elif row.type not in _KNOWN_KINDS:
            reading.gaps.add(unknown_kind(row.type))
        else:
            _add(row, session, reading)
    if not session.id:
        reading.skipped_lines = 0
    elif session.cost:
        reading.reported_cost[session.id] = session.cost
    reading.state = msgspec.to_builtins(session)


def _add(row: _Row, session: _Session, reading: Reading) -> None:
    """Report a row's request. A summary or a tool names no model, so it counts under the session's."""
    message = row.message or _Message()
    session.model = row.model_id or message.response_model or message.model or session.model
    usage = message.usage or row.usage
    if not usage and message.role != "assistant":
        return
    if not usage or not row.timestamp:
        reading.skipped_lines += 1
        return
    amounts = usage.amounts()
    if not any(amounts):
        return
    # The entry's id would not do. Sessions of the first version have none until pi opens them again.
    name = f"{milliseconds(row.timestamp)} {message.response_id} {amounts}"
    source = (session.id or "", session.cwd, "", row.model or session.model, "")
    reading.add(name, attempt_in_fork(row.timestamp, session.created_at), row.timestamp, source, amounts)
    if usage.cost and milliseconds(row.timestamp) >= session.created_at:
        session.cost += usage.cost.total or 0
