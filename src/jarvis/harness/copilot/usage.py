"""Token usage in Copilot CLI's sessions: a record for each request, or in older ones only the totals at each exit."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct, field

from jarvis.harness.copilot.transcripts import session_of
from jarvis.harness.databases import open_tables
from jarvis.harness.decoding import decode
from jarvis.harness.usage import NEWER_FORMAT, Count, Moment, Reading, attempt_in_fork, milliseconds, unknown_kind

_READ_KINDS = (
    *("session.start", "session.resume", "session.context_changed", "session.model_change", "session.shutdown"),
    *("session.usage_record", "session.compaction_complete", "assistant.message"),
)
_REPEATING_KINDS = ("session.usage_checkpoint", "model.", "subagent.", "tool.", "hook.", "user.", "system.")
"""These hold no usage that other events do not."""
_OTHER_FAMILIES = (
    *("session.", "assistant.", "permission.", "skill.", "mcp.", "tool_search.", "external_tool."),
    *("human_response.", "abort"),
)
"""Each release adds kinds to these, so one of them counts as unknown only if it holds tokens."""
_IRRELEVANT = re.compile(rf'\{{"type":"(?:{"|".join(map(re.escape, _REPEATING_KINDS))})'.encode()).match
_NEWEST_VERSION = 1
_UNRECORDED = "responses whose tokens Copilot CLI did not record"
_AWAITED = "responses whose tokens Copilot CLI records only when it exits"
_STORED = """
SELECT json_object(
    'model', model, 'inputTokens', input_tokens, 'outputTokens', output_tokens, 'cacheReadTokens', cache_read_tokens,
    'cacheWriteTokens', cache_write_tokens, 'timeToFirstTokenMs', time_to_first_token_ms, 'at', created_at)
FROM assistant_usage_events WHERE session_id = ? AND initiator IS NOT 'compaction'"""

_Counters = tuple[int, ...]
"""Requests; then input with what was cached, output, cache reads and cache writes."""


class _Tokens(Struct, gc=False, rename="camel"):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None
    request_count: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 1
    model: str | None = None
    is_byok: bool | None = None
    time_to_first_token_ms: float | None = None
    # Early releases used these for a compaction.
    input: Count = None
    output: Count = None
    cached_input: Count = None

    def counters(self, requests: int) -> _Counters:
        prompt = self.input_tokens or self.input or 0
        output = self.output_tokens or self.output or 0
        return requests, prompt, output, self.cache_read_tokens or self.cached_input or 0, self.cache_write_tokens or 0

    def mark(self) -> str | None:
        """Return what tells a request from others both in its event and in the session store, which share no id."""
        if not self.time_to_first_token_ms or self.time_to_first_token_ms.is_integer():  # it is too coarse
            return None
        return f"{self.input_tokens} {self.output_tokens} {self.time_to_first_token_ms:.6f}"


class _Stored(_Tokens, gc=False, rename="camel"):
    at: Moment | None = None


class _Requests(Struct, gc=False):
    count: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 1


class _Metrics(Struct, gc=False):
    usage: _Tokens
    requests: _Requests = field(default_factory=_Requests)


class _Context(Struct, gc=False):
    cwd: str | None = None
    branch: str | None = None


class _Data(_Context, gc=False, rename="camel"):
    """The fields of every kind of event that matters here."""

    version: int | str | None = None
    context: _Context | str | None = None
    selected_model: str | None = None
    new_model: str | None = None
    usage: _Tokens | None = None
    input_tokens: Count = None
    compaction_tokens_used: _Tokens | None = None
    model_metrics: dict[str, _Metrics] | None = None


class _Row(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: Moment | None = None
    agent_id: str | None = None
    data: _Data = field(default_factory=_Data)


class _Session(Struct):
    """What later events depend on. It is kept with the file's bookmark."""

    id: str
    created_at: int = 0
    cwd: str = ""
    branch: str = ""
    model: str = ""
    responses: int = 0
    """Since the program last started, as is `has_records`."""
    has_records: bool = False
    totals: dict[str, _Counters] = {}
    """By model, at the last exit."""
    last_mark: str | None = None

    @property
    def awaits_totals(self) -> bool:
        return self.responses > 0 and not self.has_records


def read(lines: Iterable[bytes], reading: Reading) -> None:
    session = _Session(session_of(reading.path))
    if reading.state:
        session = msgspec.convert(reading.state, _Session)
    for row in reading.rows(lines, _IRRELEVANT, _Row):
        if row.type in _READ_KINDS:
            _read_event(row, session, reading)
        elif _may_hold_usage(row):
            reading.gaps.add(unknown_kind(row.type))
    _add_rewound(session, reading)
    reading.gaps.discard(_AWAITED)
    if session.awaits_totals:
        reading.gaps.add(_AWAITED)
    reading.state = msgspec.to_builtins(session)


