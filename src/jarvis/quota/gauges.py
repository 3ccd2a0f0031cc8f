"""From readings to what a person wants to know: how much is used, how fast, and whether it will last."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from jarvis.core.home import Home
from jarvis.core.settings.runs import Lane
from jarvis.harness.quota import BANK, BY_HAND, SAME_WINDOW_SECONDS, WINDOW_SECONDS, Reading, Window, end_of
from jarvis.quota import ledger, peaks
from jarvis.quota.payers import Payer
from jarvis.usage.report import Query, Report

Basis = Literal["official", "recorded", "estimated"]

_RECENT_SECONDS: dict[Window, int] = {"five_hour": 3600, "seven_day": 86400}
_SHORTEST_SPAN_SECONDS = 300
_BASIS: dict[str, Basis] = {
    "used_percent": "official",
    "resets_at": "official",
    "burn_percent_per_hour": "estimated",
    "runs_out_at": "estimated",
    "biggest_spender": "estimated",
}
_BY_HAND_BASIS: dict[str, Basis] = _BASIS | {"used_percent": "recorded", "resets_at": "recorded"}


class Spender(Struct, frozen=True):
    """The session of this machine that has cost most in the window."""

    session: str
    project: str | None
    cost_usd: float | None
    share: float | None


class Gauge(Struct, kw_only=True):
    """The newest reading of one window. Once `expired`, the window has reset since, and its use now is unknown.

    For a quota account, `harness` is its name and `account` is `bank`.
    """

    harness: str
    window: Window
    used_percent: float
    resets_at: datetime | None
    observed_at: datetime
    account: str
    source: str
    age_seconds: float
    expired: bool
    burn_percent_per_hour: float | None
    runs_out_at: datetime | None
    """Null if the quota outlasts the window at this rate, or the rate is unknown."""
    biggest_spender: Spender | None = None
    basis: dict[str, Basis]
    tier: str | None = None
    """The subscription, such as `pro`, as it was last told."""
    peak: bool | None = None
    """Whether its quota goes faster at this hour. Null if no peak hours are known."""
    peak_until: datetime | None = None


def current_gauges(home: Home, now: float, lanes: Collection[Lane] = ()) -> list[Gauge]:
    """Return a gauge for each account's windows. The lanes tell the peak hours."""
    gauges = [gauge_of(history, now) for history in ledger.histories(home, max(_RECENT_SECONDS.values()))]
    for gauge in gauges:
        timed = [lane for lane in lanes if _draws_on(lane, gauge) and peaks.hours_of(lane)]
        if timed:
            until = peaks.peak_until(timed, now)
            gauge.peak = bool(until)
            gauge.peak_until = _time_if_known(until)
    return gauges


def _draws_on(lane: Lane, gauge: Gauge) -> bool:
    if gauge.account == BANK:
        return lane.bank == gauge.harness
    return (lane.harness, lane.billing, lane.bank) == (gauge.harness, "subscription", None)


def gauge_of(history: list[Reading], now: float) -> Gauge:
    """Return the gauge of one window, from its readings, oldest first."""
    latest = history[-1]
    tier = next((each.tier for each in reversed(history) if each.tier), None)
    # A percentage of another tier is of another amount, so no rate can be taken across the change.
    others = [at for at, each in enumerate(history) if each.tier not in (None, tier)]
    if others:
        history = history[others[-1] + 1 :]
    expired = now >= end_of(latest)
    rate = None
    if not expired and now - latest.observed_at <= _RECENT_SECONDS[latest.window]:
        rate = _burn_rate(history)
    return Gauge(
        harness=latest.harness,
        window=latest.window,
        used_percent=latest.used_percent,
        resets_at=_time_if_known(latest.resets_at),
        observed_at=_time(latest.observed_at),
        account=latest.account,
        source=latest.source,
        age_seconds=round(max(now - latest.observed_at, 0)),
        expired=expired,
        burn_percent_per_hour=None if rate is None else round(rate * 3600, 2),
        runs_out_at=_runs_out_at(latest, rate),
        basis=_BY_HAND_BASIS if latest.source == BY_HAND else _BASIS,
        tier=tier,
    )


def _runs_out_at(latest: Reading, rate: float | None) -> datetime | None:
    """Return when the quota runs out at this rate, if that is before its reset."""
    if not rate or not latest.resets_at:
        return None
    moment = latest.observed_at + max(100 - latest.used_percent, 0) / rate
    if moment >= latest.resets_at:
        return None
    return _time(moment)


def spender_query(gauge: Gauge) -> Query | None:
    """Return the usage query for the sessions of a gauge's window, or None if the window's start is unknown."""
    if gauge.expired or not gauge.resets_at:
        return None
    since = gauge.resets_at.timestamp() - WINDOW_SECONDS[gauge.window]
    if gauge.account == BANK:
        return Query(by="session", since=since)
    return Query(by="session", since=since, harness=gauge.harness)


def spender_of(gauge: Gauge, report: Report, payers: Mapping[str, Payer]) -> Spender | None:
    """Return the session that cost most, among those that drew on this account or bank."""
    if gauge.account == BANK:
        rows = [row for row in report["rows"] if row["key"] in payers and payers[row["key"]].bank == gauge.harness]
    else:
        rows = [row for row in report["rows"] if row["key"] not in payers]
    if not rows:
        return None
    top = max(rows, key=lambda row: (row["cost_usd"] or 0, row["input"] + row["output"]))
    cost = top["cost_usd"]
    share = None
    if cost:
        share = round(cost / sum(row["cost_usd"] or 0 for row in rows), 3)
    return Spender(top["key"], top.get("project"), cost, share)


def _burn_rate(history: list[Reading]) -> float | None:
    """Return the percent used each second: lately, or else on average since the window opened."""
    latest = history[-1]
    for earlier in history:
        span = latest.observed_at - earlier.observed_at
        same_window = abs((earlier.resets_at or 0) - (latest.resets_at or 0)) < SAME_WINDOW_SECONDS
        recent = _SHORTEST_SPAN_SECONDS <= span <= _RECENT_SECONDS[latest.window]
        if same_window and recent and earlier.used_percent <= latest.used_percent:
            return (latest.used_percent - earlier.used_percent) / span
    if not latest.resets_at:
        return None
    elapsed = latest.observed_at - latest.resets_at + WINDOW_SECONDS[latest.window]
    if elapsed < _SHORTEST_SPAN_SECONDS:
        return None
    return latest.used_percent / elapsed


def _time_if_known(moment: float | None) -> datetime | None:
    return _time(moment) if moment else None


def _time(moment: float) -> datetime:
    return datetime.fromtimestamp(int(moment), UTC)
