"""Runs Codex headless, on an app-server of the run's own: unlike `codex exec`, that can ask for approvals."""

import asyncio
import contextlib
import os
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.harness import helpers, shell
from jarvis.harness.codex import config_dir, config_dirs, releases, requests, sandbox
from jarvis.harness.codex.appserver import AppServer, Json, as_input, spawn_private
from jarvis.harness.codex.conversation import messages_of_item
from jarvis.harness.codex.quota import LANE_PROVIDER, tier_in, windows_of
from jarvis.harness.guidance import project_files, quoted
from jarvis.harness.model import Answer
from jarvis.harness.providers import KEY_VARIABLE, bank_in, limit_in, provider_in
from jarvis.harness.quota import Reading, account_of
from jarvis.harness.rules import patterns_of
from jarvis.harness.runner import Ending, Job, Reporter, Tokens
from jarvis.harness.toolnames import EDITING_TOOLS, READING_TOOLS

ALSO_GUARDED = (".aws",)
"""By Codex's sandbox itself, in any folder that it may write."""

_SERVER_START_SECONDS = 60
_NO_FORCE = "Delete with `rm -r`, as `rm -f` and `rm -rf` need an approval that nobody is there to give."


def variables() -> tuple[str, ...]:
    return "CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_BASE_URL"


def paid_variables() -> tuple[str, ...]:
    providers = _table(_user_config(), "model_providers").values()
    keys = [key for provider in providers if isinstance(key := provider.get("env_key"), str)]
    return "OPENAI_API_KEY", "CODEX_API_KEY", *keys


def logins() -> tuple[str, ...]:
    return tuple(str(folder / "auth.json") for folder in config_dirs())


def project_settings() -> tuple[str, ...]:
    return ".codex", ".agents"


def judges() -> tuple[tuple[str | None, str | None], ...]:
    return (None, "medium"), (None, "high")


async def run(job: Job, reporter: Reporter) -> Ending:
    if commands := patterns_of(job.denied_tools, ("Bash",)):
        return Ending("refused", f"Codex cannot be kept from one command, such as {commands[0]}. Deny all of Bash.")
    heard: asyncio.Queue[Json] = asyncio.Queue()
    provider = provider_in(os.environ)
    async with (
        spawn_private(*(job.command or ["codex"]), on_message=heard.put_nowait) as server,
        _sandbox_config(job, reporter, server) as confined,
    ):
        sandboxed = _has_shell(job) or job.declares(*EDITING_TOOLS)
        if sandboxed and sys.platform == "linux" and () < server.version < releases.FIRST_WITH_LINUX_SANDBOX:
            return Ending("refused", releases.NO_SANDBOX)
        account = (await server.request("account/read")).get("account") or {}
        if job.billing == "subscription" and not provider and account.get("type") not in (None, "chatgpt"):
            return Ending("refused", "Codex is signed in with an API key, and this lane bills a subscription.")
        started = await server.request(
            "thread/start",
            _SERVER_START_SECONDS + 20,  # it waits for the required MCP servers
            cwd=job.cwd,
            model=job.model,
            **({"modelProvider": LANE_PROVIDER} if provider else {}),
            approvalPolicy="on-request",
            approvalsReviewer="user",
            permissions=sandbox.PROFILE,
            config=confined | _config(job) | (_provider_config(provider.url) if provider else {}),
            developerInstructions=_instructions(job),
        )
        if (started.get("activePermissionProfile") or {}).get("id") != sandbox.PROFILE:
            return Ending("refused", "This Codex did not take the run's sandbox profile. Upgrade Codex.")
        thread = started["thread"]["id"]
        reporter.began(thread, started["model"])
        turn = await server.request(
            "turn/start",
            threadId=thread,
            input=as_input(job.whole_prompt()),
            effort=job.effort,
            outputSchema=job.schema,
        )
        closed = asyncio.create_task(server.closed.wait())
        closed.add_done_callback(lambda _: heard.put_nowait({"method": "closed"}))
        steering = asyncio.create_task(_steer(server, reporter, thread, turn["turn"]["id"]))
        try:
            return await _Turn(job, reporter, server, thread, started["model"]).follow(heard)
        finally:
            steering.cancel()


