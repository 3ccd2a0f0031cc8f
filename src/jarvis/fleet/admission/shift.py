"""The record of a shift: the limits that the user set for it, and what it has used so far."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.events import Event
from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.fleet.tickets.board import Board


class ShiftTerms(Struct, frozen=True):
    """The limits of a shift."""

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


class PreflightItem(Struct, frozen=True):
    """One result of a preflight."""

    topic: Literal["work", "login", "billing", "quota", "disk", "power", "sandbox", "baseline"]
    level: Literal["ok", "warning", "stop"]
    text: str


class HostFailure(Struct, frozen=True):
    """A worker machine could not work on this repository and lane, and is sent no more of that in the shift."""

    repository: str
    lane: str
    why: str


class MachineTally(Struct, frozen=True):
    """A worker machine's part in a shift. The shift's own runs and cost include it."""

    name: str
    runs: int = 0
    cost_usd: float = 0
    setbacks: tuple[HostFailure, ...] = ()


class Shift(Struct, frozen=True, kw_only=True):
    """An unattended period of the fleet.

    `checked` and `refused` end a preflight that starts nothing. While it is `closing`, approved work still merges.
    """

    id: str
    terms: ShiftTerms
    started_at: float
    state: Literal["preflight", "checked", "refused", "on", "closing", "over"] = "preflight"
    check_only: bool = False
    findings: tuple[PreflightItem, ...] = ()
    cost_usd: float = 0
    unpriced_runs: int = 0
    unpriced_lanes: dict[str, str] = {}
    """The lanes whose cost could not be counted, each with its model. Under a budget they take no more runs."""
    runs: int = 0
    blind: dict[str, int] = {}
    """For each lane on each machine, the runs that have started since its last fresh reading."""
    machines: dict[str, MachineTally] = {}
    reason: str | None = None
    ended_at: float | None = None

    def failure_of(self, host: str, repository: str, lane: str) -> HostFailure | None:
        """Return how a worker machine has failed on this repository and lane in the shift, if it has."""
        if host not in self.machines:
            return None
        for failure in self.machines[host].setbacks:
            if failure.repository == repository and failure.lane == lane:
                return failure
        return None


class ShiftChanged(Event, frozen=True, tag="shift.changed"):
    """A shift began its preflight, started, spent something or ended. When it is `over`, its report is ready."""

    shift: Shift


class CurrentShift:
    """Stores the latest shift. Changes are saved with the journal's next commit."""

    def __init__(self, journal: Journal, board: Board) -> None:
        self._journal = journal
        self._board = board
        self._shifts = Records(journal, "shift", Shift)

    @property
    def latest(self) -> Shift | None:
        """The latest shift or preflight."""
        return self._shifts.get("latest")

    @property
    def last_worked(self) -> Shift | None:
        """The latest shift that got past its preflight."""
        return self._shifts.get("worked")

    @property
    def active(self) -> Shift | None:
        """The shift whose limits hold now."""
        if self.latest and self.is_under_way() and not self.latest.check_only:
            return self.latest
        return None

    def is_under_way(self) -> bool:
        """Return whether a shift or a preflight has begun and not ended."""
        return self.latest is not None and self.latest.state in ("preflight", "on", "closing")

    def save(self, shift: Shift) -> Shift:
        self._shifts.put("latest", shift)
        if shift.state in ("on", "closing", "over"):
            self._shifts.put("worked", shift)
        self._journal.emit(ShiftChanged(shift))
        self._board.wake()
        return shift

    def change(self, **fields: Any) -> Shift:
        return self.save(replace(self._shifts["latest"], **fields))

    def add_to_machine(
        self, host: str, name: str, *, runs: int = 0, cost_usd: float = 0, failures: tuple[HostFailure, ...] = ()
    ) -> None:
        """Add to what a worker machine has done in the latest shift."""
        machines = self._shifts["latest"].machines
        tally = machines.get(host) or MachineTally(name)
        tally = MachineTally(tally.name, tally.runs + runs, tally.cost_usd + cost_usd, tally.setbacks + failures)
        self.change(machines=machines | {host: tally})
