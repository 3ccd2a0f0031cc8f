"""Reading files that other programs own, without ever freezing the daemon.

A read can block for two reasons. The path may be a named pipe or a device, which `open_regular` refuses without
waiting. Or the system call itself may not return, as behind a privacy prompt on macOS or on a dead network mount. That
cannot be seen beforehand, so `bounded` makes the call in a thread and stops waiting for it. Both raise an OSError.
"""

import contextlib
import errno
import functools
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO, TypeVar

from jarvis.core.home import Home

T = TypeVar("T")
AnyPath = str | os.PathLike[str]

_LOOP_SECONDS = 3.0
_LOOP_SECONDS_WHILE_BLOCKED = 0.5  # a dead mount blocks many paths, and the loop must not wait in full for each
_THREAD_SECONDS = 30.0
_MOST_LOCAL_PATHS = 10_000

_blocked: dict[str, threading.Thread] = {}
"""The calls that were given up on, by path. A path is not tried again until its call has returned."""
_local: set[str] = set()
"""The paths that were seen on the same disk as Jarvis's home."""


def read_bytes(path: AnyPath, limit: int = -1) -> bytes:
    """Return the content of a regular file, or its first `limit` bytes."""

    def read() -> bytes:
        with open_regular(path) as file:
            return file.read(limit)

    return bounded(path, read)


def open_regular(path: AnyPath, buffering: int = -1) -> BinaryIO:
    """Open a regular file for reading, and refuse any other kind. In the daemon, call this inside `bounded`."""
    return open(path, "rb", buffering, opener=_open_regular)


def stat(path: AnyPath) -> os.stat_result:
    """Return the status of a file.

    On the disk that holds Jarvis's home only the first call costs a thread, since nothing works without that disk.
    """
    return _look_up(path, lambda: os.stat(path))


def exists(path: AnyPath) -> bool:
    """Return whether there is something at the path. One that does not answer counts as missing."""
    try:
        stat(path)
    except (OSError, ValueError):
        return False
    return True


def real_path(path: AnyPath) -> str:
    """Return the path with its links followed, or as it is if its disk does not answer."""
    try:
        return _look_up(path, lambda: os.path.realpath(path))
    except TimeoutError:
        return os.path.abspath(path)


def bounded(path: AnyPath, call: Callable[[], T]) -> T:
    """Return the result of a call that reads `path`, or raise TimeoutError if it does not return in time.

    A call that was given up on may still finish later, so it must change nothing. A command's own thread waits for as
    long as it takes, because the user is there to answer a prompt or to press Ctrl-C.
    """
    on_loop = _is_on_event_loop()
    if not on_loop and threading.current_thread() is threading.main_thread():
        return call()
    name = os.fspath(path)
    for other, earlier in _blocked.copy().items():
        if not earlier.is_alive():
            _blocked.pop(other, None)
    if name in _blocked:
        raise _no_answer(name)

    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            results.append(call())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=work, name="read", daemon=True)
    thread.start()
    thread.join(_patience(on_loop))
    if errors:
        raise errors.pop()
    if results:
        return results.pop()
    _blocked[name] = thread
    raise _no_answer(name)


def blocked_paths() -> list[str]:
    """Return the paths whose reads were given up on and have still not returned."""
    return sorted(name for name, thread in _blocked.copy().items() if thread.is_alive())


def _look_up(path: AnyPath, call: Callable[[], T]) -> T:
    """Make a call that only reads metadata, which can block on a dead mount but not on a privacy prompt."""
    name = os.fspath(path)
    if name in _local:
        return call()
    if bounded(name, lambda: _device_of(name)) != _home_device():
        return bounded(name, call)
    if len(_local) >= _MOST_LOCAL_PATHS:
        _local.clear()
    _local.add(name)
    return call()


def _device_of(path: str) -> int | None:
    """Return the device of the path, or of the nearest folder above it that exists."""
    for candidate in (Path(path), *Path(path).parents):
        with contextlib.suppress(OSError):
            return os.stat(candidate).st_dev
    return None


def _open_regular(path: str, flags: int) -> int:
    descriptor = os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)
    mode = os.fstat(descriptor).st_mode
    if not S_ISREG(mode) and not S_ISDIR(mode):  # `open` has its own error for a folder
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    os.set_blocking(descriptor, True)
    return descriptor


def _is_on_event_loop() -> bool:
    if "asyncio" not in sys.modules:  # most commands never pay for importing it
        return False
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _patience(on_loop: bool) -> float:
    if not on_loop:
        return _THREAD_SECONDS
    if _blocked:
        return _LOOP_SECONDS_WHILE_BLOCKED
    return _LOOP_SECONDS


def _no_answer(path: str) -> TimeoutError:
    return TimeoutError(
        errno.ETIMEDOUT, "The read does not return, as behind a privacy prompt or on a dead mount", path
    )


@functools.cache
def _home_device() -> int | None:
    return _device_of(str(Home().root))
