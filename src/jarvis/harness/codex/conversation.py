"""The records of a Codex rollout, and the conversation in them."""

import re
import shlex
from datetime import datetime
from typing import Any

import msgspec

from jarvis.harness.codex.patches import unified_diff
from jarvis.harness.codex.prompts import user_words
from jarvis.harness.conversation import IMAGE, clipped, topic_of
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.model import Message

Json = dict[str, Any]

_BULKY = (b"response_item", b"world_state", b"token_usage_record")
# A rollout whose lines have no ordinal holds no completed item for a tool call or a `!` command.
_OLDER_TOOL = re.compile(
    rb'\{"timestamp":"[^"]*","type":"\w+","payload":\{"type":"'
    rb"(?:function_call|local_shell_call|web_search_call|patch_apply_end|mcp_tool_call_end|"
    rb'message",.{0,160}?"text":"<user_shell_command>)'
).match
_USER_SHELL = re.compile(r"<user_shell_command>\s*<command>\n(.*?)\n</command>\s*<result>\n(.*)\n</result>", re.S)
_OUTPUT_HEADINGS = ("Chunk ID:", "Exit code:", "Wall time:")
_FAILED_EXIT = re.compile(r"(?:exited with code|Exit code:) (?!0\b)")
_SCRIPT_CALL = "exec-"
"""Starts the id of a call that the model made from a script. Only an event tells of such a call."""


class Record(msgspec.Struct):
    type: str
    payload: Json
    timestamp: datetime | None = None

    @property
    def at(self) -> float | None:
        return self.timestamp.timestamp() if self.timestamp else None


def parse_record(line: bytes) -> Record | None:
    """Return the record in a line, or None for a broken line and for the kinds that only repeat what events say."""
    if line[:120].partition(b'"type":"')[2].startswith(_BULKY):
        return None
    return decode_or_none(line, Record)


def text_of(content: Any) -> str:
    """Return the text in a list of content parts."""
    if not isinstance(content, list):
        return ""
    return "\n".join(part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str))


def script_of(argv: list[Any]) -> str:
    """Return a command as the model wrote it, without the login shell around it."""
    match argv:
        case [str(shell), "-lc" | "-c", str(script)] if shell in _SHELLS:
            return script
    return shlex.join(map(str, argv))


def script_in(command: str) -> str:
    try:
        return script_of(shlex.split(command))
    except ValueError:
        return command


def _json_in(text: Any) -> Any:
    """Return the value that a JSON text encodes, or None."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, TypeError, RecursionError):
        return None


def command_message(script: str, call: str, at: float | None) -> Message:
    return Message(role="tool", tool="Bash", text=script, at=at, call=call, detail=script, format="command")


_SHELLS = {f"{folder}{name}" for folder in ("", "/bin/", "/usr/bin/") for name in ("sh", "bash", "zsh")}


def messages(line: bytes) -> list[Message]:
    """Return the messages in one line of a rollout."""
    if _OLDER_TOOL(line):
        return _older_tool(line)
    record = parse_record(line)
    if not record:
        return []
    return messages_of(record)


def _older_tool(line: bytes) -> list[Message]:
    record = decode_or_none(line, Record)
    if record is None:
        return []
    item = record.payload
    match item:
        case {"type": "patch_apply_end"}:
            return _from_item(item | {"type": "FileChange", "id": item.get("call_id")}, record.at)
        case {"type": "mcp_tool_call_end"} if str(item.get("call_id")).startswith(_SCRIPT_CALL):
            return mcp_messages(item, record.at)
        case {"type": "function_call_output"}:
            return [result_message(item.get("output"), str(item.get("call_id")), record.at)]
        case {"type": "message", "role": "user"}:
            return user_shell_messages(text_of(item.get("content")), record.at)
    return call_messages(item, record.at)


def call_messages(item: Json, at: float | None) -> list[Message]:
    """Return the tool call in an item of the model's, if it holds one."""
    call = str(item.get("call_id"))
    match item:
        case {"type": "local_shell_call", "action": {"command": list(argv)}}:
            return [command_message(clipped(script_of(argv)), call, at)]
        case {"type": "web_search_call"}:
            return [Message(role="tool", tool="WebSearch", text=clipped(_topic(item.get("action"))), at=at)]
        case {"type": "function_call"}:
            return [_function_message(item, call, at)]
    return []


def _function_message(item: Json, call: str, at: float | None) -> Message:
    name = str(item.get("name") or "Tool")
    namespace = str(item.get("namespace") or "")
    if namespace.startswith("mcp__"):
        name = f"{namespace.removesuffix('__')}__{name.removeprefix('_')}"
    arguments = _json_in(item.get("arguments"))
    if "__" not in name:  # an MCP tool may take a `command` too
        match arguments:
            case {"cmd": str(script)} | {"command": str(script)}:
                return command_message(clipped(script), call, at)
            case {"command": list(argv)}:
                return command_message(clipped(script_of(argv)), call, at)
    tool = name.removeprefix("mcp__").replace("__", ".", 1)
    detail = clipped(str(item.get("arguments") or ""))
    return Message(role="tool", tool=tool, text=clipped(_topic(arguments)), at=at, call=call, detail=detail)


