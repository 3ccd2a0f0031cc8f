"""Follows a headless Claude Code over its streaming JSON protocol, from turn to turn."""

import asyncio
import contextlib
import os
import time
import uuid
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.core.jsonlines import JsonLinesProcess
from jarvis.harness.background import Background
from jarvis.harness.claude import access, conversation, servers
from jarvis.harness.claude.quota import from_stream
from jarvis.harness.claude.receipts import Receipts
from jarvis.harness.claude.requests import decision_for, request_for
from jarvis.harness.claude.tally import Tally
from jarvis.harness.decoding import decode
from jarvis.harness.model import TEXT_GUARD, Message
from jarvis.harness.providers import bank_in, limit_in, provider_in
from jarvis.harness.runner import Ending, Job, Reporter

Json = dict[str, Any]

_NEXT_TURN_SECONDS = 10
_OUTAGES = ("server_error", "overloaded")
_NOT_ENABLED = "This tool may change things or reach the web, and is off until the user adds it to assistant.tools."


class Conversation:
    """Follows an ordinary run, which gets one prompt and any messages that it is sent meanwhile."""

    def __init__(self, job: Job, reporter: Reporter, child: JsonLinesProcess) -> None:
        self._job = job
        self._reporter = reporter
        self._child = child
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._tally = Tally(reporter)
        self._subagents: set[str] = set()
        self._background = Background()
        self._limit: Json | None = None
        self._error: str | None = None
        self._told: set[str] = set()
        """The ids of the messages that Claude Code has not yet taken from its queue."""
        self._taken = 0
        """How many it has taken that the model has not yet answered."""
        self._has_news = False
        """A task has ended during this turn, and Claude Code may start another to tell the model."""
        self._paused: Ending | None = None
        """Between turns: how the run ends if no more follow."""
        self._deadline: float | None = None

    async def follow(self) -> Ending | None:
        """Send the prompt and return how the run ended, or None if Claude Code exited without a result."""
        self._send({"type": "control_request", "request_id": "start", "request": {"subtype": "initialize"}})
        try:
            ending = None
            while not ending:
                try:
                    async with asyncio.timeout_at(self._deadline):
                        line = await self._child.read_line()
                except TimeoutError:
                    ending = self._stop_waiting()
                    continue
                if not line:
                    break
                with contextlib.suppress(ValueError):  # a wrapper script may print a line of its own
                    event = decode(line, Json)
                    self._tally.hear(event)
                    ending = self._hear(event, line)
            return ending
        finally:
            self._tally.end_streams()
            for task in self._asking.values():
                task.cancel()

    def _hear(self, event: Json, line: bytes) -> Ending | None:
        match event:
            case {"type": "control_response", "response": {"request_id": "start", "subtype": "error"} as response}:
                return Ending("failed", f"Claude Code did not start: {response.get('error')}")
            case {"type": "control_response", "response": {"request_id": "start"}}:
                return self._begin(event["response"].get("response", {}).get("account", {}))
            case {"type": "system", "subtype": "init"}:
                self._reporter.began(event["session_id"], event.get("model"))
                self._begin_turn()
            case {"type": "system", "subtype": "thinking_tokens"}:
                self._reporter.expect_silence(0)  # it is thinking, so its silence starts anew
            case {"type": "system", "subtype": "task_started", "task_type": "local_agent", "task_id": task}:
                self._subagents.add(task)
            case {"type": "system", "subtype": "task_started", "task_type": "local_bash", "task_id": task}:
                self._background.running[task] = event.get("description", "")
            case {"type": "system", "subtype": "task_notification", "task_id": task}:
                self._subagents.discard(task)
                self._background.ended(task)
                self._has_news = True
                self._pause(self._paused)
            case {"type": "system", "subtype": "session_state_changed", "state": "idle"} if self._paused:
                self._has_news = False
                return self._pause(self._paused)
            case {"type": "user", "isReplay": True}:
                if event.get("uuid") in self._told:
                    self._told.remove(event["uuid"])
                    self._taken += 1
            case {"type": "assistant" | "user", "message": dict()}:
                for message in conversation.messages(line):
                    self._reporter.say(message)
                if event["type"] == "assistant" and not event.get("parent_tool_use_id"):
                    self._note_response(event.get("error"))
            case {"type": "control_request", "request_id": key, "request": {"subtype": "can_use_tool"}}:
                self._asking[key] = asyncio.create_task(self._ask(key, event["request"]))
            case {"type": "control_request", "request_id": key}:  # such as an MCP server's form. It would wait for ever
                refusal = {"subtype": "error", "request_id": key, "error": "Nobody can answer this in a run."}
                self._send({"type": "control_response", "response": refusal})
            case {"type": "control_cancel_request", "request_id": key} if key in self._asking:
                self._asking.pop(key).cancel()
            case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
                self._note_limits(info, line)
            case {"type": "result"}:
                for denial in event.get("permission_denials", ()):
                    self._reporter.denied(denial["tool_name"])
                if event.get("is_error"):
                    return self._ending(event)
                return self._pause(self._ending(event))
        return None

    def _begin_turn(self) -> None:
        self._paused = None
        self._deadline = None
        self._has_news = False

    def _note_limits(self, info: Json, line: bytes) -> None:
        bank = bank_in(os.environ)
        self._reporter.quota([reading.filed_in(bank) for reading in from_stream(line, time.time())])
        self._limit = None
        if info.get("isUsingOverage") or info.get("overageInUse"):
            self._reporter.on_credits(info.get("resetsAt"))
        elif info.get("status") == "rejected":
            self._limit = info

    def _note_response(self, error: str | None) -> None:
        self._error = error
        while self._taken and not error:
            self._taken -= 1
            self._reporter.heard()

    def _pause(self, ending: Ending | None) -> Ending | None:
        """Decide how long to wait for another turn after one that ended so. Return the ending if none is due."""
        self._paused = ending
        self._deadline = None
        if not ending or self._subagents:  # a subagent's result always starts one more turn
            return None
        seconds = self._background.patience(ending.text)
        if seconds is None and not (self._told or self._has_news):
            return ending
        seconds = seconds or _NEXT_TURN_SECONDS
        self._deadline = asyncio.get_running_loop().time() + seconds
        self._reporter.expect_silence(seconds)
        return None

    def _stop_waiting(self) -> Ending | None:
        """Ask the model about the commands that still run, or return the ending if there is nothing to ask."""
        assert self._paused
        if self._background.patience(self._paused.text) is None:
            return self._paused
        question = self._background.question()
        self._reporter.say(Message(role="note", text=question))
        self._send_text(question)
        self._begin_turn()
        return None

    def _begin(self, account: Json) -> Ending | None:
        """Send the prompt, now that it is known who pays. A Console login holds a key that no variable shows."""
        has_key = account.get("apiKeySource") not in (None, "none")
        has_cloud = account.get("apiProvider") not in (None, "firstParty")
        if (has_key or has_cloud) and not access.gets_users_keys(self._job) and not provider_in(os.environ):
            return Ending("refused", "Claude Code would bill an API key, and this lane bills a subscription.")
        self._asking["messages"] = asyncio.create_task(self._talk())
        return None

    async def _talk(self) -> None:
        self._send_text(self._job.prompt)
        while True:
            text = await self._reporter.next_message()
            key = str(uuid.uuid4())
            self._told.add(key)
            self._send_text(_guarded(text), uuid=key)

    async def _ask(self, key: str, asked: Json) -> None:
        given = asked["input"]
        suggestions = asked.get("permission_suggestions") or []
        try:
            request = request_for(key, asked["tool_name"], given, suggestions, self._job.cwd, None)
            decision = {"updatedInput": given} | decision_for(request, await self._reporter.ask(request))
        except (ValueError, JarvisError) as error:
            decision = {"behavior": "deny", "message": f"This request could not be shown to the user: {error}"}
        self._decide(key, decision)

    def _decide(self, key: str, decision: Json) -> None:
        self._send(
            {"type": "control_response", "response": {"subtype": "success", "request_id": key, "response": decision}}
        )

    def _ending(self, result: Json) -> Ending:
        text = result.get("result") or " ".join(map(str, result.get("errors", ()))) or str(result.get("subtype"))
        if not result.get("is_error"):
            return Ending("success", result.get("result") or "", result.get("structured_output"))
        limit = limit_in(text, time.time())
        if limit:
            return Ending("limit", text, resets_at=limit.resets_at)
        if self._limit:
            return Ending("limit", text, resets_at=self._limit.get("resetsAt"))
        if result.get("subtype") in ("error_max_budget_usd", "error_max_turns"):
            return Ending("budget", text)
        if "Not logged in" in text and self._job.billing == "subscription":
            text += " This lane bills a subscription. To bill an API key, use a lane whose billing is `api`."
        if "structured_output" in str(result.get("subtype")):
            return Ending("malformed", text)
        status = result.get("api_error_status") or 0
        return Ending("failed", text, outage=self._error in _OUTAGES or status >= 500)

    def _send_text(self, text: str, **fields: str) -> None:
        self._send({"type": "user", **fields, "message": {"role": "user", "content": text}})

    def _send(self, message: Json) -> None:
        self._child.send(message)


