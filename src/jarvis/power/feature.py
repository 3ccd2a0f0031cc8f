"""Decides when the machine must stay awake, and holds the locks for that long."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, NamedTuple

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

_POLL_SECONDS = 2
_RETRY_SECONDS = 60
_SLEEP_SECONDS = 120  # a longer gap between two polls means that the machine slept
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


class _Refusal(NamedTuple):
    retry_at: float
    reason: str


class Power(Feature):
    def __init__(
        self,
        context: Context,
        tracker: Tracker,
        system: System | None = None,
        *,
        launcher: Launcher | None = None,
        also_awake_when: Callable[[], bool] = lambda: False,
    ) -> None:
        """`also_awake_when` is a further reason to stay awake, such as a night shift. It is asked after any event."""
        super().__init__(context)
        self._tracker = tracker
        self._launcher = launcher
        self._also_awake_when = also_awake_when
        self._system = system or _this_system(context)
        self._hold: Hold | None = None
        self._worked_at = float("-inf")
        self._polled_at = float("-inf")
        self._locks: dict[str, Lock] = {}
        self._refusals: dict[str, _Refusal] = {}
        self._state = PowerState()
        self._updating = asyncio.Lock()
        self._changed = asyncio.Event()

    @action("power.state", "read")
    async def state(self, params: Params) -> PowerState:
        """Show whether the machine is being kept awake, and why."""
        return await self._update()

    @action("power.hold", "control")
    async def hold(self, params: KeepAwake) -> PowerState:
        """Keep the machine awake: for a time, while a process lives, or until released."""
        process = None
        if params.pid:
            process = find_process(params.pid)
            if not process:
                raise NotFoundError(f"There is no process {params.pid}.")
        until = time.time() + params.seconds if params.seconds else None
        self._hold = Hold(until, process)
        self._refusals.clear()
        self._changed.set()
        state = await self._update()
        if not state.awake:
            self._hold = None
            await self._update()
            raise JarvisError(state.problem or "The time was up at once.")
        return state

    @action("power.release", "control")
    async def release(self, params: Params) -> PowerState:
        """End the hold. Working agents still keep the machine awake, if that setting is on."""
        self._hold = None
        return await self._update()

    @action("power.advice", "read")
    async def advice(self, params: Params) -> list[str]:
        """List what to know about this machine before closing its lid."""
        return await asyncio.to_thread(self._system.advice)

    async def run(self) -> None:
        try:
            await asyncio.to_thread(self._system.recover)
        except JarvisError as error:
            self.context.journal.report(str(error))
        stop_listening = self.context.journal.listen(lambda _: self._changed.set())
        try:
            while True:
                self._changed.clear()
                state = await self._update()
                if state.hold or state.working or state.awake:
                    await asyncio.sleep(_POLL_SECONDS)
                else:
                    await self._changed.wait()
        finally:
            stop_listening()
            while self._locks:
                await self._locks.popitem()[1].release()

    async def _update(self) -> PowerState:
        """Take or release the locks as things stand now, and return the new state."""
        async with self._updating:
            settings = self.context.settings.current().power
            now = time.time()
            gap = now - self._polled_at
            self._polled_at = now
            if gap > _SLEEP_SECONDS and self._state.awake and not settings.closed_lid:
                self._suggest_the_lid(gap)
            if self._hold and _is_over(self._hold, now):
                self._hold = None
            if settings.while_working and self._agents_work():
                self._worked_at = time.monotonic()
            working = settings.while_working and time.monotonic() - self._worked_at <= settings.linger_seconds + 0.1
            awake = working or self._hold is not None or self._also_awake_when()
            drained = awake and settings.closed_lid and _battery_is_low()
            await self._want("awake", awake, self._system.awake)
            was_closed_lid = "lid" in self._locks
            await self._want("lid", awake and settings.closed_lid and not drained, self._system.closed_lid)
            if drained and was_closed_lid:
                await asyncio.to_thread(self._system.sleep_if_closed)
            problems = [refusal.reason for refusal in self._refusals.values()]
            if drained:
                problems.append(f"The battery is at {_LOW_BATTERY_PERCENT}% or less, so a closed lid sleeps.")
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
        """Take or release one lock. After a refusal, it is not tried again for a minute."""
        if name in self._locks and not (wanted and self._locks[name].held):
            await self._locks.pop(name).release()
        if not wanted:
            self._refusals.pop(name, None)
            return
        refusal = self._refusals.get(name)
        if name in self._locks or (refusal and time.monotonic() < refusal.retry_at):
            return
        try:
            self._locks[name] = await take()
            self._refusals.pop(name, None)
        except JarvisError as error:
            self._refusals[name] = _Refusal(time.monotonic() + _RETRY_SECONDS, str(error))


def _this_system(context: Context) -> System:
    if sys.platform == "darwin":
        return MacOS(context.home)
    return Logind()


def _is_over(hold: Hold, now: float) -> bool:
    if hold.until and now >= hold.until:
        return True
    return hold.process is not None and not is_alive(hold.process)


def _battery_is_low() -> bool:
    with contextlib.suppress(OSError):
        battery = psutil.sensors_battery()
        if battery:
            return not battery.power_plugged and battery.percent <= _LOW_BATTERY_PERCENT
    return False
