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
from jarvis.harness.model import Session
from jarvis.remote.link import Link
from jarvis.remote.mirror import Mirror
from jarvis.sessions.sources import notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

_FIRST_SECONDS, _LONGEST_PAUSE_SECONDS, _TELL_AFTER_SECONDS = 35, 30, 120
# They lead to a terminal, or return a command that the caller would run on this machine.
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
        self._programs = context.journal.load("remote", str)
        self._mirrors: dict[str, Mirror] = {}
        self._problems: dict[str, str | None] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()
        gate.forward(self._pass_on)

    @action("remote.list", "read")
    async def remotes(self, params: Params) -> list[Remote]:
        """The machines that are followed, and the state of each link."""
        problems = {host: self._problems.get(host, "It is connecting.") for host in self._mirrors}
        return [
            Remote(host, not problem, len(self._mirrors[host].sessions()), problem)
            for host, problem in problems.items()
        ]

    @action("remote.add", "private")
    async def add(self, params: AddHost) -> list[Remote]:
        """Follow the Jarvis on another machine. SSH must get in without asking anything."""
        if (host := params.host) in self._mirrors:
            raise InvalidError(f"{host} has been added already.")
        self._follow(host, params.program)
        deadline = time.monotonic() + _FIRST_SECONDS
        while host not in self._problems and time.monotonic() < deadline:
            self._changed.clear()
            await pause_for(self._changed, 1)
        if problem := self._problems.get(host, "It did not answer."):
            await self._drop(host)
            raise JarvisError(f"{host} was not added. {problem}")
        self._programs[host] = params.program
        self.context.journal.put("remote", host, params.program)
        self.context.journal.commit()
        return await self.remotes(params)

    @action("remote.remove", "private")
    async def remove(self, params: OneHost) -> list[Remote]:
        """Stop following a machine."""
        if self._programs.pop(params.host, None) is None:
            raise NotFoundError(f"{params.host} has not been added. See `jarvis remote`.")
        self.context.journal.put("remote", params.host, None)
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
        self._mirrors[host] = mirror = Mirror(host, Link(host, program), self.context.journal, self._tracker)
        self._tracker.sources.append(mirror)
        self._tasks[host] = asyncio.create_task(self._keep(mirror))

    async def _drop(self, host: str) -> None:
        mirror, task = self._mirrors.pop(host), self._tasks.pop(host)
        task.cancel()
        await asyncio.wait([task])
        mirror.forget()
        for _, item in mirror.entries():
            mirror.withdraw(item.id)
        self._tracker.sources.remove(mirror)
        self._problems.pop(host, None)
        self.context.journal.commit()

    async def _keep(self, mirror: Mirror) -> None:
        host, pause, up_at = mirror.host, 0.5, time.monotonic()
        lost = notice(
            "down", f"The link to {host} is down, so its requests do not show here. See `jarvis remote`.", failed=True
        )
        item, has_told = item_of(Open(lost, time.time()), host, "remote", host, None), False

        def hear(event: dict[str, Any]) -> None:
            with contextlib.suppress(LookupError, TypeError):
                mirror.hear(event)
                mirror.withdraw(item.id)
                self._problems[host] = None
            self._changed.set()
            self.context.journal.commit()

        while True:
            problem = await mirror.link.hold(hear)
            if self._problems.get(host, "") is None:
                pause, up_at, has_told = 0.5, time.monotonic(), False
            self._problems[host] = problem
            self._changed.set()
            mirror.forget()
            if not has_told and (has_told := time.monotonic() - up_at > _TELL_AFTER_SECONDS):
                mirror.post((lost, msgspec.structs.replace(item, opened_at=time.time())))
            self.context.journal.commit()
            await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SECONDS))

    def _pass_on(self, declared: Action, params: Params) -> Awaitable[Any] | None:
        """A session elsewhere is named with its `@HOST`, so no name can mean one here and one there."""
        name = getattr(params, "session", None)
        mirror = next(
            (each for host, each in self._mirrors.items() if isinstance(name, str) and name.endswith(f"@{host}")), None
        )
        if not mirror or not name or not declared.name.startswith("sessions.") or name in self._tracker.states:
            return None
        if declared.name in _ONLY_THERE:
            raise InvalidError(f"That session is on {mirror.host}.")
        return self._call(
            mirror, declared, msgspec.to_builtins(params) | {"session": name.removesuffix(f"@{mirror.host}")}
        )

    async def _call(self, mirror: Mirror, declared: Action, params: dict[str, Any]) -> Any:
        result = msgspec.convert(await mirror.link.call(declared.name, params), declared.result)
        return mirror.shown(result) if isinstance(result, Session) else result
