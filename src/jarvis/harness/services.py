"""Lets a sandboxed command connect to the local services that its project names, such as a database.

On Linux each command has a loopback of its own. There, socat listens on the service's port and passes each connection
over a Unix socket to the run's supervisor, which connects to the real port. On macOS the loopback is the machine's.
"""

import asyncio
import contextlib
import functools
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from jarvis.core.errors import JarvisError

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_BACKLOG = 1024  # a package manager opens many connections at once
_CHUNK_BYTES = 1 << 16
_LISTENERS = ("TCP4-LISTEN:{},bind=127.0.0.1", "TCP6-LISTEN:{},bind=[::1]")


class Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


def relays(ports: Iterable[int]) -> dict[int, Handler]:
    """Return a handler for each port, which passes a connection on to the same port of this machine."""
    return {port: functools.partial(_relay, port) for port in ports}


@contextlib.asynccontextmanager
async def bridged(handlers: Mapping[int, Handler], folder: Path) -> AsyncIterator[list[str]]:
    """Serve a socket in the folder for each port. Yield the shell lines that open those ports inside the sandbox."""
    if sys.platform != "linux" or not handlers:
        yield []
        return
    socat = shutil.which("socat", path="/usr/bin:/bin") or shutil.which("socat")
    if not socat:
        raise JarvisError("Package registries and local services cannot be reached from the sandbox. Install socat.")
    lines = []
    with contextlib.ExitStack() as servers:
        for port, handler in handlers.items():
            path = folder / f"{port}.sock"
            server = await asyncio.start_unix_server(handler, path, backlog=_BACKLOG)
            servers.callback(server.close)
            lines += [_listening_line(socat, listener.format(port), path) for listener in _LISTENERS]
        yield lines


async def splice(one: Connection, other: Connection) -> None:
    """Pass on what each side sends until both have finished."""
    await asyncio.gather(copy(one.reader, other.writer), copy(other.reader, one.writer))


async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(_CHUNK_BYTES):
        writer.write(chunk)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()
    else:  # TLS cannot be half closed
        writer.close()


def _listening_line(socat: str, listener: str, path: Path) -> str:
    """Return a line that starts socat and goes on once it listens, or has failed to."""
    addresses = (f"{listener},fork,reuseaddr,nodelay,backlog={_BACKLOG}", f"UNIX-CONNECT:{path}")
    command = shlex.join([socat, "-d", "-d", "-t", "3600", *addresses])
    wait = "while read -r line; do case $line in *'listening on'*) break;; esac; done"
    return f"( {command} </dev/null 2>&1 >/dev/null & ) | ( {wait} )"


async def _relay(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        service = Connection(*await asyncio.open_connection("localhost", port))
        with contextlib.closing(service.writer):
            await splice(Connection(reader, writer), service)
