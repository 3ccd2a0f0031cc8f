"""Tickets and what belongs to them.

They are stored and are part of the API, so a field keeps its name and a new one needs a default.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.events import Event
from jarvis.core.settings.fleet import Arm
from jarvis.fleet.tickets.states import TicketState
from jarvis.workspace.project import Project
from jarvis.workspace.recipe import Recipe

About = Literal["design", "priority", "destructive", "protection", "other"]
"""What a question is about. In a shift, only the first four are worth keeping a ticket waiting for."""
Stage = Literal["set-up", "check", "target's version", "hook"]
"""`target's version` is a check run again with the target's own copy of the files that define it."""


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
    review: bool = False

    @property
    def merges_locally(self) -> bool:
        return self.merge != "pull-request"


class Verdict(Struct, frozen=True):
    """What a judge or the user made of one commit. `go` approves it, and `no_go` rejects it."""

    commit: str
    judge: str
    ruling: Literal["go", "no_go", "above_my_tier", "needs_a_person", "unreadable"]
    findings: tuple[str, ...] = ()
    evidence: str = ""
    flags: tuple[str, ...] = ()
    """What Jarvis pointed out to the judge."""
    run: str | None = None


class Go(Struct, frozen=True):
    """A signed approval, which lets one commit of one ticket merge."""

    repository: str
    ticket: str
    commit: str
    judge: str
    signature: str


class Checked(Struct, frozen=True):
    """The result of running checks on `commit`. `command` is the one that failed, or else all of them."""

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
    change: str | None = None
    """The ticket's own commit, whose change was checked."""


class NewTests(Struct, frozen=True):
    """How the project's check did with a commit's test files alone, without the rest of its change."""

    commit: str
    files: tuple[str, ...]
    command: str
    fail_without_source: bool
    """If they pass either way, they prove nothing about the change."""


class Grant(Struct, frozen=True):
    """Permission to run one shape of command outside the sandbox. `arm` is the kind of access that it needs."""

    arm: Arm
    shape: str
    expires_at: float
    uses_left: int
    by: str


class Need(Struct, frozen=True):
    """What a ticket waits for someone to decide. If it has a chief, the chief is asked first."""

    kind: Literal["question", "grant", "verdict"]
    key: str
    text: str
    at: float
    arm: Arm | None = None
    command: str = ""
    with_chief: bool = False
    about: About = "other"


class HeldAt(Struct, frozen=True):
    """Why a ticket is passed over while the target stays at `base`: the target fails (red), or it is a dry run."""

    kind: Literal["red", "dry"]
    base: str
    until: float | None = None
    """When it is tried again all the same, since the cause may be outside the repository."""


# A ticket is stored and served as one flat object. Its fields are declared in groups, each built on the one before.


class _Request(Struct, frozen=True, kw_only=True):
    """What was asked for, and where the work is kept."""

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
    check: str | None = None
    """Its own check, besides the project's."""
    subfolder: str = ""
    """Where its own check was typed."""
    after: tuple[str, ...] = ()
    """The tickets that must merge first."""
    chief: str | None = None
    source: str | None = None
    """`todo:ID`, `github:NUMBER` or `commit:HASH`."""
    fixes_target: bool = False
    start: str | None = None
    """Work that was done elsewhere, and is judged as it is."""
    review: bool = False
    """Once it has passed, it waits for the user's own approval."""
    rivals: tuple[str, ...] = ()
    """The tickets that were given the same brief on other lanes. Approving one cancels the others."""
    reverts: str | None = None
    """The merged ticket that it undoes."""
    has_own_budget: bool = False
    """The user has given it a budget, so its goal's no longer limits it."""


class _ProjectConfig(_Request, frozen=True, kw_only=True):
    """How its project is set up and checked, as that was read when the ticket was added or last retried."""

    rules: Rules = Rules()
    recipe: Recipe = Recipe()
    trusted: bool = False
    check_is_detected: bool = False
    """`rules.check` is the recipe's, as the project names none."""
    dropped_check: str | None = None
    """The recipe's check, if it fails on the target and the user has named another."""
    skips_install: bool = False
    passed_on_target: bool = False
    """All its checks have once passed on the target."""


class _OpenJob(_ProjectConfig, frozen=True, kw_only=True):
    """The job that the engine has for it now. `transitions.job_closed` clears all of these."""

    job: str | None = None
    interrupted: bool = False
    """The job is being cut short, and only its work and its cost will be kept."""
    hand_over_by: float | None = None
    """The worker is asked to write its handover, and is cut short if it has not by then."""
    answered: bool = False
    """An answer or a message came while the worker was at work, and the worker has not seen it."""
    gave_up: str | None = None
    """Why the worker gave up."""


