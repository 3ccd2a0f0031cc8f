"""Carries out a job on an agent that speaks the Agent Client Protocol."""

import asyncio
import functools
import time
from pathlib import Path
from typing import Any

from jarvis import __version__
from jarvis.harness.acp import servers, usage
from jarvis.harness.acp.agent import Agent, Json
from jarvis.harness.acp.client import Client
from jarvis.harness.confined import endings
from jarvis.harness.confined.instructions import leading_out
from jarvis.harness.confined.meter import Meter
from jarvis.harness.confined.prompts import prompt_for
from jarvis.harness.confined.sandboxes import Confinement, confined, why_unconfinable
from jarvis.harness.model import Message
from jarvis.harness.runner import Ending, Job, Reporter, Tokens

_LINE_BYTES = 64 << 20
_WATCH_SECONDS = 5
_LONGEST_RETRY_SECONDS = 60
_MOST_DENIALS = 20
_DENIED = "That call was denied. Go on without it."
_AUTH_REQUIRED = -32000
_NO_SUCH_METHOD = -32601
_MAY_SEARCH = "This agent cannot be kept from searching the web. Turn on assistant.web_search, or use another lane."
_NO_ACTIONS = "The agent did not start Jarvis's MCP server, so it had none of its tools. Let it trust the folder {}."
_OWN_FOLDERS = (
    "It ran in Jarvis's sandbox. If it needs more of its own folders there, name them in the lane's `folders`."
)
_MISSED = "The agent ran a command without the shell that it was given, so only its own sandbox held that command."


async def run(agent: Agent, reporter: Reporter) -> Ending:
    job = agent.job
    needs = agent.needs()
    problem = _why_refused(agent) or why_unconfinable(job, needs)
    if problem:
        return Ending("refused", problem)
    if job.effort and not agent.takes_effort:
        reporter.say(Message(role="note", text=f"This agent keeps its own effort, and is not told {job.effort}."))
    async with confined(job, reporter, needs) as confinement:
        return await _Session(agent, reporter, confinement).run()


def _why_refused(agent: Agent) -> str | None:
    """Return why the protocol cannot keep an agent to its job, if it cannot."""
    job = agent.job
    if job.denied_tools:
        return f"This agent cannot be kept from {job.denied_tools[0]}. Use another lane."
    if job.dialogue and not job.declares("WebSearch") and not agent.can_stay_off_the_web:
        return _MAY_SEARCH
    return agent.why_refused()


