"""Dictation: record while the key is held, then hand the words to a session or the focused field."""

import asyncio
import contextlib
from typing import Annotated, Literal

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Caller, RunAction
from jarvis.core.locks import is_held
from jarvis.harness.model import Session
from jarvis.sessions.tracker import Tracker
from jarvis.voice.audio import LONGEST_DICTATION_SECONDS, RATE
from jarvis.voice.events import DictatedToPanel, DictationAimed, DictationsChanged
from jarvis.voice.extra import require_extra
from jarvis.voice.holdkey import follow_key
from jarvis.voice.keystrokes import Keystrokes
from jarvis.voice.logbook import Dictated, Logbook, Outcome
from jarvis.voice.messages import Order, Report
from jarvis.voice.rescue import Copy
from jarvis.voice.stage import Stage

Target = Literal["auto", "session", "field", "none"]


class Aim(Params, frozen=True):
    session: str | None = None


class StartDictation(Aim, frozen=True):
    target: Annotated[Target | None, Meta(description="In place of the setting. `none` sends the words nowhere.")] = (
        None
    )


class _Take:
    """One recording, until its words have been handed over."""

    def __init__(self, session: Session | None, target: Target | Literal["panel"]) -> None:
        self.session, self.target = session, target
        self.opened, self.finish = asyncio.Event(), asyncio.Event()
        self.task: asyncio.Task[Dictated | JarvisError | None]


