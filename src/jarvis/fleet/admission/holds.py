"""A limit error on one lane, on any machine, holds every lane of its bank."""

import time

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.quota import banks
from jarvis.runs.lanes import all_lanes
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class Holds:
    def __init__(self, context: Context, launcher: Launcher) -> None:
        self._context = context
        self._launcher = launcher
        launcher.finishers.append(self._note)

    def why_held(self, lane: str) -> str | None:
        bank = self._bank_of(lane)
        return banks.why_held(self._context.home, bank, time.time()) if bank else None

    def note_abroad(self, run: Run) -> None:
        """A bank's name means the same quota on every machine. Where that machine names none, this one's holds."""
        self._note(replace(run, bank=run.bank or self._bank_of(run.lane)))

    def _bank_of(self, lane: str) -> str | None:
        found = all_lanes(self._context.settings.current().runs).get(lane)
        return found.bank if found else None

    def _note(self, run: Run) -> None:
        if run.outcome == "limit" and run.bank:
            try:
                self._launcher.on_readings(
                    [banks.after_limit(run.bank, run.result, run.resets_at, run.ended_at or time.time())]
                )
            except JarvisError as error:
                self._context.journal.report(str(error))
