"""What a worker machine reports to the others: its lanes, their quota, and its runs on their tickets."""

import asyncio
import contextlib
import time

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.preferences import SettingsChanged
from jarvis.core.settings.runs import Lane, RunSettings
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import HostStatus, LaneOffer
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import FleetSwitched
from jarvis.harness.login import login_of
from jarvis.harness.quota import BANK, Reading
from jarvis.quota import ledger
from jarvis.runs.lanes import all_lanes, choose_lane, is_installed
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Progress, Run

_SHORTEST_GAP_SECONDS = 0.5
_LONGEST_GAP_SECONDS = 30
_REPORTED_AFTER_END_SECONDS = 60


class StatusReporter(Feature):
    """Keeps the engine told of this machine's status while it serves. The engine's heartbeat publishes it."""

    def __init__(self, context: Context, board: Board, engine: EngineClient, launcher: Launcher) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._alarm = asyncio.Event()
        self._serves = False
        launcher.progressed.connect(self._on_progress)

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._on_event)
        try:
            while True:
                self._alarm.clear()
                settings = self.context.settings.current()
                self._serves = settings.fleet.serves
                if self._serves:
                    offers = await asyncio.to_thread(self._offers, settings.runs)
                    self._engine.keep_told(HostStatus(offers, self._hosted_runs()))
                    await asyncio.sleep(_SHORTEST_GAP_SECONDS)
                await pause_for(self._alarm, _LONGEST_GAP_SECONDS if self._serves else None)
        finally:
            stop_listening()

    def _on_progress(self, run_id: str, progress: Progress) -> None:
        if self._serves:
            self._alarm.set()

    def _on_event(self, event: Event) -> None:
        if self._serves or isinstance(event, SettingsChanged | FleetSwitched):
            self._alarm.set()

    def _offers(self, settings: RunSettings) -> dict[str, LaneOffer]:
        offers = {}
        for name in all_lanes(settings):
            with contextlib.suppress(JarvisError):  # a lane that is set up wrong, or cannot be read, is not offered
                _, lane = choose_lane(settings, name)
                if is_installed(lane):
                    offers[name] = LaneOffer(lane.harness, lane.billing, lane.bank, self._readings_of(lane))
        return offers

    def _readings_of(self, lane: Lane) -> tuple[Reading, ...]:
        quota = quota_of(lane)
        if not quota:
            return ()
        return tuple(ledger.latest(self.context.home, *quota))

    def _hosted_runs(self) -> tuple[Run, ...]:
        """Return the runs on other machines' tickets, without what they say and do, on which no limit depends."""
        oldest_end = time.time() - _REPORTED_AFTER_END_SECONDS
        runs = []
        for run in self._launcher.runs.values():
            is_hosted = run.kind == "worker" and run.subject not in self._board.tickets
            if is_hosted and (not run.ended_at or run.ended_at > oldest_end):
                runs.append(replace(run, activity=None, log_size=0, result="", structured=None))
        return tuple(runs)


def quota_of(lane: Lane) -> tuple[str, str] | None:
    """Return the `harness` and `account` of a lane's readings on this machine. An API key with no bank has none."""
    if lane.bank:
        return lane.bank, BANK
    if lane.billing == "subscription":
        return lane.harness, login_of(lane.harness).account() or ""
    return None
