"""A plugin's process: `python -m jarvis.plugins NAME serve|describe`, in the plugin's own folder."""

import asyncio
import os
import sys
import traceback
from contextvars import ContextVar
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import msgspec

from jarvis.alerts.model import Alert, Channel, Place
from jarvis.core.actions import Action, actions_of
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, keep_running
from jarvis.core.gate import Caller, Gate
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.jsonlines import PendingRequests
from jarvis.core.plugins import Kind
from jarvis.core.settings import SettingsFile
from jarvis.plugins.messages import LINE_BYTES, Answer, Ask, OfferedAction, Offers

_KINDS: tuple[Kind, ...] = ("actions", "channels")
_during: ContextVar[int | None] = ContextVar("during", default=None)


class PluginRuntime:
    """Loads one plugin's actions and channels, and answers the daemon's calls to them."""

    def __init__(self, name: str) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what the plugin prints goes to its log
        home = Home(Path.cwd())
        journal = Journal(home.database)
        self._context = Context(home, journal, SettingsFile(home.settings, journal.report))
        self._gate = Gate(journal, self._context.settings)
        self._features: list[Feature] = []
        self._channels: dict[str, Channel] = {}
        self._pending = PendingRequests[Answer]()
        self.offers = Offers()
        for kind in _KINDS:
            for entry in distribution(name).entry_points.select(group=f"jarvis.{kind}"):
                try:
                    if kind == "actions":
                        self._add_actions(entry.name, entry.load())
                    else:
                        self._add_channel(entry.name, entry.load())
                except Exception as error:
                    self.offers.faults.append((kind, entry.name, repr(error)))

    def send(self, message: object) -> None:
        self._out.write(msgspec.json.encode(message) + b"\n")
        self._out.flush()

    async def serve(self) -> None:
        """Answer calls until standard input is closed."""
        lines = asyncio.StreamReader(LINE_BYTES)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
        tasks = {asyncio.create_task(keep_running(each.run, self._context.journal)) for each in self._features}
        async for line in lines:
            message = msgspec.json.decode(line, type=Ask | Answer)
            if isinstance(message, Ask):
                task = asyncio.create_task(self._answer(message))
                tasks.add(task)
                task.add_done_callback(tasks.discard)
            else:
                self._pending.resolve(message.id, message)

    def _add_actions(self, entry: str, create: Any) -> None:
        feature = create(self._context, self._call_back)
        self.offers.actions[entry] = list(map(_offered, actions_of(type(feature))))
        self._gate.add([feature])
        self._features.append(feature)

    def _add_channel(self, entry: str, create: Any) -> None:
        channel = create(self._context)
        self.offers.channels[channel.name] = msgspec.convert(channel.place, Place)
        self._channels[channel.name] = channel

    async def _call_back(self, name: str, given: Any, caller: Caller) -> Any:
        """Call one of the daemon's actions. The daemon decides who the caller is, so `caller` is ignored."""
        with self._pending.open() as (number, reply):
            self.send(Ask(number, name, given, during=_during.get()))
            return (await reply).unwrapped()

    async def _answer(self, asked: Ask) -> None:
        _during.set(asked.id)
        try:
            result = await self._do(asked)
            self._context.journal.commit()
            self.send(Answer(asked.id, result))
        except JarvisError as error:
            self.send(Answer(asked.id, str(error), error.code))
        except Exception as error:
            traceback.print_exc()
            self.send(Answer(asked.id, repr(error), JarvisError.code))

    async def _do(self, asked: Ask) -> Any:
        name, _, verb = asked.name.rpartition(" ")
        if not name:
            return await self._gate.perform(asked.name, asked.given, msgspec.convert(asked.caller, Caller))
        channel = self._channels[name]
        if verb == "withdraw":
            return await channel.withdraw(asked.given)
        if not channel.is_on():
            return False
        return await channel.show(msgspec.convert(asked.given, Alert))


def _offered(declared: Action) -> OfferedAction:
    params = _schema(declared.params)
    return OfferedAction(
        name=declared.name,
        risk=declared.risk,
        summary=declared.summary,
        fields=params["properties"],
        required=params["required"],
        unaudited=declared.params.unaudited,
        result=_schema(declared.result),
    )


def _schema(shape: Any) -> dict[str, Any]:
    """Return a type's JSON Schema with its references inlined, since the daemon puts it among other schemas.

    Where a type contains itself, the schema accepts anything.
    """
    whole = msgspec.json.schema(shape)
    known = whole.pop("$defs", {})

    def inlined(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [inlined(each, within) for each in part]
        if not isinstance(part, dict):
            return part
        reference = part.get("$ref")
        if not isinstance(reference, str):
            return {key: inlined(value, within) for key, value in part.items() if key != "discriminator"}
        name = reference.rpartition("/")[2]
        if name in within:
            return {}
        return inlined(known[name], (*within, name))

    return dict(inlined(whole, ()))


async def _main(name: str, verb: str) -> None:
    runtime = PluginRuntime(name)
    if verb == "serve":
        await runtime.serve()
    else:
        runtime.send(runtime.offers)


if __name__ == "__main__":
    asyncio.run(_main(*sys.argv[1:]))
