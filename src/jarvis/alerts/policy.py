"""Who is told, where and when, as a pure function of what is open and the wall clock."""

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
    id: str
    kind: AlertKind
    project: str | None
    opened_at: float


class Telling(Struct, frozen=True):
    """One alert: the needs that it told of, most urgent first."""

    place: Place
    needs: tuple[str, ...]
    at: float

    @property
    def id(self) -> str:
        return f"{self.place}-{self.needs[0]}-{self.at:.3f}"


class Decision(NamedTuple):
    told: list[Telling]
    """To remember, and to pass to the next decision."""
    raised: list[Telling]
    withdrawn: list[Telling]
    next_at: float | None


def decide(told: Sequence[Telling], needs: Sequence[Need], settings: AlertSettings, now: float) -> Decision:
    """Muting and quiet hours delay an alert and never drop it: what is still open afterwards is told, as one."""
    open_ids = {need.id for need in needs}
    kept = [telling for telling in told if not open_ids.isdisjoint(telling.needs)]
    withdrawn = [telling for telling in told if open_ids.isdisjoint(telling.needs)]
    if settings.muted or is_quiet(settings, now):
        return Decision(kept, [], withdrawn, None)
    muted = {project.casefold() for project in settings.muted_projects}
    wanted = [need for need in needs if need.kind in settings.kinds and (need.project or "").casefold() not in muted]
    wanted.sort(key=lambda need: (_RANK[need.kind], need.opened_at))
    raised: list[Telling] = []
    later: list[float] = []
    for place in get_args(Place):
        schedule = list(_schedule(place, wanted, [*kept, *raised], settings, now))
        due = [(need, at) for need, at in schedule if at <= now]
        later += [at for _, at in schedule if at > now]
        raised += [Telling(place, tuple(need.id for need in group), now) for group in _groups(due, now)]
    return Decision([*kept, *raised], raised, withdrawn, min(later, default=None))


def after_sleep(told: Sequence[Telling], needs: Sequence[Need]) -> list[Telling]:
    """The tellings to take back on waking, so that whatever still waits is part of the one digest."""
    waiting = {need.id for need in needs if need.kind in WAITING}
    return [telling for telling in told if telling.place == "desk" and not waiting.isdisjoint(telling.needs)]


def is_quiet(settings: AlertSettings, now: float) -> bool:
    if not settings.quiet_from or not settings.quiet_until:
        return False
    start, end = (tuple(map(int, time.split(":"))) for time in (settings.quiet_from, settings.quiet_until))
    clock = ((local := datetime.fromtimestamp(now)).hour, local.minute)
    return start <= clock < end if start <= end else clock >= start or clock < end


def _schedule(
    place: Place, needs: list[Need], told: list[Telling], settings: AlertSettings, now: float
) -> Iterator[tuple[Need, float]]:
    """When each need that has not been told at this place falls due."""
    told_at = {(telling.place, name): min(telling.at, now) for telling in told for name in telling.needs}
    untold = [need for need in needs if (place, need.id) not in told_at]
    if place == "phone":
        for need in untold:
            if need.kind in settings.phone_kinds and (at_desk := told_at.get(("desk", need.id))) is not None:
                yield need, at_desk + settings.phone_after_seconds
        return
    # Results gather behind the first of them, and give way to a request that has just been told.
    first = min((min(need.opened_at, now) for need in untold if need.kind == "result"), default=now)
    asked = (told_at.get(("desk", need.id), min(need.opened_at, now)) for need in needs if need.kind in WAITING)
    batch_at = min(max([first, *asked]), first + 3 * settings.batch_seconds) + settings.batch_seconds
    for need in untold:
        yield need, batch_at if need.kind == "result" else min(need.opened_at, now)


def _groups(due: list[tuple[Need, float]], now: float) -> list[list[Need]]:
    results = [need for need, _ in due if need.kind == "result"]
    others = [need for need, _ in due if need.kind != "result"]
    if len(others) > _BURST or any(now - at > _OVERDUE_SECONDS for _, at in due):
        return [[*others, *results]]
    return [*([need] for need in others), *([results] if results else [])]
