"""Speech: one queue for alerts and for whatever else is to be said."""

import asyncio
import contextlib
import time
from collections import deque
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.alerts.model import Alert, AlertRaised
from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.languages import Phrases, choose_language
from jarvis.core.preferences import SettingsChanged
from jarvis.sessions.events import InboxClosed
from jarvis.sessions.tracker import Tracker
from jarvis.voice import lines, speakable
from jarvis.voice.alert_queue import AlertQueue, Line
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.events import VoiceHushed, VoiceLevel, VoicePhase
from jarvis.voice.extra import require_extra
from jarvis.voice.messages import JobReport, JobRequest

_QUEUE_LENGTH = 100


class Words(Params, frozen=True):
    unaudited = ("text",)  # or the assistant could not forget what it has said
    text: Annotated[str, Meta(max_length=speakable.MOST_CHARACTERS)]


class Render(Words, frozen=True):
    voice: Annotated[str | None, Meta(description="A downloaded voice, to use in place of the chosen one.")] = None


class Say(Words, frozen=True):
    wait: Annotated[bool, Meta(description="Answer only when it has been said.")] = False


class Playing(Params, frozen=True):
    unaudited = ("text",)
    seconds: Annotated[float, Meta(ge=0, le=600, description="For how long at most. 0 ends it.")]
    text: Annotated[str, Meta(max_length=speakable.MOST_CHARACTERS)] = ""


class Spoken(Struct, frozen=True):
    outcome: Literal["queued", "said", "interrupted", "silenced"]
    reason: str | None = None


class Sound(Struct, frozen=True):
    wav: bytes


