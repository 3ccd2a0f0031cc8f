"""The events of a Copilot CLI session, and the conversation in them. A subagent shows as its task and its result."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

from jarvis.harness.calls import answer_of, call_of, prompt_of, result_of, text_of
from jarvis.harness.conversation import COMPACTED, clipped
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.model import Message


class _Context(Struct):
    cwd: str | None = None


class _Data(Struct, rename="camel"):
    """The fields of every kind of event that matters here."""

    context: _Context | str | None = None
    content: Any = None
    source: Any = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Any = None
    success: bool | None = None
    result: Any = None
    error: Any = None
    message: Any = None


class Row(Struct, rename="camel"):
    type: str
    id: str | None = None
    timestamp: datetime | None = None
    agent_id: str | None = None
    data: _Data = field(default_factory=_Data)

    @property
    def at(self) -> float | None:
        if self.timestamp is None:
            return None
        return self.timestamp.timestamp()

    @property
    def cwd(self) -> str:
        if isinstance(self.data.context, _Context):
            return self.data.context.cwd or ""
        return ""


def messages(line: bytes) -> list[Message]:
    """Return the messages in one line of a transcript."""
    row = decode_or_none(line, Row)
    if not row:
        return []
    return messages_of(row, details=True)


def messages_of(row: Row, *, details: bool) -> list[Message]:
    data = row.data
    if row.agent_id or data.parent_tool_call_id:
        return []
    match row.type:
        case "user.message" if _is_typed(data):
            return prompt_of(text_of(data.content), row.at)
        case "assistant.message":
            return answer_of(text_of(data.content), row.at)
        case "tool.execution_start" | "tool.user_requested":
            return [call_of(data.tool_name or "", data.tool_call_id, data.arguments, row.at, details=details)]
        case "tool.execution_complete":
            return [result_of(data.tool_call_id, _output(data), row.at, failed=data.success is False)]
        case "session.error":
            return [Message(role="note", text=clipped(text_of(data.message)), at=row.at, failed=True)]
        case "session.compaction_complete" if data.success:
            return [Message(role="note", text=COMPACTED, at=row.at)]
        case "abort":
            return [Message(role="note", text="Interrupted.", at=row.at)]
    return []


def _is_typed(data: _Data) -> bool:
    """Return whether a message in the user's role is the user's, and not a skill's text or a nudge."""
    return not data.is_autopilot_continuation and not str(data.source).startswith(("skill-", "agent-", "system"))


def _output(data: _Data) -> str:
    match data.error or data.result:
        case {"message": str(text)} | {"content": str(text)} | str(text):
            return text
    return ""