def _guarded(text: str) -> str:
    """Return a message that Claude Code will not take for a slash command."""
    if text.startswith("/"):
        return TEXT_GUARD + text
    return text


class Dialogue(Conversation):
    """Follows a run that takes one message at a time. When none has come for a while, its input is closed."""

    def __init__(self, job: Job, reporter: Reporter, child: JsonLinesProcess) -> None:
        super().__init__(job, reporter, child)
        self._receipts = Receipts(job)
        self._answered = asyncio.Event()
        self._interrupted = False
        self._idle = False
        self._writing = False
        self._statuses: dict[str, asyncio.Future[Json]] = {}

    async def follow(self) -> Ending | None:
        ending = await super().follow()
        if not ending and self._idle:
            return Ending("success")
        return ending

    def _hear(self, event: Json, line: bytes) -> Ending | None:
        self._receipts.hear(event)
        match event:
            case {"type": "stream_event", "event": dict(part)} if not event.get("parent_tool_use_id"):
                self._stream(part)
            case {"type": "control_response", "response": {"request_id": key}} if key in self._statuses:
                self._statuses.pop(key).set_result(event["response"].get("response") or {})
            case {"type": "result"} if self._interrupted or not event.get("is_error"):
                self._reporter.answered()
                self._answered.set()
            case _:
                return super()._hear(event, line)
        return None

    def _stream(self, part: Json) -> None:
        match part:
            case {"delta": {"type": "text_delta", "text": str(text)}}:
                self._reporter.streamed(text)
                self._writing = True
            case {"type": "content_block_stop"} if self._writing:
                self._reporter.streamed("\n")
                self._writing = False
            case {"content_block": {"type": "tool_use", "name": str(name)}}:
                self._reporter.streamed("", name.rpartition("__")[2])

    async def _talk(self) -> None:
        assert self._job.dialogue
        text = self._job.prompt
        with contextlib.suppress(TimeoutError):
            while True:
                self._answered.clear()
                self._interrupted = False
                self._send_text(_guarded(text))
                interruption = asyncio.create_task(self._interrupt())
                self._asking["interruption"] = interruption
                await self._answered.wait()
                interruption.cancel()
                async with asyncio.timeout(self._job.dialogue.idle_seconds):
                    text = await self._reporter.next_message()
        self._idle = True
        self._child.close_input()

    async def _interrupt(self) -> None:
        await self._reporter.interrupted()
        self._interrupted = True
        self._send({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}})

    async def _ask(self, key: str, asked: Json) -> None:
        assert self._job.dialogue
        decision = {"behavior": "deny", "message": _NOT_ENABLED}
        if self._job.dialogue.own_servers and asked["tool_name"] in await self._read_only_tools(f"status {key}"):
            decision = {"behavior": "allow", "updatedInput": asked["input"]}
        self._decide(key, decision)

    async def _read_only_tools(self, key: str) -> set[str]:
        status = asyncio.get_running_loop().create_future()
        self._statuses[key] = status
        self._send({"type": "control_request", "request_id": key, "request": {"subtype": "mcp_status"}})
        return servers.read_only_tools(await asyncio.shield(status))
