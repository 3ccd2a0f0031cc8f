"""Arming a session or a handover note to start at a set time."""

import asyncio
import os
import secrets
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.moments import moment_of
from jarvis.harness.launch import as_before, launch
from jarvis.runs.documents import read_document
from jarvis.runs.lanes import choose_lane
from jarvis.sessions.replies import Text
from jarvis.sessions.sources import Source, notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 5  # by the wall clock, since a timer stands still while the machine sleeps
_KEPT, _ARMED = 50, 200


class Timer(Struct, frozen=True, kw_only=True):
    """For a session, `text` is what it is told. For a note, it is the prompt of a run in `cwd`."""

    id: str
    at: float
    title: str
    text: str
    cwd: str
    session: str | None = None
    harness: str | None = None
    transcript: str | None = None
    lane: str | None = None
    tools: tuple[str, ...] = ()
    state: Literal["armed", "fired", "failed", "cancelled"] = "armed"
    outcome: str = ""


class TimerChanged(Event, frozen=True, tag="timer.changed"):
    """A timer was armed, has fired or was cancelled."""

    timer: Timer


class When(Params, frozen=True):
    at: Annotated[str, Meta(description="Such as `03:00` or `2h`.")]


class ArmSession(When, frozen=True):
    session: str
    text: Text = "Carry on from where you stopped."


class ArmNote(When, frozen=True):
    file: Annotated[str, Meta(pattern="^/", description="It is read now.")]
    cwd: Annotated[str, Meta(pattern="^/")]
    lane: str | None = None
    tools: Annotated[tuple[str, ...], Meta(description="Allowed without asking, inside `cwd` and the sandbox.")] = ()


class OneTimer(Params, frozen=True):
    id: str


class Timers(Feature):
    def __init__(self, context: Context, tracker: Tracker, act: RunAction) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._act = act
        self._timers = dict(sorted(context.journal.load("timer", Timer).items(), key=lambda pair: pair[1].at))
        self._alarm = asyncio.Event()
        self._inbox = Source(context.journal, "timer notice")
        tracker.sources.append(self._inbox)

    @action("timers.list", "read")
    async def timers(self, params: Params) -> list[Timer]:
        """Timers that are armed, and the latest that are not."""
        return sorted(self._timers.values(), key=lambda timer: timer.at)

    @action("timers.arm_session", "control")
    async def arm_session(self, params: ArmSession) -> Timer:
        """Tell a session to go on at a set time. If it has ended by then, it is reopened."""
        state = self._tracker.find(params.session)
        session, cwd = state.session, state.first_cwd or state.session.cwd or ""
        known = {"session": session.id, "harness": session.harness, "transcript": session.transcript}
        return self._arm(params, title=session.project or session.id, text=params.text, cwd=cwd, **known)

    @action("timers.arm_note", "control")
    async def arm_note(self, params: ArmNote) -> Timer:
        """Start a run from a handover note at a set time."""
        try:
            text = read_document(Path(params.file))
        except InvalidError as error:
            raise InvalidError(f"{params.file}, {error}") from error
        if not text.strip() or not os.path.isdir(params.cwd):
            raise InvalidError(f"{params.cwd} is not a folder." if text.strip() else f"{params.file} is empty.")
        lane = choose_lane(self.context.settings.current().runs, params.lane)[0]
        return self._arm(
            params, title=os.path.basename(params.file), text=text, cwd=params.cwd, lane=lane, tools=params.tools
        )

    @action("timers.cancel", "control")
    async def cancel(self, params: OneTimer) -> Timer:
        """Disarm a timer."""
        if not (timer := self._timers.get(params.id)) or timer.state != "armed":
            raise NotFoundError(f"No armed timer has the id {params.id!r}.")
        return self._save(replace(timer, state="cancelled"))

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            while due := next((timer for timer in self._armed() if timer.at <= time.time()), None):
                # Saved first: after a crash, what may have gone is never sent again.
                due = self._save(replace(due, state="fired", outcome="It was not seen to arrive."))
                try:
                    self._save(replace(due, outcome=await self._fire(due)))
                except JarvisError as error:
                    request = notice(due.id, f"The timer of {due.title} failed. {error}", failed=True)
                    self._inbox.post(
                        (request, item_of(Open(request, time.time()), due.id, "timer", due.title, due.cwd))
                    )
                    self._save(replace(due, state="failed", outcome=str(error)))
            waits = [min(timer.at - time.time(), _LOOK_SECONDS) for timer in self._armed()]
            await pause_for(self._alarm, min(waits, default=None))

    async def _fire(self, timer: Timer) -> str:
        caller = Caller("user", f"timer {timer.id}")
        if error := self.context.journal.write_error:
            raise JarvisError(error)
        if not timer.session or not timer.harness:
            prompt = f"Take up the work that this handover note describes.\n\n{timer.text}"
            run = await self._act(
                "runs.start", {"prompt": prompt, "cwd": timer.cwd, "lane": timer.lane, "tools": timer.tools}, caller
            )
            return f"It started as the run {run.id}."
        if (state := self._tracker.states.get(timer.session)) and state.phase != "ended":
            receipt = await self._act("sessions.reply", {"session": timer.session, "text": timer.text}, caller)
            return f"The message was {receipt}."
        command = self._tracker.watcher_called(timer.harness).launch_command(resume=timer.session, prompt=timer.text)
        variables = as_before(timer.harness, timer.transcript, on_subscription=True)
        return (await asyncio.to_thread(launch, command, timer.cwd, False, self.context.home, variables)).message

    def _armed(self) -> list[Timer]:
        return [timer for timer in self._timers.values() if timer.state == "armed"]

    def _arm(self, when: When, **fields: Any) -> Timer:
        if len(self._armed()) >= _ARMED:
            raise InvalidError(f"At most {_ARMED} timers can be armed.")
        return self._save(Timer(id=secrets.token_hex(4), at=moment_of(when.at, time.time()), **fields))

    def _save(self, timer: Timer) -> Timer:
        journal, self._timers[timer.id] = self.context.journal, timer
        journal.put("timer", timer.id, timer)
        for old in [each for each in self._timers.values() if each.state != "armed"][:-_KEPT]:
            journal.put("timer", self._timers.pop(old.id).id, None)
        journal.emit(TimerChanged(timer))
        journal.commit()
        self._alarm.set()
        return timer
