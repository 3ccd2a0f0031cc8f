"""The daemon's side of the router's process, which starts on first use and ends when it has been idle."""

import asyncio
import contextlib
import os
import sys

import msgspec

from jarvis.assistant.router.intent import Intent, Utterance
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.voice.shelf import Shelf

_ANSWER_SECONDS = 30


def model_folder(shelf: Shelf) -> str | None:
    with contextlib.suppress(JarvisError):
        return str(shelf.folder(shelf.require(shelf.named("router"))))
    return None


class RouterProcess:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._child: asyncio.subprocess.Process | None = None
        self._one_at_a_time = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def route(self, text: str, names: tuple[str, ...]) -> Intent:
        """If the router fails, that is reported and the brain gets the utterance."""
        settings = self._context.settings.current()
        asked = Utterance(text, names, model_folder(Shelf(self._context.home, settings)))
        async with self._one_at_a_time:
            if self._idle:
                self._idle.cancel()
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    intent, warning = await self._exchange(asked)
            except (OSError, ValueError) as error:
                self._end()
                intent, warning = Intent(), f"The router failed, so the brain was asked: {error!r}"
            self._idle = asyncio.get_running_loop().call_later(settings.voice.idle_seconds, self._end)
        if warning:
            self._context.journal.report(warning)
            self._context.journal.commit()
        return intent

    async def close(self) -> None:
        if child := self._child:
            self._end()
            await child.wait()

    async def _exchange(self, asked: Utterance) -> tuple[Intent, str | None]:
        if not self._child or self._child.returncode is not None:
            pipe, env = asyncio.subprocess.PIPE, os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            command = (sys.executable, "-P", "-m", "jarvis.assistant.router")
            self._child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, env=env)
        assert self._child.stdin
        assert self._child.stdout
        self._child.stdin.write(msgspec.json.encode(asked) + b"\n")
        return msgspec.json.decode(await self._child.stdout.readline(), type=tuple[Intent, str | None])

    def _end(self) -> None:
        if self._child:
            with contextlib.suppress(ProcessLookupError):
                self._child.kill()
        self._child = None
