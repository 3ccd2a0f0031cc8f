"""What a harness saw happen. Observations can be late, repeated, out of order or missing."""

from typing import Literal

from msgspec import Struct

from jarvis.core.processes import Process
from jarvis.harness.model import Request, Task, TaskStatus


class Observation(Struct, frozen=True):
    session: str
    at: float


class Described(Observation, frozen=True):
    """Fields of the session, by name. None leaves a field as it is."""

    cwd: str | None = None
    model: str | None = None
    effort: str | None = None
    title: str | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    headless: bool | None = None
    transcript: str | None = None
    transcript_size: int | None = None
    tasks: tuple[Task, ...] | None = None


class Started(Observation, frozen=True):
    """The session opened, or opened again. Its earlier history says nothing about its status."""


class Hosted(Observation, frozen=True):
    """The session lives in this process, and ends with it."""

    process: Process


class Prompted(Observation, frozen=True):
    """A turn began. `text` is None when the harness prompted itself."""

    text: str | None


class Working(Observation, frozen=True):
    """A sign of life from within a turn."""

    activity: str | None = None


class ToolStarted(Observation, frozen=True):
    call: str
    signature: str
    activity: str
    agent: str | None = None
    may_be_late: bool = False
    """Its turn may have ended before this was told, so it is no sign of work."""


class ToolFinished(Observation, frozen=True):
    call: str
    signature: str | None = None
    edited: tuple[str, ...] = ()
    last_of: tuple[str | None, str] | None = None
    """The subagent, if any, and the tool, when it is known that no other call of theirs is under way."""


class Asked(Observation, frozen=True):
    request: Request


class Resolved(Observation, frozen=True):
    """The request was answered, here or elsewhere."""

    key: str


class Released(Observation, frozen=True):
    """The request may still be open, but Jarvis can no longer answer it."""

    key: str


class Reported(Observation, frozen=True):
    """The harness itself reported its state. `dialog` is a menu that is not a request.

    `busy` says that work began then. `still_busy` does not, so it may be of a turn whose ending is already known.
    """

    state: Literal["idle", "busy", "still_busy", "permission", "question", "dialog"]
    summary: str | None = None


class Stopped(Observation, frozen=True):
    """The turn finished. `awaiting` lists the subagents whose results will start another; None if unknown."""

    message: str
    awaiting: tuple[str, ...] | None = None


class Interrupted(Observation, frozen=True):
    pass


class Failed(Observation, frozen=True):
    message: str
    limit: bool = False
    resets_at: float | None = None


class SubagentSeen(Observation, frozen=True):
    agent: str
    type: str | None = None
    description: str | None = None
    model: str | None = None
    parent: str | None = None
    transcript: str | None = None
    at_work: bool = False
    """It is known to be at work now. One that had ended has been given more."""


class SubagentStopped(Observation, frozen=True):
    agent: str


class TaskChanged(Observation, frozen=True):
    task: str
    text: str | None = None
    status: TaskStatus | Literal["deleted"] | None = None


class Ended(Observation, frozen=True):
    """`pid` is the process that ended, where the session may have moved on to another."""

    expected: bool = True
    pid: int | None = None
    by_user: bool = False
    """The user left it on purpose, rather than closing its window or shutting down."""