class Dictation(Feature):
    def __init__(
        self, context: Context, tracker: Tracker, stage: Stage, logbook: Logbook, run: RunAction, keystrokes: Keystrokes
    ) -> None:
        super().__init__(context)
        self._keystrokes = keystrokes
        self._tracker, self._stage, self._logbook, self._run_action = tracker, stage, logbook, run
        self._aim: str | None = None
        self._takes: list[_Take] = []
        self._held: _Take | None = None
        self._cut_short: _Take | None = None

    @action("dictation.aim", "private")
    async def aim(self, params: Aim) -> None:
        """Choose the active session, which gets what is dictated. With none, let go of it."""
        self._aim = self._tracker.find(params.session).session.id if params.session else None

    @action("dictation.start", "private")
    async def start(self, params: StartDictation) -> DictationAimed:
        """Start to record. It answers when the microphone is open, with where the words will go."""
        take = self._begin(params)
        await take.opened.wait()
        if take.task.done():
            await _outcome(take)
        return self._destination(take)

    @action("dictation.stop", "private")
    async def stop(self, params: Params) -> Dictated | None:
        """Stop, and hand the words over. Null means that there was no speech."""
        self._release(take := self._to_end())
        return await _outcome(take)

    @action("dictation.cancel", "private")
    async def cancel(self, params: Params) -> None:
        """Stop, and throw the recording away."""
        take = self._to_end()
        if not take.finish.is_set():  # what is rescued from a failure is deleted only from the history
            take.task.cancel()
        await asyncio.wait([take.task])

    async def run(self) -> None:
        try:
            await follow_key(self._stage, self._on_key)
        finally:
            for take in self._takes:
                take.task.cancel()

    def _on_key(self, down: bool) -> None:
        if down:
            with contextlib.suppress(JarvisError):  # `jarvis dictate` is recording
                self._held = self._begin(StartDictation())
        elif self._held:
            self._release(self._held)
            self._held = None

    def _await_stop(self, take: _Take | None) -> None:
        """The user may not have noticed the failure, and the press that was meant to stop it must not start another."""
        self._cut_short, self._stage.cut_short = take, bool(take and take.target != "none")
        if take:
            asyncio.get_running_loop().call_later(LONGEST_DICTATION_SECONDS, self._give_up_on_stop, take)

    def _give_up_on_stop(self, take: _Take) -> None:
        if take is self._cut_short:
            self._await_stop(None)

    def _to_end(self) -> _Take:
        if take := self._cut_short:
            self._await_stop(None)
            return take
        if not self._takes or self._takes[-1].finish.is_set():
            raise JarvisError("Nothing is being dictated.")
        return self._takes[-1]

    def _release(self, take: _Take) -> None:
        take.finish.set()
        self._show()

    def _show(self) -> None:
        recording = any(not take.finish.is_set() for take in self._takes)
        self._stage.show("dictated", "transcribing" if self._takes else None)
        self._stage.show("dictation", "listening" if recording else None)

    def _begin(self, params: StartDictation) -> _Take:
        if self._stage.is_on("dictation"):
            raise JarvisError("A dictation is being recorded already.")
        require_extra()
        model = self._stage.shelf.recogniser().name
        take = self._new_take(params)
        take.task = asyncio.create_task(self._record(take, model, self._takes[-1] if self._takes else None))
        take.task.add_done_callback(lambda task: self._forget(take))
        self._takes.append(take)
        self._await_stop(None)
        self._stage.flash(self._destination(take))
        self._show()
        self._stage.interrupt()
        return take

    def _new_take(self, params: StartDictation) -> _Take:
        target = params.target or self.context.settings.current().voice.dictation.target
        if params.session:
            return _Take(self._tracker.find(params.session).session, target)
        if params.target not in ("session", "none") and is_held(self.context.home.field_lock):
            return _Take(None, "panel")
        return _Take(self._active(target), target)

    def _destination(self, take: _Take) -> DictationAimed:
        if take.target == "panel":
            return DictationAimed("panel")
        if take.session and take.target != "none":
            return DictationAimed("session", take.session.project or take.session.harness)
        if take.target in ("session", "none"):
            return DictationAimed("none")
        return DictationAimed("field", self._keystrokes.open_dialog())

    def _forget(self, take: _Take) -> None:
        take.opened.set()
        self._takes.remove(take)
        self._show()

    def _active(self, target: Target) -> Session | None:
        """Chosen at the start, so that what happens while the user speaks cannot turn the words elsewhere."""
        if target in ("field", "none"):
            return None
        live = [state.session for state in self._tracker.live() if not (state.session.headless or state.session.parent)]
        if aimed := next((session for session in live if session.id == self._aim), None):
            return aimed
        if target == "session":
            return max(live, key=lambda session: session.turn_started_at or session.started_at, default=None)
        return live[0] if len(live) == 1 and live[0].abilities.reply.via else None

    async def _record(self, take: _Take, model: str, earlier: _Take | None) -> Dictated | JarvisError | None:
        try:
            report = await self._hear(take, model)
            if report.warning:
                raise JarvisError(f"{report.warning} {self._keep_unsent(report)}")
            if not report.heard.text:
                return None
            if earlier:
                await asyncio.wait([earlier.task])
            outcome, error = await self._hand_over(take, report.heard.text)
            project = take.session.project if take.session and take.target != "none" else None
            entry = self._logbook.add(report.heard, report.audio, project, outcome, error)
        except JarvisError as failure:
            self._tell(str(failure))
            return failure
        self._tell(error and f"{error} See `jarvis dictations` for the words.")
        return entry

    async def _hear(self, take: _Take, model: str) -> Report:
        """After a failure, the report has a warning and what was said until then."""
        copy, names = Copy(model), self._stage.names()

        def on_news(report: Report) -> None:
            take.opened.set()
            copy.follow(report)
            self._stage.relay("dictated", report)

        try:
            report = await self._stage.hear(Order(do="record", model=model, names=names), on_news, take.finish)
        except JarvisError as error:
            if not take.opened.is_set():
                raise
            self._end_recording(take, failed=True)
            again = Order(do="transcribe", audio=bytes(copy.pcm), rate=RATE, model=model, names=names)
            try:
                return copy.report(str(error), (await self._stage.hear(again)).heard)
            except JarvisError:
                return copy.report(str(error))
            except asyncio.CancelledError:  # the daemon is stopping
                self._keep_unsent(copy.report(str(error)))
                raise
        self._end_recording(take, failed=bool(report.warning))
        return report

    def _end_recording(self, take: _Take, *, failed: bool) -> None:
        if failed and not take.finish.is_set() and take is not self._held:
            self._await_stop(take)
        self._release(take)

    def _keep_unsent(self, report: Report) -> str:
        """Return what the user can do about it. The words that came before the failure are not sent alone."""
        if not (report.heard.text or report.unread):
            return "No speech had been heard."
        entry = self._logbook.add(report.heard, report.audio, None, "failed", report.warning, unread=report.unread)
        if not report.unread:
            return "Nothing was sent. See `jarvis dictations` for the words."
        if not entry.has_audio:
            return "Nothing was sent, and the recording is not kept, since voice.dictation.keep_audio is 0."
        return f"Nothing was sent. The recording is kept for `jarvis dictations again {entry.id}`."

    async def _hand_over(self, take: _Take, text: str) -> tuple[Outcome, str | None]:
        try:
            if take.target == "none":
                return "kept", None
            if take.session:
                reply = {"session": take.session.id, "text": text}
                return await self._run_action("sessions.reply", reply, Caller("user", "dictation")), None
            if take.target == "session":
                raise JarvisError("There is no session to dictate to.")
            if take.target != "panel":
                await self._keystrokes.type(text)
            elif is_held(self.context.home.field_lock):
                self._stage.flash(DictatedToPanel(text))
            else:
                raise JarvisError("Nothing was typed, because the quick panel's field has closed.")
        except JarvisError as error:
            return "failed", str(error)
        return "typed", None

    def _tell(self, error: str | None) -> None:
        self._stage.note("dictation", error)
        self._stage.flash(DictationsChanged(error))


async def _outcome(take: _Take) -> Dictated | None:
    await asyncio.wait([take.task])
    outcome = None if take.task.cancelled() else take.task.result()
    if isinstance(outcome, JarvisError):
        raise outcome
    return outcome
