"""Running a project's own command, such as its tests, on what an agent wrote."""

import asyncio
import contextlib
import os
import signal
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.confinement import confined, wrapper
from jarvis.core.sandbox import Sandbox
from jarvis.harness.runner import RUN_VARIABLE
from jarvis.workspace.access import with_scratch
from jarvis.workspace.folders import remove_tree
from jarvis.workspace.network import Gateway
from jarvis.workspace.variables import BASICS, PROXIES, matching

_OUTPUT_BYTES = 10_000


class _Tail(asyncio.SubprocessProtocol):
    """Keeps only the end of what a command prints, so that no amount of it fills the disk."""

    def __init__(self) -> None:
        self.output = b""
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output = (self.output + data)[-_OUTPUT_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.closed.set()

    def process_exited(self) -> None:
        self.exited.set()


async def run_check(command: str, cwd: str, sandbox: Sandbox | None) -> tuple[int, str]:
    """Run a shell command, and return its exit status and the end of its output.

    It gets no key, and no process of it is left behind.
    """
    scratch = tempfile.mkdtemp(prefix="jv-", dir="/tmp")  # short, as sockets live there
    try:
        if sandbox is None:
            return await _run(["/bin/sh", "-c", command], cwd, matching(BASICS))
        if not sandbox.variables:
            return await _run(confined(command, cwd, scratch, sandbox), cwd, matching(BASICS))
        return await _run_in_workspace(command, cwd, with_scratch(sandbox, Path(scratch)))
    finally:
        remove_tree(Path(scratch))


async def _run_in_workspace(command: str, cwd: str, sandbox: Sandbox) -> tuple[int, str]:
    variables = sandbox.variables | matching([RUN_VARIABLE])
    if sandbox.network:
        variables |= matching(PROXIES)
    else:
        variables = {name: value for name, value in variables.items() if name not in PROXIES}
    with Gateway(sandbox) as gateway:
        sandbox = replace(sandbox, readable=(*sandbox.readable, *gateway.readable))
        arguments = [*wrapper(sandbox, cwd), *gateway.prefix, "/bin/sh", "-c", command]
        return await _run(arguments, cwd, variables | gateway.variables, gateway)


async def _run(
    arguments: Sequence[str], cwd: str, variables: Mapping[str, str], gateway: Gateway | None = None
) -> tuple[int, str]:
    child, tail = await asyncio.get_running_loop().subprocess_exec(
        _Tail,
        *arguments,
        cwd=cwd,
        env=variables,
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.STDOUT,
        pass_fds=gateway.descriptors if gateway else (),
        process_group=0,
    )
    try:
        if gateway:
            await gateway.serve()
        await tail.exited.wait()
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.get_pid(), signal.SIGKILL)
        with contextlib.suppress(TimeoutError):  # a server that left the group could hold the pipe for ever
            await asyncio.wait_for(tail.closed.wait(), 1)
        child.close()
    return child.get_returncode() or 0, tail.output.decode(errors="replace")
