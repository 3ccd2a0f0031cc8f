"""A Unix socket's path is short, and Jarvis's sockets live in its home."""

import os

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home

_PATH_BYTES = 103  # macOS allows the fewest
_HOME_BYTES = _PATH_BYTES - len("/r/01234567/s")  # a run's is the longest


def check_room_for_sockets(home: Home) -> None:
    """Raise an error if the home's path is too long for the sockets inside it."""
    size = len(os.fsencode(home.root))
    if size > _HOME_BYTES:
        raise JarvisError(
            f"{home.root} is too long for a socket: it has {size} bytes, and {_HOME_BYTES} fit. "
            "Set JARVIS_HOME to a shorter path."
        )
