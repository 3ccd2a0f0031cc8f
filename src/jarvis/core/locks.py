"""Taking turns between processes. The kernel lets go of a lock when its holder dies."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from jarvis.core.home import Home


@contextlib.contextmanager
def locked(home: Home, name: str) -> Iterator[bool]:
    """Yields whether another process had to finish first."""
    with open(home.root / name, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            waited = False
        except BlockingIOError:
            fcntl.flock(lock, fcntl.LOCK_EX)
            waited = True
        yield waited


def is_held(path: Path) -> bool:
    """Whether some process holds this lock now."""
    try:
        with open(path) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
