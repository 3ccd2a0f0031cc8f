"""Turns Qwen Code's hook calls into observations. Jarvis works out the status, the inbox and the alerts from those."""

from collections.abc import Iterator
from typing import Any

import msgspec

from jarvis.harness import observations as seen
from jarvis.harness.allowed import started_commands
from jarvis.harness.hooks import Hook, SessionId, decode, signature
from jarvis.harness.model import Request
from jarvis.harness.watcher import Watcher


class Payload(msgspec.Struct):
    session_id: SessionId
    cwd: str | None = None
    model: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    notification_type: str = ""
    last_assistant_message: str = ""
    error: str = ""


class QwenWatcher(Watcher):
    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, Payload)
        session = payload.session_id
        at = hook.at
        call = signature(payload.tool_name, payload.tool_input)
        yield seen.Described(session, at, cwd=payload.cwd, model=payload.model)
        process = hook.agent_process()
        if process:
            yield seen.Hosted(session, at, process)
        match hook.event:
            case "SessionStart":
                yield seen.Started(session, at)
            case "UserPromptSubmit":
                yield seen.Prompted(session, at, payload.prompt)
            case "PermissionRequest":
                yield seen.Asked(session, at, _request(hook.key, call, payload))
            case "PostToolUse" | "PostToolUseFailure":
                yield seen.ToolFinished(session, at, "", call)
            case "Notification" if payload.notification_type == "idle_prompt":  # all that follows Esc
                yield seen.Reported(session, at, "idle")
            case "Stop":
                yield seen.Stopped(session, at, payload.last_assistant_message)
            case "StopFailure":
                yield seen.Failed(session, at, payload.last_assistant_message, limit=payload.error == "rate_limit")
            case "SessionEnd":
                yield seen.Ended(session, at)

    def poll(self) -> Iterator[seen.Observation]:
        return started_commands(self.host)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        options = {"--resume": resume, "--prompt-interactive": prompt}
        return ["qwen", *(f"{name}={value}" for name, value in options.items() if value)]


def _request(key: str, call: str, payload: Payload) -> Request:
    request = Request(key=key, kind="permission", summary=payload.tool_name, call=call, remote=False)
    command = payload.tool_input.get("command")
    if isinstance(command, str):
        return msgspec.structs.replace(request, summary=command, detail=command, format="command", cwd=payload.cwd)
    return request


create = QwenWatcher
