"""The processes of one run: those below its supervisor, and any that have slipped out but still carry its mark."""

import contextlib
import os
import signal
import sys
import time

import psutil

from jarvis.core.processes import environment
from jarvis.harness.runner import RUN_VARIABLE

_GRACE_SECONDS = 2
_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, keep a process whose parent has gone below this one, however it hides."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def members(run_id: str) -> list[psutil.Process]:
    """Return the live processes of a run, other than this one."""
    if os.environ.get(RUN_VARIABLE) != run_id:
        found = _strays(run_id, set())
    else:  # this is its supervisor
        found = set(psutil.Process().children(recursive=True))
        if sys.platform != "linux":
            found |= _strays(run_id, {os.getpid(), *(process.pid for process in found)})
    return [process for process in found if process.pid != os.getpid() and _is_running(process)]


def send(run_id: str, number: signal.Signals) -> bool:
    """Signal every process of a run, and return whether there were any."""
    found = members(run_id)
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
    return bool(found)


def end_all(run_id: str) -> None:
    """End every process of a run, and block until none is left."""
    if not send(run_id, signal.SIGTERM):
        return
    send(run_id, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    while members(run_id) and time.monotonic() < deadline:
        time.sleep(0.02)
    while send(run_id, signal.SIGKILL) and time.monotonic() < deadline + _GRACE_SECONDS:
        time.sleep(0.02)


def _strays(run_id: str, leaders: set[int]) -> set[psutil.Process]:
    """Return the processes that carry the run's mark, or are in the session of a leader, with their descendants.

    macOS hides the mark of its own programs, such as sh, so those are known only by their session or their parent.
    """
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if environment(process.pid, RUN_VARIABLE).get(RUN_VARIABLE) == run_id or os.getsid(process.pid) in leaders:
                found |= {process, *process.children(recursive=True)}
    return found


def _is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
