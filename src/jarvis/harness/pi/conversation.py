"""The entries of a pi session, and the conversation in them. Every branch of its tree is shown, as it was written."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from jarvis.harness.calls import answer_of, call_of, prompt_of, result_of, text_of
from jarvis.harness.conversation import COMPACTED, clipped
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.model import Message


class _Body(Struct, rename="camel"):
    role: str = ""
    content: Any = None
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    command: str = ""
    output: str = ""
    exit_code: int | None = None


class Row(Struct):
    type: str
    id: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    name: str | None = None
    message: _Body | None = None
    content: Any = None
    display: bool | None = None

    @property
    def at(self) -> float | None:
        if self.timestamp is None:
            return None
        return self.timestamp.timestamp()


def messages(line: bytes) -> list[Message]:
    """Return the messages in one line of a transcript."""
    row = decode_or_none(line, Row)
    if not row:
        return []
    return messages_of(row, details=True)


def messages_of(row: Row, *, details: bool) -> list[Message]:
    if row.type == "compaction":
        return [Message(role="note", text=COMPACTED, at=row.at)]
    if row.type == "branch_summary":
        return [Message(role="note", text="The conversation went back to an earlier point.", at=row.at)]
    if row.type == "custom_message" and row.display:
        return [Message(role="note", text=clipped(text_of(row.content)), at=row.at)]
    body = row.message
    if row.type != "message" or not body:
        return []
    if body.role == "user":
        return prompt_of(text_of(body.content), row.at)
    if body.role == "assistant":
        return _response(body, row.at, details)
    if body.role == "toolResult":
        return [result_of(body.tool_call_id, text_of(body.content), row.at, failed=bool(body.is_error))]
    if body.role == "bashExecution":
        return [
            *prompt_of(f"!{body.command}", row.at),
            result_of(None, body.output, row.at, failed=bool(body.exit_code)),
        ]
    return []


def _response(body: _Body, at: float | None, details: bool) -> list[Message]:
    found = answer_of(text_of(body.content), at)
    if isinstance(body.content, list):
        for block in body.content:
            match block:
                case {"type": "toolCall", "name": str(tool), "id": str(call)}:
                    found.append(call_of(tool, call, block.get("arguments"), at, details=details))
    if body.error_message:
        found.append(Message(role="note", text=clipped(body.error_message), at=at, failed=body.stop_reason == "error"))
    return found
