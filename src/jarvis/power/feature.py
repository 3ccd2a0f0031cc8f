"""Decides when the machine must stay awake, and holds the locks for that long."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Annotated

import psutil
from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.processes import Process, find_process, is_alive
from jarvis.power.locks import Lock, Logind, System
from jarvis.power.macos import MacOS
from jarvis.runs.launcher import Launcher
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 2
_RETRY_SECONDS = 60
_SLEEP_SECONDS = 120  # a longer gap between two looks means that the machine slept
_LOW_BATTERY_PERCENT = 15


class Hold(Struct, frozen=True):
    """The user's request to stay awake. With neither end, it lasts until it is released."""

    until: float | None = None
    process: Process | None = None


class PowerState(Struct, frozen=True):
    """`awake` and `closed_lid` are true only while the system has granted the lock. `problem` says why one is not."""

    awake: bool = False
    closed_lid: bool = False
    hold: Hold | None = None
    working: bool = False
    problem: str | None = None


class PowerChanged(Event, frozen=True, tag="power.changed"):
    """A lock against sleep was taken, released or refused."""

    state: PowerState


class KeepAwake(Params, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=365 * 86400)] | None = None
    pid: Annotated[int, Meta(gt=0, description="For as long as this process lives.")] | None = None


class Power(Feature):
    def __init__(
        self, context: Context, tracker: Tracker, system: System | None = None, *, launcher: Launcher | None = None
    ) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._launcher = launcher
        self._system = system or (MacOS(context.home) if sys.platform == "darwin" else Logind())
        self._hold: Hold | None = None
        self._worked_at = self._looked_at = float("-inf")
        self._locks: dict[str, Lock] = {}
        self._refusals: dict[str, tuple[float, str]] = {}
        self._state = PowerState()
        self._turn = asyncio.Lock()
        self._stirred = asyncio.Event()
        self.reasons: list[Callable[[], bool]] = []
        """More causes to stay awake, each asked after any event."""

    @action("power.state", "read")
    async def state(self, params: Params) -> PowerState:
        """Whether the machine is being kept awake, and why."""
        return await self._settle()

    @action("power.hold", "control")
    async def hold(self, params: KeepAwake) -> PowerState:
        """Keep the machine awake: for a time, while a process lives, or until released."""
        process = find_process(params.pid) if params.pid else None
        if params.pid and not process:
            raise NotFoundError(f"There is no process {params.pid}.")
        self._hold = Hold(time.time() + params.seconds if params.seconds else None, process)
        self._refusals.clear()
        self._stirred.set()
        if not (state := await self._settle()).awake:
            self._hold = None
            await self._settle()
            raise JarvisError(state.problem or "The time was up at once.")
        return state

    @action("power.release", "control")
    async def release(self, params: Params) -> PowerState:
        """End the hold. Working agents still keep the machine awake, if that setting is on."""
        self._hold = None
        return await self._settle()

    @action("power.advice", "read")
    async def advice(self, params: Params) -> list[str]:
        """What to know about this machine before closing its lid."""
        return await asyncio.to_thread(self._system.advice)

    async def run(self) -> None:
        try:
            await asyncio.to_thread(self._system.recover)
        except JarvisError as error:
            self.context.journal.report(str(error))
        stop_listening = self.context.journal.listen(lambda _: self._stirred.set())
        try:
            while True:
                self._stirred.clear()
                state = await self._settle()
                await (
                    asyncio.sleep(_LOOK_SECONDS) if state.hold or state.working or state.awake else self._stirred.wait()
                )
        finally:
            stop_listening()
            while self._locks:
                await self._locks.popitem()[1].release()

    async def _settle(self) -> PowerState:
        async with self._turn:
            settings, now, hold = self.context.settings.current().power, time.time(), self._hold
            gap, self._looked_at = now - self._looked_at, now
            if gap > _SLEEP_SECONDS and self._state.awake and not settings.closed_lid:
                self._suggest_the_lid(gap)
            if hold and ((hold.until and now >= hold.until) or (hold.process and not is_alive(hold.process))):
                self._hold = None
            if settings.while_working and self._agents_work():
                self._worked_at = time.monotonic()
            working = settings.while_working and time.monotonic() - self._worked_at <= settings.linger_seconds + 0.1
            awake = working or self._hold is not None or any(reason() for reason in self.reasons)
            drained = awake and settings.closed_lid and _battery_is_low()
            await self._want("awake", awake, self._system.awake)
            was_closed_lid = "lid" in self._locks
            await self._want("lid", awake and settings.closed_lid and not drained, self._system.closed_lid)
            if drained and was_closed_lid:
                await asyncio.to_thread(self._system.sleep_if_closed)
            problems = [why for _, why in self._refusals.values()]
            problems += [f"The battery is at {_LOW_BATTERY_PERCENT}% or less, so a closed lid sleeps."] * drained
            state = PowerState(
                "awake" in self._locks, "lid" in self._locks, self._hold, working, " ".join(problems) or None
            )
            if state != self._state:
                self._state = state
                self.context.journal.emit(PowerChanged(state))
                self.context.journal.commit()
            return state

    def _suggest_the_lid(self, seconds: float) -> None:
        self.context.journal.report(
            f"The machine seems to have slept for {seconds / 60:.0f} minutes while Jarvis was keeping it awake. "
            "If its lid was closed, `jarvis lid on` prevents that."
        )
        self.context.journal.commit()

    def _agents_work(self) -> bool:
        runs = self._launcher.active() if self._launcher else []
        in_session = (state.phase == "working" and not state.requests for state in self._tracker.live())
        return any(in_session) or any(run.status == "running" and run.kind != "assistant" for run in runs)

    async def _want(self, name: str, wanted: bool, take: Callable[[], Awaitable[Lock]]) -> None:
        if name in self._locks and not (wanted and self._locks[name].held):
            await self._locks.pop(name).release()
        if not wanted:
            self._refusals.pop(name, None)
        elif name not in self._locks and time.monotonic() >= self._refusals.get(name, (0, ""))[0]:
            try:
                self._locks[name] = await take()
                self._refusals.pop(name, None)
            except JarvisError as error:
                self._refusals[name] = (time.monotonic() + _RETRY_SECONDS, str(error))


def _battery_is_low() -> bool:
    with contextlib.suppress(OSError):
        if battery := psutil.sensors_battery():
            return not battery.power_plugged and battery.percent <= _LOW_BATTERY_PERCENT
    return False
