"""The daemon's side of the router's process, which starts on first use and ends when it has been idle."""

import asyncio
import contextlib
import os

from jarvis.assistant.router.intent import Intent, Utterance
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.jsonlines import ChildError, JsonLinesProcess, python_module
from jarvis.voice.model_store import ModelStore

_ANSWER_SECONDS = 30


def model_folder(models: ModelStore) -> str | None:
    """Return the folder of the router's model, or None if it is not downloaded."""
    with contextlib.suppress(JarvisError):
        return str(models.folder(models.require(models.named("router"))))
    return None


class RouterProcess:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._child: JsonLinesProcess | None = None
        self._one_at_a_time = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def route(self, text: str, names: tuple[str, ...]) -> Intent:
        """Return the intent of an utterance. If the router fails, that is reported and the brain gets the utterance."""
        settings = self._context.settings.current()
        asked = Utterance(text, names, model_folder(ModelStore(self._context.home, settings)))
        async with self._one_at_a_time:
            if self._idle:
                self._idle.cancel()
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    intent, warning = await self._exchange(asked)
            except (ChildError, TimeoutError) as error:
                await self.close()
                intent = Intent()
                warning = f"The router failed, so the brain was asked: {error!r}"
            if self._child:
                self._idle = asyncio.get_running_loop().call_later(settings.voice.idle_seconds, self._child.kill)
        if warning:
            self._context.journal.report(warning)
            self._context.journal.commit()
        return intent

    async def close(self) -> None:
        if self._child:
            await self._child.stop()

    async def _exchange(self, asked: Utterance) -> tuple[Intent, str | None]:
        if not self._child or not self._child.is_running:
            await self.close()
            command = python_module("jarvis.assistant.router")
            env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._child = await JsonLinesProcess.start("The router", command, env=env)
        self._child.send(asked)
        answer: tuple[Intent, str | None] = await self._child.receive(tuple[Intent, str | None])
        return answer
