"""The alert policy: a pure function of the open needs and the clock, which decides what is sent where and when."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from msgspec import Struct

from jarvis.alerts.model import Place
from jarvis.core.settings.alerts import AlertKind, AlertSettings

WAITING: tuple[AlertKind, ...] = ("permission", "question", "plan")

_OVERDUE_SECONDS = 30
_BURST = 3
_RANK = {kind: rank for rank, kind in enumerate(get_args(AlertKind))}


class Need(Struct, frozen=True):
    """Something that the user should hear about: an inbox item, or news such as a spent budget."""

    id: str
    kind: AlertKind
    project: str | None
    opened_at: float


class SentAlert(Struct, frozen=True):
    """The policy's record of one alert, with the ids of the needs that it covers, most urgent first."""

    place: Place
    needs: tuple[str, ...]
    at: float

    @property
    def id(self) -> str:
        return f"{self.place}-{self.needs[0]}-{self.at:.3f}"


class Decision(NamedTuple):
    told: list[SentAlert]
    """The alerts that are still active. They are passed to the next decision."""
    raised: list[SentAlert]
    withdrawn: list[SentAlert]
    next_at: float | None


def decide(told: Sequence[SentAlert], needs: Sequence[Need], settings: AlertSettings, now: float) -> Decision:
    """Return the alerts to raise and to withdraw now.

    Muting and quiet hours delay an alert and never drop it. Whatever is still open afterwards is sent as one alert.
    """
    open_ids = {need.id for need in needs}
    kept = [sent for sent in told if not open_ids.isdisjoint(sent.needs)]
    withdrawn = [sent for sent in told if open_ids.isdisjoint(sent.needs)]
    if settings.muted or is_quiet(settings, now):
        return Decision(kept, [], withdrawn, None)
    muted = {project.casefold() for project in settings.muted_projects}
    wanted = [need for need in needs if need.kind in settings.kinds and (need.project or "").casefold() not in muted]
    wanted.sort(key=lambda need: (_RANK[need.kind], need.opened_at))
    raised: list[SentAlert] = []
    later: list[float] = []
    for place in get_args(Place):
        schedule = list(_schedule(place, wanted, [*kept, *raised], settings, now))
        due = [(need, at) for need, at in schedule if at <= now]
        later += [at for _, at in schedule if at > now]
        raised += [SentAlert(place, tuple(need.id for need in group), now) for group in _groups(due, now)]
    return Decision([*kept, *raised], raised, withdrawn, min(later, default=None))


def after_sleep(told: Sequence[SentAlert], needs: Sequence[Need]) -> list[SentAlert]:
    """Return the alerts to withdraw on waking, so that whatever still waits becomes part of one summary."""
    waiting = {need.id for need in needs if need.kind in WAITING}
    return [sent for sent in told if sent.place == "desk" and not waiting.isdisjoint(sent.needs)]


def is_quiet(settings: AlertSettings, now: float) -> bool:
    if not settings.quiet_from or not settings.quiet_until:
        return False
    start = _hour_and_minute(settings.quiet_from)
    end = _hour_and_minute(settings.quiet_until)
    local = datetime.fromtimestamp(now)
    clock = (local.hour, local.minute)
    if start <= end:
        return start <= clock < end
    return clock >= start or clock < end


def _hour_and_minute(clock_time: str) -> tuple[int, int]:
    hour, minute = clock_time.split(":")
    return int(hour), int(minute)


def _schedule(
    place: Place, needs: list[Need], told: list[SentAlert], settings: AlertSettings, now: float
) -> Iterator[tuple[Need, float]]:
    """Yield each need that has had no alert at this place, with the time at which it falls due."""
    told_at = {(sent.place, name): min(sent.at, now) for sent in told for name in sent.needs}
    untold = [need for need in needs if (place, need.id) not in told_at]
    if place == "phone":
        for need in untold:
            at_desk = told_at.get(("desk", need.id))
            if need.kind in settings.phone_kinds and at_desk is not None:
                yield need, at_desk + settings.phone_after_seconds
        return
    # Results gather behind the first of them, and give way to a request that has just been told.
    first = min((min(need.opened_at, now) for need in untold if need.kind == "result"), default=now)
    asked = (told_at.get(("desk", need.id), min(need.opened_at, now)) for need in needs if need.kind in WAITING)
    batch_at = min(max([first, *asked]), first + 3 * settings.batch_seconds) + settings.batch_seconds
    for need in untold:
        if need.kind == "result":
            yield need, batch_at
        else:
            yield need, min(need.opened_at, now)


def _groups(due: list[tuple[Need, float]], now: float) -> list[list[Need]]:
    """Group the needs that are due into alerts. Results share one, and so does a burst or a backlog."""
    results = [need for need, _ in due if need.kind == "result"]
    others = [need for need, _ in due if need.kind != "result"]
    if len(others) > _BURST or any(now - at > _OVERDUE_SECONDS for _, at in due):
        return [[*others, *results]]
    groups = [[need] for need in others]
    if results:
        groups.append(results)
    return groups
