"""Runs an agent over the Agent Client Protocol. The protocol has no sandbox, so a person allows each command."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from jarvis import __version__
from jarvis.harness.acp import servers, usage
from jarvis.harness.model import Answer, Message, Request
from jarvis.harness.runner import Ending, Job, Reporter, Tokens
from jarvis.harness.textdiff import diff_of
from jarvis.harness.toolnames import server_of

ALSO_GUARDED: tuple[str, ...] = ()
GUARDED_IN_REPOSITORY: tuple[str, ...] = ()

Json = dict[str, Any]

_LINE_BYTES = 64 << 20
_AUTH_REQUIRED = -32000
_NO_SUCH_METHOD = -32601
_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
_FOLDERS = "GEMINI_CLI_IDE_WORKSPACE_PATH"
_OUTAGE_WORDS = re.compile(
    r"\b(?:API Error|HTTP|status(?: code)?)\W{1,3}5\d\d\b|overloaded|service unavailable|bad gateway|"
    r"fetch failed|connection error|ECONN(?:REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN",
    re.IGNORECASE,
)
_SPENT = ("max_tokens", "max_turn_requests")
_OPTIONS = {"approve": "allow_once", "approve_session": "allow_once", "deny": "reject_once"}
_NO_SANDBOX = "It needs a shell, and an ACP agent has no sandbox that Jarvis can turn on. Run it by hand."
_MAY_SEARCH = "An ACP agent cannot be kept from searching the web. Turn on assistant.web_search, or use another lane."
_NO_ACTIONS = "The agent did not start Jarvis's MCP server, so it had none of its tools. Let it trust the folder {}."


class _Turn(NamedTuple):
    session: str
    result: Any
    lacked_actions: bool


def variables() -> tuple[str, ...]:
    """Return none, as each agent has variables of its own, which the lane names."""
    return ()


def paid_variables() -> tuple[str, ...]:
    return ("*_API_KEY",)


def uses_gateway() -> bool:
    return False


def logins() -> tuple[str, ...]:
    return (os.path.expanduser("~/.gemini/oauth_creds.json"),)


def project_settings() -> tuple[str, ...]:
    return (".gemini",)


def judges() -> tuple[tuple[str | None, str | None], ...]:
    return ((None, None),)


async def put_away(job: Job, session: str) -> None:
    """Do nothing, as the protocol has no way to."""


async def run(job: Job, reporter: Reporter) -> Ending:
    import acp

    problem = _why_refused(job)
    if problem:
        return Ending("refused", problem)
    if job.effort:
        reporter.say(Message(role="note", text=f"An ACP agent keeps its own effort, and is not told {job.effort}."))
    client: Any = _Client(job, reporter)
    with Path(reporter.folder, "stderr").open("wb") as stderr:
        options = {"limit": _LINE_BYTES, "stderr": stderr.fileno()}
        spawned = acp.spawn_agent_process(
            client, *job.command, env=_environment(job), cwd=job.cwd, transport_kwargs=options
        )
        async with spawned as (agent, _):
            try:
                turn = await _converse(agent, job, reporter)
            except acp.RequestError as error:
                return _failure(error.code, str(error), error.data, job)
            except ConnectionError:
                return Ending("failed", f"The agent stopped. {Path(stderr.name).read_text(errors='replace')[-1000:]}")
    if isinstance(turn, Ending):
        return turn
    return _ending(turn, client, job, reporter)  # only now have all of its updates been handled


def _why_refused(job: Job) -> str | None:
    """Return why the protocol cannot keep an agent to this job, if it cannot."""
    if not job.command:
        return 'An ACP lane needs a `command`, such as ["gemini", "--acp"].'
    if job.declares("Bash") and not job.attended:
        return _NO_SANDBOX
    if job.denied_tools:
        return f"An ACP agent cannot be kept from {job.denied_tools[0]}. Use another lane."
    if job.dialogue and not job.declares("WebSearch"):
        return _MAY_SEARCH
    for folder in job.readable:
        if os.pathsep in folder:
            return f"An ACP agent cannot be given {folder}, which has a {os.pathsep!r}. Use another lane."
    return None


async def _converse(agent: Any, job: Job, reporter: Reporter) -> _Turn | Ending:
    """Open a session, send the prompt and return the finished turn, or else the ending that refuses the job."""
    from acp import PROTOCOL_VERSION
    from acp.schema import Implementation, TextContentBlock

    us = Implementation(name="jarvis", title="Jarvis", version=__version__)
    greeting = await agent.initialize(protocol_version=PROTOCOL_VERSION, client_info=us)
    theirs = greeting.protocol_version
    if theirs != PROTOCOL_VERSION:
        return Ending("refused", f"The agent speaks version {theirs} of ACP, and Jarvis version {PROTOCOL_VERSION}.")
    session = await agent.new_session(cwd=job.cwd, mcp_servers=servers.offered(job, greeting.agent_capabilities))
    reporter.began(session.session_id, job.model)
    if job.model and not await _choose_model(agent, session, job.model):
        return Ending("refused", "This agent takes no model over ACP. Name it in the lane's `command`.")
    if job.dialogue:
        await _make_it_ask(agent, session)
    prompt = TextContentBlock(type="text", text=job.whole_prompt() + job.schema_in_words())
    result = await agent.prompt(session_id=session.session_id, prompt=[prompt])
    return _Turn(session.session_id, result, servers.lacks_actions(job))


def _failure(code: int, message: str, data: object, job: Job) -> Ending:
    """Return the ending for an agent's error.

    The protocol has no code for an outage. Gemini gives the provider's HTTP status as the code, and other agents say
    what happened only in words.
    """
    if code == _AUTH_REQUIRED:
        return Ending("failed", f"{message}. Sign in to {job.command[0]} in a terminal first.")
    text = f"{message} {data or ''}".strip()
    if code == 429:
        return Ending("limit", text)
    return Ending("failed", text, outage=500 <= code <= 599 or bool(_OUTAGE_WORDS.search(text)))


def _ending(turn: _Turn, client: "_Client", job: Job, reporter: Reporter) -> Ending:
    """Report the last of a turn that has finished, and return how it ended."""
    result = turn.result
    text = client.flush()
    used = _tokens(result.model_dump(mode="json", by_alias=True), job)
    usage.write_receipts(job, turn.session, used, client.cost_usd)
    if client.cost_usd is None:
        for tokens in used:
            reporter.used(tokens)
    if turn.lacked_actions:
        if not job.editable():  # then those tools were its only way to do anything
            return Ending("failed", _NO_ACTIONS.format(job.cwd))
        reporter.say(Message(role="note", text=_NO_ACTIONS.format(job.cwd), failed=True))
    if result.stop_reason == "end_turn":
        return Ending("success", text)
    if result.stop_reason in _SPENT:
        return Ending("budget", f"It stopped: {result.stop_reason}.")
    return Ending("failed", f"It stopped: {result.stop_reason}.")


async def _choose_model(agent: Any, session: Any, model: str) -> bool:
    """Choose the session's model, and return whether the agent has a way to.

    The agent names its own options and marks the one for the model. An older agent has a method for it instead.
    """
    import acp

    option = next((each.id for each in session.config_options or () if "model" in (each.category, each.id)), None)
    try:
        if option:
            await agent.set_config_option(config_id=option, session_id=session.session_id, value=model)
        else:  # the library has no call for it
            await agent._conn.send_request("session/set_model", {"sessionId": session.session_id, "modelId": model})
    except acp.RequestError as error:
        if error.code != _NO_SUCH_METHOD:
            raise
        return False
    return True


def _tokens(result: Json, job: Job) -> list[Tokens]:
    """Return the tokens that an agent reports at the end of a turn, in the protocol's field or in Gemini's own."""
    match result:
        case {"_meta": {"quota": {"model_usage": list(models)}}}:
            counts = ((each["model"], each["token_count"]) for each in models)
            return [Tokens(model, count["input_tokens"], count["output_tokens"]) for model, count in counts]
        case {"usage": {"inputTokens": int(read), "outputTokens": int(written)}} if job.model:
            return [Tokens(job.model, read, written)]
    return []


def _environment(job: Job) -> dict[str, str]:
    """Return the agent's environment.

    Gemini starts MCP servers only in a folder that it trusts, and reads nothing outside those that it is given.
    """
    # A daemon that was started in an editor's terminal has that editor's folders in this variable.
    variables = {**os.environ, _FOLDERS: os.pathsep.join(job.readable)}
    if job.dialogue:  # the folder is Jarvis's own, and empty
        return variables | {_TRUST: "true"}
    if job.readable:  # with trust, it would take the instruction files in those folders for the user's
        return variables | {_TRUST: "false"}
    return variables


async def _make_it_ask(agent: Any, session: Any) -> None:
    """Put the session in its default mode. The lane or the agent's settings may have chosen one that never asks."""
    modes = session.modes
    if modes and modes.current_mode_id != "default" and any(each.id == "default" for each in modes.available_modes):
        await agent.set_session_mode(session_id=session.session_id, mode_id="default")