class _Session:
    def __init__(self, agent: Agent, reporter: Reporter, confinement: Confinement) -> None:
        self._agent = agent
        self._job = agent.job
        self._reporter = reporter
        self._confinement = confinement
        self._client = Client(agent, reporter)
        self._stderr = Path(reporter.folder, "stderr")
        self._id = ""
        self._result: Json = {}
        self._lacked_actions = False

    async def run(self) -> Ending:
        import acp

        confinement = self._confinement
        command, variables = confinement.launch(self._agent.command(confinement), self._agent.variables(confinement))
        client: Any = self._client
        with self._stderr.open("wb") as stderr:
            options = {"limit": _LINE_BYTES, "stderr": stderr.fileno()}
            spawned = acp.spawn_agent_process(
                client, *command, env=variables, cwd=self._job.cwd, transport_kwargs=options
            )
            async with spawned as (connection, _):
                try:
                    ending = await self._open(connection) or await self._prompt(connection)
                except acp.RequestError as error:
                    ending = self._failure(error.code, str(error), error.data)
                except ConnectionError:
                    said = self._stderr.read_text(errors="replace")[-1000:]
                    ending = Ending("failed", f"The agent stopped. {said} {self._hint()}".strip())
        # Only now have all of its updates been handled, and its transcript been written.
        if self._client.meter:
            await self._client.meter.count()
        if ending.outcome != "success":
            return ending
        return self._ending()

    async def _open(self, connection: Any) -> Ending | None:
        """Open a session, or return the ending that refuses the job."""
        from acp import PROTOCOL_VERSION
        from acp.schema import Implementation

        job = self._job
        us = Implementation(name="jarvis", title="Jarvis", version=__version__)
        greeting = await connection.initialize(protocol_version=PROTOCOL_VERSION, client_info=us)
        theirs = greeting.protocol_version
        if theirs != PROTOCOL_VERSION:
            return Ending(
                "refused", f"The agent speaks version {theirs} of ACP, and Jarvis version {PROTOCOL_VERSION}."
            )
        offered = []
        if not self._agent.takes_servers:
            offered = servers.offered(job, self._confinement.servers(), greeting.agent_capabilities)
        session = await connection.new_session(cwd=job.cwd, mcp_servers=offered)
        self._id = session.session_id
        option = next((each for each in session.config_options or () if "model" in (each.category, each.id)), None)
        model = job.model or getattr(option, "current_value", None)
        refusal = await self._agent.refusal(model)
        if refusal:
            return refusal
        self._reporter.began(self._id, model)
        if (
            job.model
            and not self._agent.takes_model
            and not await _choose_model(connection, self._id, option, job.model)
        ):
            return Ending("refused", "This agent takes no model over ACP. Name it in the lane's `command`.")
        if job.dialogue:
            await _make_it_ask(connection, session)
        return None

    async def _prompt(self, connection: Any) -> Ending:
        if not self._agent.harness:
            return await self._take_turn(connection)
        transcripts = functools.partial(self._agent.transcripts, self._id)
        self._client.meter = Meter(self._agent.harness, transcripts, self._job, self._reporter)
        return await self._client.meter.during(self._take_turn(connection))

    async def _take_turn(self, connection: Any) -> Ending:
        self._confinement.hand_over()
        text = prompt_for(self._job, *self._agent.instruction_files)
        for _ in range(_MOST_DENIALS):
            self._client.has_denied = False
            ending = self._unsafe_instructions() or await self._send(connection, text)
            if ending:
                return ending
            if not (self._client.has_denied and self._agent.stops_at_denial):
                break
            self._client.flush()
            text = _DENIED
        self._lacked_actions = servers.lacks_actions(self._job)
        return Ending("success")

    def _unsafe_instructions(self) -> Ending | None:
        if not self._job.sandbox:
            return None
        file = leading_out(self._job, [self._job.cwd], self._agent.loads_unasked)
        if not file:
            return None
        return Ending("refused", f"The agent would load {file}, which leads to something that the run may not read.")

    async def _send(self, connection: Any, text: str) -> Ending | None:
        """Send a prompt and keep its result, or return the ending for a limit that holds it up."""
        from acp.schema import TextContentBlock

        prompt = TextContentBlock(type="text", text=text)
        answer = asyncio.ensure_future(connection.prompt(session_id=self._id, prompt=[prompt]))
        try:
            while not (await asyncio.wait([answer], timeout=_WATCH_SECONDS))[0]:
                limit = self._silent_limit()
                if limit:
                    return limit
        finally:
            answer.cancel()
        self._result = answer.result().model_dump(mode="json", by_alias=True)
        return None

    def _silent_limit(self) -> Ending | None:
        """Return the ending for a limit that the agent has logged, if it has done nothing for a while since."""
        logged_at = self._stderr.stat().st_mtime
        if logged_at < self._client.updated_at or time.time() - logged_at < _LONGEST_RETRY_SECONDS:
            return None
        return self._agent.limit_in(self._stderr.read_text(errors="replace"))

    def _hint(self) -> str:
        if self._confinement.is_sandboxed:
            return _OWN_FOLDERS
        return ""

    def _failure(self, code: int, message: str, data: object) -> Ending:
        """Return the ending for an agent's error. The protocol has no code for an outage, but some give HTTP's."""
        if code == _AUTH_REQUIRED:
            program = self._agent.harness or self._job.command[0]
            return Ending("failed", f"{message}. Sign in to {program} in a terminal first. {self._hint()}".strip())
        return endings.failure(f"{message} {data or ''}".strip(), code)

    def _ending(self) -> Ending:
        """Report the last of a turn that has finished, and return how it ended."""
        job = self._job
        client = self._client
        text = client.flush()
        if not client.meter:
            used = _tokens(self._result, job)
            usage.write_receipts(job, self._id, used, client.cost_usd)
            if client.cost_usd is None:
                for tokens in used:
                    self._reporter.used(tokens)
        failure = self._agent.hidden_failure(self._id)
        if failure:
            return failure
        if client.ran_a_command and self._confinement.missed_commands():
            return Ending("failed", _MISSED)
        if self._lacked_actions:
            if not job.editable():  # then those tools were its only way to do anything
                return Ending("failed", _NO_ACTIONS.format(job.cwd))
            self._reporter.say(Message(role="note", text=_NO_ACTIONS.format(job.cwd), failed=True))
        reason = self._result["stopReason"]
        if reason == "end_turn":
            return Ending("success", text)
        if reason == "max_tokens":
            return endings.TOO_LONG
        if reason == "max_turn_requests":
            return Ending("budget", f"It stopped: {reason}.")
        return Ending("failed", f"It stopped: {reason}.")


async def _choose_model(connection: Any, session: str, option: Any, model: str) -> bool:
    """Choose the session's model, and return whether the agent has a way to. An older one has no option for it."""
    import acp

    try:
        if option:
            await connection.set_config_option(config_id=option.id, session_id=session, value=model)
        else:  # the library has no call for it
            await connection._conn.send_request("session/set_model", {"sessionId": session, "modelId": model})
    except acp.RequestError as error:
        if error.code != _NO_SUCH_METHOD:
            raise
        return False
    return True


def _tokens(result: Json, job: Job) -> list[Tokens]:
    """Return the tokens that an agent reports at the end of a turn, by model or else in the protocol's own field."""
    match result:
        case {"_meta": {"quota": {"model_usage": list(models)}}}:
            counts = ((each["model"], each["token_count"]) for each in models)
            return [Tokens(model, count["input_tokens"], count["output_tokens"]) for model, count in counts]
        case {"usage": {"inputTokens": int(read), "outputTokens": int(written)}} if job.model:
            return [Tokens(job.model, read, written)]
    return []


async def _make_it_ask(connection: Any, session: Any) -> None:
    """Put the session in its default mode. The lane or the agent's settings may have chosen one that never asks."""
    modes = session.modes
    if modes and modes.current_mode_id != "default" and any(each.id == "default" for each in modes.available_modes):
        await connection.set_session_mode(session_id=session.session_id, mode_id="default")
