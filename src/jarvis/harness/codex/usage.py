"""Token usage in Codex's rollouts: a record for each response, or in older files only a running total."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from jarvis.harness.codex.transcripts import spawner_of
from jarvis.harness.usage import UNNAMED, Amounts, Count, Moment, Reading, milliseconds, unknown_kind

# Matches a row's own `type`, and only in the key order that Codex writes. Any other row is decoded.
_IRRELEVANT = re.compile(
    rb'\{"timestamp":"[^"]*+",(?:"ordinal":\d++,)?+"type":"(?:response_item"|compacted"|'
    rb'event_msg","payload":\{"type":"(?!token_count"|thread_settings_applied"))'
).match
_ID_LENGTH = 36


class _Tokens(Struct, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0

    def counters(self) -> tuple[int, ...]:
        cached = self.cached_input_tokens or 0
        written = self.cache_write_input_tokens or 0
        return self.input_tokens or 0, cached, written, self.output_tokens or 0


class _Info(Struct, gc=False):
    total_token_usage: _Tokens | None = None
    last_token_usage: _Tokens | None = None


class _Window(Struct, gc=False):
    pass


class _Limits(Struct, gc=False):
    primary: _Window | None = None


class _Settings(Struct, gc=False):
    service_tier: str | None = None


class _Git(Struct, gc=False):
    branch: str | None = None


class _Payload(Struct, gc=False):
    """The fields of every kind of row that matters here."""

    type: str | None = None
    info: _Info | None = None
    rate_limits: _Limits | None = None
    thread_settings: _Settings | None = None
    response_id: str | None = None
    model: str | None = None
    usage: _Tokens | None = None
    id: str | int | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    source: Any = None
    history_mode: str | None = None
    cwd: str | None = None
    git: _Git | None = None


class _Row(Struct, gc=False):
    timestamp: Moment | None = None
    type: str | None = None
    payload: _Payload | None = None


class _Thread(Struct):
    """What later rows depend on. It is kept with the file's bookmark."""

    id: str
    session: str
    described: bool = False
    parent: str = ""
    created_at: int = 0
    cwd: str = ""
    branch: str = ""
    model: str = ""
    speed: str = ""
    has_records: bool = False
    total: tuple[int, ...] = (0, 0, 0, 0)
    steps: int = 0

    def describe(self, meta: _Payload, at: Moment) -> None:
        spawner = meta.parent_thread_id or spawner_of(meta.source)
        self.described = True
        self.created_at = milliseconds(at)
        self.id = str(meta.id or self.id)
        self.session = meta.session_id or spawner or self.id
        self.parent = meta.forked_from_id or spawner or ""
        self.cwd = meta.cwd or ""
        if meta.git:
            self.branch = meta.git.branch or ""
        # Such a fork starts with its parent's total, and can repeat it before its own first record.
        self.has_records = bool(self.parent) and meta.history_mode == "paginated"

    def add(self, reading: Reading, response: str, at: Moment, model: str | None, counters: tuple[int, ...]) -> int:
        prompt, cached, written, output = counters
        amounts: Amounts = (max(prompt - cached - written, 0), output, cached, written, 0, 0)
        source = (self.session, self.cwd, self.branch, model or self.model, self.speed)
        return reading.add(response, UNNAMED, at, source, amounts)


def read(lines: Iterable[bytes], reading: Reading) -> None:
    named = reading.name[-_ID_LENGTH:]
    thread = _Thread(named, named)
    if reading.state:
        thread = msgspec.convert(reading.state, _Thread)
    for row in reading.rows(lines, _IRRELEVANT, _Row):
        payload = row.payload
        at = row.timestamp
        if not payload or not at:
            continue
        if row.type == "event_msg" and payload.type == "token_count":
            if payload.rate_limits and payload.rate_limits.primary:
                reading.billing[thread.session] = "subscription"
            elif payload.rate_limits and thread.has_records:
                reading.billing.setdefault(thread.session, "api")
            if payload.info and not thread.has_records:
                _add_step(payload.info, at, thread, reading)
        elif row.type == "token_usage_record" and payload.usage:
            thread.has_records = True
            thread.add(reading, payload.response_id or f"{thread.id} {at}", at, payload.model, payload.usage.counters())
        elif row.type == "turn_context":
            thread.model = payload.model or thread.model
            thread.cwd = payload.cwd or thread.cwd
        elif row.type == "session_meta" and not thread.described:  # any further one is the parent's
            thread.describe(payload, at)
        elif payload.thread_settings:
            thread.speed = payload.thread_settings.service_tier or ""
            if thread.speed in ("default", "auto"):
                thread.speed = ""
        elif payload.usage:
            reading.gaps.add(unknown_kind(row.type or ""))
    reading.state = msgspec.to_builtins(thread)


def _add_step(info: _Info, at: Moment, thread: _Thread, reading: Reading) -> None:
    """Report the request that moved a thread's running total, in a rollout that has no record for each response."""
    previous = thread.total
    last = None
    if info.last_token_usage:
        last = info.last_token_usage.counters()
    if info.total_token_usage:
        total = info.total_token_usage.counters()
    else:
        total = tuple(before + step for before, step in zip(previous, last or (0, 0, 0, 0), strict=True))
    if total == previous:
        return
    thread.total = total
    if not last:
        last = tuple(now - before for now, before in zip(total, previous, strict=True))
        if min(last) < 0:  # the total was reset
            last = total
    if any(last):
        thread.steps += 1
        counters = repr(total)
        key = thread.add(reading, f"{thread.id} {at.timestamp()} {counters}", at, None, last)
        reading.add_step(key, thread.steps, counters, thread.id, thread.parent, thread.created_at)
