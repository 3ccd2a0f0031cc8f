"""Naming a process in a way that survives the reuse of its pid."""

import contextlib
import functools
import socket
import sys

import msgspec
import psutil

UNREADABLE = (psutil.Error, OSError, SystemError)
"""On macOS, psutil 7 raises the last two for the arguments or the environment of a process that is starting."""


class Process(msgspec.Struct, frozen=True):
    pid: int
    started: int
    """Seconds since boot on Linux, where wall-clock start times shift with the clock; since the epoch elsewhere."""


def find_process(pid: int) -> Process | None:
    """Return the live process that has this pid now."""
    with contextlib.suppress(psutil.Error, ValueError, OverflowError):
        handle = psutil.Process(pid)
        if handle.status() != psutil.STATUS_ZOMBIE:
            return Process(pid, int(round(_start_of(handle), 2)))
    return None


def _start_of(handle: psutil.Process) -> float:
    if psutil.MACOS:  # the kernel's own record: `create_time` shifts it once the clock is set, as after a sleep
        return float(handle._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    return handle.create_time() - psutil.boot_time()


@functools.lru_cache(maxsize=4096)
def _handle(process: Process) -> psutil.Process | None:
    with contextlib.suppress(psutil.Error):
        found = find_process(process.pid)
        if found and abs(found.started - process.started) <= 1:
            return psutil.Process(process.pid)
    return None


def is_alive(process: Process) -> bool:
    with contextlib.suppress(psutil.Error):
        handle = _handle(process)
        return handle is not None and handle.is_running() and handle.status() != psutil.STATUS_ZOMBIE
    return False


def lineage(pid: int) -> list[int]:
    """Return the pid, then its parent's, and so on up. The list is empty if the process is gone."""
    chain: list[int] = []
    with contextlib.suppress(psutil.Error):
        while pid > 1 and pid not in chain:
            parent = psutil.Process(pid).ppid()
            chain.append(pid)
            pid = parent
    return chain


def command_line(pid: int) -> list[str]:
    with contextlib.suppress(*UNREADABLE):
        return psutil.Process(pid).cmdline()
    return []


def environment(pid: int, *names: str) -> dict[str, str]:
    """Return the named variables of a process, and no others, since an agent's environment holds its keys.

    macOS hides the environment of its own programs.
    """
    with contextlib.suppress(*UNREADABLE):
        variables = psutil.Process(pid).environ()
        return {name: variables[name] for name in names if name in variables}
    return {}


def peer_pid(connection: socket.socket) -> int | None:
    """Return the pid of the process at the other end of a Unix socket."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return int.from_bytes(credentials[:4], sys.byteorder) or None
        else:  # noqa: RET505
            return connection.getsockopt(0, 2)  # SOL_LOCAL and LOCAL_PEERPID in macOS's sys/un.h
    return None
