"""Hearing: the wake word, a follow-up, and sound that was recorded elsewhere."""

import asyncio
import contextlib
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.voice import voiceprint
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.events import ModelsChanged, Phase, VoiceHeard, VoicePhase, VoiceWoke
from jarvis.voice.health import VoicePart, examine, key_to_hold
from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.signals import CommandSignals
from jarvis.voice.transcript import Transcript

_WAIT_SECONDS = 6
_FIRST_RETRY_SECONDS = 2
_LONGEST_RETRY_SECONDS = 300
_EDIT_SECONDS = 5  # the microphone must also close when the settings file is edited by hand


class VoiceState(Struct, frozen=True):
    """The state of voice.

    `key` dictates while it is held, and `hold_key` says whether it is bound now. `cut_short` means that a dictation
    has failed, and waits to be stopped.
    """

    phase: Phase
    dictating: bool
    cut_short: bool
    key: str | None
    hold_key: bool
    parts: list[VoicePart]


class EnrolmentState(Struct, frozen=True):
    """The state of the voice print. If it is `unusable`, nobody is heard. `passages` are read aloud to enrol."""

    print: Literal["none", "enrolled", "unusable"]
    has_model: bool
    last_ignored: float | None
    passages: dict[str, tuple[str, ...]]


class Listen(Params, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=30, description="How long to wait for the user to begin.")] = _WAIT_SECONDS


class Talking(Params, frozen=True):
    seconds: Annotated[float, Meta(ge=0, le=120, description="For how long at most. 0 ends it.")]


class Enrolment(Params, frozen=True):
    path: Annotated[str | None, Meta(description="The full path of a recording, in place of the microphone.")] = None


class Recording(Params, frozen=True):
    path: Annotated[str | None, Meta(description="The full path of a WAV, FLAC, MP3 or OGG file.")] = None
    audio: Annotated[bytes, Meta(description="In place of `path`: such a file's content, or PCM, in base64.")] = b""
    rate: Annotated[
        Annotated[int, Meta(ge=8000, le=192_000)] | None,
        Meta(description="Given only for PCM, which is one channel of 16-bit little-endian samples."),
    ] = None
    model: str | None = None


