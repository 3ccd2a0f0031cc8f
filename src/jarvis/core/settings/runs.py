"""Lanes, and the limits of runs."""

import re
from typing import Annotated, Literal

from msgspec import Meta, field

from jarvis.core.settings.group import Dollars, Group

Billing = Literal["subscription", "api"]
LaneClass = Literal["impl", "bulk", "critic"]
_TIME = r"((?:[01]?\d|2[0-3]):[0-5]\d|24:00)"
HOURS = rf"(Mon-Fri )?{_TIME}-{_TIME} UTC([+-](?:0?\d|1[0-4])(?::[0-5]\d)?)?"


class Lane(Group, frozen=True):
    harness: Annotated[str, Meta(description="Such as `claude`, or `acp` for any agent that speaks that protocol.")]
    model: str | None = None
    effort: str | None = None
    billing: Billing = "subscription"
    env: Annotated[tuple[str, ...], Meta(description="More variables that a run inherits, such as `NPM_*`.")] = ()
    command: Annotated[tuple[str, ...], Meta(description="The program and its arguments. ACP needs it.")] = ()
    best_for: Annotated[str, Meta(max_length=500, description="What a chief should pick it for.")] = ""
    passes_needed: Annotated[
        int, Meta(ge=0, le=100, description="First-time passes in a row, before a chief or a shift gives it work.")
    ] = 0
    base_url: Annotated[
        Annotated[str, Meta(pattern=r"^https?://\S+$")] | None,
        Meta(description="Another provider's endpoint. It needs `key_env`, `model` and a quota account in `bank`."),
    ] = None
    key_env: Annotated[
        Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None,
        Meta(description="The name of the variable that holds that provider's key."),
    ] = None
    bank: Annotated[
        Annotated[str, Meta(pattern=r"^\w[\w.-]{0,39}$")] | None,
        Meta(description="The quota account that it draws on, if not its harness's own. Lanes can share one."),
    ] = None
    kind: Annotated[LaneClass | None, Meta(description="Its kind of work. A chief gives a critic no ticket.")] = field(
        default=None, name="class"
    )
    context_window: Annotated[
        Annotated[int, Meta(ge=1000, le=100_000_000)] | None,
        Meta(description="How many tokens its model holds. A chief and the harness are told."),
    ] = None
    peak_hours: Annotated[
        str | None,
        Meta(description="When its quota goes faster, such as `Mon-Fri 14:00-18:00 UTC+8`."),
    ] = None
    avoid_peak: Annotated[bool, Meta(description="The fleet starts no run on it in its peak hours.")] = False
    folders: Annotated[
        tuple[str, ...], Meta(description="More folders that the agent itself needs inside Jarvis's sandbox.")
    ] = ()

    def __post_init__(self) -> None:
        if (self.base_url or self.key_env) and not (self.base_url and self.key_env and self.model and self.bank):
            raise ValueError("A lane on another provider needs all of base_url, key_env, model and bank")
        if self.peak_hours is not None and not re.fullmatch(HOURS, self.peak_hours):
            raise ValueError("peak_hours must be like `Mon-Fri 14:00-18:00 UTC+8`, or `18:00-24:00 UTC` for every day")


class RunSettings(Group, frozen=True):
    lane: Annotated[str | None, Meta(description="The default lane. Without one, the first installed harness.")] = None
    lanes: Annotated[
        dict[str, Lane], Meta(description="Your own lanes. A lane is an agent, a model and a way of paying.")
    ] = {}
    at_once: Annotated[int, Meta(ge=1, le=200, description="The most runs that may be under way.")] = 128
    budget_usd: Annotated[Dollars | None, Meta(description="What a run may cost unless it names a budget.")] = 10
    use_credits: Annotated[
        bool, Meta(description="Let runs go on with paid usage credits once a subscription is used up.")
    ] = False
    timeout_seconds: Annotated[float, Meta(gt=0, description="How long it may work unless it names a time.")] = 3600
    unpriced_turns: Annotated[int, Meta(ge=1, description="The budget of a model with no price, in responses.")] = 100
    stuck_seconds: Annotated[float, Meta(gt=0, description="An unattended run that is silent this long is ended.")] = (
        1200
    )
    checks_use_network: Annotated[bool, Meta(description="Let a check reach the network from its sandbox.")] = False
    checks_may_write: Annotated[
        tuple[str, ...], Meta(description="Folders outside the project that a check may write, such as `~/.cargo`.")
    ] = ()
    may_read: Annotated[
        tuple[str, ...], Meta(description="More folders that unattended runs and the fleet's checks may read.")
    ] = ()
    keep_logs_days: Annotated[float, Meta(gt=0, description="How long the log of a run is kept.")] = 30
