"""Follows the thread of a headless Codex from turn to turn."""

import asyncio
import contextlib
import os
import time
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.harness.background import Background, says_it_waits
from jarvis.harness.codex import config_dir, requests, schemas
from jarvis.harness.codex.appserver import AppServer, Json, as_input
from jarvis.harness.codex.conversation import messages_of_item
from jarvis.harness.codex.quota import tier_in, windows_of
from jarvis.harness.model import Answer, Message
from jarvis.harness.providers import bank_in, limit_in
from jarvis.harness.quota import Reading, account_of
from jarvis.harness.runner import Ending, Job, Reporter, Tokens

_OUTPUT_CHARACTERS = 8000
_CONNECTION_ERRORS = (
    *("httpConnectionFailed", "responseStreamConnectionFailed"),
    *("responseStreamDisconnected", "responseTooManyFailedAttempts"),
)
_DROPPED = "stream disconnected before completion"


class Turns:
    def __init__(self, job: Job, reporter: Reporter, server: AppServer, thread: str, model: str) -> None:
        self._job = job
        self._reporter = reporter
        self._server = server
        self._thread = thread
        self._model = model
        self._patches: dict[str, list[Json]] = {}
        self._asking: dict[Any, asyncio.Task[None]] = {}
        self._totals: dict[str, int] = {}
        self._requests = 0
        self._answer = ""
        self._resets_at: float | None = None
        self._has_credits = False
        self._turn: str | None = None
        """The id of the turn that is under way."""
        self._told: list[str] = []
        """The messages that Codex has not yet put in the thread."""
        self._recorded: list[str] = []
        """Those that it has, and the model has not yet answered."""
        self._background = Background()
        self._responses = 0
        self._outlasting: set[str] = set()
        """The commands that have outlasted the tool call that started them."""
        self._results: list[tuple[int, str]] = []
        """How each of those ended, and after how many responses."""
        self._deadline: float | None = None

    async def follow(self, heard: asyncio.Queue[Json]) -> Ending:
        """Send the prompt, and return once a turn has ended with nothing left to tell the model or to wait for."""
        prompt = self._job.whole_prompt()
        if not self._strict_schema():
            prompt += self._job.schema_in_words()
        await self._start(prompt)
        closed = asyncio.create_task(self._server.closed.wait())
        closed.add_done_callback(lambda _: heard.put_nowait({"method": "closed"}))
        listening = asyncio.create_task(self._listen(heard))
        try:
            ending = None
            while not ending:
                ending = await self._step(heard)
            return ending
        finally:
            listening.cancel()

    async def _listen(self, heard: asyncio.Queue[Json]) -> None:
        while True:
            text = await self._reporter.next_message()
            heard.put_nowait({"method": "told", "text": text})

    async def _step(self, heard: asyncio.Queue[Json]) -> Ending | None:
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await heard.get()
        except TimeoutError:
            question = self._background.question()
            self._reporter.say(Message(role="note", text=question))
            await self._start(question)
            return None
        if message["method"] == "closed":
            return Ending("failed", "Codex stopped before its turn had ended.")
        if message["method"] == "told":
            await self._steer(message["text"])
        else:
            ending = self._hear(message, message.get("params") or {})
            if ending:
                return ending
        if self._turn:
            return None
        return await self._between_turns()

    async def _start(self, *texts: str) -> None:
        self._deadline = None
        self._results.clear()
        started = await self._server.request(
            "turn/start",
            threadId=self._thread,
            input=as_input("\n\n".join(texts)),
            effort=self._job.effort,
            outputSchema=self._strict_schema(),
        )
        self._turn = started["turn"]["id"]

    def _strict_schema(self) -> Json | None:
        if self._job.schema and schemas.is_strict(self._job.schema):
            return self._job.schema
        return None

    async def _steer(self, text: str) -> None:
        self._told.append(text)
        if self._turn:
            with contextlib.suppress(JarvisError):  # the turn has just ended, and the message starts the next
                await self._server.request(
                    "turn/steer", threadId=self._thread, expectedTurnId=self._turn, input=as_input(text)
                )

    async def _between_turns(self) -> Ending | None:
        """Start another turn if there is something to tell the model. Codex itself does not wake it for a command."""
        self._told = [*self._recorded, *self._told]
        self._recorded = []
        is_waiting = says_it_waits(self._answer)
        unseen = [text for responses, text in self._results if is_waiting or responses >= self._responses - 1]
        if self._told or unseen:
            await self._start(*unseen, *self._told)
            return None
        seconds = self._background.patience(self._answer)
        if seconds is None:
            return Ending("success", self._answer)
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().time() + seconds
            self._reporter.expect_silence(seconds)
        return None

    def _hear(self, message: Json, params: Json) -> Ending | None:
        match message["method"], params:
            case method, _ if "id" in message:
                self._asking[message["id"]] = asyncio.create_task(self._ask(message["id"], method, params))
            case "serverRequest/resolved", {"requestId": number} if number in self._asking:
                self._asking.pop(number).cancel()
            case "item/started", {"item": {"type": "fileChange", "id": item, "changes": changes}}:
                self._patches[item] = changes
            case "item/started", {"threadId": self._thread, "item": {"type": "commandExecution"} as item}:
                self._background.running[item["id"]] = item["command"]
            case "item/completed", {"item": dict(item)}:
                if params["threadId"] == self._thread:
                    self._note_item(item)
                self._patches.pop(item["id"], None)
                for said in messages_of_item(item):
                    self._reporter.say(said)
            case "thread/tokenUsage/updated", {"tokenUsage": {"total": total, "last": last}}:
                return self._count(params["threadId"], total["totalTokens"], last)
            case "account/rateLimits/updated", {"rateLimits": dict(limits)}:
                self._note_limits(limits)
            case "turn/completed", {"threadId": self._thread, "turn": turn}:
                if turn["status"] != "completed":
                    return self._failure(turn)
                self._turn = None
        return None

    def _note_item(self, item: Json) -> None:
        if item["type"] == "agentMessage":
            self._answer = item["text"]
        elif item["type"] == "userMessage":
            said = "".join(part.get("text", "") for part in item["content"])
            self._recorded += [text for text in self._told if text in said]
            self._told = [text for text in self._told if text not in said]
        elif item["type"] == "commandExecution":
            self._background.ended(item["id"])
            if item["id"] in self._outlasting and item.get("status") != "declined":
                output = (item.get("aggregatedOutput") or "")[-_OUTPUT_CHARACTERS:]
                text = f"Your command `{item['command']}` has exited with {item.get('exitCode')}. Its output:\n{output}"
                self._results.append((self._responses, text))

    def _note_response(self) -> None:
        """Note that the model has responded. Codex reports that only once the response's tool calls have returned."""
        self._responses += 1
        self._outlasting = set(self._background.running)
        for _ in self._recorded:
            self._reporter.heard()
        self._recorded = []

    def _note_limits(self, limits: Json) -> None:
        spelled = {"limit_id": limits.get("limitId")}  # as a rollout spells it
        for name in ("primary", "secondary"):
            window = limits.get(name)
            if window:
                spelled[name] = {
                    "used_percent": window["usedPercent"],
                    "window_minutes": window["windowDurationMins"],
                    "resets_at": window["resetsAt"],
                }
        now = time.time()
        account = account_of(config_dir())
        windows = windows_of(spelled, now)
        tier = tier_in(limits.get("planType"))
        bank = bank_in(os.environ)
        readings = [Reading("codex", account, *window, now, "stream", tier).filed_in(bank) for window in windows]
        self._resets_at = max((each.resets_at or 0 for each in readings if each.used_percent >= 100), default=None)
        self._reporter.quota(readings)
        balance = limits.get("credits")
        if balance:  # an update leaves out what has not changed
            self._has_credits = balance["hasCredits"] or balance["unlimited"]
        if self._has_credits and self._resets_at is not None:
            self._reporter.on_credits(self._resets_at or None)

    def _count(self, thread: str, total: int, last: Json) -> Ending | None:
        if total != self._totals.get(thread):  # it is repeated after a failed request
            self._totals[thread] = total
            cached = last["cachedInputTokens"]
            written = last.get("cacheWriteInputTokens", 0)
            fresh = last["inputTokens"] - cached - written
            self._reporter.used(Tokens(self._model, fresh, last["outputTokens"], cached, written))
            self._requests += 1
            if thread == self._thread:
                self._note_response()
        if self._job.max_turns and self._requests > self._job.max_turns:
            return Ending("budget", f"It used up its {self._job.max_turns} turns.")
        return None

    async def _ask(self, number: Any, method: str, params: Json) -> None:
        if method not in requests.METHODS:
            await self._server.send({"id": number, "error": {"code": -32601, "message": "Not supported"}})
            return
        request = requests.request_for(str(number), method, params, self._patches.get(params.get("itemId", "")))
        tool = (params.get("_meta") or {}).get("tool_name")
        declared = method == requests.ELICITATION and self._job.declares_mcp(params["serverName"], tool)
        if request.remote and declared:
            answer = Answer("approve")
        else:
            answer = await self._reporter.ask(request)
        await requests.send_answer(self._server, {"id": number, "method": method, "params": params}, answer)

    def _failure(self, turn: Json) -> Ending:
        error = turn.get("error") or {}
        text = error.get("message") or f"The turn was {turn['status']}."
        limit = limit_in(text, time.time())
        if limit:
            return Ending("limit", text, resets_at=limit.resets_at)
        if bank_in(os.environ) and "last status: 429" in text:  # Codex drops another provider's words
            return Ending("limit", text)
        if error.get("codexErrorInfo") == "usageLimitExceeded":
            return Ending("limit", text, resets_at=self._resets_at or None)
        if "Missing environment variable" in text and self._job.billing == "subscription":
            text += " This lane bills a subscription. To bill an API key, use a lane whose billing is `api`."
        return Ending("failed", text, outage=_is_outage(error.get("codexErrorInfo"), text))


def _is_outage(kind: str | Json | None, text: str) -> bool:
    """Return whether a turn failed because the provider was down, overloaded or out of reach."""
    if not isinstance(kind, dict):
        return kind in ("serverOverloaded", "internalServerError") or _DROPPED in text
    statuses = [kind[name].get("httpStatusCode") for name in _CONNECTION_ERRORS if name in kind]
    return any(status is None or status >= 500 for status in statuses)
