"""Running a project's own command, such as its tests, on what an agent wrote."""

import asyncio
import contextlib
import os
import signal
import tempfile
from collections.abc import Mapping

from jarvis.core.sandbox import Sandbox
from jarvis.workspace.sandbox import confined
from jarvis.workspace.variables import BASICS, matching

_OUTPUT_BYTES = 10_000


async def run_check(
    command: str, cwd: str, sandbox: Sandbox | None, variables: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """Return the exit status and the end of the output. It gets no key, and no process of it is left behind."""
    # Output goes to a file, since a server that the check starts would hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        child = await asyncio.create_subprocess_exec(
            *(confined(command, cwd, scratch, sandbox) if sandbox else ("/bin/sh", "-c", command)),
            cwd=cwd,
            env=matching(BASICS) | dict(variables or {}),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        try:
            status = await child.wait()
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
        return status, output.read().decode(errors="replace")
