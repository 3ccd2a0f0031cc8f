"""Queries that run in a short-lived child process, so that the daemon stays small and never blocks."""

import asyncio
from typing import TypeVar, cast

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context
from jarvis.core.jsonlines import ChildEndedError, JsonLinesProcess, python_module

T = TypeVar("T")

_REFRESH_SECONDS = 4 * 3600
_LINGER_SECONDS = 15
_MESSAGE_CHARACTERS = 500


class Child:
    """Runs `python -m MODULE HOME`, one query at a time. The module answers each line of stdin with one line.

    The process lingers after an answer, since queries come in bursts and starting it takes longer than most of them.
    """

    def __init__(self, context: Context, module: str) -> None:
        self._journal = context.journal
        self._name = f"The process {module}"
        self._command = python_module(module, context.home.root)
        self._one_at_a_time = asyncio.Lock()
        self._idle: JsonLinesProcess | None = None
        self._lingering: asyncio.Task[None] | None = None

    async def keep_fresh(self, store: str, first_after: float) -> None:
        """Refresh the store every few hours, so that it has read each transcript before its harness deletes it."""
        await asyncio.sleep(first_after)
        while True:
            try:
                await self.ask(None, object, once=True)
            except JarvisError as error:
                self._journal.report(f"The {store} was not brought up to date. {error}")
                self._journal.commit()
            await asyncio.sleep(_REFRESH_SECONDS)

    async def ask(self, query: object, result: type[T], *, once: bool = False) -> T:
        """Send a query and return its answer. With `once`, the query gets a process of its own, which ends with it."""
        async with self._one_at_a_time:
            child = None
            if not once:
                child = self._take_idle()
            if not child:
                child = await JsonLinesProcess.start(self._name, self._command)
            try:
                child.send(query)
                answer = await child.receive(result)
            except ChildEndedError as ended:
                raise _error_for(ended) from None
            except BaseException:
                await child.stop()
                raise
            if once:
                await child.stop()
            else:
                self._idle = child
                self._lingering = asyncio.create_task(self._linger(child))
        return cast(T, answer)

    def _take_idle(self) -> JsonLinesProcess | None:
        child = self._idle
        if not child or not child.is_running:
            return None
        self._idle = None
        if self._lingering:
            self._lingering.cancel()
        return child

    async def _linger(self, child: JsonLinesProcess) -> None:
        try:
            await asyncio.sleep(_LINGER_SECONDS)
        finally:  # also as the daemon stops
            if self._idle is child:
                self._idle = None
                await child.stop()


def _error_for(ended: ChildEndedError) -> JarvisError:
    """Return the error that the module reported through its exit status and its standard error."""
    if not ended.stderr:
        return ended
    message = ended.stderr[-_MESSAGE_CHARACTERS:]
    for kind in (InvalidError, NotFoundError):
        if ended.exit_status == kind.status:
            return kind(message)
    return JarvisError(message)