def _sandbox_config(job: Job, reporter: Reporter, server: AppServer) -> contextlib.AbstractAsyncContextManager[Json]:
    if not job.sandbox:
        return contextlib.nullcontext(sandbox.open_config(job))
    withheld = shell.withheld(os.environ, (*variables(), *paid_variables()))
    return sandbox.closed_config(job, job.sandbox, helpers.folder_for(reporter.folder), withheld, server.pid)


async def _steer(server: AppServer, reporter: Reporter, thread: str, turn: str) -> None:
    with contextlib.suppress(JarvisError):  # the turn has just ended
        while text := await reporter.next_message():
            await server.request("turn/steer", threadId=thread, expectedTurnId=turn, input=as_input(text))


def _has_shell(job: Job) -> bool:
    return (job.attended or not job.tools or job.declares("Bash", *READING_TOOLS)) and "Bash" not in job.denied_tools


def _config(job: Job) -> Json:
    theirs = _user_config()
    known = _table(theirs, "mcp_servers")
    servers = {name: _server(name, server, job, known.get(name, {})) for name, server in job.mcp_servers.items()}
    return {
        # Or Codex would mark the folder as trusted in the user's settings, and run the servers of its .codex.
        "projects": {str(path): {"trust_level": "untrusted"} for path in (job.cwd, *Path(job.cwd).parents)},
        "features.hooks": False,
        **({"model_context_window": job.context_window} if job.context_window else {}),
        "features.shell_tool": _has_shell(job),
        "mcp_servers": {name: {"enabled": False} for name in known} | servers,
        **({} if job.declares("WebSearch") else {"web_search": "disabled"}),
        **({} if job.attended else {"features.apps": False, "features.plugins": False}),
    }


def _provider_config(url: str) -> Json:
    entry = {"name": LANE_PROVIDER, "base_url": url, "env_key": KEY_VARIABLE, "wire_api": "responses"}
    return {f"model_providers.{LANE_PROVIDER}": entry}


def _instructions(job: Job) -> str | None:
    """Codex leaves out the AGENTS.md of a folder that it does not trust."""
    parts = [_user_config().get("developer_instructions"), quoted(project_files(job, "AGENTS.md"))]
    if job.sandbox and job.declares("Bash"):
        parts.append(f"{shell.briefing(job.sandbox)} {_NO_FORCE}")
    return "\n\n".join(filter(None, parts)) or None


def _server(name: str, server: Json, job: Job, namesake: Json) -> Json:
    """From the layout of Claude Code's MCP files. Codex merges it with a `namesake` in the user's settings."""
    prefix = f"mcp__{name}__"
    denied = [tool.removeprefix(prefix) for tool in job.denied_tools if tool.startswith(prefix)]
    kept: Json = {key: server[key] for key in ("command", "args", "env", "url") if key in server}
    kept |= {"enabled": f"mcp__{name}" not in job.denied_tools and "*" not in denied, "disabled_tools": denied}
    if not job.declares_mcp(name, None):  # Codex would not ask for what the server calls read-only, or the user allows
        asked = {tool: {"approval_mode": "prompt"} for tool in _table(namesake, "tools")}
        kept |= {"default_tools_approval_mode": "prompt", "tools": asked}
    if name == "jarvis":  # Codex would start the turn without a slow server, and a chief would have no tools
        kept |= {"required": True, "startup_timeout_sec": _SERVER_START_SECONDS}
    return kept | ({"http_headers": server["headers"]} if "headers" in server else {})


def _user_config() -> Json:
    with contextlib.suppress(OSError, ValueError):  # Codex reports a broken one itself
        return tomllib.loads((config_dir() / "config.toml").read_text("utf-8-sig"))
    return {}


def _table(config: Json, name: str) -> dict[str, Json]:
    table = config.get(name)
    return {key: value for key, value in table.items() if isinstance(value, dict)} if isinstance(table, dict) else {}


