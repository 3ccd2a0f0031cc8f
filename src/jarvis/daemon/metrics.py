"""The Prometheus endpoint. It is a view of the same actions that every other surface calls."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import generate_latest
from prometheus_client.registry import Collector

from jarvis.core.gate import Caller, Gate
from jarvis.fleet.steering.tickets import FleetStatus
from jarvis.fleet.tickets.states import TicketState
from jarvis.harness import offering
from jarvis.harness.model import Kind, Status

_SLOW_SECONDS = 60
_TOKENS = ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h")


class _Families(Collector):
    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> list[Metric]:
        return self._families


class Metrics:
    """Renders the metrics. Usage and quota read the disk, so they are renewed once a minute at most."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._slow: list[Metric] = []
        self._slow_until = 0.0

    async def render(self, caller: Caller) -> bytes:
        async def ask(action: str, **params: Any) -> Any:
            return await self._gate.run(action, params, caller)

        if time.monotonic() > self._slow_until:
            reports = {name: await ask("usage.report", by="model", harness=name) for name in offering("usage")}
            self._slow = [*_usage(reports), *_quota(await ask("quota.list", spenders=False))]
            self._slow_until = time.monotonic() + _SLOW_SECONDS
        live = _live(await ask("sessions.list"), await ask("inbox.list"))
        return generate_latest(_Families([*live, *_fleet(await ask("fleet.status")), *self._slow]))


def _live(sessions: list[Any], inbox: list[Any]) -> Iterator[Metric]:
    counts = Counter((session.harness, session.status) for session in sessions)
    family = GaugeMetricFamily("jarvis_sessions", "Sessions in the list.", labels=("harness", "status"))
    for labels in ((harness, status) for harness in offering("watcher") for status in get_args(Status)):
        family.add_metric(labels, counts[labels])
    yield family
    family = GaugeMetricFamily("jarvis_inbox_items", "Open inbox items.", labels=("kind",))
    kinds = Counter(item.kind for item in inbox)
    for kind in get_args(Kind):
        family.add_metric((kind,), kinds[kind])
    yield family
    waits = (time.time() - session.since for session in sessions if session.status == "waiting")
    yield GaugeMetricFamily(
        "jarvis_longest_wait_seconds", "The longest that a session has waited.", max(waits, default=0)
    )


def _fleet(status: FleetStatus) -> Iterator[Metric]:
    family = GaugeMetricFamily("jarvis_fleet_tickets", "Tickets on the board.", labels=("state",))
    for state in get_args(TicketState):
        family.add_metric((state,), status.states.get(state, 0))
    yield family
    workers = 0 if status.stopped else status.cap
    yield GaugeMetricFamily("jarvis_fleet_cap", "How many workers may run. Zero when stopped.", workers)
    yield GaugeMetricFamily("jarvis_fleet_cost_dollars", "What the tickets on the board have cost.", status.cost_usd)


def _usage(reports: dict[str, Any]) -> list[Metric]:
    names = ("harness", "model")
    requests = CounterMetricFamily("jarvis_requests", "Model requests.", labels=names)
    unpriced = CounterMetricFamily("jarvis_unpriced_requests", "Requests that the cost leaves out.", labels=names)
    tokens = CounterMetricFamily("jarvis_tokens", "Tokens.", labels=(*names, "kind"))
    cost = GaugeMetricFamily("jarvis_cost_dollars", "All history at API prices. New prices can lower it.", labels=names)
    for harness, report in reports.items():
        for row in report["rows"]:
            labels = (harness, row["key"])
            requests.add_metric(labels, row["requests"])
            unpriced.add_metric(labels, row["unpriced_requests"])
            for kind in _TOKENS:
                tokens.add_metric((*labels, kind), row[kind])
            if row["cost_usd"] is not None:
                cost.add_metric(labels, row["cost_usd"])
    return [requests, unpriced, tokens, cost]


def _quota(gauges: list[Any]) -> list[Metric]:
    names = ("harness", "account", "window")
    used = GaugeMetricFamily(
        "jarvis_quota_used_ratio", "The share of a window used. Absent when unknown.", labels=names
    )
    resets = GaugeMetricFamily("jarvis_quota_reset_timestamp_seconds", "When the window resets.", labels=names)
    observed = GaugeMetricFamily("jarvis_quota_observed_timestamp_seconds", "When it was last read.", labels=names)
    for gauge in gauges:
        labels = (gauge.harness, gauge.account, gauge.window)
        observed.add_metric(labels, gauge.observed_at.timestamp())
        if not gauge.expired:
            used.add_metric(labels, gauge.used_percent / 100)
            if gauge.resets_at:
                resets.add_metric(labels, gauge.resets_at.timestamp())
    return [used, resets, observed]
