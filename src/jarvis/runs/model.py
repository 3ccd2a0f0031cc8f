"""Runs, as the daemon, a run's supervisor and clients know them."""

from typing import Any, Literal

from msgspec import Struct

from jarvis.core.events import Event
from jarvis.core.sandbox import Sandbox
from jarvis.core.settings.runs import Billing
from jarvis.harness.model import Answer, Request
from jarvis.harness.quota import Reading
from jarvis.harness.runner import Ending, Job, Outcome

RunKind = Literal["agent", "todo", "build", "prompt", "worker", "judge", "chief", "assistant"]
Trigger = Literal["hand", "change", "schedule", "fleet"]
RunStatus = Literal["running", "waiting", "paused", "finished"]


class Run(Struct, frozen=True, kw_only=True):
    """A headless session that Jarvis started. `cost_usd` is null while it is unknown."""

    id: str
    kind: RunKind
    name: str
    subject: str
    """What it is a run of: an agent's file, or the id of a TODO, a build, a ticket or a chief."""
    project: str
    """The project's folder."""
    trigger: Trigger
    lane: str
    harness: str
    billing: Billing
    model: str | None
    started_at: float
    log: str
    log_size: int = 0
    status: RunStatus = "running"
    activity: str | None = None
    session: str | None = None
    cost_usd: float | None = None
    unpriced: bool = False
    """It has used something that `cost_usd` leaves out."""
    ended_at: float | None = None
    outcome: Outcome | None = None
    result: str = ""
    structured: Any = None
    resets_at: float | None = None
    bank: str | None = None
    """The quota account that it draws on, if that is not its harness's own."""
    outage: bool = False
    """It failed because its provider was down, overloaded or out of reach."""
    unheard: bool = False
    """It was told something that never reached its model."""
    on_credits: bool = False
    """Usage credits paid for some of it, and not the subscription."""


class RunChanged(Event, frozen=True, tag="run.changed"):
    """A run started, moved on or finished."""

    run: Run


class Proof(Struct, frozen=True):
    """What must hold afterwards for a run to be a success."""

    check: str | None = None
    """A shell command that must pass."""
    artifact: str | None = None
    """A file that must have been written."""
    contains: tuple[str, ...] = ()
    survives_denials: bool = False
    """For work that is judged later, by its diff."""


class Orders(Struct, frozen=True, kw_only=True):
    """What a supervisor is started with."""

    harness: str
    job: Job
    log: str
    prices: str
    timeout_seconds: float
    proof: Proof
    sandbox: Sandbox
    notes: tuple[str, ...]
    unpriced_turns: int
    stuck_seconds: float
    use_credits: bool = False
    held_until: float | None = None
    """Until then any request would be paid with usage credits."""


class Progress(Struct):
    """All that a supervisor tells. Each one replaces the last, so a daemon that comes back needs only the newest."""

    pid: int = 0
    paused: bool = False
    activity: str | None = None
    session: str | None = None
    model: str | None = None
    cost_usd: float | None = None
    unpriced: bool = False
    on_credits: bool = False
    log_size: int = 0
    requests: tuple[tuple[Request, float], ...] = ()
    readings: tuple[Reading, ...] = ()
    ending: Ending | None = None
    ended_at: float | None = None
    asked: int = 1
    """In a dialogue: how many messages it has taken, and how many it has answered."""
    answered: int = 0
    words: str = ""
    """The answer to the latest message, so far."""
    tool: str | None = None
    read: tuple[str, str] | None = None
    """In a dialogue: a tool, and what it has just returned. It is told once, and never saved."""


class Command(Struct, frozen=True):
    do: Literal["cancel", "pause", "continue", "answer", "tell", "interrupt"]
    key: str = ""
    """A request's key, or the number of the message whose answer is interrupted."""
    answer: Answer | None = None
    text: str = ""
