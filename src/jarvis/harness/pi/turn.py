"""Follows one prompt through pi's RPC mode."""

import asyncio
import json
import re
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.core.jsonlines import JsonLinesProcess
from jarvis.harness import calls
from jarvis.harness.confined import endings
from jarvis.harness.confined.meter import Meter
from jarvis.harness.confined.permissions import Call, Kind, is_allowed
from jarvis.harness.model import Request
from jarvis.harness.runner import Ending, Job, Reporter

Json = dict[str, Any]

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("read", "grep", "find", "ls"), "read"),
    **dict.fromkeys(("edit", "write"), "edit"),
    "bash": "execute",
}


async def state_of(process: JsonLinesProcess) -> Json:
    """Return its session and its model, once it has started."""
    process.send({"type": "get_state"})
    async for event in process.messages(Json, skip_invalid=True):
        match event:
            case {"type": "response", "command": "get_state", "data": dict(state)}:
                return state
            case {"type": "extension_error", "error": error}:
                raise JarvisError(f"pi could not load the run's extension: {error}")
    raise await process.ended_error()


class Turn:
    def __init__(self, process: JsonLinesProcess, job: Job, reporter: Reporter, meter: Meter) -> None:
        self._process = process
        self._job = job
        self._reporter = reporter
        self._meter = meter
        self._last: Json = {}
        self._told: list[str] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def take(self, prompt: str) -> Ending:
        self._process.send({"type": "prompt", "message": _as_text(prompt)})
        if not self._job.dialogue:
            self._tasks.add(asyncio.create_task(self._pass_on_messages()))
        try:
            async for event in self._process.messages(Json, skip_invalid=True):
                self._meter.stir()
                match event:
                    case {"type": "response", "command": "prompt", "success": False}:
                        return endings.failure(str(event.get("error")))
                    case {"type": "agent_settled"}:
                        return self._ending()
                self._follow(event)
        finally:
            for task in self._tasks:
                task.cancel()
        raise await self._process.ended_error()

    def _follow(self, event: Json) -> None:
        say = self._reporter.say
        match event:
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                self._last = message
                for answer in calls.answer_of(calls.text_of(message.get("content")), None):
                    say(answer)
            case {"type": "message_end", "message": {"role": "user", "content": content}}:
                if calls.text_of(content) in self._told:
                    self._told.remove(calls.text_of(content))
                    self._reporter.heard()
            case {"type": "tool_execution_start", "toolCallId": key, "toolName": tool}:
                say(calls.call_of(tool, key, event.get("args"), None, details=True))
            case {"type": "tool_execution_end", "toolCallId": key, "result": dict(result)}:
                say(calls.result_of(key, calls.text_of(result.get("content")), None, failed=bool(event.get("isError"))))
            case {"type": "extension_ui_request", "method": "confirm", "title": "jarvis", "id": key, "message": call}:
                self._tasks.add(asyncio.create_task(self._answer(key, json.loads(call))))
            case {"type": "extension_ui_request", "method": "confirm" | "select" | "input" | "editor", "id": key}:
                self._process.send({"type": "extension_ui_response", "id": key, "cancelled": True})

    async def _answer(self, key: str, asked: Json) -> None:
        tool = asked["tool"]
        shown = calls.call_of(tool, key, asked["input"], None, details=True)
        request = Request(
            key=key, kind="permission", summary=shown.text or tool, detail=shown.detail, format=shown.format, tool=tool
        )
        if tool == "bash":  # a request is never cut
            command = str(asked["input"].get("command"))
            request = Request(key=key, kind="permission", summary=command, detail=command, format="command", tool=tool)
        call = Call(KINDS.get(tool, "other"), [str(asked["input"].get("path", ""))], self._declared_name(tool))
        confirmed = await is_allowed(call, request, self._job, self._reporter)
        self._process.send({"type": "extension_ui_response", "id": key, "confirmed": confirmed})

    def _declared_name(self, tool: str) -> str:
        """Return an MCP tool's name as the job spells it. pi writes `_` for every other sign."""
        for server in sorted(self._job.mcp_servers, key=len, reverse=True):
            prefix = re.sub(r"\W", "_", f"mcp__{server}__")
            if tool.startswith(prefix):
                spellings = {re.sub(r"\W", "_", name): name for name in self._job.mcp_tools(server)}
                own = tool.removeprefix(prefix)
                return f"mcp__{server}__{spellings.get(own, own)}"
        return tool

    async def _pass_on_messages(self) -> None:
        while True:
            text = _as_text(await self._reporter.next_message())
            self._told.append(text)
            self._process.send({"type": "steer", "message": text})

    def _ending(self) -> Ending:
        reason = self._last.get("stopReason")
        if reason == "stop":
            return Ending("success", calls.text_of(self._last.get("content")))
        if reason == "length":
            return endings.TOO_LONG
        return endings.failure(str(self._last.get("errorMessage") or f"It stopped: {reason}."))


def _as_text(prompt: str) -> str:
    """Return a prompt that pi cannot take for one of its commands."""
    if prompt.startswith("/"):
        return f" {prompt}"
    return prompt
