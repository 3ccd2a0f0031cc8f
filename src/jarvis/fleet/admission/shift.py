"""A shift, and the terms that the user set for it."""

from typing import Literal

from msgspec import Struct

from jarvis.core.events import Event


class ShiftTerms(Struct, frozen=True):
    reserve_percent: float
    """Of the five-hour window."""
    weekly_reserve_percent: float
    stop_at: float
    budget_usd: float | None
    blind_runs: int
    """How many runs a lane may start with no fresh reading of its quota."""
    lanes: tuple[str, ...] = ()
    """Where a ticket may move when its own lane has no quota."""
    initiative: bool = False


class Outlook(Struct, frozen=True):
    topic: Literal["work", "login", "billing", "quota", "disk", "power", "sandbox", "baseline"]
    level: Literal["ok", "warning", "stop"]
    text: str


class Setback(Struct, frozen=True):
    """A worker machine could not work on this repository and lane, and is sent no more of that in the shift."""

    repository: str
    lane: str
    why: str


class Stint(Struct, frozen=True):
    """A worker machine's part in a shift. The shift's own runs and cost include it."""

    name: str
    runs: int = 0
    cost_usd: float = 0
    setbacks: tuple[Setback, ...] = ()


class Shift(Struct, frozen=True, kw_only=True):
    """`checked` and `refused` end a preflight that starts nothing. While `closing`, what has a GO still merges."""

    id: str
    terms: ShiftTerms
    started_at: float
    state: Literal["preflight", "checked", "refused", "on", "closing", "over"] = "preflight"
    check_only: bool = False
    findings: tuple[Outlook, ...] = ()
    cost_usd: float = 0
    unpriced_runs: int = 0
    unpriced_lanes: dict[str, str] = {}
    """The lanes whose cost could not be counted, each with its model. Under a budget they take no more runs."""
    runs: int = 0
    blind: dict[str, int] = {}
    """For each lane on each machine, the runs that have started since its last fresh reading."""
    machines: dict[str, Stint] = {}
    reason: str | None = None
    ended_at: float | None = None


class ShiftChanged(Event, frozen=True, tag="shift.changed"):
    """A shift began its preflight, started, spent something or ended. When it is `over`, its report is ready."""

    shift: Shift
