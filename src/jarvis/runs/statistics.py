"""Figures about finished runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date

from msgspec import Struct

from jarvis.harness.runner import Outcome
from jarvis.runs.model import Run


class Tally(Struct, frozen=True):
    """`cost_usd` leaves out the `unpriced` runs, whose cost is unknown."""

    key: str
    runs: int
    outcomes: dict[Outcome, int]
    cost_usd: float
    unpriced: int
    seconds: float


class Statistics(Struct, frozen=True):
    active: int
    total: Tally
    by_name: list[Tally]
    by_lane: list[Tally]
    by_day: list[Tally]


def statistics_of(runs: list[Run]) -> Statistics:
    finished = [run for run in runs if run.outcome]
    return Statistics(
        active=len(runs) - len(finished),
        total=_tally("total", finished),
        by_name=_grouped(finished, _name),
        by_lane=_grouped(finished, lambda run: run.lane),
        by_day=_grouped(finished, lambda run: date.fromtimestamp(run.started_at).isoformat()),
    )


def _name(run: Run) -> str:
    if run.kind == "agent":
        return f"agent {run.name}"
    return run.kind


def _is_unpriced(run: Run) -> bool:
    return run.unpriced or (run.cost_usd is None and run.session is not None)


def _grouped(runs: Iterable[Run], key: Callable[[Run], str]) -> list[Tally]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return [_tally(name, groups[name]) for name in sorted(groups)]


def _tally(key: str, runs: list[Run]) -> Tally:
    return Tally(
        key=key,
        runs=len(runs),
        outcomes=dict(Counter(run.outcome for run in runs if run.outcome)),
        cost_usd=sum(run.cost_usd or 0 for run in runs),
        unpriced=len([run for run in runs if _is_unpriced(run)]),
        seconds=sum((run.ended_at or run.started_at) - run.started_at for run in runs),
    )