class Speech(Feature):
    def __init__(self, context: Context, tracker: Tracker, coordinator: Coordinator) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._coordinator = coordinator
        self._alerts = AlertQueue()
        self._queue: deque[tuple[Line, asyncio.Future[Spoken | JarvisError]]] = deque()
        self._current: tuple[Line, asyncio.Task[Spoken | JarvisError]] | None = None
        self._changed = asyncio.Event()
        self._in_browser: asyncio.Task[None] | None = None

    @action("voice.say", "control")
    async def say(self, params: Say) -> Spoken:
        """Say something aloud, in order and ahead of alerts. Code, addresses and hashes are left out."""
        reason = self._silence()
        if reason:
            return Spoken("silenced", reason)
        if not speakable.sentences(params.text):
            return Spoken("silenced", "Code, addresses and hashes are left out, and there was nothing else.")
        if len(self._queue) >= _QUEUE_LENGTH:
            raise InvalidError(f"{_QUEUE_LENGTH} lines already wait to be said.")
        said: asyncio.Future[Spoken | JarvisError] = asyncio.get_running_loop().create_future()
        self._queue.append((Line(params.text), said))
        self._changed.set()
        if not params.wait:
            return Spoken("queued")
        outcome = await asyncio.shield(said)
        if isinstance(outcome, JarvisError):
            raise outcome
        return outcome

    @action("voice.test", "control")
    async def test(self, params: Params) -> Spoken:
        """Say an example alert."""
        require_extra()
        language = self._language()
        example = lines.Facts("result", Phrases("voice", language)("test"), files=3)
        return await self.say(Say(lines.line([example], language), wait=True))

    @action("voice.hush", "control")
    async def hush(self, params: Params) -> None:
        """Stop what is being said, and drop all that waits."""
        self._alerts.clear()
        self._coordinator.interrupt()

    @action("voice.render", "control")
    async def render(self, params: Render) -> Sound:
        """Return the same speech as a WAV file in base64, for a browser to play."""
        request = JobRequest(do="render", text=params.text, model=params.voice)
        report = await self._coordinator.audio.do(request, self._on_report)
        return Sound(report.audio)

    @action("voice.playing", "control")
    async def playing(self, params: Playing) -> None:
        """Say that a browser is about to play this. It answers when nobody else talks, and then alerts wait for it."""
        with self._coordinator.changes(lambda event: isinstance(event, VoicePhase)) as changed:
            while params.seconds and (self._coordinator.user_talks or self._coordinator.is_on("speech")):
                changed.clear()
                await changed.wait()
        if self._in_browser:
            self._in_browser.cancel()
        if params.seconds:
            self._in_browser = asyncio.create_task(self._overhear(params))
            self._coordinator.show("browser's speech", "speaking", params.text)
        else:
            self._in_browser = None
            self._coordinator.show("browser's speech", None)

    async def _overhear(self, playing: Playing) -> None:
        """Tell the audio process that its microphone may hear this text, for a limited time as the page may close."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(playing.seconds):
                with contextlib.suppress(JarvisError):
                    await self._coordinator.audio.do(JobRequest(do="overhear", text=playing.text))
                await asyncio.Event().wait()
        self._in_browser = None
        self._coordinator.show("browser's speech", None)

    async def run(self) -> None:
        stop = self.context.journal.listen(self._on_event)
        try:
            while True:
                await self._changed.wait()
                self._changed.clear()
                while not (self._coordinator.user_talks or self._in_browser) and (self._queue or self._alerts):
                    await self._say_next()
        finally:
            stop()
            if self._in_browser:
                self._in_browser.cancel()
            self._stop_talking()

    async def _say_next(self) -> None:
        if self._queue:
            line, said = self._queue.popleft()
            said.set_result(await self._speak(line))
            return
        alert = self._alerts.take(self._tracker.inbox(), self._tracker.states, time.time(), self._language())
        if alert:
            await self._speak(alert)

    async def _speak(self, line: Line) -> Spoken | JarvisError:
        reason = self._silence()
        if reason:
            return Spoken("silenced", reason)
        task = asyncio.create_task(self._play(line))
        self._current = (line, task)
        await asyncio.wait([task])
        self._current = None
        if task.cancelled():
            return Spoken("interrupted")
        return task.result()

    async def _play(self, line: Line) -> Spoken | JarvisError:
        self._coordinator.show("speech", "speaking", line.text)
        warnings = []

        def on_report(report: JobReport) -> None:
            if report.warning:
                warnings.append(report.warning)
            else:
                self._on_report(report)

        try:
            await self._coordinator.audio.do(JobRequest(do="speak", text=line.text), on_report)
        except ForbiddenError as refusal:
            return Spoken("silenced", str(refusal))
        except JarvisError as error:
            self._coordinator.note("speech", str(error))
            return error
        finally:
            self._coordinator.show("speech", None)
        warning = " ".join(warnings) or None
        self._coordinator.note("speech", warning)
        return Spoken("said", warning)

    def _on_report(self, report: JobReport) -> None:
        if report.level is not None:
            self._coordinator.flash(VoiceLevel("speaker", report.level))
        elif report.warning:
            self._coordinator.note("speech", report.warning)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, AlertRaised) and event.alert.place == "desk" and not event.alert.discreet:
            self._add(event.alert)
        elif isinstance(event, VoiceHushed) or (isinstance(event, SettingsChanged) and self._silence()):
            self._stop_talking()
        elif isinstance(event, InboxClosed) and self._current:
            line, task = self._current
            if line.items and line.items.isdisjoint(item.id for item in self._tracker.inbox()):
                task.cancel()
        elif isinstance(event, VoicePhase):
            self._changed.set()

    def _add(self, alert: Alert) -> None:
        speech = self.context.settings.current().voice.speech
        if not speech.alerts or self._silence():
            return
        try:
            require_extra()
        except JarvisError as error:
            self._coordinator.note("speech", str(error))
            return
        items = [item for item in self._tracker.inbox() if item.id in alert.items]
        self._alerts.add_items([item.id for item in items if item.kind in speech.kinds], time.time())
        if not items and not alert.item and alert.kind in speech.kinds:
            self._alerts.add_news(f"{alert.title}.", time.time())
        self._changed.set()

    def _stop_talking(self) -> None:
        """Cut the current line short and drop the queued ones. Alerts are kept, and said once the user has finished."""
        while self._queue:
            self._queue.popleft()[1].set_result(Spoken("interrupted"))
        if self._current:
            self._current[1].cancel()

    def _language(self) -> str:
        return choose_language(self.context.settings.current().language)

    def _silence(self) -> str | None:
        """Return why nothing may be said now, or None."""
        settings = self.context.settings.current()
        if settings.voice.speech.muted:
            return "Speech is muted. Run `jarvis voice unmute`."
        if settings.alerts.presenting:
            return "You are presenting. Run `jarvis alerts presenting off`."
        return None
