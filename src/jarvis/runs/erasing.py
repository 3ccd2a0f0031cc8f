"""Erasing the prompts, results and logs of runs, as a part of erasing conversations."""

import contextlib
import functools
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.history import traces
from jarvis.runs.inbox import NOTICES
from jarvis.runs.model import Run, RunChanged
from jarvis.sessions.sources import Source

ERASED = "(erased)"


def erase_runs(journal: Journal, runs: Records[Run], erased: traces.Erased) -> set[str]:
    """Erase the words of each finished run that the erasure takes in, and return their ids.

    A run's outcome, time and cost stay, so that budgets still count it.
    """
    chosen = [
        run
        for run in runs.values()
        if run.status == "finished" and (run.session in erased.sessions or erased.takes_in(run.project))
    ]
    for run in chosen:
        try:
            Path(run.log).unlink(missing_ok=True)
        except OSError as error:
            raise JarvisError(f"Cannot delete the log {run.log}: {error.strerror}. Then erase again.") from error
        blank = replace(run, result="", structured=None, activity=None, log_size=0)
        if run.kind != "agent":  # an agent's run is named after the agent, and any other after what it was asked
            blank = replace(blank, name=ERASED)
        runs.put(run.id, blank)
        journal.emit(RunChanged(blank))
    return {run.id for run in chosen}


def erase_without_daemon(home: Home, erased: traces.Erased) -> None:
    """Erase from the stores of a daemon that is not running, its runs included."""
    with contextlib.closing(Journal(home.database)) as journal:
        eraser = functools.partial(erase_runs, journal, Records(journal, "run", Run))
        traces.erase_without_daemon(home, journal, erased, sources=[Source(journal, NOTICES)], erase_runs=eraser)
