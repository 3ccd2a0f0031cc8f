"""Running a function on several cores.

`multiprocessing` takes longer to import than a small history takes to read, its pools hold any number of results in
memory, and its workers outlive a parent that is killed. These stop at their next write, and wait when they are ahead.
"""

import contextlib
import marshal
import os
import signal
import socket
import traceback
from collections.abc import Callable, Generator, Sequence
from typing import Any, BinaryIO, NoReturn, TypeVar

from jarvis.core.errors import JarvisError

Task = TypeVar("Task")

_AHEAD_BYTES = 1 << 20
_HEADER_BYTES = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def forked_map(function: Callable[[Task], Any], tasks: Sequence[Task], workers: int) -> Generator[Any]:
    """Results in order. They must be of built-in types, and the calling process must have no other threads."""
    with contextlib.ExitStack() as cleanup:
        channels: list[BinaryIO] = []
        for worker in range(workers):
            ours, theirs = socket.socketpair()
            with ours, theirs:
                channels.append(cleanup.enter_context(ours.makefile("rb")))
                if (pid := os.fork()) == 0:
                    ours.close()
                    for inherited in channels:
                        inherited.close()
                    _work(function, tasks[worker::workers], theirs)
            cleanup.callback(os.waitpid, pid, 0)
            cleanup.callback(os.kill, pid, signal.SIGKILL)
        for index in range(len(tasks)):
            channel = channels[index % workers]
            size = int.from_bytes(channel.read(_HEADER_BYTES))
            if not size or len(data := channel.read(size)) < size:
                raise JarvisError("A process that was reading transcripts died. Run the command again to go on.")
            yield marshal.loads(data)


def _work(function: Callable[[Task], Any], tasks: Sequence[Task], channel: socket.socket) -> NoReturn:
    try:
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _AHEAD_BYTES)
        for task in tasks:
            data = marshal.dumps(function(task), 2)  # later formats spend time looking for shared objects
            channel.sendall(len(data).to_bytes(_HEADER_BYTES) + data)
    except ConnectionError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
