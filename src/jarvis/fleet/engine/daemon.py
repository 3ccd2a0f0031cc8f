"""The engine's way to the daemon that started it."""

import asyncio
import contextlib
import os
import sys
from collections import defaultdict

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings import Settings, SettingsFile
from jarvis.fleet.jobs.protocol import Finished, Launch, ToDaemon
from jarvis.runs.model import Run


class Parent:
    home: Home

    async def connect(self, home: Home) -> asyncio.StreamReader:
        self.home = home
        self._settings = SettingsFile(home.settings, lambda _: None)
        self._runs: dict[str, asyncio.Future[Finished]] = {}
        self.called_off: set[str] = set()
        self.stop_requests: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # a library that prints must not break into the conversation
        reader = asyncio.StreamReader(limit=256 << 20)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        return reader

    def settings(self) -> Settings:
        return self._settings.current()

    def tell(self, message: ToDaemon) -> None:
        with contextlib.suppress(BrokenPipeError):  # the input is about to close too
            self._output.write(msgspec.json.encode(message) + b"\n")
            self._output.flush()

    async def run(self, launch: Launch) -> Run | None:
        self._runs[launch.id] = asyncio.get_running_loop().create_future()
        self.tell(launch)
        if (finished := await self._runs[launch.id]).error:
            raise JarvisError(finished.error)
        return finished.run

    def hear(self, finished: Finished) -> None:
        if answer := self._runs.pop(finished.id, None):
            answer.set_result(finished)


parent = Parent()
