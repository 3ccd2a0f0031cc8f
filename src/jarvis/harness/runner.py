"""Running a harness headless. A harness's `runner` module holds what `Runner` lists."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, cast

from msgspec import Struct

from jarvis.core.sandbox import Sandbox
from jarvis.core.settings.runs import Billing
from jarvis.harness import find
from jarvis.harness.model import Answer, Message, Request
from jarvis.harness.quota import Reading
from jarvis.harness.rules import absolute, patterns_of
from jarvis.harness.toolnames import EDITING_TOOLS, server_of

RUN_VARIABLE = "JARVIS_RUN"
"""Holds the run's id in every process of a run. Such a process is no session, and ends with its run."""

Outcome = Literal[
    "success", "failed", "limit", "denied", "malformed", "budget", "timeout", "stuck", "cancelled", "refused", "lost"
]


class Dialogue(Struct, frozen=True):
    """The settings of a run that talks with the user. Its words are streamed, never logged, and it stays open.

    A harness that cannot do that answers once, and ends.
    """

    instructions: str
    idle_seconds: float
    own_servers: bool = False
    """It gets all the user's MCP servers, not only those in `tools`, and may call what they mark as read-only."""
    receipts: str = ""
    """The folder in which a harness that keeps no transcript of it notes its usage, in `HARNESS.jsonl`."""


class Job(Struct, frozen=True, kw_only=True):
    """What a run is to do and may use. Tools have Claude Code's names on every harness, as agent files use those."""

    prompt: str
    cwd: str
    model: str | None = None
    effort: str | None = None
    billing: Billing = "subscription"
    command: tuple[str, ...] = ()
    """The program, where the lane names one."""
    agent_folders: tuple[str, ...] = ()
    """What the lane opens to the agent's own process in Jarvis's sandbox. Its commands do not get these."""
    tools: tuple[str, ...] = ()
    """Allowed without asking, inside `cwd` and the sandbox."""
    denied_tools: tuple[str, ...] = ()
    attended: bool = True
    """Anything else is asked for in the inbox. If false, it is refused."""
    readable: tuple[str, ...] = ()
    """Folders besides `cwd` that it may read."""
    read_only: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    sandbox: Sandbox | None = None
    """For unattended work: all that its commands may reach besides `cwd`. `read_only` and `hidden` apply on top."""
    trusted_project: str | None = None
    """The user's own checkout, if they trust it. The run then gets what a session there gets, such as its skills."""
    mcp_servers: dict[str, Any] = {}
    budget_usd: float | None = None
    max_turns: int | None = None
    schema: dict[str, Any] | None = None
    dialogue: Dialogue | None = None
    context_window: int | None = None
    """In tokens, where the lane says. A harness guesses it for a model that it does not know, and compacts by that."""

    def whole_prompt(self) -> str:
        """Return the prompt after a dialogue's instructions, for a harness that takes them in no other way."""
        if not self.dialogue:
            return self.prompt
        return f"{self.dialogue.instructions}\n\n# The user says\n{self.prompt}"

    def schema_in_words(self) -> str:
        """Return what to add to the prompt of a harness that cannot be given the schema itself."""
        if not self.schema:
            return ""
        return f"\n\nAnswer with only JSON that fits this schema: {json.dumps(self.schema)}"

    def declares(self, *names: str) -> bool:
        """Return whether the job is granted any of these tools, with or without a pattern."""
        return any(tool.partition("(")[0] in names for tool in self._granted())

    def mcp_tools(self, server: str) -> set[str]:
        """Return the tools of that server that the job declares, with `*` for all of them."""
        names = set()
        for tool in self._granted():
            if server_of(tool, (server, *self.mcp_servers)) != server:
                continue
            if tool == f"mcp__{server}":
                names.add("*")
            else:
                names.add(tool.removeprefix(f"mcp__{server}__"))
        return names

    def declares_mcp(self, server: str, tool: str | None) -> bool:
        """Return whether the job declares an MCP tool, by its own name or with all of its server's."""
        return not self.mcp_tools(server).isdisjoint(("*", tool))

    def editable(self) -> list[str]:
        """Return the files and folders that its editing tools cover whole. A pattern such as `*.md` covers none."""
        if set(self._granted()) & set(EDITING_TOOLS):
            return [self.cwd]
        patterns = (pattern.removesuffix("**") for pattern in patterns_of(self._granted(), EDITING_TOOLS))
        paths = (absolute(pattern, self.cwd) for pattern in patterns if not set(pattern) & set("*?["))
        return list(filter(self.is_inside, paths))

    def is_inside(self, path: str) -> bool:
        """Return whether a write to `path` stays in the run's folder and off what is protected, in any letter case."""
        target = os.path.realpath(os.path.join(self.cwd, path)) + "/"
        barred = tuple(os.path.realpath(each).casefold() + "/" for each in (*self.read_only, *self.hidden))
        return target.startswith(os.path.realpath(self.cwd) + "/") and not target.casefold().startswith(barred)

    def _granted(self) -> list[str]:
        return [tool for tool in self.tools if not {tool, tool.partition("(")[0]} & set(self.denied_tools)]


