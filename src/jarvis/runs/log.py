"""A run's log: one JSON object a line, with a `type` of system, assistant, user or result, and a `timestamp`."""

import contextlib
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from jarvis.core import reading
from jarvis.harness.model import Message
from jarvis.harness.runner import Ending

Json = dict[str, Any]

_NAME = "????-??-??T??-??-??-???Z*.jsonl"


def line_of(message: Message) -> bytes:
    """Return a message as a line of the log."""
    text = {"type": "text", "text": message.text}
    if message.role == "note":
        return _line({"type": "system", "content": [text], "is_error": message.failed})
    if message.role == "tool":
        given = {"subject": message.text, "detail": message.detail, "format": message.format}
        call = {"type": "tool_use", "id": message.call, "name": message.tool, "input": given}
        return _line({"type": "assistant", "message": {"content": [call]}})
    if message.role == "result":
        result = {
            "type": "tool_result",
            "tool_use_id": message.call,
            "content": message.text,
            "is_error": message.failed,
        }
        return _line({"type": "user", "message": {"content": [result]}})
    return _line({"type": message.role, "message": {"content": [text]}})


def last_line(ending: Ending, cost_usd: float | None) -> bytes:
    failed = ending.outcome != "success"
    return _line(
        {"type": "result", "result": ending.text, "outcome": ending.outcome, "is_error": failed, "cost_usd": cost_usd}
    )


def messages(line: bytes) -> list[Message]:
    """Return the messages in a line of the log. A damaged line has none."""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        row = msgspec.json.decode(line)
        fields = _fields(row)
        if fields:
            return [msgspec.convert({"at": datetime.fromisoformat(row["timestamp"]).timestamp(), **fields}, Message)]
    return []


def _fields(row: Json) -> Json | None:
    match row:
        case {"type": "system", "content": [{"text": text}]}:
            return {"role": "note", "text": text, "failed": row.get("is_error", False)}
        case {"type": "result", "is_error": True}:
            return {"role": "note", "text": row["result"], "failed": True}
        case {"type": role, "message": {"content": [{"type": "text", "text": text}]}}:
            return {"role": role, "text": text, "format": "markdown" if role == "assistant" else "text"}
        case {"message": {"content": [{"type": "tool_use", "id": call, "name": tool, "input": given}]}}:
            return {"role": "tool", "call": call, "tool": tool, "text": given.pop("subject"), **given}
        case {"message": {"content": [{"type": "tool_result", "tool_use_id": call, **block}]}}:
            return {"role": "result", "call": call, "text": block["content"], "failed": block["is_error"]}
    return None


def prepare_folder(root: Path, log: str, keep_days: float) -> None:
    """Make the folder for a log, have git ignore logs, which hold prompts and code, and delete those past their time.

    A folder that the project chose may hold other files, which are left alone.
    """
    (root / log).parent.mkdir(parents=True, exist_ok=True)
    _ignore_logs(root)
    for path in root.glob(f"**/{_NAME}"):
        with contextlib.suppress(OSError):
            if time.time() - os.lstat(path).st_mtime > keep_days * 86400:
                path.unlink()


def _ignore_logs(root: Path) -> None:
    file = root / ".gitignore"
    only_logs = ".jarvis" in root.parts and root.name.endswith("-logs")
    if not os.path.lexists(file):
        file.write_text("*\n" if only_logs else f"/.gitignore\n{_NAME}\n")
        return
    if only_logs or file.is_symlink():
        return
    data = reading.read_bytes(file)
    pattern = _NAME.encode()
    if b"*" in data.split() or pattern in data.split():
        return
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    with file.open("ab") as appended:
        if data and not data.endswith(b"\n"):
            appended.write(newline)
        appended.write(pattern + newline)


def stamp() -> str:
    """Return the time, as the start of a log's name."""
    return _now().replace(":", "-").replace(".", "-")


def _line(row: Json) -> bytes:
    return msgspec.json.encode(row | {"timestamp": _now()}) + b"\n"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