def _add_rewound(session: _Session, reading: Reading) -> None:
    """Report the requests in Copilot CLI's session store, which keeps those that `/rewind` cuts from the events."""
    if not session.last_mark:
        return
    store = Path(reading.path).parent.parent.with_name("session-store.db")
    try:
        with open_tables(str(store), ["assistant_usage_events"]) as database:
            stored = [decode(row, _Stored) for (row,) in database.execute(_STORED, (session.id,))]
    except (OSError, ValueError):  # earlier releases have no store
        return
    # If the marks of another release differed from those of its events, each request would count twice.
    if session.last_mark not in map(_Stored.mark, stored):
        return
    for request in stored:
        if request.mark():
            _add(_Row(timestamp=request.at), request.model, request.counters(1), session, reading, request.mark())


def _may_hold_usage(row: _Row) -> bool:
    """Return whether an event of a kind that is not read may stand for requests."""
    if row.type.startswith(_REPEATING_KINDS):
        return False
    return bool(row.data.usage or row.data.input_tokens) or not row.type.startswith(_OTHER_FAMILIES)


def _read_event(row: _Row, session: _Session, reading: Reading) -> None:
    data = row.data
    if row.type == "assistant.message":
        session.responses += 1
    elif row.type == "session.usage_record":
        session.has_records = True
        if not data.usage or data.usage.input_tokens is None:
            reading.gaps.add(_UNRECORDED)
            return
        reading.billing[session.id] = "subscription"
        if data.usage.is_byok:
            reading.billing[session.id] = "api"
        session.last_mark = data.usage.mark()
        _add(row, data.usage.model, data.usage.counters(1), session, reading, session.last_mark)
    elif data.compaction_tokens_used:  # these are in no record and no total
        used = data.compaction_tokens_used
        _add(row, used.model, used.counters(used.request_count), session, reading)
    elif row.type == "session.shutdown" and data.model_metrics:
        _shut_down(row, data.model_metrics, session, reading)
    elif not row.agent_id:
        _describe(row, session, reading)


def _describe(row: _Row, session: _Session, reading: Reading) -> None:
    data = row.data
    context: _Context = data
    if isinstance(data.context, _Context):
        context = data.context
    if context.cwd:
        session.cwd = context.cwd
        session.branch = context.branch or ""
    session.model = data.new_model or data.selected_model or session.model
    if row.type == "session.start" and row.timestamp:
        session.created_at = milliseconds(row.timestamp)
        if data.version not in (None, _NEWEST_VERSION):
            reading.gaps.add(NEWER_FORMAT)
    elif row.type == "session.resume" and session.awaits_totals:  # it was killed
        reading.gaps.add(_UNRECORDED)
        session.responses = 0


def _shut_down(row: _Row, metrics: dict[str, _Metrics], session: _Session, reading: Reading) -> None:
    """Count the totals at an exit, unless each request had a record of its own."""
    totals = {model: each.usage.counters(each.requests.count) for model, each in metrics.items()}
    if not session.has_records:
        earlier = {}
        if _carries_on(session.totals, totals, session.responses):
            earlier = session.totals
        for model, counters in totals.items():
            before = earlier.get(model, (0,) * len(counters))
            _add(row, model, tuple(now - then for now, then in zip(counters, before, strict=True)), session, reading)
    session.totals = totals
    session.responses = 0
    session.has_records = False


def _carries_on(earlier: dict[str, _Counters], totals: dict[str, _Counters], responses: int) -> bool:
    """Return whether totals include the earlier ones. Some releases start from zero at a resume, and some do not."""
    for model, before in earlier.items():
        if model not in totals or any(now < then for now, then in zip(totals[model], before, strict=True)):
            return False
    requests = sum(counters[0] for counters in totals.values())
    earlier_requests = sum(counters[0] for counters in earlier.values())
    return abs(requests - earlier_requests - responses) <= abs(requests - responses)


def _add(
    row: _Row, model: str | None, counters: _Counters, session: _Session, reading: Reading, mark: str | None = None
) -> None:
    """Report some requests. A sum is shared evenly among them, so that it is not priced as one long prompt."""
    requests, *tokens = counters
    if not any(tokens):
        return
    if not row.timestamp:
        reading.skipped_lines += 1
        return
    requests = max(requests, 1)
    prompt, output, cached, written = tokens
    fresh = max(prompt - cached - written, 0)
    source = (session.id, session.cwd, session.branch, model or session.model, "")
    known_as = attempt_in_fork(row.timestamp, session.created_at)
    for number in range(requests):
        share = [(total + number) // requests for total in (fresh, output, cached, written)]
        name = mark or f"{row.id} {milliseconds(row.timestamp)} {model} {number}"
        reading.add(name, known_as, row.timestamp, source, (share[0], share[1], share[2], share[3], 0, 0))
