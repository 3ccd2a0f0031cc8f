"""Starts programs for a confined agent: its shells in the sandbox for commands, and its MCP servers outside both.

The two sandboxes stand side by side, because Seatbelt cannot nest.
"""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jarvis.harness.confined import stand_in
from jarvis.harness.runner import Job, Reporter

SHELLS = ("bash", "sh", "dash", "zsh")

_REQUEST_BYTES = 8 << 20
_COMMAND_SECONDS = 600
_NOT_STARTED = 126


class Shell(NamedTuple):
    """How a command is started in its sandbox."""

    prefix: list[str]
    prologue: str
    variables: dict[str, str]
    unwrap: Callable[[str], str]


class _Request(msgspec.Struct):
    name: str
    arguments: list[str]
    cwd: str
    is_server: bool


class Relay:
    """Writes the stand-ins to `folder`, and serves them on a socket in `temporary`, which only the agent can see."""

    def __init__(self, job: Job, reporter: Reporter, shell: Shell, folder: Path, temporary: Path) -> None:
        self._job = job
        self._reporter = reporter
        self._shell = shell
        self._socket = temporary / "relay"
        self._tasks: set[asyncio.Task[None]] = set()
        self.folder = folder
        self.commands = 0
        """How many commands it has started."""
        self.own_shells: dict[str, str] = {}
        """The real shells by name, as the agent sees them. Until this is cleared, it runs its own scripts in those."""
        self._write_stand_ins()

    def servers(self) -> dict[str, Any]:
        """Return the job's MCP servers, with a stand-in for each that is a command."""
        servers = dict(self._job.mcp_servers)
        for name, server in servers.items():
            if "command" in server:
                servers[name] = {"command": str(self.folder / "servers" / "start"), "args": [name]}
        return servers

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        with socket.create_server(str(self._socket), family=socket.AF_UNIX) as listener:
            listener.setblocking(False)
            self._tasks.add(asyncio.create_task(self._accept(listener)))
            try:
                yield
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def _write_stand_ins(self) -> None:
        source = Path(stand_in.__file__).read_text("utf-8").replace('"@SOCKET@"', json.dumps(str(self._socket)))
        python = self.folder / "python"  # a link, as the first line of a script cannot hold a space
        python.symlink_to(os.path.realpath(sys.executable))
        for name in (*(f"bin/{shell}" for shell in SHELLS), "servers/start"):
            path = self.folder / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"#!{python} -IS\n{source}", "utf-8")
            path.chmod(0o700)

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            task = asyncio.create_task(self._serve(connection))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: socket.socket) -> None:
        with contextlib.ExitStack() as stack, contextlib.suppress(OSError, ValueError):
            stack.enter_context(connection)
            streams = await _receive_streams(connection)
            for descriptor in streams:
                stack.callback(os.close, descriptor)
            reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_REQUEST_BYTES)
            stack.callback(writer.close)
            request = msgspec.json.decode(await reader.readline(), type=_Request)
            answer: dict[str, str | int]
            if not request.is_server and request.name in self.own_shells:
                answer = {"run": self.own_shells[request.name]}
            else:
                answer = {"status": await self._run(request, streams, reader)}
            writer.write(msgspec.json.encode(answer) + b"\n")
            await writer.drain()

    async def _run(self, request: _Request, streams: list[int], caller: asyncio.StreamReader) -> int:
        """Run what was asked for and return its status. It is killed when its stand-in is."""
        stdin, stdout, stderr = streams
        try:
            command, cwd, variables = self._program_for(request)
            process = await asyncio.create_subprocess_exec(
                *command, cwd=cwd, env=variables, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
            )
        except (OSError, LookupError) as error:
            os.write(stderr, f"Jarvis cannot start {request.name}: {error}\n".encode(errors="replace"))
            return _NOT_STARTED
        waits = [asyncio.ensure_future(process.wait()), asyncio.ensure_future(caller.read())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            waits[1].cancel()
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        status = await process.wait()
        if status < 0:
            return 128 - status
        return status

    def _program_for(self, request: _Request) -> tuple[list[str], str, dict[str, str]]:
        """Return the command, folder and variables. Of a server, the agent chooses only the name."""
        job = self._job
        if request.is_server:
            server = job.mcp_servers[request.arguments[0]]
            folder = job.trusted_project or job.cwd  # a worker may have changed the scripts in its own tree
            return [server["command"], *server.get("args", [])], folder, os.environ | server.get("env", {})
        self.commands += 1
        self._reporter.expect_silence(_COMMAND_SECONDS)
        bash = real_shell("bash") or "/bin/sh"
        program = bash
        if request.name in SHELLS:
            program = real_shell(request.name) or bash
        script = f'{self._shell.prologue}\ncd {shlex.quote(request.cwd)} || exit\nexec "$@"'
        arguments = map(self._shell.unwrap, request.arguments)
        command = [*self._shell.prefix, bash, "--norc", "-c", script, "sh", program, *arguments]
        return command, job.cwd, self._shell.variables


def real_shell(name: str) -> str | None:
    """Return the system's shell of this name. The user's PATH is searched only where the system has no such folders."""
    return shutil.which(name, path=os.defpath) or shutil.which(name)


async def _receive_streams(connection: socket.socket) -> list[int]:
    loop = asyncio.get_running_loop()
    is_readable = asyncio.Event()
    loop.add_reader(connection, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(connection)
    return socket.recv_fds(connection, 1, 3)[1]
