"""Hearing: the wake word, a follow-up, and sound that was recorded elsewhere."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.voice import voiceprint
from jarvis.voice.events import ModelsChanged, Phase, VoiceHeard, VoicePhase, VoiceWoke
from jarvis.voice.health import VoicePart, examine, key_to_hold
from jarvis.voice.messages import Order, Report
from jarvis.voice.stage import Stage
from jarvis.voice.transcript import Transcript

_WAIT_SECONDS = 6
_FIRST_RETRY_SECONDS = 2
_LONGEST_RETRY_SECONDS = 300
_EDIT_SECONDS = 5  # the microphone must also close when the settings file is edited by hand


class VoiceState(Struct, frozen=True):
    """`key` dictates while it is held, and `hold_key` says that it is bound now. `cut_short`: a dictation has failed,
    and waits to be stopped."""

    phase: Phase
    dictating: bool
    cut_short: bool
    key: str | None
    hold_key: bool
    parts: list[VoicePart]


class EnrolmentState(Struct, frozen=True):
    """With a print that is `unusable`, nobody is heard. `passages` are the lines to read aloud, by language."""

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
    def __init__(self, context: Context, stage: Stage) -> None:
        super().__init__(context)
        self._stage = stage
        self._talk_ends: asyncio.TimerHandle | None = None
        self._enrolling: asyncio.Task[Report] | None = None

    @action("voice.state", "read")
    async def state(self, params: Params) -> VoiceState:
        """The phase, and the health of speech, dictation and the wake word."""
        stage = self._stage
        parts = examine(stage.shelf, stage.failures, stage.last_ignored)
        key = key_to_hold(stage.shelf)
        return VoiceState(stage.showing.phase, stage.is_on("dictation"), stage.cut_short, key, stage.key_bound, parts)

    @action("voice.transcribe", "private")
    async def transcribe(self, params: Recording) -> Transcript:
        """The words in a recording. Nothing is sent or kept."""
        if bool(params.path) == bool(params.audio) or (params.path and params.rate):
            raise InvalidError("Give either `path` or `audio`, and `rate` only with PCM in `audio`.")
        _require_file(params.path)
        model, names = self._stage.shelf.recogniser(params.model).name, self._stage.names()
        order = Order(do="transcribe", path=params.path, audio=params.audio, rate=params.rate, model=model, names=names)
        return (await self._stage.hear(order)).heard

    @action("voice.listen", "private")
    async def listen(self, params: Listen) -> Transcript:
        """Listen for one utterance, with no wake word. It stops any speech, and ignores voices not enrolled."""
        stage = self._stage
        if stage.user_talks:
            raise JarvisError("Jarvis is listening already.")
        voiceprint.load(stage.shelf)
        order = Order(do="listen", model=stage.shelf.recogniser().name, names=stage.names(), seconds=params.seconds)
        if stage.showing.phase == "speaking":
            stage.interrupt()
        stage.show("follow-up", "listening")
        try:
            return (await stage.hear(order, lambda report: stage.relay("follow-up", report))).heard
        finally:
            stage.show("follow-up", None)

    @action("voice.enrollment", "private")
    async def enrollment(self, params: Params) -> EnrolmentState:
        """Whether a voice is enrolled, and the likeness of the last one that was ignored."""
        shelf = self._stage.shelf
        rest = shelf.has(shelf.named("speaker")), self._stage.last_ignored, voiceprint.PASSAGES
        try:
            return EnrolmentState("enrolled" if voiceprint.load(shelf) else "none", *rest)
        except JarvisError:
            return EnrolmentState("unusable", *rest)

    @action("voice.enroll", "private")
    async def enroll(self, params: Enrolment) -> None:
        """Learn the user's voice from ten seconds of speech. Calls and answers in other voices are then ignored."""
        stage = self._stage
        _require_file(params.path)
        stage.shelf.require(stage.shelf.named("speaker"))
        if stage.user_talks:
            raise JarvisError("Jarvis is listening already.")
        if not params.path:
            stage.interrupt()
        stage.show("enrolment", "transcribing" if params.path else "listening")
        job = stage.audio.do(Order(do="enrol", path=params.path), lambda report: stage.relay("enrolment", report))
        task = self._enrolling = asyncio.create_task(job)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            stage.show("enrolment", None)
        if task.cancelled():
            raise JarvisError("The enrolment was cancelled.")
        task.result()
        stage.last_ignored = None
        stage.flash(ModelsChanged())

    @action("voice.cancel_enroll", "private")
    async def cancel_enroll(self, params: Params) -> None:
        """Stop an enrolment that is under way. The voice print stays as it was."""
        await _end(self._enrolling)

    @action("voice.forget", "private")
    async def forget(self, params: Params) -> bool:
        """Delete the voice print, so that anyone can call. It answers whether there was one."""
        existed, self._stage.last_ignored = voiceprint.forget(self.context.home), None
        self._stage.flash(ModelsChanged())
        return existed

    @action("voice.talking", "control")
    async def talking(self, params: Talking) -> None:
        """Say that the user is talking into a browser: speech stops, alerts wait, and the wake word rests."""
        if self._talk_ends:
            self._talk_ends.cancel()
        self._stage.show("browser", "listening" if params.seconds else None)
        if params.seconds:
            self._stage.interrupt()
            self._talk_ends = asyncio.get_running_loop().call_later(params.seconds, self._stage.show, "browser", None)

    async def run(self) -> None:
        watching: asyncio.Task[None] | None = None
        basis: object = None
        try:
            with self._stage.alarm(lambda event: isinstance(event, VoicePhase)) as changed:
                while True:
                    changed.clear()
                    if (wanted := self._basis()) != basis:
                        await _end(watching)
                        basis, watching = wanted, asyncio.create_task(self._keep_watch()) if wanted else None
                    await pause_for(changed, _EDIT_SECONDS if watching else None)
        finally:
            await _end(watching)
            await self._stage.audio.close()

    def _basis(self) -> object:
        """What the watch for the wake word depends on. None when there should be no watch."""
        shelf = self._stage.shelf
        voice = shelf.settings.voice
        if not voice.wake.enabled:
            self._stage.note("wake word", None)
        if not voice.wake.enabled or any(map(self._stage.is_on, ("dictation", "follow-up", "browser", "enrolment"))):
            return None
        in_use = [model.name for model in shelf.listing() if model.in_use]
        return voice.wake, voice.dictation, in_use, voiceprint.exists(shelf.home)

    async def _keep_watch(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                await self._watch()
            except JarvisError as error:
                again = "wake word" in self._stage.failures
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS) if again else _FIRST_RETRY_SECONDS
                self._stage.note("wake word", str(error))
                await asyncio.sleep(pause)

    async def _watch(self) -> None:
        stage, woke, heard = self._stage, False, ""

        def on_news(report: Report) -> None:
            nonlocal woke
            stage.relay("wake", report)
            if report.stage == "open":
                stage.note("wake word", None)
                stage.show("wake", "dormant")
            elif report.stage == "woke":
                woke = True
                stage.show("wake", "listening")
                stage.interrupt()
                stage.flash(VoiceWoke())
                stage.audio.tell(Order(id=report.id, do="expect", names=stage.names()))

        try:
            stage.shelf.local_recogniser()
            voiceprint.load(stage.shelf)
            order = Order(do="watch", model=stage.shelf.recogniser().name, seconds=_WAIT_SECONDS)
            heard = (await stage.hear(order, on_news)).heard.text
        finally:
            stage.show("wake", None)
            if woke:
                stage.flash(VoiceHeard(heard))


def _require_file(path: str | None) -> None:
    if path and not (Path(path).is_absolute() and Path(path).is_file()):
        raise NotFoundError(f"{path} is not the full path of a file.")


async def _end(task: asyncio.Task[object] | None) -> None:
    if task:
        task.cancel()
        await asyncio.wait([task])
