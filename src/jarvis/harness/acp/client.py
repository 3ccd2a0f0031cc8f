"""Jarvis's side of the protocol, which the agent calls to report progress and to ask for permission."""

import asyncio
import contextlib
import json
import time
from typing import Any

from jarvis.harness import calls
from jarvis.harness.acp.agent import Agent, Json
from jarvis.harness.confined.meter import Meter
from jarvis.harness.confined.permissions import is_allowed
from jarvis.harness.model import Message, Request
from jarvis.harness.runner import Reporter
from jarvis.harness.textdiff import diff_of

_PATH_SECONDS = 2


class Client:
    def __init__(self, agent: Agent, reporter: Reporter) -> None:
        self._agent = agent
        self._reporter = reporter
        self._chunks: list[str] = []
        self._calls: dict[str, Json] = {}
        self._logged: set[str] = set()
        self._updated = asyncio.Event()
        self.meter: Meter | None = None
        self.cost_usd: float | None = None
        self.ran_a_command = False
        self.has_denied = False
        self.updated_at = 0.0

    def flush(self) -> str:
        """Report and return the message so far. Text comes in pieces, and ends when something else happens."""
        text = "".join(self._chunks)
        self._chunks = []
        if text:
            self._reporter.say(Message(role="assistant", text=text, format="markdown"))
        return text

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.updated_at = time.time()
        if self.meter:
            self.meter.stir()
        fields = update.model_dump(mode="json", exclude_none=True)
        match fields:
            case {"session_update": "agent_message_chunk", "content": {"text": text}}:
                self._chunks.append(text)
            case {"session_update": "tool_call" | "tool_call_update"}:
                self._follow(fields)
            case {"session_update": "usage_update", "cost": {"amount": dollars, "currency": "USD"}} if not self.meter:
                self.cost_usd = dollars
                self._reporter.cost(dollars)

    async def request_permission(self, session_id: str, tool_call: Any, options: list[Any], **_: Any) -> Any:
        from acp.schema import AllowedOutcome, DeniedOutcome, RequestPermissionResponse

        asked = tool_call.model_dump(mode="json", exclude_none=True)
        call = await self._with_its_paths(asked)
        self._log(call)
        wanted = "allow_once"
        if not await is_allowed(self._agent.call_of(call), _request_for(call), self._agent.job, self._reporter):
            wanted = "reject_once"
            self.has_denied = True
        for option in options:
            if option.kind == wanted:
                return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=option.option_id))
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))

    async def _with_its_paths(self, asked: Json) -> Json:
        """Return a request with what the agent has announced of the call. That can come a moment later."""
        key = asked["tool_call_id"]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATH_SECONDS):
                while asked.get("kind") == "read" and not _merged(self._calls.get(key, {}), asked).get("locations"):
                    self._updated.clear()
                    await self._updated.wait()
        known = self._calls.get(key, {})
        call = _merged(known, asked)
        # It may ask apart about a folder or an address that a tool is about to use. A command's sandbox decides those.
        if call.get("kind") == "other" or known.get("kind") == "execute":
            call["kind"] = known.get("kind", "other")
        return call

    def _follow(self, update: Json) -> None:
        key = update["tool_call_id"]
        call = _merged(self._calls.get(key, {}), update)
        self._calls[key] = call
        self._updated.set()
        status = update.get("status", "pending")
        if status != "pending":
            self._log(call)
        if status not in ("completed", "failed"):
            return
        del self._calls[key]
        self._logged.discard(key)
        if status == "completed" and call.get("kind") == "execute":
            self.ran_a_command = True
        text = calls.text_of([part.get("content") for part in update.get("content", ())])
        self._reporter.say(calls.result_of(key, text, None, failed=status == "failed"))

    def _log(self, call: Json) -> None:
        """Report a call once, when it starts or is asked about. Before that, its arguments may be incomplete."""
        key = call["tool_call_id"]
        if key in self._logged:
            return
        self._logged.add(key)
        self.flush()
        tool = call.get("kind", "tool")
        if call.get("raw_input") and tool != "other":
            self._reporter.say(calls.call_of(tool, key, call["raw_input"], None, details=True))
        else:
            detail = json.dumps(call.get("raw_input", {}), ensure_ascii=False)
            self._reporter.say(Message(role="tool", text=call.get("title", ""), tool=tool, call=key, detail=detail))


def _merged(known: Json, update: Json) -> Json:
    return known | {name: value for name, value in update.items() if value}


def _request_for(call: Json) -> Request:
    key = call["tool_call_id"]
    kind = call.get("kind")
    title = call.get("title") or kind or "A tool"
    diffs = [part for part in call.get("content", ()) if part["type"] == "diff"]
    if diffs:
        diff = "\n".join(diff_of(part["path"], [(part.get("old_text", ""), part["new_text"])]) for part in diffs)
        return Request(key=key, kind="permission", summary=title, detail=diff, format="diff", tool=kind)
    detail = title
    match call:
        case {"kind": "execute", "raw_input": {"command": str(command)}}:  # the title can be the model's own words
            title = command
    if call.get("raw_input"):
        detail += f"\n{json.dumps(call['raw_input'], indent=2, ensure_ascii=False)}"
    return Request(key=key, kind="permission", summary=title, detail=detail, tool=kind)
