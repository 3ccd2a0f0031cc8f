"""The size and the limits of the fleet."""

from typing import Annotated, Literal

from msgspec import Meta

from jarvis.core.settings.group import Dollars, Group

Arm = Literal["git-push", "git-url", "gh", "network"]
"""The kind of access that a grant gives."""


class Tier(Group, frozen=True):
    """One judge. What it leaves out is taken from the ticket's lane."""

    lane: str | None = None
    model: str | None = None
    effort: str | None = None
    calls_per_hour: Annotated[int, Meta(ge=0)] = 20


class FleetSettings(Group, frozen=True):
    cap: Annotated[int, Meta(ge=1, le=50, description="How many workers run at once. Lowering it ends none.")] = 4
    budget_usd: Annotated[Dollars, Meta(description="What a ticket may cost, its judges included.")] = 10
    chief_budget_usd: Annotated[Dollars, Meta(description="What a goal may cost: its chief and all its tickets.")] = 50
    rounds: Annotated[int, Meta(ge=1, le=20, description="How many attempts a ticket has before it is set aside.")] = 3
    judges: Annotated[
        tuple[Tier, ...] | None,
        Meta(description="The judges, cheapest first. Null is two models of the ticket's lane."),
    ] = None
    batch: Annotated[int, Meta(ge=1, le=200, description="The most tickets that are checked together.")] = 50
    check_timeout_seconds: Annotated[float, Meta(gt=0, description="For one check or set-up command.")] = 1800
    dry_run: Annotated[bool, Meta(description="Judge and check, say what would merge, and merge nothing.")] = False
    private_only: Annotated[
        bool, Meta(description="Merge a pull request only in a private repository. Any other waits for you.")
    ] = False
    chief_may_grant: Annotated[tuple[Arm, ...], Meta(description="The kinds of access that a chief may grant.")] = ()
    first_port: Annotated[int, Meta(ge=1024, le=50000, description="Each worktree gets ten ports from here up.")] = (
        21000
    )
    pull_poll_seconds: Annotated[float, Meta(gt=0, description="How often an open pull request is looked at.")] = 30
    database_url: Annotated[
        Annotated[str, Meta(pattern=r"^postgres(ql)?://")] | None,
        Meta(description="A PostgreSQL database that machines share."),
    ] = None
    serves: Annotated[bool, Meta(description="Take tickets from that database. `jarvis fleet worker` sets it.")] = False
    host_timeout_seconds: Annotated[
        float, Meta(ge=3, description="A machine that is silent this long is replaced.")
    ] = 60
