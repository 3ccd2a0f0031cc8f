"""Quota in the daemon: records readings as they appear, and raises an event at each threshold."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.records import Records
from jarvis.harness import offering
from jarvis.harness.quota import SAME_WINDOW_SECONDS, TIER, WINDOW_SECONDS, Reading, Window
from jarvis.quota import banks, ledger, payers
from jarvis.quota.gauges import Gauge, current_gauges, spender_of, spender_query
from jarvis.sessions.tracker import Tracker
from jarvis.usage.feature import ReportParams, Usage

_LOOK_SECONDS = 3


class QuotaChanged(Event, frozen=True, tag="quota.changed"):
    """A window's use or reset time has changed."""

    gauge: Gauge


class QuotaThreshold(Event, frozen=True, tag="quota.threshold"):
    """A window has reached a threshold. Raised once for each window, for the highest threshold passed."""

    threshold: float
    gauge: Gauge


class Series(Struct, frozen=True):
    """Each point is a time and the percentage used."""

    harness: str
    account: str
    window: Window
    points: list[tuple[float, float]]


class ListQuota(Params, frozen=True):
    spenders: Annotated[bool, Meta(description="Also find each window's biggest spender, which takes longer.")] = True


class History(Params, frozen=True):
    days: Annotated[float, Meta(gt=0, le=400)] = 7


class RecordQuota(Params, frozen=True):
    bank: str
    used_percent: Annotated[float, Meta(ge=0, le=100)]
    window: Window = "five_hour"
    resets_at: Annotated[float, Meta(description="In seconds since 1970.")] | None = None
    tier: Annotated[str | None, Meta(description="The subscription that it is a percentage of, such as `pro`.")] = None


class StreamedReading(Params, frozen=True):
    harness: str
    account: Annotated[str, Meta(max_length=1000, description="The harness's config folder.")]
    window: Window
    used_percent: Annotated[float, Meta(ge=0, le=1e6)]
    resets_at: Annotated[float, Meta(ge=0, le=1e11, description="In seconds since 1970.")] | None = None
    tier: Annotated[str, Meta(pattern=f"^{TIER}$")] | None = None


class RelayQuota(Params, frozen=True):
    readings: Annotated[list[StreamedReading], Meta(max_length=100)]
    bank: Annotated[str | None, Meta(description="File them under this quota account, and not the harness's.")] = None


class _Announced(Struct, frozen=True):
    """What has been announced of one window."""

    resets_at: float
    used_percent: float
    threshold: float


