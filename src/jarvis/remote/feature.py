"""Actions that add and remove machines, and the passing on of calls that name their sessions."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from jarvis.core.actions import Action, Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Gate
from jarvis.core.records import Records
from jarvis.harness.model import Session
from jarvis.remote.link import Link
from jarvis.remote.mirror import Mirror
from jarvis.sessions.sources import notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

_CONNECT_SECONDS = 35
_FIRST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 30
_NOTIFY_AFTER_SECONDS = 120
# They lead to a terminal, or return a command that the caller would run on this machine.
_NAMING_FIELDS = {"sessions": "session", "review": "name"}
_ONLY_THERE = ("sessions.jump", "sessions.reopen", "sessions.handoff")


class OneHost(Params, frozen=True):
    host: Annotated[
        str, Meta(pattern=r"\A\w[\w.@-]*\Z", max_length=200, description="As `ssh` takes it. Ports go in its config.")
    ]


class AddHost(OneHost, frozen=True):
    program: Annotated[str, Meta(description="The path of `jarvis` there, if it is in no usual place.")] = "jarvis"


class Remote(Struct, frozen=True):
    host: str
    connected: bool
    sessions: int
    problem: str | None


class Remotes(Feature):
    def __init__(self, context: Context, tracker: Tracker, gate: Gate) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._programs = Records(context.journal, "remote", str)
        self._mirrors: dict[str, Mirror] = {}
        self._problems: dict[str, str | None] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()
        gate.forward(self._pass_on)

    @action("remote.list", "read")
    async def remotes(self, params: Params) -> list[Remote]:
        """List the machines that are followed, and the state of each link."""
        problems = {host: self._problems.get(host, "It is connecting.") for host in self._mirrors}
        return [
            Remote(host, not problem, len(self._mirrors[host].sessions()), problem)
            for host, problem in problems.items()
        ]

    @action("remote.add", "private")
    async def add(self, params: AddHost) -> list[Remote]:
        """Follow the Jarvis on another machine. SSH must get in without asking anything."""
        host = params.host
        if host in self._mirrors:
            raise InvalidError(f"{host} has been added already.")
        self._follow(host, params.program)
        deadline = time.monotonic() + _CONNECT_SECONDS
        while host not in self._problems and time.monotonic() < deadline:
            self._changed.clear()
            await pause_for(self._changed, 1)
        problem = self._problems.get(host, "It did not answer.")
        if problem:
            await self._drop(host)
            raise JarvisError(f"{host} was not added. {problem}")
        self._programs.put(host, params.program)
        self.context.journal.commit()
        return await self.remotes(params)

    @action("remote.remove", "private")
    async def remove(self, params: OneHost) -> list[Remote]:
        """Stop following a machine."""
        if self._programs.delete(params.host) is None:
            raise NotFoundError(f"{params.host} has not been added. See `jarvis remote`.")
        await self._drop(params.host)
        return await self.remotes(params)

    async def run(self) -> None:
        try:
            for host, program in self._programs.items():
                self._follow(host, program)
            await asyncio.Future()
        finally:
            for host in list(self._mirrors):
                await self._drop(host)

    def _follow(self, host: str, program: str) -> None:
        mirror = Mirror(host, Link(host, program), self.context.journal, self._tracker)
        self._mirrors[host] = mirror
        self._tracker.sources.append(mirror)
        self._tasks[host] = asyncio.create_task(self._keep_connected(mirror))

    async def _drop(self, host: str) -> None:
        mirror = self._mirrors.pop(host)
        task = self._tasks.pop(host)
        task.cancel()
        await asyncio.wait([task])
        mirror.forget()
        for _, item in mirror.entries():
            mirror.withdraw(item.id)
        self._tracker.sources.remove(mirror)
        self._problems.pop(host, None)
        self.context.journal.commit()

    async def _keep_connected(self, mirror: Mirror) -> None:
        """Reconnect whenever the link drops, and put a notice in the inbox once it has been down for a while."""
        host = mirror.host
        pause = _FIRST_PAUSE_SECONDS
        up_at = time.monotonic()
        has_notified = False
        lost = notice(
            "down", f"The link to {host} is down, so its requests do not show here. See `jarvis remote`.", failed=True
        )
        item = item_of(Open(lost, time.time()), host, "remote", host, None)

        def hear(event: dict[str, Any]) -> None:
            with contextlib.suppress(LookupError, TypeError):
                mirror.hear(event)
                mirror.withdraw(item.id)
                self._problems[host] = None
            self._changed.set()
            self.context.journal.commit()

        while True:
            problem = await mirror.link.hold(hear)
            was_connected = host in self._problems and self._problems[host] is None
            if was_connected:
                pause = _FIRST_PAUSE_SECONDS
                up_at = time.monotonic()
                has_notified = False
            self._problems[host] = problem
            self._changed.set()
            mirror.forget()
            if not has_notified and time.monotonic() - up_at > _NOTIFY_AFTER_SECONDS:
                has_notified = True
                mirror.post((lost, msgspec.structs.replace(item, opened_at=time.time())))
            self.context.journal.commit()
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def _pass_on(self, declared: Action, params: Params) -> Awaitable[Any] | None:
        """Return the call to another machine if the action names a session there, or else None.

        Such a session's name ends in `@HOST`, so no name can mean one session here and another there.
        """
        field = _NAMING_FIELDS.get(declared.name.partition(".")[0], "")
        name = getattr(params, field, None)
        if not isinstance(name, str) or name in self._tracker.states:
            return None
        for host, mirror in self._mirrors.items():
            if name.endswith(f"@{host}"):
                if declared.name in _ONLY_THERE:
                    raise InvalidError(f"That session is on {host}.")
                given = msgspec.to_builtins(params) | {field: name.removesuffix(f"@{host}")}
                return self._call(mirror, declared, given)
        return None

    async def _call(self, mirror: Mirror, declared: Action, params: dict[str, Any]) -> Any:
        result = msgspec.convert(await mirror.link.call(declared.name, params), declared.result)
        if isinstance(result, Session):
            return mirror.shown(result)
        return result
