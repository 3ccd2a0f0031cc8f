"""Reports: the ledger's sums, grouped and priced. Plain dictionaries, as msgspec is too slow to import for this."""

import functools
import json
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from operator import mul
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast, get_args

from jarvis.core.periods import PERIODS, find_bounds, find_zone, iso_time
from jarvis.harness import ACP
from jarvis.usage.labels import labels_matching, labels_of
from jarvis.usage.prices import Prices
from jarvis.usage.tables import QUARTER_MS, SUMS, totals_of

Grouping = Literal["day", "week", "month", "block", "session", "project", "branch", "model", "harness"]
Stack = Literal["model", "project"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

_QUARTERS_IN_HOUR = 4
_QUARTERS_IN_BLOCK = 20
_QUARTERS_IN_DAY = 96
_END_OF_TIME = QUARTER_MS << 32

# What tells rows apart besides their key: every project has a branch called main.
_QUALIFIERS = {"block": "harness", "session": "harness", "branch": "project"}
_PROJECT = "label(project, repository)"
# An agent that was run over ACP may have kept a transcript too, which is more exact than Jarvis's receipts.
_IS_REPEATED = f"harness = '{ACP}' AND session IN (SELECT session FROM sources WHERE harness != '{ACP}')"
_FILTERS = {
    "harness": "harness = :harness",
    "project": f"{_PROJECT} IN (SELECT value FROM json_each(:labels))",
    "branch": "branch = :branch",
    "model": "model = :model COLLATE NOCASE",
    "session": "substr(session, 1, length(:session)) = :session COLLATE NOCASE",
}


class Query(NamedTuple):
    """What to report.

    A bound is a date, a time, `today`, `yesterday`, `7d` or epoch seconds. A session may be a prefix of its id.
    """

    by: Grouping = "day"
    since: str | float | None = None
    until: str | float | None = None
    tz: str | None = None
    harness: str | None = None
    project: str | None = None
    branch: str | None = None
    model: str | None = None
    session: str | None = None
    stack: Stack | None = None
    """Split each row into its `parts`, by this."""

    def bounds(self) -> tuple[int | None, int | None]:
        return find_bounds(self.since, self.until, find_zone(self.tz))


class Spend(TypedDict):
    """`cost_usd` leaves out the unpriced requests, and is null if there are no others."""

    requests: int
    input: int
    output: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    web_searches: int
    cost_usd: float | None
    unpriced_requests: int


class SpendRow(Spend):
    key: str
    harness: NotRequired[str]
    project: NotRequired[str]
    reported_cost_usd: NotRequired[float | None]
    ends_at: NotRequired[str]
    active: NotRequired[bool]
    parts: NotRequired[dict[str, Spend]]


class Report(TypedDict):
    """`api_equivalent`: some of the cost was, or may have been, covered by a subscription."""

    total: Spend
    rows: list[SpendRow]
    api_equivalent: bool
    unpriced_models: list[str]
    problems: list[str]


def build_report(database: sqlite3.Connection, prices: Prices, query: Query, problems: list[str]) -> Report:
    """Group and price the ledger's sums as the query asks."""
    zone = find_zone(query.tz)
    start, end = query.bounds()
    values = query._asdict() | {"start": start or 0, "end": _END_OF_TIME if end is None else end}
    if query.project is not None or query.stack == "project" or query.by in ("project", "branch", "session"):
        labels = labels_of(database)
        database.create_function("label", 2, lambda *project: labels[project], deterministic=True)
        if query.project is not None:
            matching = sorted(labels_matching(labels, query.project))
            values["labels"] = json.dumps(matching)
            if len(matching) > 1:
                problems = [*problems, f"This is the sum of {' and '.join(matching)}. Name one, or give its folder."]
    apart_by = _QUALIFIERS.get(query.by, "''")
    if query.by == "branch":
        apart_by = _PROJECT
    chosen = _chosen(values)
    key = _key(database, query.by, zone)
    stacked_by = {"model": "model", "project": _PROJECT, None: "''"}[query.stack]
    groups: defaultdict[tuple[Any, str], list[tuple[Any, ...]]] = defaultdict(list)
    layers: defaultdict[tuple[Any, str], dict[str, list[tuple[Any, ...]]]] = defaultdict(dict)
    unpriced = set()
    for name, qualifier, layer, model, speed, day, above, requests, *amounts in database.execute(
        f"""SELECT {key}, {apart_by}, {stacked_by}, model, speed, quarter / {_QUARTERS_IN_DAY}, above, {SUMS}
        {chosen} GROUP BY 6, 4, 1, 2, 3, 5, 7""",
        values,
    ):
        rate = prices.rate(model, speed, day, above)
        if rate:
            groups[name, qualifier].append((requests, *amounts, sum(map(mul, rate, amounts)), 0))
        else:
            groups[name, qualifier].append((requests, *amounts, 0, requests))
            label = model or "unknown"
            if speed:
                label += f" ({speed})"
            unpriced.add(label)
        if query.stack:
            layers[name, qualifier].setdefault(layer or "unknown", []).append(groups[name, qualifier][-1])
    rows = []
    for group, parts in sorted(groups.items()):
        rows.append(_row(database, query.by, zone, *group, _spend(parts)))
        if query.stack:
            rows[-1]["parts"] = {layer: _spend(sums) for layer, sums in layers[group].items()}
    if query.by not in (*PERIODS, "block"):
        rows.sort(key=lambda row: -(row["cost_usd"] or 0))
    billed = (
        "SELECT 1 FROM sessions s WHERE (s.harness, s.session, billing) = (sources.harness, sources.session, 'api')"
    )
    return Report(
        total=_spend(part for parts in groups.values() for part in parts),
        rows=rows,
        api_equivalent=bool(database.execute(f"SELECT 1 {chosen} AND NOT EXISTS ({billed})", values).fetchone()),
        unpriced_models=sorted(unpriced),
        problems=problems + _omissions(database),
    )


def _chosen(values: dict[str, Any]) -> str:
    """Return the FROM and WHERE clauses for the chosen usage.

    The sums serve any range that starts and ends on a quarter of an hour. Others need the single requests.
    """
    if values["start"] % QUARTER_MS or values["end"] % QUARTER_MS:
        totals = totals_of("at >= :start AND at < :end")
    else:
        totals = f"SELECT * FROM totals WHERE quarter >= :start / {QUARTER_MS} AND quarter < :end / {QUARTER_MS}"
    filters = "".join(f" AND {condition}" for name, condition in _FILTERS.items() if values[name] is not None)
    return f"FROM ({totals}) CROSS JOIN sources ON sources.id = source WHERE requests AND NOT ({_IS_REPEATED}){filters}"


def _key(database: sqlite3.Connection, by: Grouping, zone: tzinfo | None) -> str:
    """Return the SQL for the group that a sum belongs to."""
    if by in PERIODS:
        name = functools.cache(PERIODS[by])
        seconds = QUARTER_MS // 1000
        period = functools.cache(lambda quarter: name(datetime.fromtimestamp(quarter * seconds, zone).date()))
        database.create_function("period", 1, period)
        return "period(quarter)"
    if by == "block":
        database.create_function("block", 2, _blocks(database))
        return "block(harness, quarter)"
    if by == "project":
        return _PROJECT
    return GROUPINGS[GROUPINGS.index(by)]  # never the caller's own text


def _blocks(database: sqlite3.Connection) -> Callable[[str, int], int]:
    """Return a function that gives the first quarter of the five-hour block around a harness's quarter.

    A block opens at the hour of a harness's first request after the last one closed, whatever the filters.
    """
    starts: dict[tuple[str, int], int] = {}
    current: dict[str, int] = {}
    query = "SELECT harness, quarter FROM totals JOIN sources ON sources.id = source WHERE requests ORDER BY quarter"
    for harness, quarter in database.execute(query):
        if harness not in current or quarter >= current[harness] + _QUARTERS_IN_BLOCK:
            current[harness] = quarter - quarter % _QUARTERS_IN_HOUR
        starts[harness, quarter] = current[harness]
    return lambda harness, quarter: starts[harness, quarter]


def _spend(parts: Iterable[tuple[Any, ...]]) -> Spend:
    sums = [sum(column) for column in zip(*parts, strict=True)] or [0] * len(Spend.__annotations__)
    requests, fresh, output, read, short, long, searches, cost, unpriced = sums
    cost_usd: float | None = round(float(cost), 8)
    if requests and requests == unpriced:
        cost_usd = None
    return Spend(
        requests=requests,
        input=fresh,
        output=output,
        cache_read=read,
        cache_write_5m=short,
        cache_write_1h=long,
        web_searches=searches,
        cost_usd=cost_usd,
        unpriced_requests=unpriced,
    )


def _row(
    database: sqlite3.Connection, by: Grouping, zone: tzinfo | None, key: Any, qualifier: str, spend: Spend
) -> SpendRow:
    labels: dict[str, Any] = {"key": key or "unknown"}
    extras: dict[str, Any] = {}
    if by in _QUALIFIERS:
        labels[_QUALIFIERS[by]] = qualifier or "unknown"
    if by == "block":
        start = key * QUARTER_MS
        end = (key + _QUARTERS_IN_BLOCK) * QUARTER_MS
        labels |= {"key": iso_time(start, zone), "ends_at": iso_time(end, zone)}
        extras["active"] = start <= time.time() * 1000 < end
    elif by == "session":
        labels["project"], extras["reported_cost_usd"] = database.execute(
            f"""SELECT coalesce(min(nullif({_PROJECT}, '')), 'unknown'), reported_cost
            FROM sources LEFT JOIN sessions USING (harness, session) WHERE harness = ? AND session = ?""",
            (qualifier, key),
        ).fetchone()
    return cast(SpendRow, {**labels, **spend, **extras})


def _omissions(database: sqlite3.Connection) -> list[str]:
    """Return a sentence for each kind of thing in the transcripts that could not be counted."""
    skipped = 0
    damaged = []
    gaps = defaultdict(list)
    query = "SELECT path, skipped_lines, gaps FROM files WHERE skipped_lines OR gaps IS NOT NULL ORDER BY path"
    for path, lines, listed in database.execute(query):
        if lines:
            skipped += lines
            damaged.append(path)
        for gap in json.loads(listed or "[]"):
            gaps[gap].append(path)
    sentences = [f"The total may be too low, because of {gap} in {_places(paths)}." for gap, paths in gaps.items()]
    if damaged:
        sentences.append(f"Damaged lines skipped: {skipped}, in {_places(damaged)}.")
    return sentences


def _places(paths: list[bytes]) -> str:
    place = os.fsdecode(paths[0])
    if len(paths) > 1:
        place += f" and {len(paths) - 1} more"
    return place
