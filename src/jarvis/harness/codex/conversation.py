"""The records of a Codex rollout, and the conversation in them."""

import re
import shlex
from datetime import datetime
from typing import Any

import msgspec

from jarvis.harness.codex.patches import unified_diff
from jarvis.harness.conversation import clipped
from jarvis.harness.decoding import decode
from jarvis.harness.model import Message

Json = dict[str, Any]

_BULKY = (b"response_item", b"world_state", b"token_usage_record")
# A rollout whose lines have no ordinal holds no item for a command or a patch.
_OLDER_TOOL = re.compile(
    rb'\{"timestamp":"[^"]*","type":"\w+","payload":\{"type":"(?:function_call|patch_apply_end)'
).match


class Record(msgspec.Struct):
    type: str
    payload: Json
    timestamp: datetime | None = None

    @property
    def at(self) -> float | None:
        return self.timestamp.timestamp() if self.timestamp else None


def parse_record(line: bytes) -> Record | None:
    """None for a broken line, and for the kinds that only repeat what events say."""
    if line[:120].partition(b'"type":"')[2].startswith(_BULKY):
        return None
    try:
        return decode(line, Record)
    except (ValueError, RecursionError):
        return None


def text_of(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    return "\n".join(part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str))


def script_of(argv: list[Any]) -> str:
    """The command as the model wrote it, without the login shell around it."""
    match argv:
        case [str(shell), "-lc" | "-c", str(script)] if shell in _SHELLS:
            return script
    return shlex.join(map(str, argv))


def script_in(command: str) -> str:
    try:
        return script_of(shlex.split(command))
    except ValueError:
        return command


def script_given(arguments: str) -> str:
    try:
        given: Any = msgspec.json.decode(arguments)
    except (ValueError, RecursionError):
        return ""
    match given:
        case {"cmd": str(script)} | {"command": str(script)}:
            return script
        case {"command": list(argv)}:
            return script_of(argv)
    return ""


def command_message(script: str, call: str, at: float | None) -> Message:
    return Message(role="tool", tool="Bash", text=script, at=at, call=call, detail=script, format="command")


_SHELLS = {f"{folder}{name}" for folder in ("", "/bin/", "/usr/bin/") for name in ("sh", "bash", "zsh")}


def messages(line: bytes) -> list[Message]:
    if _OLDER_TOOL(line):
        return _older_tool(line)
    return messages_of(record) if (record := parse_record(line)) else []


def _older_tool(line: bytes) -> list[Message]:
    try:
        record = decode(line, Record)
    except (ValueError, RecursionError):
        return []
    at, call = record.at, str(record.payload.get("call_id"))
    match record.payload:
        case {"type": "patch_apply_end"}:
            return _from_item(record.payload | {"type": "FileChange", "id": call}, at)
        case {"arguments": str(arguments)} if script := clipped(script_given(arguments)):
            return [command_message(script, call, at)]
        case {"output": str(output)} if output.startswith("Chunk ID:"):
            heading, _, text = output.partition("\nOutput:\n")
            failed = bool(re.search(r"exited with code (?!0\b)", heading))
            return [Message(role="result", text=clipped(text), at=at, call=call, failed=failed)]
    return []


def messages_of(record: Record) -> list[Message]:
    at = record.at
    match record.type, record.payload:
        case "event_msg", {"type": "item_completed", "item": dict(item)}:
            return _from_item(item, at)
        case "event_msg", {"type": "user_message", "message": str(text)}:  # older releases
            return [Message(role="user", text=text, at=at)]
        case "event_msg", {"type": "agent_message", "message": str(text)}:
            return [Message(role="assistant", text=text, at=at, format="markdown")]
        case "event_msg", {"type": "turn_aborted"}:
            return [Message(role="note", text="Interrupted", at=at)]
        case "event_msg", {"type": "task_complete", "error": {"message": str(text)}}:
            return [Message(role="note", text=text, at=at, failed=True)]
        case "compacted", _:
            return [Message(role="note", text="Conversation compacted", at=at)]
    return []


def messages_of_item(item: Json) -> list[Message]:
    """The app-server spells its items differently from a rollout."""
    match item:
        case {"type": "agentMessage", "text": text}:
            item = {"type": "Plan", "text": text}
        case {"type": "commandExecution", "command": command}:
            shown = {"command": ["sh", "-c", script_in(command)], "aggregated_output": item.get("aggregatedOutput")}
            item = item | shown | {"type": "CommandExecution", "exit_code": item.get("exitCode")}
        case {"type": "fileChange", "changes": changes}:
            files = {change["path"]: change["kind"] | {"content": change["diff"]} for change in changes}
            item = item | {"type": "FileChange", "changes": files}
        case {"type": "plan" | "mcpToolCall" | "webSearch" as kind}:
            item = item | {"type": kind[0].upper() + kind[1:]}
    return _from_item(item, None)


def _from_item(item: Json, at: float | None) -> list[Message]:
    def call(tool: str, text: str, output: Any, **shown: Any) -> list[Message]:
        name = str(item.get("id"))
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
        return [
            Message(role="tool", tool=tool, text=clipped(text), at=at, call=name, **shown),
            Message(role="result", text=clipped(str(output or "")), at=at, call=name, failed=failed),
        ]

    match item:
        case {"type": "UserMessage", "content": content}:
            return [Message(role="user", text=text_of(content), at=at)]
        case {"type": "AgentMessage", "content": content}:
            return [Message(role="assistant", text=text_of(content), at=at, format="markdown")]
        case {"type": "Plan", "text": str(text)}:
            return [Message(role="assistant", text=text, at=at, format="markdown")]
        case {"type": "CommandExecution", "command": list(argv)}:
            script = script_of(argv)
            return call("Bash", script, item.get("aggregated_output"), detail=clipped(script), format="command")
        case {"type": "FileChange", "changes": dict(changes)}:
            diff = unified_diff(
                (path, str(c.get("type")), str(c.get("content") or c.get("unified_diff") or ""), c.get("move_path"))
                for path, c in changes.items()
                if isinstance(c, dict)
            )
            return call("Edit", ", ".join(changes), item.get("stdout"), detail=clipped(diff), format="diff")
        case {"type": "McpToolCall", "server": str(server), "tool": str(tool)}:
            result, arguments = item.get("result"), msgspec.json.encode(item.get("arguments")).decode()
            output = text_of(result.get("content")) if isinstance(result, dict) else ""
            return call(f"{server}.{tool}", "", output, detail=clipped(arguments))
        case {"type": "WebSearch", "query": str(query)}:
            return call("WebSearch", query, "")
    return []
