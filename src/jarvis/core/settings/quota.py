"""Quota, budgets, resuming and the statusline."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from jarvis.core.settings.group import ClockTime, Dollars, Group

Segment = Literal["model", "effort", "branch", "context", "cost", "quota", "waiting"]


class QuotaSettings(Group, frozen=True):
    thresholds: Annotated[
        tuple[Annotated[float, Meta(gt=0, le=100)], ...],
        Meta(description="Percentages of a quota window that each raise one event."),
    ] = (80, 95, 100)


class BudgetSettings(Group, frozen=True):
    day: Annotated[Dollars | None, Meta(description="Raise an event when today costs this many dollars.")] = None
    week: Annotated[Dollars | None, Meta(description="The same for the week, from Monday.")] = None
    month: Annotated[Dollars | None, Meta(description="The same for the calendar month.")] = None


class ResumeSettings(Group, frozen=True):
    enabled: Annotated[bool, Meta(description="Resume sessions when their usage limit has reset.")] = False
    stop_at: Annotated[
        ClockTime | None, Meta(description="Resume nothing once this local time, such as `07:00`, has come round.")
    ] = None
    delay_seconds: Annotated[
        float, Meta(ge=0, description="The wait after a reset, which lets a harness resume by itself first.")
    ] = 180
    stagger_seconds: Annotated[float, Meta(ge=0, description="The least time between two resumes.")] = 120
    message: Annotated[str, Meta(min_length=1, max_length=2000, description="What a resumed session is told.")] = (
        "The usage limit has reset. Carry on from where you stopped."
    )


class StatuslineSettings(Group, frozen=True):
    segments: Annotated[tuple[Segment, ...], Meta(description="What the statusline shows, in order.")] = get_args(
        Segment
    )
    period: Annotated[Literal["session", "day", "week", "month"], Meta(description="What its cost covers.")] = "session"
