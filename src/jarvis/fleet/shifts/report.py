"""The morning report, on request and in the inbox when a shift ends."""

import asyncio
import time
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from jarvis.alerts.policy import WAITING
from jarvis.core.actions import Params, action
from jarvis.core.feature import Context, Feature
from jarvis.core.languages import Language, choose_language
from jarvis.fleet.admission.shift import CurrentShift, Shift
from jarvis.fleet.shifts.report_page import DAY_SECONDS, Page, ReportOutline
from jarvis.fleet.steering.inbox import FleetInbox
from jarvis.fleet.tickets.board import Board
from jarvis.quota.gauges import Gauge, current_gauges
from jarvis.sessions.sources import notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker


class ReportIn(Params, frozen=True):
    language: Annotated[Language | None, Meta(description="By default, that of the settings.")] = None


class Reports(Feature):
    def __init__(
        self, context: Context, tracker: Tracker, board: Board, shift: CurrentShift, inbox: FleetInbox
    ) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._board = board
        self._shift = shift
        self._inbox = inbox

    @action("fleet.report", "read", roles=("chief",))
    async def report(self, params: ReportIn) -> str:
        """The morning report, as Markdown: of the latest shift, or of the last day if that was longer ago."""
        return self._page(params.language).markdown(await self.outline(params))

    @action("fleet.report_outline", "read")
    async def outline(self, params: ReportIn) -> ReportOutline:
        """The morning report in sections and rows, each with its ticket."""
        now = time.time()
        shift = self._shift.last_worked
        if shift and shift.ended_at and shift.ended_at <= now - DAY_SECONDS:
            shift = None
        gauges = await asyncio.to_thread(current_gauges, self.context.home, now)
        return self._outline(self._page(params.language), shift, gauges, now)

    def announce(self, shift: Shift) -> None:
        """Put the report of a shift that has ended in the inbox."""
        now = time.time()
        page = self._page(None)
        text = page.markdown(self._outline(page, shift, current_gauges(self.context.home, now), now))
        request = notice(shift.id, text.removeprefix("# "), failed=False)
        self._inbox.post((request, item_of(Open(request, now), shift.id, "fleet", "shift", None)))

    def _page(self, language: str | None) -> Page:
        return Page(language or choose_language(self.context.settings.current().language))

    def _outline(self, page: Page, shift: Shift | None, gauges: Sequence[Gauge], now: float) -> ReportOutline:
        tickets = self._board.tickets
        requests = [item for item in self._tracker.inbox() if item.kind in WAITING and item.session not in tickets]
        return page.outline(shift, list(tickets.values()), gauges, now, len(requests))
