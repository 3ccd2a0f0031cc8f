"""The daemon's end of a plugin's process, which starts on first use and ends when it has been idle."""

import asyncio
import contextlib
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.jsonlines import ChildError, JsonLinesProcess, PendingRequests
from jarvis.core.plugins import Admitted
from jarvis.plugins.confinement import start_of
from jarvis.plugins.messages import LINE_BYTES, Answer, Ask

IDLE_SECONDS = 60
ANSWER_SECONDS = 120
_EXIT_SECONDS = 2
_CALLS_AT_ONCE = 64


class PluginProcess(Feature):
    def __init__(self, context: Context, plugin: Admitted, run_action: RunAction) -> None:
        super().__init__(context)
        assert plugin.manifest
        self._plugin = plugin
        self._run_action = run_action
        self._itself = Caller("user", f"plugin {plugin.name}", only=plugin.manifest.calls)
        self._pending = PendingRequests[Answer]()
        self._callers: dict[int, Caller] = {}
        """Who made each pending request."""
        self._unsent: list[Ask | Answer] = []
        self._changed = asyncio.Event()
        self._stuck = False

    async def ask(self, name: str, given: Any, caller: Caller | None = None) -> Any:
        """Call one of the plugin's actions or channels, and return its result."""
        with self._pending.open() as (number, reply):
            self._callers[number] = caller or self._itself
            try:
                self._send(Ask(number, name, given, caller))
                answer = await asyncio.wait_for(reply, ANSWER_SECONDS)
            except TimeoutError:
                self._stuck = True
                raise JarvisError(f"The plugin {self._plugin.name} did not answer in {ANSWER_SECONDS:g} s.") from None
            finally:
                del self._callers[number]
                self._changed.set()
        return answer.unwrapped()

    async def run(self) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            if self._unsent:
                try:
                    await self._run_process()
                except (JarvisError, OSError) as error:
                    self._unsent.clear()
                    self._pending.fail_all(f"The plugin {self._plugin.name} failed. {error}")

    async def _run_process(self) -> None:
        """Start the process and feed it until it has been idle. Raise JarvisError if it ends or hangs before that."""
        start = await asyncio.to_thread(start_of, self._plugin, self.context.home, "serve")
        with start.open_log() as log:
            child = await JsonLinesProcess.start(
                "Its process", start.argv, cwd=start.cwd, env=start.env, log=log, own_group=True, line_bytes=LINE_BYTES
            )
        self._stuck = False
        listening = asyncio.create_task(self._listen(child))
        listening.add_done_callback(lambda _: self._changed.set())
        try:
            while not listening.done() and not self._stuck:
                for message in self._unsent:
                    child.send(message)
                self._unsent.clear()
                self._changed.clear()
                await pause_for(self._changed, None if self._pending else IDLE_SECONDS)
                if not self._changed.is_set():
                    return
            raise JarvisError(f"Its process ended. See {start.log}.")
        finally:
            listening.cancel()
            await child.stop(_EXIT_SECONDS)

    async def _listen(self, child: JsonLinesProcess) -> None:
        """Handle the process's messages until it ends, or writes something that is not a message."""
        calls: set[asyncio.Task[None]] = set()
        try:
            with contextlib.suppress(ChildError):
                async for message in child.messages(Ask | Answer):
                    if isinstance(message, Answer):
                        self._pending.resolve(message.id, message)
                    elif len(calls) >= _CALLS_AT_ONCE:
                        self._send(Answer(message.id, f"{_CALLS_AT_ONCE} calls are under way.", JarvisError.code))
                    else:
                        call = asyncio.create_task(self._call_back(message, self._caller_of(message)))
                        calls.add(call)
                        call.add_done_callback(calls.discard)
        finally:
            for call in calls:
                call.cancel()

    def _caller_of(self, asked: Ask) -> Caller:
        """Return the rights for a call from the plugin: those of whoever it is answering, or else an agent's."""
        outer = Caller("agent", "")
        if asked.during in self._callers:
            outer = self._callers[asked.during]
        return Caller(outer.role, self._itself.via, outer.run, self._itself.only)

    async def _call_back(self, asked: Ask, caller: Caller) -> None:
        try:
            # An action is never cut off halfway, though the plugin may be gone by its end.
            result = await asyncio.shield(self._run_action(asked.name, asked.given, caller))
            self._send(Answer(asked.id, result))
        except JarvisError as error:
            self._send(Answer(asked.id, str(error), error.code))
        except Exception as error:
            self._send(Answer(asked.id, repr(error), JarvisError.code))
        self.context.journal.commit()

    def _send(self, message: Ask | Answer) -> None:
        self._unsent.append(message)
        self._changed.set()
