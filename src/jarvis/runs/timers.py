"""Timers, which have a session go on, or a handover note start a run, at a set time."""

import asyncio
import os
import secrets
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import FieldError, InvalidError, JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.moments import moment_of
from jarvis.core.records import Records
from jarvis.harness.launch import as_before, launch
from jarvis.runs.documents import read_document
from jarvis.runs.lanes import choose_lane
from jarvis.sessions.replies import Text
from jarvis.sessions.sources import Source, notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 5  # by the wall clock, since a timer stands still while the machine sleeps
_KEPT_PAST = 50
_MOST_SET = 200


class Timer(Struct, frozen=True, kw_only=True):
    """A timer. For a session, `text` is what it is told, and for a note it is the prompt of a run in `cwd`."""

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
    """A timer was set, has fired or was cancelled."""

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
        self._timers = Records(context.journal, "timer", Timer, order=lambda timer: timer.at)
        self._alarm = asyncio.Event()
        self._inbox = Source(context.journal, "timer notice")
        tracker.sources.append(self._inbox)

    @action("timers.list", "read")
    async def timers(self, params: Params) -> list[Timer]:
        """Timers that are set, and the latest that have fired or were cancelled."""
        return sorted(self._timers.values(), key=lambda timer: timer.at)

    @action("timers.arm_session", "control")
    async def arm_session(self, params: ArmSession) -> Timer:
        """Tell a session to go on at a set time. If it has ended by then, it is reopened."""
        state = self._tracker.find(params.session)
        session = state.session
        return self._set(
            params,
            title=session.project or session.id,
            text=params.text,
            cwd=state.first_cwd or session.cwd or "",
            session=session.id,
            harness=session.harness,
            transcript=session.transcript,
        )

    @action("timers.arm_note", "control")
    async def arm_note(self, params: ArmNote) -> Timer:
        """Start a run from a handover note at a set time."""
        try:
            text = read_document(Path(params.file))
        except InvalidError as error:
            raise InvalidError(f"{params.file}, {error}") from error
        if not text.strip():
            raise InvalidError(f"{params.file} is empty.")
        if not os.path.isdir(params.cwd):
            raise FieldError(f"{params.cwd} is not a folder.", "cwd", "folder", params.cwd)
        lane, _ = choose_lane(self.context.settings.current().runs, params.lane)
        return self._set(
            params, title=os.path.basename(params.file), text=text, cwd=params.cwd, lane=lane, tools=params.tools
        )

    @action("timers.cancel", "control")
    async def cancel(self, params: OneTimer) -> Timer:
        """Cancel a timer."""
        timer = self._timers.get(params.id)
        if not timer or timer.state != "armed":
            raise NotFoundError(f"No timer that is set has the id {params.id!r}.")
        return self._save(replace(timer, state="cancelled"))

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            while due := [timer for timer in self._armed() if timer.at <= time.time()]:
                await self._fire(due[0])
            waits = [min(timer.at - time.time(), _LOOK_SECONDS) for timer in self._armed()]
            await pause_for(self._alarm, min(waits, default=None))

    async def _fire(self, timer: Timer) -> None:
        # It is saved first, so that after a crash what may have gone is never sent again.
        timer = self._save(replace(timer, state="fired", outcome="It was not seen to arrive."))
        try:
            self._save(replace(timer, outcome=await self._carry_out(timer)))
        except JarvisError as error:
            request = notice(timer.id, f"The timer of {timer.title} failed. {error}", failed=True)
            self._inbox.post((request, item_of(Open(request, time.time()), timer.id, "timer", timer.title, timer.cwd)))
            self._save(replace(timer, state="failed", outcome=str(error)))

    async def _carry_out(self, timer: Timer) -> str:
        """Do what a timer was set for, and return what came of it."""
        caller = Caller("user", f"timer {timer.id}")
        if self.context.journal.write_error:
            raise JarvisError(self.context.journal.write_error)
        if not timer.session or not timer.harness:
            prompt = f"Take up the work that this handover note describes.\n\n{timer.text}"
            run = await self._act(
                "runs.start", {"prompt": prompt, "cwd": timer.cwd, "lane": timer.lane, "tools": timer.tools}, caller
            )
            return f"It started as the run {run.id}."
        state = self._tracker.states.get(timer.session)
        if state and state.phase != "ended":
            receipt = await self._act("sessions.reply", {"session": timer.session, "text": timer.text}, caller)
            return f"The message was {receipt}."
        command = self._tracker.watcher_called(timer.harness).launch_command(resume=timer.session, prompt=timer.text)
        variables = as_before(timer.harness, timer.transcript, on_subscription=True)
        return (await asyncio.to_thread(launch, command, timer.cwd, False, self.context.home, variables)).message

    def _armed(self) -> list[Timer]:
        return [timer for timer in self._timers.values() if timer.state == "armed"]

    def _set(self, when: When, **fields: Any) -> Timer:
        if len(self._armed()) >= _MOST_SET:
            raise InvalidError(f"At most {_MOST_SET} timers can be set.")
        return self._save(Timer(id=secrets.token_hex(4), at=moment_of(when.at, time.time(), "at"), **fields))

    def _save(self, timer: Timer) -> Timer:
        self._timers.put(timer.id, timer)
        self._timers.trim(_KEPT_PAST, where=lambda old: old.state != "armed")
        self.context.journal.emit(TimerChanged(timer))
        self.context.journal.commit()
        self._alarm.set()
        return timer
