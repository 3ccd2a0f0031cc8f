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
from jarvis.voice.announcing import announce
from jarvis.voice.audio import LONGEST_DICTATION_SECONDS, RATE
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.dictation_store import Dictated, DictationStore, Outcome
from jarvis.voice.events import DictatedToPanel, DictationAimed, DictationsChanged
from jarvis.voice.extra import require_extra
from jarvis.voice.holdkey import follow_key
from jarvis.voice.keystrokes import Keystrokes
from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.rescue import RecordingCopy
from jarvis.voice.transcript import without_hesitations

Target = Literal["auto", "session", "field", "none"]


class Aim(Params, frozen=True):
    session: str | None = None


class StartDictation(Aim, frozen=True):
    target: Annotated[
        Target | None, Meta(description="Overrides the setting. With `none`, the words are sent nowhere.")
    ] = None


class _Recording:
    """One recording, until its words have been handed over."""

    def __init__(self, session: Session | None, target: Target | Literal["panel"]) -> None:
        self.session = session
        self.target = target
        self.opened = asyncio.Event()
        self.finish = asyncio.Event()
        self.destination: DictationAimed
        self.task: asyncio.Task[Dictated | JarvisError | None]


class Dictation(Feature):
    def __init__(
        self,
        context: Context,
        tracker: Tracker,
        coordinator: Coordinator,
        dictation_store: DictationStore,
        run: RunAction,
        keystrokes: Keystrokes,
    ) -> None:
        super().__init__(context)
        self._keystrokes = keystrokes
        self._tracker = tracker
        self._coordinator = coordinator
        self._store = dictation_store
        self._run_action = run
        self._aim: str | None = None
        self._recordings: list[_Recording] = []
        self._held: _Recording | None = None
        self._cut_short: _Recording | None = None

    @action("dictation.aim", "private")
    async def aim(self, params: Aim) -> None:
        """Choose the session that gets what is dictated. With no session, clear the choice."""
        if params.session:
            self._aim = self._tracker.find(params.session).session.id
        else:
            self._aim = None

    @action("dictation.start", "private")
    async def start(self, params: StartDictation) -> DictationAimed:
        """Start to record. It answers when the microphone is open, with where the words will go."""
        recording = self._begin(params)
        await recording.opened.wait()
        if recording.task.done():
            await _outcome(recording)
        return recording.destination

    @action("dictation.stop", "private")
    async def stop(self, params: Params) -> Dictated | None:
        """Stop, and hand the words over. Null means that there was no speech."""
        recording = self._to_end()
        self._release(recording)
        return await _outcome(recording)

    @action("dictation.cancel", "private")
    async def cancel(self, params: Params) -> None:
        """Stop, and throw the recording away."""
        recording = self._to_end()
        if not recording.finish.is_set():  # what is rescued from a failure is deleted only from the history
            recording.task.cancel()
        await asyncio.wait([recording.task])

    async def run(self) -> None:
        try:
            await follow_key(self._coordinator, self._on_key)
        finally:
            for recording in self._recordings:
                recording.task.cancel()

    def _on_key(self, down: bool) -> None:
        if down:
            with contextlib.suppress(JarvisError):  # `jarvis dictate` is recording
                self._held = self._begin(StartDictation(), by_key=True)
        elif self._held:
            self._release(self._held)
            self._held = None

    def _await_stop(self, recording: _Recording | None) -> None:
        """Remember a recording that has failed, until the user stops it.

        They may not have noticed the failure, and the press that was meant to stop it must not start another.
        """
        self._cut_short = recording
        self._coordinator.cut_short = recording is not None and recording.target != "none"
        if recording:
            asyncio.get_running_loop().call_later(LONGEST_DICTATION_SECONDS, self._give_up_on_stop, recording)

    def _give_up_on_stop(self, recording: _Recording) -> None:
        if recording is self._cut_short:
            self._await_stop(None)

    def _to_end(self) -> _Recording:
        """Return the recording that a stop or a cancel is meant for."""
        recording = self._cut_short
        if recording:
            self._await_stop(None)
            return recording
        if not self._recordings or self._recordings[-1].finish.is_set():
            raise JarvisError("Nothing is being dictated.")
        return self._recordings[-1]

    def _release(self, recording: _Recording) -> None:
        recording.finish.set()
        self._show()

    def _show(self) -> None:
        is_recording = any(not recording.finish.is_set() for recording in self._recordings)
        self._coordinator.show("dictated", "transcribing" if self._recordings else None)
        self._coordinator.show("dictation", "listening" if is_recording else None)

    def _begin(self, params: StartDictation, *, by_key: bool = False) -> _Recording:
        if self._coordinator.is_on("dictation"):
            raise JarvisError("A dictation is being recorded already.")
        require_extra()
        model = self._coordinator.models.recogniser().name
        recording = self._new_recording(params)
        recording.destination = self._destination(recording)
        earlier = self._recordings[-1] if self._recordings else None
        recording.task = asyncio.create_task(self._record(recording, model, earlier, by_key=by_key))
        recording.task.add_done_callback(lambda task: self._forget(recording))
        self._recordings.append(recording)
        self._await_stop(None)
        self._coordinator.flash(recording.destination)
        self._show()
        self._coordinator.interrupt()
        return recording

    def _new_recording(self, params: StartDictation) -> _Recording:
        target = params.target or self.context.settings.current().voice.dictation.target
        if params.session:
            return _Recording(self._tracker.find(params.session).session, target)
        if params.target not in ("session", "none") and is_held(self.context.home.field_lock):
            return _Recording(None, "panel")
        return _Recording(self._active(target), target)

    def _destination(self, recording: _Recording) -> DictationAimed:
        if recording.target == "panel":
            return DictationAimed("panel")
        if recording.session and recording.target != "none":
            return DictationAimed("session", recording.session.project or recording.session.harness)
        if recording.target in ("session", "none"):
            return DictationAimed("none")
        return DictationAimed("field", self._keystrokes.open_dialog() or self._keystrokes.starting_agent())

    def _forget(self, recording: _Recording) -> None:
        recording.opened.set()
        self._recordings.remove(recording)
        self._show()

    def _active(self, target: Target) -> Session | None:
        """Return the session that gets the words. It is chosen at the start, so that nothing later can divert them."""
        if target in ("field", "none"):
            return None
        live = [state.session for state in self._tracker.live() if not (state.session.headless or state.session.parent)]
        for session in live:
            if session.id == self._aim:
                return session
        if target == "session":
            return max(live, key=lambda session: session.turn_started_at or session.started_at, default=None)
        if len(live) == 1 and live[0].abilities.reply.via:
            return live[0]
        return None

    async def _record(
        self, recording: _Recording, model: str, earlier: _Recording | None, *, by_key: bool
    ) -> Dictated | JarvisError | None:
        """Record, hand the words over after those of any earlier recording, and return the history's entry."""
        try:
            if by_key:  # any other caller is told the destination, and shows it
                async with announce(self.context, recording.destination):
                    report = await self._hear(recording, model)
            else:
                report = await self._hear(recording, model)
            if report.warning:
                raise JarvisError(f"{report.warning} {self._keep_unsent(report)}")
            if not report.heard.text:
                return None
            if earlier:
                await asyncio.wait([earlier.task])
            text = report.heard.text
            if not self.context.settings.current().voice.dictation.verbatim:
                text = without_hesitations(text) or text
            outcome, error = await self._hand_over(recording, text)
            session = None
            project = None
            if recording.session and recording.target != "none":
                session = recording.session
                project = session.project
            entry = self._store.add(report.heard, report.audio, project, outcome, error, session=session, text=text)
        except JarvisError as failure:
            self._tell(str(failure))
            return failure
        if error:
            self._tell(f"{error} See `jarvis dictations` for the words.")
        else:
            self._tell(None)
        return entry

    async def _hear(self, recording: _Recording, model: str) -> JobReport:
        """Record until the release. After a failure, the report has a warning and what was said until then."""
        copy = RecordingCopy(model)
        names = self._coordinator.names()

        def on_report(report: JobReport) -> None:
            recording.opened.set()
            copy.follow(report)
            self._coordinator.relay("dictated", report)

        try:
            report = await self._coordinator.hear(
                JobRequest(do="record", model=model, names=names), on_report, recording.finish
            )
        except JarvisError as error:
            if not recording.opened.is_set():
                raise
            self._end_recording(recording, failed=True)
            again = JobRequest(do="transcribe", audio=bytes(copy.pcm), rate=RATE, model=model, names=names)
            try:
                return copy.report(str(error), (await self._coordinator.hear(again)).heard)
            except JarvisError:
                return copy.report(str(error))
            except asyncio.CancelledError:  # the daemon is stopping
                self._keep_unsent(copy.report(str(error)))
                raise
        self._end_recording(recording, failed=bool(report.warning))
        return report

    def _end_recording(self, recording: _Recording, *, failed: bool) -> None:
        if failed and not recording.finish.is_set() and recording is not self._held:
            self._await_stop(recording)
        self._release(recording)

    def _keep_unsent(self, report: JobReport) -> str:
        """Keep what was said before a failure, and return what the user can do about it. It is never sent."""
        if not (report.heard.text or report.unread):
            return "No speech had been heard."
        entry = self._store.add(report.heard, report.audio, None, "failed", report.warning, unread=report.unread)
        if not report.unread:
            return "Nothing was sent. See `jarvis dictations` for the words."
        if not entry.has_audio:
            return "Nothing was sent, and the recording is not kept, since voice.dictation.keep_audio is 0."
        return f"Nothing was sent. The recording is kept for `jarvis dictations again {entry.id}`."

    async def _hand_over(self, recording: _Recording, text: str) -> tuple[Outcome, str | None]:
        try:
            if recording.target == "none":
                return "kept", None
            if recording.session:
                reply = {"session": recording.session.id, "text": text}
                return await self._run_action("sessions.reply", reply, Caller("user", "dictation")), None
            if recording.target == "session":
                raise JarvisError("There is no session to dictate to.")
            if recording.target != "panel":
                await self._keystrokes.type(text)
            elif is_held(self.context.home.field_lock):
                self._coordinator.flash(DictatedToPanel(text))
            else:
                raise JarvisError("Nothing was typed, because the quick panel's field has closed.")
        except JarvisError as error:
            return "failed", str(error)
        return "typed", None

    def _tell(self, error: str | None) -> None:
        self._coordinator.note("dictation", error)
        self._coordinator.flash(DictationsChanged(error))


async def _outcome(recording: _Recording) -> Dictated | None:
    await asyncio.wait([recording.task])
    if recording.task.cancelled():
        return None
    outcome = recording.task.result()
    if isinstance(outcome, JarvisError):
        raise outcome
    return outcome