class _Turn:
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

    async def follow(self, heard: asyncio.Queue[Json]) -> Ending:
        while (message := await heard.get())["method"] != "closed":
            if ending := self._hear(message, message.get("params") or {}):
                return ending
        return Ending("failed", "Codex stopped before its turn had ended.")

    def _hear(self, message: Json, params: Json) -> Ending | None:
        match message["method"], params:
            case method, _ if "id" in message:
                self._asking[message["id"]] = asyncio.create_task(self._ask(message["id"], method, params))
            case "serverRequest/resolved", {"requestId": number} if number in self._asking:
                self._asking.pop(number).cancel()
            case "item/started", {"item": {"type": "fileChange", "id": item, "changes": changes}}:
                self._patches[item] = changes
            case "item/completed", {"item": dict(item)}:
                if item["type"] == "agentMessage" and params["threadId"] == self._thread:
                    self._answer = item["text"]
                self._patches.pop(item["id"], None)
                for said in messages_of_item(item):
                    self._reporter.say(said)
            case "thread/tokenUsage/updated", {"tokenUsage": {"total": total, "last": last}}:
                return self._count(params["threadId"], total["totalTokens"], last)
            case "account/rateLimits/updated", {"rateLimits": dict(limits)}:
                self._note_limits(limits)
            case "turn/completed", {"threadId": self._thread, "turn": turn}:
                return self._ending(turn)
        return None

    def _note_limits(self, limits: Json) -> None:
        spelled = {
            name: {
                "used_percent": w["usedPercent"],
                "window_minutes": w["windowDurationMins"],
                "resets_at": w["resetsAt"],
            }
            for name in ("primary", "secondary")
            if (w := limits.get(name))
        }
        now, account = time.time(), account_of(config_dir())
        windows = windows_of(spelled | {"limit_id": limits.get("limitId")}, now)
        tier, bank = tier_in(limits.get("planType")), bank_in(os.environ)
        readings = [Reading("codex", account, *window, now, "stream", tier).filed_in(bank) for window in windows]
        self._resets_at = max((each.resets_at or 0 for each in readings if each.used_percent >= 100), default=None)
        self._reporter.quota(readings)

    def _count(self, thread: str, total: int, last: Json) -> Ending | None:
        if total != self._totals.get(thread):  # it is repeated after a failed request
            self._totals[thread] = total
            cached, written = last["cachedInputTokens"], last.get("cacheWriteInputTokens", 0)
            fresh = last["inputTokens"] - cached - written
            self._reporter.used(Tokens(self._model, fresh, last["outputTokens"], cached, written))
            self._requests += 1
        if self._job.max_turns and self._requests > self._job.max_turns:
            return Ending("budget", f"It used up its {self._job.max_turns} turns.")
        return None

    async def _ask(self, number: Any, method: str, params: Json) -> None:
        if method not in requests.METHODS:
            return await self._server.send({"id": number, "error": {"code": -32601, "message": "Not supported"}})
        request = requests.request_for(str(number), method, params, self._patches.get(params.get("itemId", "")))
        tool = (params.get("_meta") or {}).get("tool_name")
        declared = method == requests.ELICITATION and self._job.declares_mcp(params["serverName"], tool)
        answer = Answer("approve") if request.remote and declared else await self._reporter.ask(request)
        return await requests.send_answer(self._server, {"id": number, "method": method, "params": params}, answer)

    def _ending(self, turn: Json) -> Ending:
        if turn["status"] == "completed":
            return Ending("success", self._answer)
        error = turn.get("error") or {}
        text = error.get("message") or f"The turn was {turn['status']}."
        if limit := limit_in(text, time.time()):
            return Ending("limit", text, resets_at=limit.resets_at)
        if bank_in(os.environ) and "last status: 429" in text:  # Codex drops another provider's words
            return Ending("limit", text)
        if error.get("codexErrorInfo") == "usageLimitExceeded":
            return Ending("limit", text, resets_at=self._resets_at or None)
        if "Missing environment variable" in text and self._job.billing == "subscription":
            text += " This lane bills a subscription. To bill an API key, use a lane whose billing is `api`."
        return Ending("failed", text)
