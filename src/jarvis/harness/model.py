"""Sessions, requests and messages, in words that fit every harness. Times are seconds since the epoch."""

from typing import Literal

from msgspec import Struct

Status = Literal["idle", "working", "waiting", "done", "limit", "error", "ended"]
Kind = Literal["permission", "question", "plan", "failure", "result"]
Format = Literal["text", "command", "diff", "markdown"]
Choice = Literal["approve", "approve_session", "deny", "answer", "dismiss"]
TaskStatus = Literal["pending", "in_progress", "completed"]

TEXT_GUARD = "\u2060"
"""An invisible character that keeps a reply which starts with / or ! from being taken for a command."""

STAND_IN = "terminal:"
"""Starts the key of a request that is known only at second hand. The real one replaces it, if it comes."""


class Task(Struct, frozen=True):
    id: str
    text: str
    status: TaskStatus = "pending"


class Subagent(Struct, frozen=True):
    id: str
    started_at: float
    type: str | None = None
    description: str | None = None
    model: str | None = None
    ended_at: float | None = None
    parent: str | None = None
    """The subagent that started it, if it was not the session itself."""
    task: str | None = None
    """The task that it works on: the one that its description names, or else the only one in progress as it began."""
    transcript: str | None = None


class Conflict(Struct, frozen=True):
    """Another live session has edited the same file."""

    path: str
    other: str


class QueuedReply(Struct, frozen=True):
    """A reply that the model has not yet been seen to get. Once `sent_at` is set, it cannot be taken back."""

    id: str
    text: str
    sent_at: float | None = None


class Ability(Struct, frozen=True):
    """Whether Jarvis can do one thing with a session. `via` names the route, or else `hint` says how to gain one."""

    via: str | None = None
    hint: str | None = None


class Abilities(Struct, frozen=True):
    answer: Ability = Ability()
    reply: Ability = Ability()
    interrupt: Ability = Ability()
    configure: Ability = Ability()
    command: Ability = Ability()
    jump: Ability = Ability()
    reopen: Ability = Ability()


class Session(Struct, kw_only=True):
    """One conversation in a harness. Null means unknown."""

    id: str
    harness: str
    status: Status = "idle"
    since: float
    project: str | None = None
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    effort: str | None = None
    title: str | None = None
    activity: str | None = None
    started_at: float
    turn_started_at: float | None = None
    resets_at: float | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    tool_calls: int = 0
    tasks: tuple[Task, ...] = ()
    subagents: tuple[Subagent, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    queued: tuple[QueuedReply, ...] = ()
    headless: bool = False
    parent: str | None = None
    host: str | None = None
    """The machine that it is on, if that is not this one."""
    pid: int | None = None
    transcript: str | None = None
    transcript_size: int = 0
    abilities: Abilities = Abilities()


class Option(Struct, frozen=True):
    label: str
    description: str = ""


class Question(Struct, frozen=True):
    """One question of a request. Free text is always a valid answer."""

    text: str
    header: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False


class Request(Struct, frozen=True, kw_only=True):
    """What a harness asks of a person."""

    key: str
    """Unique within the session. The harness gets it back with the answer."""
    kind: Kind
    summary: str
    detail: str = ""
    format: Format = "text"
    tool: str | None = None
    reason: str | None = None
    cwd: str | None = None
    questions: tuple[Question, ...] = ()
    paths: tuple[str, ...] = ()
    """The files that it would edit or read, if that is all that it does."""
    session_scope: str | None = None
    """What approving for the session would allow, where that is on offer."""
    remote: bool = True
    """False when only the terminal can answer."""
    blocking: bool = True
    """False for a question that the agent does not wait for, and that outlives its turn."""
    call: str | None = None
    """The id of the tool call that waits, or that call's signature when the harness gives no id."""
    agent: str | None = None
    memo: str = ""
    """Whatever the harness needs to build the answer. It is stored, and shown to no one."""


class Answer(Struct, frozen=True):
    choice: Choice
    reason: str = ""
    picks: tuple[tuple[str, ...], ...] = ()
    """For each question, the chosen labels or the free text."""


class Message(Struct, frozen=True, kw_only=True):
    """One entry of a conversation. A tool call and its result share `call`."""

    role: Literal["user", "assistant", "tool", "result", "note"]
    text: str
    at: float | None = None
    tool: str | None = None
    call: str | None = None
    detail: str = ""
    format: Format = "text"
    failed: bool = False


class SlashCommand(Struct, frozen=True):
    name: str
    description: str = ""


class Menu(Struct, frozen=True):
    """What a session's remote control can offer."""

    models: tuple[str, ...] = ()
    efforts: tuple[str, ...] = ()
    commands: tuple[SlashCommand, ...] = ()
