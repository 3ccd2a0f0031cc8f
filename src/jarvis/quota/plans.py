"""When to resume a session that hit its usage limit, as pure functions of the wall clock."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from jarvis.core.settings.quota import ResumeSettings
from jarvis.harness.model import Session

Stage = Literal["waiting", "sent", "resumed", "cancelled", "failed"]

_STEADY_SECONDS = 20  # a turn that is going to hit the limit again does so at once
_CONFIRM_SECONDS = 180
_BLOCKED_SECONDS = 600


class Plan(Struct, frozen=True, kw_only=True):
    """One resume of one session after one limit. `note` says why it stands where it does."""

    session: str
    harness: str
    project: str | None
    cwd: str | None
    transcript: str | None = None
    hit_at: float
    resets_at: float
    stage: Stage = "waiting"
    note: str = ""
    tried_at: float | None = None
    sent_at: float | None = None


def stop_time(plan: Plan, settings: ResumeSettings) -> float | None:
    """Return the first time that the clock shows `stop_at` after the limit was hit."""
    if not settings.stop_at:
        return None
    hour, minute = map(int, settings.stop_at.split(":"))
    hit = datetime.fromtimestamp(plan.hit_at)
    stop = hit.replace(hour=hour, minute=minute, second=0, microsecond=0)
    if stop <= hit:
        stop += timedelta(days=1)
    return stop.timestamp()


def review(plan: Plan, session: Session | None, settings: ResumeSettings, now: float) -> tuple[Stage, str] | None:
    """Return the stage at which an open plan has ended and why, if it has. `session` is None once it left the list."""
    status = "ended"
    since = 0.0
    if session:
        status = session.status
        since = session.since
    stop = stop_time(plan, settings)
    if plan.sent_at is not None:
        after = since >= plan.sent_at - 1
        if after and (status in ("done", "waiting") or (status == "working" and now - since > _STEADY_SECONDS)):
            return "resumed", "Work has started again."
        if after and status in ("limit", "error"):
            return "failed", "It was resumed, and failed again at once."
        if now - plan.sent_at > _CONFIRM_SECONDS and status != "working":
            return "failed", "It was told to resume, but has not been seen to work."
    elif not settings.enabled:
        return "cancelled", "Resuming was turned off."
    elif status in ("working", "waiting", "done", "error"):
        return "cancelled", "It went on without Jarvis."
    elif stop and now >= stop:
        return "cancelled", f"The stop time, {settings.stop_at}, came first."
    elif plan.tried_at and now - plan.tried_at > _BLOCKED_SECONDS:
        return "failed", f"It could not be resumed. {plan.note}"
    return None


def next_due(plans: list[Plan], settings: ResumeSettings, now: float, awake_since: float) -> list[Plan]:
    """Return the plans to try now, longest waiting first. At most one of them may be sent."""
    last_sent = max((plan.sent_at for plan in plans if plan.sent_at and plan.sent_at <= now), default=None)
    if last_sent is not None and now - last_sent < settings.stagger_seconds:
        return []
    # After sleep, a harness's own resume is just as overdue as Jarvis's, so it gets the same head start.
    due = [p for p in plans if p.stage == "waiting" and now >= max(p.resets_at, awake_since) + settings.delay_seconds]
    return sorted(due, key=lambda plan: plan.hit_at)
