"""The engine's link to the daemon that started it."""

import asyncio
import contextlib
import os
import sys
from collections import defaultdict

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.jsonlines import LINE_BYTES
from jarvis.core.settings import Settings, SettingsFile
from jarvis.fleet.jobs.protocol import Direction, Directions, Finished, Launch, ToDaemon
from jarvis.runs.model import Run


class DaemonLink:
    home: Home

    def __init__(self) -> None:
        self.directions: dict[str, Direction] = {}
        """The daemon's latest, for its own jobs."""
        self.stop_requests: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        """For each job, an event that is set once the job is to stop."""
        self._runs: dict[str, asyncio.Future[Finished]] = {}

    async def connect(self, home: Home) -> asyncio.StreamReader:
        """Take over the standard output for messages, and return the stream of the daemon's."""
        self.home = home
        self._settings = SettingsFile(home.settings, lambda _: None)
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # a library that prints must not break into the conversation
        reader = asyncio.StreamReader(limit=LINE_BYTES)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        return reader

    def settings(self) -> Settings:
        return self._settings.current()

    def send(self, message: ToDaemon) -> None:
        with contextlib.suppress(BrokenPipeError):  # the input is about to close too
            self._output.write(msgspec.json.encode(message) + b"\n")
            self._output.flush()

    async def run(self, launch: Launch) -> Run | None:
        """Have the daemon start a run, and return that once it has finished. Return None if it was not started."""
        self._runs[launch.id] = asyncio.get_running_loop().create_future()
        self.send(launch)
        finished = await self._runs[launch.id]
        if finished.error:
            raise JarvisError(finished.error)
        return finished.run

    def on_finished(self, finished: Finished) -> None:
        if finished.id in self._runs:
            self._runs.pop(finished.id).set_result(finished)

    def on_directions(self, directions: Directions) -> None:
        self.directions = directions.by_job
        for job_id, direction in directions.by_job.items():
            if direction == "stop":
                self.stop_requests[job_id].set()


daemon = DaemonLink()
"""DBOS calls workflows as plain functions, so what they share is held at module level."""
