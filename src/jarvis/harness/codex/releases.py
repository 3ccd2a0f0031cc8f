"""What older releases of Codex lack."""

import contextlib
import functools

import psutil

from jarvis.core.processes import UNREADABLE
from jarvis.harness.installer import Version, is_older, version_of

FIRST_TO_RECORD_ERRORS = (0, 145, 0)
FIRST_WITH_BACKGROUND_HOOKS = (0, 148, 0)  # earlier ones skip a hook that is marked so
FIRST_WITH_QUEUE = (0, 149, 0)
FIRST_TO_START_ITS_DAEMON = (0, 157, 0)
FIRST_WITH_LINUX_SANDBOX = (0, 162, 0)  # earlier ones fail every command when more than one file is hidden
FIRST_WITH_INJECTED_REASONS = (0, 177, 0)  # the earliest on which adding to a turn under way has been tried
FIRST_WITH_ATTACHED_THREADS = (0, 177, 0)  # the earliest on which they have been tried
NO_SANDBOX = "This release's sandbox cannot hold a run on Linux. Upgrade Codex to 0.162 or later."
GAIN_DAEMON = "Upgrade Codex to 0.157 or later, or keep `codex app-server --listen unix://` running before you start it"


def is_before(pid: int, release: Version) -> bool:
    """Return whether a running Codex is older than a release. It may be older than the one on PATH."""
    return is_older(_running(pid), release)


@functools.lru_cache(maxsize=1024)
def _running(pid: int) -> Version:
    with contextlib.suppress(*UNREADABLE):
        process = psutil.Process(pid)
        if process.name().startswith("codex"):
            program = f"/proc/{pid}/exe" if psutil.LINUX else process.exe()
            return version_of(program, timeout=2)
    return ()