class Quota(Feature):
    def __init__(self, context: Context, tracker: Tracker, usage: Usage) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._usage = usage
        self._announced = Records(context.journal, "quota", _Announced)
        self._has_news = False

    @action("quota.list", "read")
    async def gauges(self, params: ListQuota) -> list[Gauge]:
        """The newest reading of each account's windows, with its burn rate and when it will run out."""
        await asyncio.to_thread(ledger.collect, self.context.home)
        gauges = await self._announce()
        if not params.spenders:
            return gauges
        for gauge in gauges:
            query = spender_query(gauge)
            if query:
                report = await self._usage.report(ReportParams(**query._asdict()))
                gauge.biggest_spender = spender_of(gauge, report, payers.read(self.context.home))
        return gauges

    @action("quota.record", "control")
    async def record_by_hand(self, params: RecordQuota) -> list[Gauge]:
        """Record how much of a quota account's window is used. That can hold its lanes, or release them."""
        settings = self.context.settings.current().runs
        self.record(
            [banks.by_hand(settings, params.bank, params.used_percent, params.window, params.resets_at, params.tier)]
        )
        return await self._announce()

    @action("quota.relay", "control")
    async def relay(self, params: RelayQuota) -> list[Gauge]:
        """Record what a headless run of your own has just been told of its quota. A shift goes by it."""
        if params.bank:
            banks.check_known(self.context.settings.current().runs, params.bank)
        unknown = {each.harness for each in params.readings} - set(offering("quota"))
        if unknown:
            raise InvalidError(f"{min(unknown)!r} is not a harness that tells its quota.")
        now = time.time()
        readings = (
            Reading(r.harness, r.account, r.window, r.used_percent, r.resets_at, now, "stream", r.tier)
            for r in params.readings
        )
        self.record([reading.filed_in(params.bank) for reading in readings])
        return await self._announce()

    @action("quota.history", "read")
    async def history(self, params: History) -> list[Series]:
        """The readings of each window, less those that repeat the one before."""
        series = []
        for readings in await asyncio.to_thread(ledger.histories, self.context.home, params.days * 86400):
            kept = readings[:1]
            for before, reading in pairwise(readings):
                if reading.used_percent != before.used_percent or reading is readings[-1]:
                    kept.append(reading)
            points = [(reading.observed_at, reading.used_percent) for reading in kept]
            series.append(Series(kept[0].harness, kept[0].account, kept[0].window, points))
        return series

    def record(self, readings: Sequence[Reading]) -> None:
        """Record readings that a run has streamed. They are announced at the next look."""
        ledger.append(self.context.home, readings)
        self._has_news = True

    async def run(self) -> None:
        since = 0.0
        sizes: dict[str, int] = {}
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            grown = self._grown_transcripts(sizes)
            sizes = {name: state.session.transcript_size for name, state in self._tracker.states.items()}
            began = time.time()
            had_news = self._has_news
            self._has_news = False
            transcripts = grown if since else None  # the first look is everywhere
            try:
                found = await asyncio.to_thread(ledger.collect, self.context.home, min(since, began), transcripts)
                if found or had_news:
                    await self._announce()
                # File times are coarse, and the tracker notices growth a moment late, so the looks overlap.
                since = began - _LOOK_SECONDS
            except JarvisError as error:
                self.context.journal.report(str(error))

    def _grown_transcripts(self, sizes: dict[str, int]) -> dict[str, list[str]]:
        """Return, by harness, the transcripts of the sessions that no longer have these sizes."""
        grown = defaultdict(list)
        for state in self._tracker.states.values():
            session = state.session
            if session.transcript and sizes.get(session.id) != session.transcript_size:
                grown[session.harness].append(session.transcript)
        return grown

    async def _announce(self) -> list[Gauge]:
        """Raise an event for each window that has changed or passed a threshold, and return all the gauges."""
        journal = self.context.journal
        settings = self.context.settings.current()
        gauges = await asyncio.to_thread(current_gauges, self.context.home, time.time(), settings.runs.lanes.values())
        for gauge in gauges:
            if gauge.expired:
                continue
            key = f"{gauge.harness} {gauge.account} {gauge.window}"
            known = _announced_of(gauge, self._announced.get(key))
            passed = max((each for each in settings.quota.thresholds if each <= gauge.used_percent), default=0)
            if gauge.used_percent != known.used_percent or passed > known.threshold:
                self._announced.put(key, _Announced(known.resets_at, gauge.used_percent, max(passed, known.threshold)))
                journal.emit(QuotaChanged(gauge))
            if passed > known.threshold:
                journal.emit(QuotaThreshold(passed, gauge))
        journal.commit()
        return gauges


def _announced_of(gauge: Gauge, last: _Announced | None) -> _Announced:
    """Return what has been announced of the gauge's current window, which is nothing if `last` was of an earlier one.

    A window that names no reset is over once its length has passed, or its use falls.
    """
    if gauge.resets_at:
        resets_at = gauge.resets_at.timestamp()
        if last and abs(last.resets_at - resets_at) <= SAME_WINDOW_SECONDS:
            return _Announced(resets_at, last.used_percent, last.threshold)
        return _Announced(resets_at, -1, 0)
    observed_at = gauge.observed_at.timestamp()
    if last and observed_at < last.resets_at and gauge.used_percent >= last.used_percent:
        return last
    return _Announced(observed_at + WINDOW_SECONDS[gauge.window], -1, 0)
