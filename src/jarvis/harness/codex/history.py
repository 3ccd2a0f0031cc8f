"""Past conversations of Codex.

A rollout holds events, which are what the user saw, and items, which are what the model saw. Older releases wrote
commands only as items, and the first ones wrote no events at all. So both are read, and what repeats is dropped.
"""

import re
import zlib
from datetime import datetime

import msgspec

from jarvis.harness import history
from jarvis.harness.calls import patched_paths
from jarvis.harness.codex.conversation import (
    Json,
    Record,
    answer_messages,
    call_messages,
    mcp_messages,
    messages_of,
    prompt_messages,
    result_message,
    text_of,
    user_shell_messages,
)
from jarvis.harness.codex.transcripts import spawner_of
from jarvis.harness.conversation import clipped
from jarvis.harness.decoding import decode
from jarvis.harness.history import Heading
from jarvis.harness.model import Message

_ID_LENGTH = 36
_UNPAIRED_KEPT = 32
_REPLAY_SECONDS = 5  # generous, since what slips past it brings erased text back
_ITEM = 1
_EVENT = -1
"""What a message adds to the balance of its text, which is zero when each item has met its event."""
_SILENT = re.compile(
    rb'\{"timestamp":"[^"]*+",(?:"ordinal":\d++,)?+"type":"(?:world_state"|token_usage_record"|turn_context"|'
    rb'\w++","payload":\{"type":"(?:token_count|reasoning)")'
).match
_INJECTED = re.compile(
    r"\s*(# AGENTS\.md instructions|<(\w+_\w+|skill|permissions)\b.*</\2[^<>]*>\s*\Z|</?image\b)", re.S
)
_FIRST_CWD = re.compile(r"<cwd>(.+?)</cwd>|^Current working directory: (.+)$", re.M)


class _Line(msgspec.Struct):
    type: str = ""
    payload: Json | None = None
    timestamp: datetime | None = None
    ordinal: int = 0


class Reader(history.Reader):
    def first_heading(self, stem: str) -> Heading:
        return Heading(stem[-_ID_LENGTH:])

    def messages(self, line: bytes) -> list[Message]:
        if _SILENT(line):
            return []
        try:
            row = decode(line, _Line)
            record = Record(row.type, row.payload or decode(line, Json), row.timestamp)
        except (ValueError, RecursionError):
            return []
        if record.type == "session_meta":
            self._describe(record.payload, record.at)
        elif row.ordinal >= self.heading.memo.get("own from", 0):
            self.heading.at = self.heading.at or record.at
            if record.type == "response_item" or row.payload is None:  # the first releases had no envelope
                return self._unless_repeated(self._from_item(record.payload, record.at), _ITEM)
            return self._from_event(record)
        return []

    def _from_event(self, record: Record) -> list[Message]:
        match record.payload:
            case {"type": "thread_name_updated", "thread_name": str(name)}:
                self.heading.title = name
            case {"type": "mcp_tool_call_end", "call_id": call} if f"call {call}" not in self.heading.memo:
                return mcp_messages(record.payload, record.at)
        return self._unless_repeated(messages_of(record), _EVENT)

    def _describe(self, meta: Json, at: float | None) -> None:
        heading = self.heading
        thread = str(meta.get("id") or heading.session)
        if "paginated" not in heading.memo:
            spawner = meta.get("parent_thread_id") or spawner_of(meta.get("source"))
            heading.session = str(meta.get("session_id") or spawner or thread)
            heading.subagent = bool(spawner)
            heading.cwd = str(meta.get("cwd") or "")
            heading.memo["paginated"] = int(meta.get("history_mode") == "paginated")
            own_from = meta.get("subagent_history_start_ordinal")
            if isinstance(own_from, int):
                heading.memo["own from"] = own_from
        if not heading.memo["paginated"]:  # such a fork replays its ancestors, the oldest last
            heading.family = str(meta.get("forked_from_id") or thread)
            if at and meta.get("forked_from_id"):
                heading.copied_until = at + _REPLAY_SECONDS

    def _from_item(self, item: Json, at: float | None) -> list[Message]:
        call = str(item.get("call_id"))
        has_tool_events = self.heading.memo.get("paginated")
        match item:
            case {"type": "message", "role": "user", "content": list(parts)}:
                whole = text_of(parts)
                if not self.heading.cwd:
                    self.heading.cwd = _folder_in(whole)
                if not has_tool_events and whole.startswith("<user_shell_command>"):
                    return user_shell_messages(whole, at)
                text = text_of([part for part in parts if not _INJECTED.match(text_of([part]))])
                if not _is_typed(item):
                    return []
                return prompt_messages(text, at)
            case {"type": "message", "role": "assistant", "content": content}:
                return answer_messages(text_of(content), at)
            case {"type": "custom_tool_call", "name": "apply_patch", "input": str(patch)} if not has_tool_events:
                self._remember(f"call {call}", 1)
                paths = ", ".join(patched_paths(patch))
                detail = clipped(patch)
                return [Message(role="tool", tool="Edit", text=paths, at=at, call=call, detail=detail, format="diff")]
            case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
                if self.heading.memo.pop(f"call {call}", 0):
                    return [result_message(output, call, at)]
                return []
        calls = call_messages(item, at)
        if has_tool_events:  # a command that is still running has no event yet
            calls = [message for message in calls if message.format == "command"]
        if calls and calls[0].call:
            self._remember(f"call {call}", 1)
        return calls

    def _unless_repeated(self, messages: list[Message], side: int) -> list[Message]:
        """Return the messages, unless they are the second of an event and its item. A text said twice stays twice."""
        if not messages or messages[0].role in ("result", "note"):
            return messages
        key = f"{messages[0].role} {zlib.crc32(messages[0].text.strip().encode())}"
        unpaired = self.heading.memo.pop(key, 0)
        if unpaired + side:
            self._remember(key, unpaired + side)
        if unpaired * side < 0:  # the other kind came first
            return []
        return messages

    def _remember(self, key: str, value: int) -> None:
        memo = self.heading.memo
        memo[key] = value
        if len(memo) > _UNPAIRED_KEPT:
            del memo[next(name for name in memo if name not in ("paginated", "own from"))]


def _folder_in(text: str) -> str:
    """Return the working folder that the first releases told the model of, and recorded nowhere else."""
    found = _FIRST_CWD.search(text)
    if not found:
        return ""
    return found[1] or found[2]


def _is_typed(item: Json) -> bool:
    """Return whether the user typed a message in the user's role. Only newer releases say so."""
    match item:
        case {"internal_chat_message_metadata_passthrough": {"content_item_kinds": [_, *_] as kinds}}:
            return any(str(kind).startswith("user.") for kind in kinds)
    return True
