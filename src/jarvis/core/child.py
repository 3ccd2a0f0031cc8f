"""Heavy work in a short-lived child, so that the daemon stays small and never waits."""

import asyncio
import contextlib
import os
import sys
from typing import TypeVar

import msgspec

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context

T = TypeVar("T")

_REFRESH_SECONDS = 4 * 3600
_ERRORS = {error.status: error for error in (InvalidError, NotFoundError)}


class Child:
    """Runs `python -m MODULE HOME`, one at a time. The module refreshes its store, then answers what is on stdin."""

    def __init__(self, context: Context, module: str) -> None:
        self._journal = context.journal
        self._command = (sys.executable, "-P", "-m", module, os.fspath(context.home.root))
        self._one_at_a_time = asyncio.Lock()

    async def keep_fresh(self, store: str, first_after: float) -> None:
        """Keep the store ahead of the harnesses, which delete old transcripts."""
        await asyncio.sleep(first_after)
        while True:
            try:
                await self._run(b"")
            except JarvisError as error:
                self._journal.report(f"The {store} was not brought up to date. {error}")
                self._journal.commit()
            await asyncio.sleep(_REFRESH_SECONDS)

    async def ask(self, query: object, result: type[T]) -> T:
        return msgspec.json.decode(await self._run(msgspec.json.encode(query)), type=result)

    async def _run(self, query: bytes) -> bytes:
        """A thread running `commands.run` could not be cancelled, and would hold up the daemon's exit."""
        pipe = asyncio.subprocess.PIPE
        async with self._one_at_a_time:
            child = await asyncio.create_subprocess_exec(*self._command, stdin=pipe, stdout=pipe, stderr=pipe)
            try:
                output, complaint = await child.communicate(query)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
        if child.returncode:
            reason = complaint.decode(errors="replace").strip()[-500:] or f"It ended with status {child.returncode}."
            raise _ERRORS.get(child.returncode, JarvisError)(reason)
        return output
