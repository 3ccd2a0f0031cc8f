"""Ending every run with no daemon, as teardown must: a supervisor outlives the daemon, and would go on spending."""

import contextlib
import socket
from collections.abc import Iterator

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.runs.model import Command

_CONFIRM_SECONDS = 10


def count_under_way(home: Home) -> int:
    return sum(1 for _ in _supervisors(home))


def cancel_all(home: Home) -> None:
    """Cancel every run, and return once each supervisor has ended its processes and hung up."""
    for name, link in _supervisors(home):
        try:
            link.sendall(msgspec.json.encode(Command("cancel")) + b"\n")
            while link.recv(1 << 16):
                pass
        except ConnectionError:
            continue
        except TimeoutError as error:
            raise JarvisError(f"The supervisor of run {name} has not confirmed that it ended.") from error


def _supervisors(home: Home) -> Iterator[tuple[str, socket.socket]]:
    for path in home.runs.glob("*/s"):
        with socket.socket(socket.AF_UNIX) as link, contextlib.suppress(ConnectionError, FileNotFoundError):
            link.settimeout(_CONFIRM_SECONDS)
            link.connect(str(path))
            yield path.parent.name, link
