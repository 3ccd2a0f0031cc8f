"""Lanes, and the limits of runs."""

from typing import Annotated, Literal

from msgspec import Meta

from jarvis.core.settings.group import Dollars, Group

Billing = Literal["subscription", "api"]


class Lane(Group, frozen=True):
    harness: Annotated[str, Meta(description="`claude`, `codex`, or `acp` for any agent that speaks that protocol.")]
    model: str | None = None
    effort: str | None = None
    billing: Billing = "subscription"
    env: Annotated[tuple[str, ...], Meta(description="More variables that a run inherits, such as `NPM_*`.")] = ()
    command: Annotated[tuple[str, ...], Meta(description="The program and its arguments. ACP needs it.")] = ()
    best_for: Annotated[str, Meta(max_length=500, description="What a chief should pick it for.")] = ""


class RunSettings(Group, frozen=True):
    lane: Annotated[str | None, Meta(description="The default lane. Without one, the first installed harness.")] = None
    lanes: Annotated[dict[str, Lane], Meta(description="Your own lanes, by name. See the manual on runs.")] = {}
    at_once: Annotated[int, Meta(ge=1, le=200, description="The most runs that may be under way.")] = 128
    budget_usd: Annotated[Dollars | None, Meta(description="What a run may cost unless it names a budget.")] = 10
    timeout_seconds: Annotated[float, Meta(gt=0, description="How long it may work unless it names a time.")] = 3600
    unpriced_turns: Annotated[int, Meta(ge=1, description="The budget of a model with no price, in responses.")] = 100
    stuck_seconds: Annotated[float, Meta(gt=0, description="An unattended run that is silent this long is ended.")] = (
        1200
    )
    checks_use_network: Annotated[bool, Meta(description="Let a check reach the network from its sandbox.")] = False
    checks_may_write: Annotated[
        tuple[str, ...], Meta(description="Folders outside the project that a check may write, such as `~/.cargo`.")
    ] = ()
    keep_logs_days: Annotated[float, Meta(gt=0, description="How long the log of a run is kept.")] = 30
