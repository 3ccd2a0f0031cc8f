"""Runs an agent over the Agent Client Protocol. The protocol has no sandbox, so a person allows each command."""

import json
import os
from pathlib import Path
from typing import Any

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
_AUTH_REQUIRED, _NO_SUCH_METHOD = -32000, -32601
_TRUST, _FOLDERS = "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_IDE_WORKSPACE_PATH"
_SPENT = ("max_tokens", "max_turn_requests")
_OPTIONS = {"approve": "allow_once", "approve_session": "allow_once", "deny": "reject_once"}
_NO_SANDBOX = "It needs a shell, and an ACP agent has no sandbox that Jarvis can turn on. Run it by hand."
_MAY_SEARCH = "An ACP agent cannot be kept from searching the web. Turn on assistant.web_search, or use another lane."
_NO_ACTIONS = "The agent did not start Jarvis's MCP server, so it had none of its tools. Let it trust the folder {}."


def variables() -> tuple[str, ...]:
    """Each agent has its own, which the lane names."""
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
    from acp.schema import Implementation, TextContentBlock

    if not job.command:
        return Ending("refused", 'An ACP lane needs a `command`, such as ["gemini", "--acp"].')
    if job.declares("Bash") and not job.attended:
        return Ending("refused", _NO_SANDBOX)
    if job.denied_tools:
        return Ending("refused", f"An ACP agent cannot be kept from {job.denied_tools[0]}. Use another lane.")
    if job.dialogue and not job.declares("WebSearch"):
        return Ending("refused", _MAY_SEARCH)
    if split := next((folder for folder in job.readable if os.pathsep in folder), None):
        return Ending("refused", f"An ACP agent cannot be given {split}, which has a {os.pathsep!r}. Use another lane.")
    if job.effort:
        reporter.say(Message(role="note", text=f"An ACP agent keeps its own effort, and is not told {job.effort}."))
    client: Any = _Client(job, reporter)
    wanted = job.schema_in_words()
    with Path(reporter.folder, "stderr").open("wb") as stderr:
        options = {"limit": _LINE_BYTES, "stderr": stderr.fileno()}
        spawned = acp.spawn_agent_process(
            client, *job.command, env=_environment(job), cwd=job.cwd, transport_kwargs=options
        )
        async with spawned as (agent, _):
            try:
                ours, us = acp.PROTOCOL_VERSION, Implementation(name="jarvis", title="Jarvis", version=__version__)
                greeting = await agent.initialize(protocol_version=ours, client_info=us)
                if (theirs := greeting.protocol_version) != ours:
                    return Ending("refused", f"The agent speaks version {theirs} of ACP, and Jarvis version {ours}.")
                session = await agent.new_session(
                    cwd=job.cwd, mcp_servers=servers.offered(job, greeting.agent_capabilities)
                )
                reporter.began(session.session_id, job.model)
                if job.model and not await _choose_model(agent, session, job.model):
                    return Ending("refused", "This agent takes no model over ACP. Name it in the lane's `command`.")
                if job.dialogue:
                    await _make_it_ask(agent, session)
                result = await agent.prompt(
                    session_id=session.session_id,
                    prompt=[TextContentBlock(type="text", text=job.whole_prompt() + wanted)],
                )
                lacked_actions = servers.lacks_actions(job)
            except acp.RequestError as error:
                if error.code == _AUTH_REQUIRED:
                    return Ending("failed", f"{error}. Sign in to {job.command[0]} in a terminal first.")
                return Ending("limit" if error.code == 429 else "failed", f"{error} {error.data or ''}".strip())
            except ConnectionError:
                return Ending("failed", f"The agent stopped. {Path(stderr.name).read_text(errors='replace')[-1000:]}")
    text = client.flush()
    used = _tokens(result.model_dump(mode="json", by_alias=True), job)
    usage.write_receipts(job, session.session_id, used, client.cost_usd)
    if client.cost_usd is None:
        for tokens in used:
            reporter.used(tokens)
    if lacked_actions:
        if not job.editable():  # then those tools were its only way to do anything
            return Ending("failed", _NO_ACTIONS.format(job.cwd))
        reporter.say(Message(role="note", text=_NO_ACTIONS.format(job.cwd), failed=True))
    if result.stop_reason == "end_turn":
        return Ending("success", text)
    return Ending("budget" if result.stop_reason in _SPENT else "failed", f"It stopped: {result.stop_reason}.")


async def _choose_model(agent: Any, session: Any, model: str) -> bool:
    """The agent names its own options, and marks the one for the model. An older one has a method for it instead."""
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
    """An agent that tells no cost may tell its tokens at the end, in the protocol's field or in Gemini's own."""
    match result:
        case {"_meta": {"quota": {"model_usage": list(models)}}}:
            counts = ((each["model"], each["token_count"]) for each in models)
            return [Tokens(model, count["input_tokens"], count["output_tokens"]) for model, count in counts]
        case {"usage": {"inputTokens": int(read), "outputTokens": int(written)}} if job.model:
            return [Tokens(job.model, read, written)]
    return []


def _environment(job: Job) -> dict[str, str]:
    """Gemini starts MCP servers only in a folder that it trusts, and reads nothing outside those that it is given."""
    # A daemon that was started in an editor's terminal has that editor's folders in this variable.
    variables = {**os.environ, _FOLDERS: os.pathsep.join(job.readable)}
    if job.dialogue:  # the folder is Jarvis's own, and empty
        return variables | {_TRUST: "true"}
    if job.readable:  # with trust, it would take the instruction files in those folders for the user's
        return variables | {_TRUST: "false"}
    return variables


async def _make_it_ask(agent: Any, session: Any) -> None:
    """The lane's command or the agent's settings may have put it in a mode that asks for nothing."""
    modes = session.modes
    if modes and modes.current_mode_id != "default" and any(each.id == "default" for each in modes.available_modes):
        await agent.set_session_mode(session_id=session.session_id, mode_id="default")


class _Client:
    def __init__(self, job: Job, reporter: Reporter) -> None:
        self._job = job
        self._reporter = reporter
        self._chunks: list[str] = []
        self.cost_usd: float | None = None

    def flush(self) -> str:
        """Text comes in pieces, and a message is over when something else happens."""
        text, self._chunks = "".join(self._chunks), []
        if text:
            self._reporter.say(Message(role="assistant", text=text, format="markdown"))
        return text

    def _may_edit(self, path: str) -> bool:
        """Any dot-file could be this agent's own settings."""
        job = self._job
        target = Path(job.cwd, path).resolve()
        declared = any(map(target.is_relative_to, job.editable()))
        return declared and job.is_inside(path) and not os.path.relpath(target, job.cwd).startswith(".")

    def _declares(self, call: Json) -> bool:
        """Never by the title, which can be the model's own words."""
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
        if all(self._may_edit(part["path"]) for part in diffs) if diffs else self._declares(call):
            answer = Answer("approve")
        else:
            given = f"\n{json.dumps(call['raw_input'], indent=2, ensure_ascii=False)}" if call["raw_input"] else ""
            request = Request(
                key=call["tool_call_id"],
                kind="permission",
                summary=title,
                detail=detail or title + given,
                format="diff" if diffs else "text",
                tool=call["kind"],
            )
            answer = await self._reporter.ask(request)
        chosen = next((option.option_id for option in options if option.kind == _OPTIONS[answer.choice]), None)
        outcome = AllowedOutcome(outcome="selected", option_id=chosen) if chosen else DeniedOutcome(outcome="cancelled")
        return RequestPermissionResponse(outcome=outcome)