def _topic(arguments: Any) -> str:
    if isinstance(arguments, dict):
        return topic_of(arguments)
    return ""


def result_message(output: Any, call: str | None, at: float | None) -> Message:
    """Return a tool's result, without the wrapping in which each release gives it to the model."""
    text = output
    if not isinstance(output, str):
        text = text_of(output)
    failed = False
    if text.startswith(_OUTPUT_HEADINGS) and "\nOutput:" in text:
        heading, _, text = text.partition("\nOutput:")
        text = text.removeprefix("\n")
        failed = bool(_FAILED_EXIT.search(heading))
    elif text.startswith(("{", "[")):
        match _json_in(text):
            case {"output": str(printed), "metadata": {"exit_code": code}}:
                text = printed
                failed = bool(code)
            case [{"type": "text", "text": str()}, *_] as parts:
                text = text_of(parts)
    return Message(role="result", text=clipped(text), at=at, call=call, failed=failed)


def mcp_messages(event: Json, at: float | None) -> list[Message]:
    """Return the call and the result in an `mcp_tool_call_end` event."""
    invocation = event.get("invocation")
    if not isinstance(invocation, dict):
        return []
    item = invocation | {"type": "McpToolCall", "id": event.get("call_id")}
    match event.get("result"):
        case {"Ok": dict(result)}:
            item["result"] = result
            if result.get("isError"):
                item["status"] = "failed"
        case {"Err": error}:
            item["error"] = {"message": error}
            item["status"] = "failed"
    return _from_item(item, at)


def user_shell_messages(text: str, at: float | None) -> list[Message]:
    """Return the `!` command and its output, if the text is Codex's account of one to the model."""
    found = _USER_SHELL.match(text)
    if not found:
        return []
    return _user_command(found[1], result_message(found[2], None, at))


def _user_command(script: str, result: Message) -> list[Message]:
    typed = Message(role="user", text=f"!{script}", at=result.at)
    if result.text.strip() or result.failed:
        return [typed, result]
    return [typed]


def prompt_messages(text: str, at: float | None, *, has_image: bool = False) -> list[Message]:
    """Return the user's message, or nothing for an empty one."""
    words = user_words(text)
    if words.strip():
        return [Message(role="user", text=words, at=at)]
    if has_image:
        return [Message(role="user", text=IMAGE, at=at)]
    return []


def answer_messages(text: str, at: float | None) -> list[Message]:
    """Return the agent's message, or nothing for an empty one."""
    if text.strip():
        return [Message(role="assistant", text=text, at=at, format="markdown")]
    return []


def messages_of(record: Record) -> list[Message]:
    at = record.at
    match record.type, record.payload:
        case "event_msg", {"type": "item_completed", "item": dict(item)}:
            return _from_item(item, at)
        case "event_msg", {"type": "user_message", "message": str(text)}:  # older releases
            has_image = bool(record.payload.get("images") or record.payload.get("local_images"))
            return prompt_messages(text, at, has_image=has_image)
        case "event_msg", {"type": "agent_message", "message": str(text)}:
            return answer_messages(text, at)
        case "event_msg", {"type": "turn_aborted"}:
            return [Message(role="note", text="Interrupted", at=at)]
        case "event_msg", {"type": "task_complete", "error": {"message": str(text)}}:
            return [Message(role="note", text=text, at=at, failed=True)]
        case "compacted", _:
            return [Message(role="note", text="Conversation compacted", at=at)]
    return []


def messages_of_item(item: Json) -> list[Message]:
    """Return the messages in an item from the app-server, which spells its items differently from a rollout."""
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
        case {"type": "UserMessage", "content": list(parts)}:
            has_image = any(isinstance(part, dict) and "image" in str(part.get("type")) for part in parts)
            return prompt_messages(text_of(parts), at, has_image=has_image)
        case {"type": "AgentMessage", "content": content}:
            return answer_messages(text_of(content), at)
        case {"type": "Plan", "text": str(text)}:
            return [Message(role="assistant", text=text, at=at, format="markdown")]
        case {"type": "CommandExecution", "command": list(argv), "source": "user_shell"}:
            printed = clipped(str(item.get("aggregated_output") or ""))
            outcome = Message(role="result", text=printed, at=at, failed=bool(item.get("exit_code")))
            return _user_command(script_of(argv), outcome)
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
            arguments = item.get("arguments")
            detail = clipped(msgspec.json.encode(arguments).decode())
            return call(f"{server}.{tool}", _topic(arguments), _mcp_output(item), detail=detail)
        case {"type": "WebSearch", "query": str(query)}:
            return call("WebSearch", query or _topic(item.get("action")), "")
    return []


def _mcp_output(item: Json) -> str:
    match item:
        case {"result": {"content": content}}:
            return text_of(content)
        case {"error": {"message": str(message)}}:
            return message
    return ""
