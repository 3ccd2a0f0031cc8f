"""The preflight: it finds what would stop the night, before the shift starts."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from jarvis.core.actions import Params
from jarvis.core.feature import Context
from jarvis.core.plural import counted
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import PreflightItem, Shift
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.shifts import preflight_checks
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.tickets.board import Board
from jarvis.power.feature import Power
from jarvis.runs.lanes import choose_lane

_DATABASE_SECONDS = 20


class Preflight:
    def __init__(
        self,
        context: Context,
        board: Board,
        chiefs: Chiefs,
        views: LaneViews,
        lane_records: LaneRecords,
        hosts: WorkerHosts,
        power: Power,
    ) -> None:
        self._context = context
        self._board = board
        self._chiefs = chiefs
        self._views = views
        self._lane_records = lane_records
        self._hosts = hosts
        self._power = power

    async def findings(self, shift: Shift) -> list[PreflightItem]:
        settings = self._context.settings.current().fleet
        tickets = self._board.open()
        await self._views.refresh(from_transcripts=True)
        uses_other_machines = settings.database_url and not settings.serves
        if uses_other_machines:
            await self._wait_for_database()

        findings = list(self._of_work(shift))
        lanes = self._lanes_of(shift)
        findings += await self._of_lanes(shift, lanes)
        findings += preflight_checks.of_machine(self._context.home, tickets, await self._power.state(Params()))
        findings += await preflight_checks.of_targets(self._context, tickets)
        if uses_other_machines:
            findings += self._of_other_machines(shift, lanes)
        if settings.serves:
            text = "Another fleet's tickets run here, outside any limits. End that with `jarvis fleet worker --stop`."
            findings.append(PreflightItem("work", "stop", text))
        return findings

    async def _wait_for_database(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DATABASE_SECONDS):
                while self._hosts.live is None:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)

    def _of_work(self, shift: Shift) -> Iterator[PreflightItem]:
        tickets = self._board.open()
        chiefs = self._chiefs.live()
        text = f"The shift begins with {counted(len(tickets), 'open ticket')} and {counted(len(chiefs), 'chief')}."
        if tickets or chiefs:
            yield PreflightItem("work", "ok", text)
        elif shift.terms.initiative:
            yield PreflightItem("work", "warning", text)
        else:
            yield PreflightItem("work", "stop", text)
        for lane in shift.terms.lanes:
            why = self._lane_records.why_unproven(lane)
            if why:
                yield PreflightItem("work", "warning", f"{why} Until then no ticket moves to it.")

    def _lanes_of(self, shift: Shift) -> list[str]:
        """Return every lane that the shift may use, or the default lane if there is no work yet."""
        settings = self._context.settings.current()
        lanes = [ticket.lane for ticket in self._board.open()]
        lanes += [chief.lane for chief in self._chiefs.live()]
        lanes += [judge.lane for judge in settings.fleet.judges or () if judge.lane]
        lanes += [lane for lane in shift.terms.lanes if not self._lane_records.why_unproven(lane)]
        return list(dict.fromkeys(lanes)) or [choose_lane(settings.runs, None)[0]]

    async def _of_lanes(self, shift: Shift, lanes: Sequence[str]) -> list[PreflightItem]:
        """Check each lane. One that has no quota stops the night only if no other has any."""
        findings = []
        for lane in lanes:
            findings += await preflight_checks.of_lane(self._context, shift.terms, self._views.of(lane, shift))
        exhausted = [finding for finding in findings if finding.topic == "quota" and finding.level == "stop"]
        if len(exhausted) < len(lanes):
            for finding in exhausted:
                findings[findings.index(finding)] = replace(finding, level="warning")
        return findings

    def _of_other_machines(self, shift: Shift, lanes: Sequence[str]) -> Iterator[PreflightItem]:
        """Check the worker machines. Nothing about them stops the night, as this one can work without them."""
        if self._hosts.live is None:
            yield PreflightItem("work", "warning", "The fleet's database has not answered. Work waits for it.")
            return
        for host, status in self._hosts.live.items():
            reasons = {lane: self._views.why_unfit(lane, host) for lane in lanes}
            fit = [lane for lane, why in reasons.items() if not why]
            if fit:
                yield PreflightItem("work", "ok", f"The machine {status.name} takes tickets on {', '.join(fit)}.")
            for why in reasons.values():
                if why:
                    yield PreflightItem("work", "warning", f"{why} It is not used there.")
            for lane in fit:
                why = reserve.why_not_start(shift.terms, self._views.of(lane, shift, host), time.time())
                if why:
                    yield PreflightItem("quota", "warning", why)
