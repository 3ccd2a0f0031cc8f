"""Tickets and what belongs to them. They are stored, so a new field needs a default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.events import Event
from jarvis.core.settings.fleet import Arm
from jarvis.workspace.project import Project
from jarvis.workspace.recipe import Recipe

TicketState = Literal[
    "queued", "working", "waiting", "judging", "ready", "checking", "review", "merged", "parked", "cancelled"
]
About = Literal["design", "priority", "destructive", "protection", "other"]
"""The only things for which unattended work stops for a person, and all the rest."""
Stage = Literal["set-up", "check", "target's version", "hook"]
"""`target's version` is a check run again with the target's own copy of the files that define it."""
ENDED = ("merged", "parked", "cancelled")


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """A project's `.jarvis/fleet.json`, as it was when the ticket was added or last retried."""

    check: str | None = None
    setup: str | None = None
    protect: tuple[str, ...] = ()
    target: str | None = None
    lane: str | None = None
    tools: tuple[str, ...] = ("Read", "Glob", "Grep", "Edit", "Write", "Bash")
    merge: Literal["local", "merge-commit", "pull-request"] = "local"
    remote: str = "origin"
    services: tuple[Annotated[int, Meta(ge=1024, le=65535)], ...] = ()
    registries: tuple[str, ...] = ()

    @property
    def merges_locally(self) -> bool:
        return self.merge != "pull-request"


class Verdict(Struct, frozen=True):
    commit: str
    judge: str
    ruling: Literal["go", "no_go", "above_my_tier", "needs_a_person", "unreadable"]
    findings: tuple[str, ...] = ()
    evidence: str = ""
    flags: tuple[str, ...] = ()
    """What Jarvis pointed out to the judge."""
    run: str | None = None


class Go(Struct, frozen=True):
    repository: str
    ticket: str
    commit: str
    judge: str
    signature: str


class Checked(Struct, frozen=True):
    """`commit` is the result of the merge. `command` is the one that failed, or else all of them."""

    commit: str
    passed: bool
    command: str
    output: str = ""
    stage: Stage = "check"
    timed_out: bool = False
    problem: str | None = None
    """Why the command cannot run at all, and the fix."""
    is_needless: bool = False
    """Jarvis chose this command, and the ticket can do without it."""
    on_a_pass: bool = False
    """The commit just under it passed the same checks in the same trial, and merged."""


class Grant(Struct, frozen=True):
    arm: Arm
    shape: str
    expires_at: float
    uses_left: int
    by: str


class Need(Struct, frozen=True):
    """What a ticket waits for someone to decide. A chief has the first word, where there is one."""

    kind: Literal["question", "grant", "verdict"]
    key: str
    text: str
    at: float
    arm: Arm | None = None
    command: str = ""
    with_chief: bool = False
    about: About = "other"


class HeldAt(Struct, frozen=True):
    """Why a ticket is passed over while the target stays at `base`: the target fails, or it is a dry run."""

    kind: Literal["red", "dry"]
    base: str
    until: float | None = None
    """When it is tried again all the same, since the cause may be outside the repository."""


