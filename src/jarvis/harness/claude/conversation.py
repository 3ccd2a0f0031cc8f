"""The rows of a Claude Code transcript, and the conversation in them."""

import re
from datetime import datetime
from typing import Any

import msgspec

from jarvis.harness.claude import tools
from jarvis.harness.conversation import clipped
from jarvis.harness.decoding import decode
from jarvis.harness.model import TEXT_GUARD, Message

INTERRUPTED = "[Request interrupted by user"
_HARNESS_TEXT = ("<task-notification>", "<system-reminder>", "<local-command-", "<bash-", "<command-", INTERRUPTED)
_COMMAND = re.compile(r"<command-(name|args)>([^<]*)<")
_STYLE = re.compile(r"\x1b\[[\d;]*m|</?local-command-std(?:out|err)>")


class Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None

    @property
    def arguments(self) -> tools.Input:
        return self.input if isinstance(self.input, dict) else {}


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Body(msgspec.Struct):
    content: str | list[Block] = ""
    model: str | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None


class _Quota(msgspec.Struct, rename="camel"):
    resets_at: float | None = None


class _Compaction(msgspec.Struct, rename="camel"):
    post_tokens: int | None = None


class _Attachment(msgspec.Struct):
    type: str = ""
    prompt: Any = None


class Row(msgspec.Struct, rename="camel"):
    type: str
    subtype: str | None = None
    timestamp: datetime | None = None
    uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    message: _Body = msgspec.field(default_factory=_Body)
    attachment: _Attachment | None = None
    content: Any = None
    effort: str | int | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    api_error: str | None = None
    quota_limits: _Quota | None = None
    compact_metadata: _Compaction | None = None

    @property
    def at(self) -> float | None:
        return self.timestamp.timestamp() if self.timestamp else None

    @property
    def blocks(self) -> list[Block]:
        content = self.message.content
        return [Block("text", content)] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.type == "text")


def parse_row(line: bytes) -> Row | None:
    try:
        return decode(line, Row)
    except (ValueError, RecursionError):
        return None


def user_words(text: str) -> str | None:
    """None for what Claude Code says to the model in the user's role."""
    return None if text.lstrip().startswith(_HARNESS_TEXT) else text.lstrip(" ").removeprefix(TEXT_GUARD)


def messages(line: bytes) -> list[Message]:
    return messages_of(row) if (row := parse_row(line)) else []


def messages_of(row: Row, *, details: bool = True) -> list[Message]:
    """Without `details` a tool call has none but a plan, which saves working out its diff."""
    if row.is_meta or row.is_compact_summary:
        return []
    if row.type == "system":
        shown = row.subtype in ("compact_boundary", "informational") and isinstance(row.content, str)
        return [Message(role="note", text=row.content, at=row.at)] if shown else []
    if row.attachment and row.attachment.type == "queued_command":  # typed during a turn
        return list(filter(None, [_from_user(_text_of(row.attachment.prompt), row.at)]))
    if row.type not in ("user", "assistant"):
        return []
    return list(filter(None, (_message(row, block, details) for block in row.blocks)))


def _message(row: Row, block: Block, details: bool) -> Message | None:
    if block.type == "tool_use":
        wanted = details or block.name == "ExitPlanMode"
        detail, shape = tools.detail(block.name, block.arguments) if wanted else ("", "text")
        text = clipped(tools.subject(block.arguments))
        return Message(
            role="tool", text=text, at=row.at, tool=block.name, call=block.id, detail=clipped(detail), format=shape
        )
    if block.type == "tool_result":
        text = clipped(_text_of(block.content))
        return Message(role="result", text=text, at=row.at, call=block.tool_use_id, failed=bool(block.is_error))
    if block.type != "text" or not block.text.strip():
        return None
    if row.type == "user":
        return _from_user(block.text, row.at)
    if row.is_api_error_message:
        return Message(role="note", text=block.text, at=row.at, failed=True)
    return Message(role="assistant", text=block.text, at=row.at, format="markdown")


def _from_user(text: str, at: float | None) -> Message | None:
    if words := user_words(text):
        return Message(role="user", text=words, at=at)
    if text.startswith("<command-"):
        return Message(role="user", text=" ".join(found[1] for found in _COMMAND.findall(text)).strip(), at=at)
    if text.startswith(("<local-command-std", INTERRUPTED)):
        return Message(role="note", text=clipped(_STYLE.sub("", text)), at=at)
    return None


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""
