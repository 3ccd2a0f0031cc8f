"""Usage credits: the money on which an account goes on once its subscription is used up."""

import contextlib
import time
from collections.abc import Iterable

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings.runs import Lane
from jarvis.harness.login import login_of
from jarvis.harness.runner import Ending
from jarvis.runs.model import Run

IN_USE = "From here it is billed to usage credits, which cost money, and not to the subscription."
_STOPPED = "The subscription covers no more, and usage credits cost money. To allow them, turn on runs.use_credits."


def stop_at(resets_at: float | None) -> Ending:
    """Return the ending of a run that may not use credits."""
    return Ending("limit", _STOPPED, resets_at=resets_at)


def held_until(home: Home, lane: Lane, runs: Iterable[Run]) -> float | None:
    """Return when the full window resets, if an earlier run has shown that this lane now costs money."""
    from jarvis.quota import ledger  # each supervisor imports this module, and has no use for a database

    if lane.billing != "subscription" or lane.bank:
        return None
    now = time.time()
    stopped = (run for run in runs if run.on_credits and run.harness == lane.harness)
    if not any((run.resets_at or 0) > now for run in stopped):
        return None
    readings = []
    with contextlib.suppress(JarvisError):  # the run then stops after its first response
        readings = ledger.latest(home, lane.harness, login_of(lane.harness).account() or "")
    resets = [reading.resets_at or 0 for reading in readings if reading.used_percent >= 100]
    return max((moment for moment in resets if moment > now), default=None)
