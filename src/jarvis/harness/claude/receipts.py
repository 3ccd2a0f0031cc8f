"""The usage of a dialogue, which has no transcript. It is written as a transcript's rows, with none of the words."""

import contextlib
import json
import os
from datetime import UTC, datetime
from typing import Any

from jarvis.harness.runner import Job


class Receipts:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._response: dict[str, Any] = {}

    def hear(self, event: dict[str, Any]) -> None:
        """Write a row when a response starts, and one when its output is counted. The ledger keeps the larger."""
        match event:
            case {"type": "system", "subtype": "init"} if self._job.billing == "api":
                self._write(event, {"type": "api-request-route", "credential": "key"})
            case {"event": {"type": "message_start", "message": dict(message)}}:
                self._begin(event, message)
            case {"type": "assistant", "message": dict(message)} if message.get("id") != self._response.get("id"):
                self._begin(event, message)  # it was not streamed
            case {"event": {"type": "message_delta", "usage": dict(usage)}} if self._response:
                self._response["usage"] |= {name: value for name, value in usage.items() if value}
                self._write(event, {"type": "assistant", "message": self._response})

    def _begin(self, event: dict[str, Any], message: dict[str, Any]) -> None:
        usage = dict(message.get("usage") or {})
        self._response = {"id": message.get("id"), "model": message.get("model"), "usage": usage}
        self._write(event, {"type": "assistant", "message": self._response})

    def _write(self, event: dict[str, Any], row: dict[str, Any]) -> None:
        if not self._job.dialogue or not self._job.dialogue.receipts:
            return
        folder = self._job.dialogue.receipts
        about = {"timestamp": datetime.now(UTC).isoformat(), "cwd": self._job.cwd, "sessionId": event.get("session_id")}
        with contextlib.suppress(OSError):  # a full disk must not cost the user the answer
            os.makedirs(folder, mode=0o700, exist_ok=True)
            with open(f"{folder}/claude.jsonl", "a", encoding="utf-8") as file:
                file.write(json.dumps(row | about) + "\n")
