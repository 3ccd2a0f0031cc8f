"""Token usage in Claude Code's transcripts."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from jarvis.harness.usage import COPIED, Amounts, Billing, Count, Moment, Reading, attempt, unknown_kind

# Matches a row's own `type`, and only in the key orders that Claude Code writes. Any other row is decoded.
_IRRELEVANT = re.compile(
    rb'\{(?:"parentUuid":(?:null|"[^"]*+"),"isSidechain":\w++,(?:"(?:agent|prompt)Id":"[^"]*+",)*+)?+'
    rb'"type":"(?:user|attachment|system|progress|file-history-snapshot|queue-operation|'
    rb'api-request|api-request-blob|last-prompt|mode|permission-mode|summary|ai-title|custom-title)"'
).match
_BILLING: dict[str | None, Billing] = {"key": "api", "login": "subscription"}


class _CacheWrites(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class _Usage(Struct, gc=False):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    server_tool_use: _ServerTools | None = None
    cache_creation: _CacheWrites | None = None
    iterations: "tuple[_Usage, ...] | None" = None
    speed: str | None = None
    # Of an iteration.
    type: str | None = None
    model: str | None = None

    def amounts(self) -> Amounts:
        short = self.cache_creation_input_tokens or 0
        long = 0
        split = self.cache_creation
        if split:
            long = split.ephemeral_1h_input_tokens or 0
            short = split.ephemeral_5m_input_tokens or max(short - long, 0)
        searches = 0
        if self.server_tool_use:
            searches = self.server_tool_use.web_search_requests or 0
        return self.input_tokens or 0, self.output_tokens or 0, self.cache_read_input_tokens or 0, short, long, searches


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


class _Row(Struct, gc=False, rename="camel"):
    is_sidechain: bool | None = False
    message: _Message | str | None = None
    request_id: str | None = None
    type: str | None = None
    uuid: str | None = None
    timestamp: Moment | None = None
    cwd: str | None = None
    session_id: str | None = None
    git_branch: str | None = None
    credential: str | None = None
    usage: _Usage | None = None
    total_cost: float | None = field(default=None, name="totalCostUSD")


class _Response(Struct, gc=False):
    row: _Row
    message: _Message
    usage: _Usage
    at: Moment
    amounts: Amounts


def read(lines: Iterable[bytes], reading: Reading) -> None:
    for found in _responses(lines, reading):
        row = found.row
        message = found.message
        usage = found.usage
        at = found.at
        session = _session(row, reading)
        response = message.id or row.request_id or row.uuid or f"{session} {at}"
        # A sidechain's copy of a response can carry a new request id.
        known_as = COPIED if row.is_sidechain else attempt(row.request_id)
        speed = usage.speed or ""
        if speed == "standard":
            speed = ""
        source = (session, row.cwd or "", row.git_branch or "", message.model or "", speed)
        reading.add(response, known_as, at, source, found.amounts)
        if usage.iterations:
            for number, advice in enumerate(step for step in usage.iterations if step.type == "advisor_message"):
                source = (*source[:3], advice.model or "", "")
                reading.add(f"{response} advisor {number}", known_as, at, source, advice.amounts())


def _responses(lines: Iterable[bytes], reading: Reading) -> Iterator[_Response]:
    """Yield the responses in the lines.

    Each block of a response has a line of its own. Leaving out those that the next or the last one plainly outdoes
    saves the ledger a third of its work.
    """
    held: _Response | None = None
    for row in reading.rows(lines, _IRRELEVANT, _Row):
        message = row.message
        if row.type != "assistant":
            _note(row, reading)
        elif isinstance(message, _Message) and message.usage and message.model != "<synthetic>":
            usage = message.usage
            at = row.timestamp
            if not at:
                reading.skipped_lines += 1
                continue
            amounts = usage.amounts()
            if held and message.id and message.id == held.message.id and _same_attempt(row, held.row):
                if not held.usage.iterations and sum(amounts) > sum(held.amounts):
                    held = None
                elif usage == held.usage and at >= held.at:
                    continue
            if held:
                yield held
            held = _Response(row, message, usage, at, amounts)
    if held:
        yield held


def _same_attempt(row: _Row, other: _Row) -> bool:
    return row.request_id == other.request_id and row.is_sidechain == other.is_sidechain


def _note(row: _Row, reading: Reading) -> None:
    if row.type == "cost-state" and row.total_cost is not None:
        reading.reported_cost[_session(row, reading)] = row.total_cost
    elif row.type == "api-request-route" and row.credential in _BILLING:
        reading.billing[_session(row, reading)] = _BILLING[row.credential]
    elif row.usage or (isinstance(row.message, _Message) and row.message.usage):
        reading.gaps.add(unknown_kind(row.type or ""))


def _session(row: _Row, reading: Reading) -> str:
    return row.session_id or reading.name
