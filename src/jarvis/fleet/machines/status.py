"""What a worker machine tells the others of its lanes, their quota, and its runs on their tickets."""

import asyncio
import contextlib
import time

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.preferences import SettingsChanged
from jarvis.core.settings.runs import Lane, RunSettings
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.jobs.protocol import Bulletin, Offer
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import FleetSwitched
from jarvis.harness.login import login_of
from jarvis.harness.quota import BANK
from jarvis.quota import ledger
from jarvis.runs.lanes import all_lanes, choose_lane, is_installed
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run

_LEAST_SECONDS, _MOST_SECONDS = 0.5, 30
_ENDED_SECONDS = 60


class Crier(Feature):
    def __init__(self, context: Context, board: Board, engine: Engine, launcher: Launcher) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._alarm = asyncio.Event()
        self._serves = False
        launcher.watchers.append(lambda *_: self._stir(None))

    async def run(self) -> None:
        with contextlib.ExitStack() as undo:
            undo.callback(self.context.journal.listen(self._stir))
            while True:
                self._alarm.clear()
                self._serves = (settings := self.context.settings.current()).fleet.serves
                if self._serves:
                    offers = await asyncio.to_thread(self._offers, settings.runs)
                    self._engine.keep_told(Bulletin(offers, self._guests()))
                    await asyncio.sleep(_LEAST_SECONDS)
                await pause_for(self._alarm, _MOST_SECONDS if self._serves else None)

    def _stir(self, event: Event | None) -> None:
        if self._serves or isinstance(event, SettingsChanged | FleetSwitched):
            self._alarm.set()

    def _offers(self, settings: RunSettings) -> dict[str, Offer]:
        offers = {}
        for name in all_lanes(settings):
            with contextlib.suppress(JarvisError):  # a lane that is set up wrong, or cannot be read, is not offered
                if is_installed(lane := choose_lane(settings, name)[1]):
                    readings = ledger.latest(self.context.home, *quota) if (quota := quota_of(lane)) else ()
                    offers[name] = Offer(lane.harness, lane.billing, lane.bank, tuple(readings))
        return offers

    def _guests(self) -> tuple[Run, ...]:
        """Without what they say and do, which no term depends on."""
        now = time.time()
        return tuple(
            replace(run, activity=None, log_size=0, result="", structured=None)
            for run in self._launcher.runs.values()
            if run.kind == "worker" and run.subject not in self._board.tickets
            if (run.ended_at or now) > now - _ENDED_SECONDS
        )


def quota_of(lane: Lane) -> tuple[str, str] | None:
    """The `harness` and `account` of its readings on this machine. An API key with no bank has none."""
    if lane.bank:
        return lane.bank, BANK
    return (lane.harness, login_of(lane.harness).account() or "") if lane.billing == "subscription" else None