class _Attempts(_OpenJob, frozen=True, kw_only=True):
    """What its workers have been told, have made and have cost so far."""

    round: int = 1
    """Which attempt this is. Only a fault in the work uses one up."""
    jobs: int = 0
    """How many jobs it has had, of any kind."""
    worked: int = 0
    """How many workers have run on it."""
    outages: int = 0
    """How many of its runs in a row have met an outage."""
    run: str | None = None
    """Its latest run, which is a worker's or a judge's."""
    port: int | None = None
    cost_usd: float = 0
    unpriced: bool = False
    feedback: str = ""
    """What the next worker must mend."""
    told_to: int = 0
    """The number of the latest message that its worker has been given."""
    grants: tuple[Grant, ...] = ()
    commit: str | None = None
    base: str | None = None
    """Where `commit` branches off the target."""
    files: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """New files in its worktree that were taken for a tool's output, and not committed."""
    summary: str = ""
    message: str = ""
    """The message of the commit that lands it."""


class _Outcome(_Attempts, frozen=True, kw_only=True):
    """How its commit has been checked, judged and merged."""

    checked: Checked | None = None
    verified: str | None = None
    """The commit that has passed its checks and the user's hooks, so that a judge may read it."""
    concerns: tuple[str, ...] = ()
    """What in that commit only the user may let through."""
    new_tests: NewTests | None = None
    tier: int = 0
    """Which judge reads it next, counted from the cheapest."""
    verdict: Verdict | None = None
    vetoed: tuple[str, ...] = ()
    """The commits that were rejected."""
    go: Go | None = None
    pushed: str | None = None
    """The head of its pull request: the change that was judged, as one commit on the target."""
    pull: int | None = None
    pull_url: str | None = None
    merged_as: str | None = None


class Ticket(_Outcome, frozen=True, kw_only=True):
    """One task for the fleet. `since` is when it entered its state."""

    since: float
    state: TicketState = "queued"
    reason: str | None = None
    """What it waits for, or why it was set aside."""
    needs_user: bool = False
    """What it waits for is the user's to do."""
    need: Need | None = None
    deferred: Need | None = None
    """The question or the grant that a shift has set it aside for, which can still be answered."""
    hold: HeldAt | None = None
    paused: bool = False
    taken_over: bool = False
    """It is paused because the user is working in its worktree."""
    not_before: float = 0

    @property
    def is_judged_as_it_is(self) -> bool:
        """Whether this is the first job of work that was done elsewhere, which needs no worker."""
        return self.start is not None and self.jobs == 1

    @property
    def checks(self) -> tuple[str, ...]:
        """The commands that must pass: the project's check, and then its own."""
        commands = [command for command in (self.rules.check, self.check) if command and command.strip()]
        return tuple(dict.fromkeys(commands))

    @property
    def base_ref(self) -> str:
        """The ref of the target. With pull requests, the target that counts is the remote's."""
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
    def is_approved_by_user(self) -> bool:
        return self.go is not None and self.go.judge == "user"

    @property
    def keeps_commits(self) -> bool:
        """Whether it is the user's own work as they committed it, with no worker's changes."""
        return self.start is not None and self.start == self.commit and not self.reverts

    @property
    def is_plain_revert(self) -> bool:
        """Whether it is a revert on which no worker has been, and so needs neither a judge nor a model."""
        return self.reverts is not None and not self.worked

    @property
    def awaits_review(self) -> bool:
        """Whether the user must approve it themselves, whatever the judge says."""
        return (self.review or self.rules.review) and not self.is_approved_by_user

    @property
    def current_new_tests(self) -> NewTests | None:
        """`new_tests`, unless that is about an earlier commit."""
        if self.new_tests and self.new_tests.commit == self.commit:
            return self.new_tests
        return None

    @property
    def failure_in_queue(self) -> Checked | None:
        """The failure that took it out of the merge queue, until that is confirmed or found to be flaky."""
        if self.go and self.checked and not self.checked.passed:
            return self.checked
        return None


class Post(Struct, frozen=True):
    """A message within the fleet. A sender or recipient is `user`, `jarvis`, or the id of a ticket or a chief."""

    number: int
    at: float
    sender: str
    recipient: str
    text: str
    kind: Literal["message", "retask"] = "message"


class Chief(Struct, frozen=True, kw_only=True):
    """An agent that turns a goal into tickets. It is `thinking` while it has a run, and `listening` between runs."""

    id: str
    goal: str
    repository: str
    lane: str
    budget_usd: float
    created_at: float
    target: str | None = None
    check: str | None = None
    subfolder: str = ""
    review: bool = False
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
    """A message was sent within the fleet."""

    post: Post


class RemoteRunChanged(Event, frozen=True, tag="fleet.visit"):
    """A run on another machine began, spent something or came back. `fleet.machines` has the sums."""


class FleetSwitched(Event, frozen=True, tag="fleet.switched"):
    """The whole fleet was stopped, or let go on."""

    stopped: bool