class Hearing(Feature):
    def __init__(self, context: Context, coordinator: Coordinator, commands: CommandSignals) -> None:
        super().__init__(context)
        self._coordinator = coordinator
        self._commands = commands
        commands.understood.connect(self._note_understood)
        self._talk_ends: asyncio.TimerHandle | None = None
        self._enrolling: asyncio.Task[JobReport] | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._command_job: int | None = None

    @action("voice.state", "read")
    async def state(self, params: Params) -> VoiceState:
        """Show the phase, and the health of speech, dictation and the wake word."""
        coordinator = self._coordinator
        parts = examine(coordinator.models, coordinator.failures, coordinator.last_ignored)
        key = key_to_hold(coordinator.models)
        return VoiceState(
            coordinator.showing.phase,
            coordinator.is_on("dictation"),
            coordinator.cut_short,
            key,
            coordinator.key_bound,
            parts,
        )

    @action("voice.transcribe", "private")
    async def transcribe(self, params: Recording) -> Transcript:
        """Return the words in a recording. Nothing is sent or kept."""
        if bool(params.path) == bool(params.audio) or (params.path and params.rate):
            raise InvalidError("Give either `path` or `audio`, and `rate` only with PCM in `audio`.")
        _require_file(params.path)
        model = self._coordinator.models.recogniser(params.model).name
        names = self._coordinator.names()
        request = JobRequest(
            do="transcribe", path=params.path, audio=params.audio, rate=params.rate, model=model, names=names
        )
        return (await self._coordinator.hear(request)).heard

    @action("voice.listen", "private")
    async def listen(self, params: Listen) -> Transcript:
        """Listen for one utterance, with no wake word. It stops any speech, and ignores voices not enrolled."""
        coordinator = self._coordinator
        if coordinator.user_talks:
            raise JarvisError("Jarvis is listening already.")
        voiceprint.load(coordinator.models)
        request = JobRequest(
            do="listen", model=coordinator.models.recogniser().name, names=coordinator.names(), seconds=params.seconds
        )
        if coordinator.showing.phase == "speaking":
            coordinator.interrupt()
        coordinator.show("follow-up", "listening")
        try:
            return (await coordinator.hear(request, lambda report: coordinator.relay("follow-up", report))).heard
        finally:
            coordinator.show("follow-up", None)

    @action("voice.enrollment", "private")
    async def enrollment(self, params: Params) -> EnrolmentState:
        """Show whether a voice is enrolled, and the likeness of the last one that was ignored."""
        models = self._coordinator.models
        state: Literal["none", "enrolled", "unusable"]
        try:
            state = "enrolled" if voiceprint.load(models) else "none"
        except JarvisError:
            state = "unusable"
        has_model = models.has(models.named("speaker"))
        return EnrolmentState(state, has_model, self._coordinator.last_ignored, voiceprint.PASSAGES)

    @action("voice.enroll", "private")
    async def enroll(self, params: Enrolment) -> None:
        """Learn the user's voice from ten seconds of speech. Calls and answers in other voices are then ignored."""
        coordinator = self._coordinator
        _require_file(params.path)
        coordinator.models.require(coordinator.models.named("speaker"))
        if coordinator.user_talks:
            raise JarvisError("Jarvis is listening already.")
        if params.path:
            coordinator.show("enrolment", "transcribing")
        else:
            coordinator.interrupt()
            coordinator.show("enrolment", "listening")
        job = coordinator.audio.do(
            JobRequest(do="enrol", path=params.path), lambda report: coordinator.relay("enrolment", report)
        )
        task = asyncio.create_task(job)
        self._enrolling = task
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            coordinator.show("enrolment", None)
        if task.cancelled():
            raise JarvisError("The enrolment was cancelled.")
        task.result()
        coordinator.last_ignored = None
        coordinator.flash(ModelsChanged())

    @action("voice.cancel_enroll", "private")
    async def cancel_enroll(self, params: Params) -> None:
        """Stop an enrolment that is under way. The voice print stays as it was."""
        await _end(self._enrolling)

    @action("voice.forget", "private")
    async def forget(self, params: Params) -> bool:
        """Delete the voice print, so that anyone can call. It answers whether there was one."""
        existed = voiceprint.forget(self.context.home)
        self._coordinator.last_ignored = None
        self._coordinator.flash(ModelsChanged())
        return existed

    @action("voice.talking", "control")
    async def talking(self, params: Talking) -> None:
        """Say that the user is talking into a browser: speech stops, alerts wait, and the wake word rests."""
        if self._talk_ends:
            self._talk_ends.cancel()
        if not params.seconds:
            self._coordinator.show("browser", None)
            return
        self._coordinator.show("browser", "listening")
        self._coordinator.interrupt()
        self._talk_ends = asyncio.get_running_loop().call_later(params.seconds, self._coordinator.show, "browser", None)
        self._commands.begun.send()
        if not self._preparing or self._preparing.done():
            self._preparing = asyncio.create_task(self._prepare())

    def _note_understood(self, words: str) -> None:
        """Note that what has been said since the wake word is a whole command, so that a shorter pause ends it."""
        if self._command_job:
            self._coordinator.audio.tell(JobRequest(id=self._command_job, do="understood", text=words))

    async def run(self) -> None:
        watching: asyncio.Task[None] | None = None
        current: object = None
        try:
            with self._coordinator.changes(lambda event: isinstance(event, VoicePhase)) as changed:
                while True:
                    changed.clear()
                    wanted = self._watch_configuration()
                    if wanted != current:
                        await _end(watching)
                        current = wanted
                        watching = None
                        if wanted:
                            watching = asyncio.create_task(self._keep_watch())
                    await pause_for(changed, _EDIT_SECONDS if watching else None)
        finally:
            await _end(watching)
            await _end(self._preparing)
            await self._coordinator.audio.close()

    async def _prepare(self) -> None:
        """Load the models while the user talks. The job that needs one reports any failure."""
        with contextlib.suppress(JarvisError):
            model = self._coordinator.models.recogniser().name
            await self._coordinator.audio.do(JobRequest(do="prepare", model=model))

    def _watch_configuration(self) -> object:
        """Return what listening for the wake word depends on, or None if Jarvis should not listen now."""
        models = self._coordinator.models
        voice = models.settings.voice
        if not voice.wake.enabled:
            self._coordinator.note("wake word", None)
            return None
        if any(self._coordinator.is_on(user) for user in ("dictation", "follow-up", "browser", "enrolment")):
            return None
        in_use = [model.name for model in models.listing() if model.in_use]
        return voice.wake, voice.dictation, in_use, voiceprint.exists(models.home)

    async def _keep_watch(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                await self._watch()
            except JarvisError as error:
                if "wake word" in self._coordinator.failures:
                    pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
                else:
                    pause = _FIRST_RETRY_SECONDS
                self._coordinator.note("wake word", str(error))
                await asyncio.sleep(pause)

    async def _watch(self) -> None:
        """Wait for the wake word, and publish what is said after it."""
        coordinator = self._coordinator
        woke = False
        heard = ""

        def on_report(report: JobReport) -> None:
            nonlocal woke
            coordinator.relay("wake", report)
            if report.stage == "open":
                coordinator.note("wake word", None)
                coordinator.show("wake", "dormant")
            elif report.stage == "woke":
                woke = True
                self._command_job = report.id
                coordinator.show("wake", "listening")
                coordinator.interrupt()
                coordinator.flash(VoiceWoke())
                self._commands.begun.send()
                coordinator.audio.tell(JobRequest(id=report.id, do="expect", names=coordinator.names()))

        try:
            coordinator.models.local_recogniser()
            voiceprint.load(coordinator.models)
            request = JobRequest(do="watch", model=coordinator.models.recogniser().name, seconds=_WAIT_SECONDS)
            heard = (await coordinator.hear(request, on_report)).heard.text
        finally:
            self._command_job = None
            coordinator.show("wake", None)
            if woke:
                coordinator.flash(VoiceHeard(heard))


def _require_file(path: str | None) -> None:
    if path and not (Path(path).is_absolute() and Path(path).is_file()):
        raise NotFoundError(f"{path} is not the full path of a file.")


async def _end(task: asyncio.Task[object] | None) -> None:
    if task:
        task.cancel()
        await asyncio.wait([task])