class _Client:
    """Jarvis's side of the protocol, which the agent calls to report progress and to ask for permission."""

    def __init__(self, job: Job, reporter: Reporter) -> None:
        self._job = job
        self._reporter = reporter
        self._chunks: list[str] = []
        self.cost_usd: float | None = None

    def flush(self) -> str:
        """Report and return the message so far. Text comes in pieces, and ends when something else happens."""
        text = "".join(self._chunks)
        self._chunks = []
        if text:
            self._reporter.say(Message(role="assistant", text=text, format="markdown"))
        return text

    def _may_edit(self, path: str) -> bool:
        """Return whether the job covers an edit. No dot-file is covered, as it could be the agent's own settings."""
        job = self._job
        target = Path(job.cwd, path).resolve()
        declared = any(map(target.is_relative_to, job.editable()))
        return declared and job.is_inside(path) and not os.path.relpath(target, job.cwd).startswith(".")

    def _declares(self, call: Json, diffs: list[Json]) -> bool:
        """Return whether the job declares a call. Its title does not count, as that can be the model's own words."""
        if diffs:
            return all(self._may_edit(part["path"]) for part in diffs)
        match call:
            case {"field_meta": {"gemini-cli": {"mcp": {"server_name": str(server), "tool_name": str(tool)}}}}:
                return self._job.declares_mcp(server, tool)
            case {"name": str(name)} if name.startswith("mcp__"):
                server = server_of(name, self._job.mcp_servers) or name.split("__")[1]
                return self._job.declares_mcp(server, name.removeprefix(f"mcp__{server}__"))
        return call["kind"] == "fetch" and "WebFetch" in self._job.tools

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        match update.model_dump(mode="json"):
            case {"session_update": "agent_message_chunk", "content": {"text": text}}:
                self._chunks.append(text)
            case {"session_update": "tool_call", "tool_call_id": call, "title": title, "kind": kind}:
                self.flush()
                self._reporter.say(Message(role="tool", text=title, tool=kind or "tool", call=call))
            case {
                "session_update": "tool_call_update",
                "tool_call_id": call,
                "status": "completed" | "failed" as status,
            }:
                self._reporter.say(Message(role="result", text="", call=call, failed=status == "failed"))
            case {"session_update": "usage_update", "cost": {"amount": dollars, "currency": "USD"}}:
                self.cost_usd = dollars
                self._reporter.cost(dollars)

    async def request_permission(self, session_id: str, tool_call: Any, options: list[Any], **_: Any) -> Any:
        from acp.schema import AllowedOutcome, DeniedOutcome, RequestPermissionResponse

        self.flush()
        call = tool_call.model_dump(mode="json")
        diffs = [part for part in call["content"] or () if part["type"] == "diff"]
        detail = "\n".join(diff_of(part["path"], [(part["old_text"], part["new_text"])]) for part in diffs)
        title = call["title"] or call["kind"] or "A tool"
        self._reporter.say(Message(role="tool", text=title, tool=call["kind"] or "tool", call=call["tool_call_id"]))
        answer = Answer("approve")
        if not self._declares(call, diffs):
            answer = await self._reporter.ask(_request_for(call, title, detail))
        for option in options:
            if option.kind == _OPTIONS[answer.choice]:
                return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=option.option_id))
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))


def _request_for(call: Json, title: str, diff: str) -> Request:
    key = call["tool_call_id"]
    if diff:
        return Request(key=key, kind="permission", summary=title, detail=diff, format="diff", tool=call["kind"])
    detail = title
    if call["raw_input"]:
        detail += f"\n{json.dumps(call['raw_input'], indent=2, ensure_ascii=False)}"
    return Request(key=key, kind="permission", summary=title, detail=detail, tool=call["kind"])
