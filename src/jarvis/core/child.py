"""Heavy work in a short-lived child, so that the daemon stays small and never waits."""

import asyncio
import contextlib
import os
import sys
from asyncio.subprocess import PIPE, Process
from typing import TypeVar

import msgspec

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context

T = TypeVar("T")

_REFRESH_SECONDS = 4 * 3600
_LINGER_SECONDS = 15
_ANSWER_BYTES = 1 << 30
_ERRORS = {error.status: error for error in (InvalidError, NotFoundError)}


class Child:
    """Runs `python -m MODULE HOME`, one query at a time. The module answers each line of stdin with one line.

    It lingers after an answer, since queries come in bursts and its start takes longer than most of them.
    """

    def __init__(self, context: Context, module: str) -> None:
        self._journal = context.journal
        self._command = (sys.executable, "-P", "-m", module, os.fspath(context.home.root))
        self._one_at_a_time = asyncio.Lock()
        self._idle: Process | None = None
        self._lingering: asyncio.Task[None] | None = None

    async def keep_fresh(self, store: str, first_after: float) -> None:
        """Keep the store ahead of the harnesses, which delete old transcripts."""
        await asyncio.sleep(first_after)
        while True:
            try:
                await self.ask(None, object, once=True)
            except JarvisError as error:
                self._journal.report(f"The {store} was not brought up to date. {error}")
                self._journal.commit()
            await asyncio.sleep(_REFRESH_SECONDS)

    async def ask(self, query: object, result: type[T], *, once: bool = False) -> T:
        """With `once`, the query gets a child of its own, which ends with it."""
        line = msgspec.json.encode(query) + b"\n"
        async with self._one_at_a_time:
            child = (None if once else self._take_idle()) or await asyncio.create_subprocess_exec(
                *self._command, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=_ANSWER_BYTES
            )
            try:
                answer = await _exchange(child, line)
            except BaseException:
                await _end(child)
                raise
            if once:
                await _end(child)
            else:
                self._idle, self._lingering = child, asyncio.create_task(self._linger(child))
        return msgspec.json.decode(answer, type=result)

    def _take_idle(self) -> Process | None:
        child, self._idle = self._idle, None
        if self._lingering and child:
            self._lingering.cancel()
        return child if child and child.returncode is None else None

    async def _linger(self, child: Process) -> None:
        try:
            await asyncio.sleep(_LINGER_SECONDS)
        finally:  # also as the daemon stops
            if self._idle is child:
                self._idle = None
                await _end(child)


async def _exchange(child: Process, line: bytes) -> bytes:
    assert child.stdin and child.stdout and child.stderr  # noqa: PT018
    child.stdin.write(line)
    if (answer := await child.stdout.readline()).endswith(b"\n"):
        return answer
    complaint, status = (await child.stderr.read()).decode(errors="replace"), await child.wait()
    raise _ERRORS.get(status, JarvisError)(complaint.strip()[-500:] or f"It ended with status {status}.")


async def _end(child: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        child.kill()
    await child.wait()
