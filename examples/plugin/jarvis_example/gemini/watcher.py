"""Turns Gemini CLI's hook calls into observations. Jarvis works out the status, the inbox and the alerts from those."""

from collections.abc import Iterator

import msgspec

from jarvis.harness import observations as seen
from jarvis.harness.hooks import Hook, SessionId, decode
from jarvis.harness.watcher import Watcher


class Payload(msgspec.Struct):
    session_id: SessionId
    cwd: str | None = None
    prompt: str = ""
    prompt_response: str = ""
    tool_name: str = ""
    message: str = ""


class GeminiWatcher(Watcher):
    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, Payload)
        session = payload.session_id
        at = hook.at
        yield seen.Described(session, at, cwd=payload.cwd)
        process = hook.agent_process()
        if process:
            yield seen.Hosted(session, at, process)
        match hook.event:
            case "SessionStart":
                yield seen.Started(session, at)
            case "BeforeAgent":
                yield seen.Prompted(session, at, payload.prompt)
            case "BeforeTool":
                yield seen.Working(session, at, payload.tool_name)
            case "Notification":
                yield seen.Reported(session, at, "permission", payload.message)
            case "AfterTool":
                yield seen.Reported(session, at, "busy")
            case "AfterAgent":
                yield seen.Stopped(session, at, payload.prompt_response)
            case "SessionEnd":
                yield seen.Ended(session, at)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        options = {"--resume": resume, "--prompt-interactive": prompt}
        return ["gemini", *(f"{name}={value}" for name, value in options.items() if value)]


create = GeminiWatcher
