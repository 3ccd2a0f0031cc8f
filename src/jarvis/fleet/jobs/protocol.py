"""What the daemon and the engine say to each other, one JSON line at a time. DBOS stores these, so fields only grow."""

from typing import Any

from msgspec import Struct

from jarvis.core.settings.fleet import Tier
from jarvis.core.settings.runs import Billing
from jarvis.fleet.tickets.model import Checked, Ticket, Verdict
from jarvis.harness.quota import Reading
from jarvis.harness.runner import Job
from jarvis.runs.model import Run, RunKind


class Attempt(Struct, frozen=True, tag="attempt"):
    """Prepare the ticket's worktree, run its worker, and commit what that leaves."""

    id: str
    ticket: Ticket
    brief: str
    scope: str = ""
    """The part of the brief that says what to do."""


class Errand(Struct, frozen=True, tag="errand"):
    """An attempt for any machine that serves the shared queue."""

    id: str
    ticket: Ticket
    brief: str
    url: str = ""
    host: str | None = None
    """Or for this machine alone, where it then starts and goes on only by its sender's `Directions`."""
    scope: str = ""


class Attempted(Struct, frozen=True):
    commit: str
    base: str
    files: tuple[str, ...]
    run: Run | None = None
    complaint: str | None = None
    """Why the commit is not worth judging."""
    obstacle: str | None = None
    """Why no worker could start, or why its work did not arrive."""
    handed_back: bool = False
    """The machine that had it stopped serving or lost touch, which is no fault of the ticket's."""
    baseline: Checked | None = None
    """How the target did on the ticket's checks. If it failed, no worker started."""
    left_out: tuple[str, ...] = ()


class Verify(Struct, frozen=True, tag="verify"):
    """Check a ticket's commit on the target, before it is judged."""

    id: str
    ticket: Ticket


class Verified(Struct, frozen=True):
    """`commit` is the ticket's, or a newer one if a hook has rewritten its files."""

    commit: str
    files: tuple[str, ...]
    conflicts: tuple[str, ...] = ()
    checked: Checked | None = None
    target_failure: Checked | None = None
    """The target fails in the same way without the change."""
    is_sound: bool = False
    """Nothing is left for its worker to mend."""
    message: str = ""
    concerns: tuple[str, ...] = ()
    has_secret: bool = False


class Review(Struct, frozen=True, tag="review"):
    id: str
    ticket: Ticket
    tier: Tier
    is_top: bool
    scope: str


class Reviewed(Struct, frozen=True):
    verdict: Verdict
    run: Run | None


class Trial(Struct, frozen=True, tag="trial"):
    """Merge tickets on top of `base`, away from any branch, and find how many of them pass together."""

    id: str
    base: str
    tickets: tuple[Ticket, ...]


class Tried(Struct, frozen=True):
    """A ticket that is named nowhere here is simply tried again."""

    passed: tuple[str, ...] = ()
    proof: Checked | None = None
    culprit: str | None = None
    failure: Checked | None = None
    conflicts: dict[str, str] = {}
    commits: dict[str, str] = {}
    """The commit that would land each ticket."""


FleetJob = Attempt | Errand | Verify | Review | Trial


class Launch(Struct, frozen=True, tag="launch"):
    """The engine asks for a run, and is answered with `Finished`. Asking again adopts the same run."""

    id: str
    job_id: str
    kind: RunKind
    ticket: Ticket
    lane: str
    job: Job
    is_guest: bool = False
    """Its ticket is another machine's."""


class Finished(Struct, frozen=True, tag="finished"):
    """`run` is null if the job was called off before it had started."""

    id: str
    run: Run | None
    error: str | None = None


class CallOff(Struct, frozen=True, tag="call off"):
    """End this job's run, on whichever machine it is."""

    id: str


class Leave(Struct, frozen=True, tag="leave"):
    """Hand back the tickets of other machines. The engine answers in kind when it has."""

    id: str = ""


class Hosts(Struct, frozen=True, tag="hosts"):
    names: tuple[str, ...]


class Offer(Struct, frozen=True):
    """A lane as a worker machine has it."""

    harness: str
    billing: Billing
    bank: str | None
    readings: tuple[Reading, ...]


class Bulletin(Struct, frozen=True, tag="bulletin"):
    """A worker machine's lanes and guests. Its engine adds its name, and the errands that wait for their `go`."""

    offers: dict[str, Offer]
    runs: tuple[Run, ...]
    name: str = ""
    asking: tuple[str, ...] = ()
    id: str = ""


class Bulletins(Struct, frozen=True, tag="bulletins"):
    by_host: dict[str, Bulletin]


class Directions(Struct, frozen=True, tag="directions"):
    """`go` or `hand over`, for each errand that may be at work."""

    by_job: dict[str, str]
    id: str = ""


class HandOver(Struct, frozen=True, tag="hand over"):
    """Ask this job's worker for its handover."""

    id: str


class Done(Struct, frozen=True, tag="done"):
    id: str
    result: Any = None
    error: str | None = None


ToEngine = FleetJob | Finished | CallOff | Leave | Bulletin | Directions
ToDaemon = Launch | Done | Hosts | CallOff | Leave | Bulletins | HandOver
