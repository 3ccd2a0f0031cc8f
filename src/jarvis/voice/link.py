"""The daemon's side of the audio process, which starts on first use and ends when it has been idle."""

import asyncio
import itertools
import os
from collections.abc import Callable

from msgspec.structs import replace

from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context
from jarvis.core.jsonlines import ChildError, JsonLinesProcess, python_module
from jarvis.voice.extra import require_extra
from jarvis.voice.messages import JobReport, JobRequest

_ERRORS = {error.code: error for error in (ForbiddenError, InvalidError, NotFoundError)}


class AudioProcess:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._numbers = itertools.count(1)
        self._starting = asyncio.Lock()
        self._connection: _Connection | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def do(
        self,
        request: JobRequest,
        on_report: Callable[[JobReport], None] | None = None,
        finish: asyncio.Event | None = None,
    ) -> JobReport:
        """Run a job and return its last report. Cancelling this cancels the job, and setting `finish` winds it up."""
        connection = await self._connect()
        number = next(self._numbers)
        reports = asyncio.Queue[JobReport]()
        connection.jobs[number] = reports
        connection.child.send(replace(request, id=number, settings=self._context.settings.current()))
        finisher = None
        if finish:
            finisher = asyncio.create_task(connection.send_when(finish, JobRequest(id=number, do="finish")))
        try:
            while not (report := await reports.get()).done:
                if on_report:
                    on_report(report)
        finally:
            if finisher:
                finisher.cancel()
            connection.child.send(JobRequest(id=number, do="cancel"))
            del connection.jobs[number]
            self._end_when_idle(connection)
        if report.error:
            raise _ERRORS.get(report.code, JarvisError)(report.error)
        return report

    def tell(self, request: JobRequest) -> None:
        """Send an amendment to a job that is running."""
        if self._connection:
            self._connection.child.send(request)

    async def close(self) -> None:
        if self._connection:
            self._connection.child.kill()
            await self._connection.reader

    async def _connect(self) -> "_Connection":
        async with self._starting:
            if not self._connection or not self._connection.child.is_running:
                require_extra()
                command = python_module("jarvis.voice.audio", self._context.home.root)
                env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
                self._connection = _Connection(await JsonLinesProcess.start("The audio process", command, env=env))
            return self._connection

    def _end_when_idle(self, connection: "_Connection") -> None:
        if self._idle:
            self._idle.cancel()
        seconds = self._context.settings.current().voice.idle_seconds
        self._idle = asyncio.get_running_loop().call_later(seconds, connection.end_if_idle)


class _Connection:
    """One life of the audio process. It hands each report to the job that it is for."""

    def __init__(self, child: JsonLinesProcess) -> None:
        self.child = child
        self.jobs: dict[int, asyncio.Queue[JobReport]] = {}
        self.reader = asyncio.create_task(self._read())

    async def send_when(self, signal: asyncio.Event, request: JobRequest) -> None:
        await signal.wait()
        self.child.send(request)

    def end_if_idle(self) -> None:
        if not self.jobs:
            self.child.kill()

    async def _read(self) -> None:
        try:
            while True:
                report = await self.child.receive(JobReport)
                if report.id in self.jobs:
                    self.jobs[report.id].put_nowait(report)
        except ChildError as error:
            await self.child.stop()
            for reports in self.jobs.values():
                reports.put_nowait(JobReport(done=True, error=str(error)))
