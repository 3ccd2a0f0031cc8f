"""What the daemon and the engine say to each other, one JSON line at a time.

The daemon sends a job, and the engine answers with `Done`. A job that needs an agent sends `Launch` meanwhile, and is
answered with `Finished`. The remaining messages each state how things stand now, so only the latest one counts.

Jobs are stored, so each keeps its tag and the names of its fields, and a new field needs a default.
"""

from typing import Any, Literal

from msgspec import Struct

from jarvis.core.settings.fleet import Tier
from jarvis.core.settings.runs import Billing
from jarvis.fleet.tickets.model import Ticket
from jarvis.harness.quota import Reading
from jarvis.harness.runner import Job
from jarvis.runs.model import Run, RunKind


class Attempt(Struct, frozen=True, tag="attempt"):
    """Prepare the ticket's worktree, run its worker, and commit what that leaves. It returns `Attempted`."""

    id: str
    ticket: Ticket
    brief: str
    scope: str = ""
    """The part of the brief that says what to do."""


class RemoteAttempt(Struct, frozen=True, tag="errand"):
    """Have another machine make an attempt. It returns `Attempted`."""

    id: str
    ticket: Ticket
    brief: str
    url: str = ""
    """The git remote through which its commits travel."""
    host: str | None = None
    """The one machine that may take it, and then works only while it is told to go. With None, any machine may."""
    scope: str = ""


class Verify(Struct, frozen=True, tag="verify"):
    """Check a ticket's commit on the target, before it is judged. It returns `Verified`."""

    id: str
    ticket: Ticket


class Review(Struct, frozen=True, tag="review"):
    """Have a judge read a ticket's commit. It returns `Reviewed`."""

    id: str
    ticket: Ticket
    tier: Tier
    is_top: bool
    """No stronger judge comes after this one."""
    scope: str


class Trial(Struct, frozen=True, tag="trial"):
    """Merge tickets on top of `base`, away from any branch, and find how many pass together. It returns `Tried`."""

    id: str
    base: str
    tickets: tuple[Ticket, ...]


FleetJob = Attempt | RemoteAttempt | Verify | Review | Trial


class Done(Struct, frozen=True, tag="done"):
    """The job with this id has ended, with its result or with an error."""

    id: str
    result: Any = None
    error: str | None = None


class Launch(Struct, frozen=True, tag="launch"):
    """Start the run with this id for a job. Asking again adopts the same run."""

    id: str
    job_id: str
    kind: RunKind
    ticket: Ticket
    lane: str
    job: Job
    is_hosted: bool = False
    """Its ticket is another machine's."""


class Finished(Struct, frozen=True, tag="finished"):
    """The run with this id has ended. `run` is None if it was never started."""

    id: str
    run: Run | None
    error: str | None = None


Direction = Literal["go", "hand over", "stop"]


class Directions(Struct, frozen=True, tag="directions"):
    """What each job that is under way should do now.

    The daemon sends those of its own jobs. On a worker machine, the engine passes on those that other machines give.
    """

    by_job: dict[str, Direction]


class LaneOffer(Struct, frozen=True):
    """A lane as a worker machine has it."""

    harness: str
    billing: Billing
    bank: str | None
    readings: tuple[Reading, ...]


class HostStatus(Struct, frozen=True, tag="status"):
    """A worker machine's lanes, and its runs on other machines' tickets. Its engine fills in the rest."""

    offers: dict[str, LaneOffer] = {}
    runs: tuple[Run, ...] = ()
    name: str = ""
    waiting: tuple[str, ...] = ()
    """The jobs that are set up there, and wait to be told to go."""


class Hosts(Struct, frozen=True, tag="hosts"):
    """The other machines that take tickets now, by their ids."""

    by_id: dict[str, HostStatus]


class Leave(Struct, frozen=True, tag="leave"):
    """Hand back the tickets of other machines. The engine answers with the same message when it has."""


ToEngine = FleetJob | Finished | Directions | HostStatus | Leave
ToDaemon = Done | Launch | Directions | Hosts | Leave
