"""Running a function on several cores.

`multiprocessing` takes longer to import than a small history takes to read, its pools hold any number of results in
memory, and its workers outlive a parent that is killed. These stop at their next write, and wait when they are ahead.
"""

import contextlib
import marshal
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn, TypeVar

from jarvis.core.errors import JarvisError

if TYPE_CHECKING:
    import socket

Task = TypeVar("Task")

_AHEAD_BYTES = 1 << 20
_HEADER_BYTES = 8
_TASKS_PER_WORKER = 2
_MOST_WORKERS = 4  # more would only wait for the one process that writes


def in_groups(tasks: Iterable[Task], size_of: Callable[[Task], int], enough: int) -> Iterator[list[Task]]:
    """Yield the tasks in order, in groups whose sizes add up to at least `enough`."""
    group = []
    size = 0
    for task in tasks:
        group.append(task)
        size += size_of(task)
        if size >= enough:
            yield group
            group = []
            size = 0
    if group:
        yield group


def mapping(
    function: Callable[[Task], Any], tasks: Sequence[Task], parallel: bool
) -> contextlib.AbstractContextManager[Iterator[Any]]:
    """Apply a function to each task like `map`, on several cores if that is allowed and there is enough to do."""
    wanted = min(len(tasks) // _TASKS_PER_WORKER, _MOST_WORKERS)
    if parallel and wanted > 1:
        return contextlib.closing(forked_map(function, tasks, min(wanted, cores())))
    return contextlib.nullcontext(map(function, tasks))


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def forked_map(function: Callable[[Task], Any], tasks: Sequence[Task], workers: int) -> Generator[Any]:
    """Yield the results in order. They must be of built-in types, and this process must have no other threads."""
    import signal  # these are slow to import, and most scans are too small to fork
    import socket

    with contextlib.ExitStack() as cleanup:
        channels: list[BinaryIO] = []
        for worker in range(workers):
            ours, theirs = socket.socketpair()
            with ours, theirs:
                theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _AHEAD_BYTES)
                channels.append(cleanup.enter_context(ours.makefile("rb")))
                pid = os.fork()
                if pid == 0:
                    ours.close()
                    for inherited in channels:
                        inherited.close()
                    _work(function, tasks[worker::workers], theirs)
            cleanup.callback(os.waitpid, pid, 0)
            cleanup.callback(os.kill, pid, signal.SIGKILL)
        for index in range(len(tasks)):
            channel = channels[index % workers]
            size = int.from_bytes(channel.read(_HEADER_BYTES))
            data = channel.read(size)
            if not size or len(data) < size:
                raise JarvisError("A process that was reading transcripts died. Run the command again to go on.")
            yield marshal.loads(data)


def _work(function: Callable[[Task], Any], tasks: Sequence[Task], channel: "socket.socket") -> NoReturn:
    try:
        for task in tasks:
            data = marshal.dumps(function(task), 2)  # later formats spend time looking for shared objects
            channel.sendall(len(data).to_bytes(_HEADER_BYTES) + data)
    except ConnectionError:
        pass
    except Exception:
        import traceback

        traceback.print_exc()
    finally:
        os._exit(0)
