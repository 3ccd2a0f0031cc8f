"""Telling whether a terminal shows a session, for harnesses that keep no record of that."""

import contextlib
import os
from collections.abc import Iterator, Mapping

import psutil

from jarvis.core.processes import UNREADABLE
from jarvis.core.reading import real_path


def is_shown(program: str, session: str, cwd: str, written: Mapping[str, float]) -> bool:
    """Return whether a running program shows the session, given when each session of the folder was last written.

    A program is taken to show the latest session that was written since it started, or else the one that it resumed.
    """
    latest = max(written, key=written.__getitem__, default=None)
    for started_at, arguments in _running(program, cwd):
        if latest and written[latest] >= started_at:
            if latest == session:
                return True
        elif any(argument.rpartition("=")[2] == session for argument in arguments):
            return True
    return False


def _running(program: str, cwd: str) -> Iterator[tuple[float, list[str]]]:
    """Yield the start time and the arguments of each process of the program in a folder. Node.js may run it."""
    folder = real_path(cwd)
    for process in psutil.process_iter():
        with contextlib.suppress(*UNREADABLE):
            arguments = process.cmdline()
            words = [word for word in arguments if not word.startswith("-")]
            if words and os.path.basename(words[0]) == "node":
                del words[0]
            if words and os.path.basename(words[0]) == program and process.cwd() == folder:
                yield process.create_time(), arguments