class Ending(Struct, frozen=True):
    outcome: Outcome
    text: str = ""
    structured: Any = None
    resets_at: float | None = None
    outage: bool = False
    """It failed because its provider was down, overloaded or out of reach."""
    unheard: bool = False
    """It was told something that never reached its model."""


class Tokens(Struct, frozen=True):
    """The tokens of one request. The counts do not overlap."""

    model: str
    input: int
    output: int
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0


class Reporter(Protocol):
    """How a runner tells of its progress."""

    folder: str
    """Private to this run, for files that the harness must be given."""

    def began(self, session: str, model: str | None) -> None: ...
    def say(self, message: Message) -> None: ...
    def used(self, tokens: Tokens, *, is_response: bool = True) -> None:
        """Count one response's tokens, or else those that the responses so far have left out."""

    def has_price(self, model: str) -> bool:
        """Return whether Jarvis knows what this model's tokens cost."""

    def cost(self, dollars: float) -> None:
        """Note the harness's own total, which replaces the estimate from tokens."""

    def quota(self, readings: list[Reading]) -> None: ...
    def on_credits(self, resets_at: float | None) -> None:
        """Note that usage credits pay in place of the subscription. The run is ended unless the user allows that."""

    def denied(self, what: str) -> None: ...
    async def next_message(self) -> str:
        """Wait until the run is told something more, and return that."""

    def heard(self) -> None:
        """Note that one such message has reached the model. A run with any that has not ends as `unheard`."""

    def expect_silence(self, seconds: float) -> None:
        """Note that the run is at work, and that this much more silence is not being stuck, as during a command."""

    def streamed(self, words: str, tool: str | None = None) -> None:
        """Pass on more of a dialogue's answer, or the tool that it now uses."""

    def answered(self) -> None:
        """Note that a dialogue's turn is over."""

    async def interrupted(self) -> None:
        """Wait until the answer to the latest message is no longer wanted."""

    async def ask(self, request: Request) -> Answer:
        """Put a request to the user and return the answer. In an unattended run that is a denial, at once."""


class Runner(Protocol):
    """What every `runner` module has. It may also have any member of `FullRunner`."""

    def variables(self) -> tuple[str, ...]:
        """Return patterns of the environment variables that hold the harness's own settings."""

    def paid_variables(self) -> tuple[str, ...]:
        """Return patterns of the variables that bill an API key or a cloud provider. They win over `variables`."""

    def logins(self) -> tuple[str, ...]:
        """Return the files that hold its sign-in, which no run of any harness may read."""

    async def run(self, job: Job, reporter: Reporter) -> Ending:
        """Carry out the job and return how it ended, going by the harness's result and never by its exit code.

        Whatever it leaves running is killed afterwards.
        """


class FullRunner(Runner, Protocol):
    """A runner with the members that its module may leave out. `runner_of` gives those their defaults."""

    ALSO_GUARDED: tuple[str, ...]
    """The paths that its own sandbox guards inside a run's folder, so that their empty stand-ins can be cleared."""
    GUARDED_IN_REPOSITORY: tuple[str, ...]
    """The paths that it guards in the checkout and its `.git`, from any worktree."""

    def uses_gateway(self) -> bool:
        """Return whether the user has set it to send a key to another address than its maker's.

        A lane with a bank then gets the paid variables.
        """

    def project_settings(self) -> tuple[str, ...]:
        """Return the names in a project from which it takes commands to run, which no run may write."""

    def judges(self) -> tuple[tuple[str | None, str | None], ...]:
        """Return the model and effort of each tier of judge, cheapest first. None stands for the lane's own."""

    async def put_away(self, job: Job, session: str) -> None:
        """Keep an ended run's conversation from being taken for the user's latest."""


def runner_of(name: str) -> FullRunner:
    """Return a harness's runner, with a default for each member that it leaves out."""
    harness = find(name)
    module = harness.load(harness.runner, "start runs of")
    defaults = {
        "ALSO_GUARDED": (),
        "GUARDED_IN_REPOSITORY": (),
        "uses_gateway": lambda: False,
        "project_settings": lambda: harness.project_config,
        "judges": lambda: ((None, None),),
        "put_away": _leave_in_place,
    }
    for member, default in defaults.items():
        vars(module).setdefault(member, default)
    return cast(FullRunner, module)


async def _leave_in_place(job: Job, session: str) -> None:
    pass


def record(properties: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON Schema of an object, in the strict form that every harness takes."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def folders_between(cwd: str, guarded: Sequence[str]) -> tuple[str, ...]:
    """Return the unguarded folders inside `cwd` that hold a guarded path. Renaming one would free that path."""
    root = Path(cwd).resolve()
    real = [Path(os.path.realpath(path)) for path in guarded]
    above = {parent for path in real for parent in path.parents if root in parent.parents and parent.is_dir()}
    return tuple(sorted(str(folder) for folder in above if not any(map(folder.is_relative_to, real))))
