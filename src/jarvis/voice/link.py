"""The daemon's side of the audio process, which starts on first use and ends when it has been idle."""

import asyncio
import contextlib
import itertools
import os
import sys
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context
from jarvis.voice.extra import require_extra
from jarvis.voice.messages import Order, Report

_LINE_BYTES = 128 << 20
_ERRORS = {error.code: error for error in (ForbiddenError, InvalidError, NotFoundError)}


class AudioProcess:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._numbers = itertools.count(1)
        self._starting = asyncio.Lock()
        self._child: _Child | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def do(
        self, order: Order, on_news: Callable[[Report], None] | None = None, finish: asyncio.Event | None = None
    ) -> Report:
        """Return the job's last report. Cancelling this cancels the job, and setting `finish` has it wind up."""
        async with self._starting:
            if not self._child or self._child.ended:
                require_extra()
                self._child = await _Child.start(os.fspath(self._context.home.root))
        child, number, reports = self._child, next(self._numbers), asyncio.Queue[Report]()
        child.jobs[number] = reports
        child.send(replace(order, id=number, settings=self._context.settings.current()))
        finisher = asyncio.create_task(child.send_when(finish, Order(id=number, do="finish"))) if finish else None
        try:
            while not (report := await reports.get()).done:
                on_news(report) if on_news else None
        finally:
            finisher.cancel() if finisher else None
            child.send(Order(id=number, do="cancel"))
            del child.jobs[number]
            self._end_when_idle(child)
        if report.error:
            raise _ERRORS.get(report.code, JarvisError)(report.error)
        return report

    def tell(self, order: Order) -> None:
        """Add to the order of a job that is running."""
        if self._child:
            self._child.send(order)

    async def close(self) -> None:
        if self._child:
            self._child.end()
            await self._child.reader

    def _end_when_idle(self, child: "_Child") -> None:
        if self._idle:
            self._idle.cancel()
        seconds = self._context.settings.current().voice.idle_seconds
        self._idle = asyncio.get_running_loop().call_later(seconds, lambda: None if child.jobs else child.end())


class _Child:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self.jobs: dict[int, asyncio.Queue[Report]] = {}
        self.ended = False
        self.reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, home: str) -> "_Child":
        command, pipe = (sys.executable, "-P", "-m", "jarvis.voice.audio", home), asyncio.subprocess.PIPE
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        return cls(
            await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, limit=_LINE_BYTES
            )
        )

    def send(self, order: Order) -> None:
        if self._process.stdin and not self.ended:
            self._process.stdin.write(msgspec.json.encode(order) + b"\n")

    async def send_when(self, signal: asyncio.Event, order: Order) -> None:
        await signal.wait()
        self.send(order)

    def end(self) -> None:
        self.ended = True
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()

    async def _read(self) -> None:
        assert self._process.stdout
        complaint = asyncio.create_task(self._last_complaint())
        while (line := await self._process.stdout.readline()).endswith(b"\n"):
            report = msgspec.json.decode(line, type=Report)
            if reports := self.jobs.get(report.id):
                reports.put_nowait(report)
        self.ended = True
        error = f"The audio process ended with status {await self._process.wait()}. {await complaint}".strip()
        for reports in self.jobs.values():
            reports.put_nowait(Report(done=True, error=error))

    async def _last_complaint(self) -> str:
        assert self._process.stderr
        kept = b""
        while chunk := await self._process.stderr.read(1 << 16):
            kept = (kept + chunk)[-300:]
        return kept.decode(errors="replace").strip().rpartition("\n")[2]