class Ticket(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    text: str
    repository: str
    target: str
    branch: str
    worktree: str
    lane: str
    budget_usd: float
    created_at: float
    since: float
    rules: Rules = Rules()
    recipe: Recipe = Recipe()
    trusted: bool = False
    check_is_detected: bool = False
    """`rules.check` is the recipe's, as the project names none."""
    dropped_check: str | None = None
    """The recipe's check, if it fails on the target and the user has named another."""
    skips_install: bool = False
    check: str | None = None
    subfolder: str = ""
    """Where its own check was typed."""
    after: tuple[str, ...] = ()
    chief: str | None = None
    source: str | None = None
    """`todo:ID` or `github:NUMBER`."""
    fixes_target: bool = False
    state: TicketState = "queued"
    reason: str | None = None
    """What it waits for, or why it was parked."""
    needs_user: bool = False
    """What it waits for is the user's to do."""
    paused: bool = False
    not_before: float = 0
    round: int = 1
    outages: int = 0
    """How many of its runs in a row have met an outage."""
    jobs: int = 0
    job: str | None = None
    interrupted: bool = False
    """Its job is being cut short, and only the work and the cost will be kept of it."""
    hand_over_by: float | None = None
    """Its worker is asked to write its handover, and is cut short if it has not by then."""
    start: str | None = None
    """Work that was done elsewhere, and is judged as it is."""
    run: str | None = None
    port: int | None = None
    cost_usd: float = 0
    unpriced: bool = False
    commit: str | None = None
    base: str | None = None
    """Where `commit` branches off the target."""
    files: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """New files in its worktree that were taken for a tool's output, and not committed."""
    summary: str = ""
    message: str = ""
    """For the commit that lands it."""
    told_to: int = 0
    """The number of the latest message that its worker has been given."""
    passed_on_target: bool = False
    """All its checks have once passed on the target."""
    verified: str | None = None
    """The commit that has passed its checks and the user's hooks, so that a judge may read it."""
    concerns: tuple[str, ...] = ()
    """What in that commit only the user may let through."""
    feedback: str = ""
    need: Need | None = None
    answered: bool = False
    """Its need was met while its worker was still at work."""
    gave_up: str | None = None
    grants: tuple[Grant, ...] = ()
    tier: int = 0
    verdict: Verdict | None = None
    vetoed: tuple[str, ...] = ()
    go: Go | None = None
    hold: HeldAt | None = None
    checked: Checked | None = None
    pushed: str | None = None
    """The head of its pull request: the change that was judged, as one commit on the target."""
    pull: int | None = None
    pull_url: str | None = None
    merged_as: str | None = None

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for each in (self.rules.check, self.check) if each and each.strip()))

    @property
    def base_ref(self) -> str:
        """With pull requests, the target that counts is the remote's."""
        if self.rules.merges_locally:
            return f"refs/heads/{self.target}"
        return f"refs/remotes/{self.rules.remote}/{self.target}"

    @property
    def project(self) -> Project:
        return Project(
            repository=self.repository,
            recipe=self.recipe,
            trusted=self.trusted or bool(self.rules.setup),  # a project's rules are read only once it is trusted
            setup="true" if self.skips_install else self.rules.setup,
            services=self.rules.services,
            registries=self.rules.registries,
            subfolder=self.subfolder,
        )

    @property
    def is_approved(self) -> bool:
        return self.go is not None and self.go.judge == "user"

    @property
    def keeps_commits(self) -> bool:
        """Whether it is the user's own work as they committed it, with no worker's changes."""
        return self.start is not None and self.start == self.commit

    @property
    def failure_in_queue(self) -> Checked | None:
        """The failure that took it out of the merge queue, until that is confirmed or found to be flaky."""
        if self.go and self.checked and not self.checked.passed:
            return self.checked
        return None


class Post(Struct, frozen=True):
    """A message on the bus. A sender or recipient is `user`, `jarvis`, or the id of a ticket or a chief."""

    number: int
    at: float
    sender: str
    recipient: str
    text: str
    kind: Literal["message", "retask"] = "message"


class Chief(Struct, frozen=True, kw_only=True):
    """It is `thinking` while it has a run, and `listening` between runs."""

    id: str
    goal: str
    repository: str
    lane: str
    budget_usd: float
    created_at: float
    target: str | None = None
    check: str | None = None
    subfolder: str = ""
    state: Literal["thinking", "listening", "done", "stopped"] = "listening"
    reason: str | None = None
    handover: str = ""
    turns: int = 0
    failures: int = 0
    run: str | None = None
    read_to: int = 0
    shown_to: int = 0
    not_before: float = 0
    cost_usd: float = 0


class TicketChanged(Event, frozen=True, tag="ticket.changed"):
    """A ticket was added, or moved on."""

    ticket: Ticket


class ChiefChanged(Event, frozen=True, tag="chief.changed"):
    """A chief started, took a turn or finished."""

    chief: Chief


class Posted(Event, frozen=True, tag="fleet.posted"):
    """A message went on the fleet's bus."""

    post: Post


class VisitChanged(Event, frozen=True, tag="fleet.visit"):
    """A run on another machine began, spent something or came back. `fleet.machines` has the sums."""


class FleetSwitched(Event, frozen=True, tag="fleet.switched"):
    """The whole fleet was stopped, or let go on."""

    stopped: bool
