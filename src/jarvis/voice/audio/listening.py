"""The jobs that use the microphone. Each opens it before it loads a model, so that no word is lost meanwhile."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import LONGEST_DICTATION_SECONDS, RATE
from jarvis.voice.audio.devices import microphone
from jarvis.voice.audio.echo import echo
from jarvis.voice.audio.job import Job, own_voice
from jarvis.voice.messages import JobReport
from jarvis.voice.transcript import Transcript, without_call, without_halt

if TYPE_CHECKING:
    from jarvis.voice.audio.sound import Samples
    from jarvis.voice.audio.speaker import Speaker
    from jarvis.voice.audio.streaming import Transcriber

Take = Callable[[], bytes]

_LONGEST_UTTERANCE_SECONDS = 60
_LONGEST_PASSAGE_SECONDS = 30
_PATIENCE_SECONDS = 8
_ENDING_SECONDS = 0.9
_UNDERSTOOD_ENDING_SECONDS = 0.5
_SHORT_COMMAND_SECONDS = 6
_HUSH_SECONDS = 3
_CALL_SECONDS = 2
_WAKE_FRAMES = 4  # fewer, larger blocks cost less at rest


def record(job: Job) -> JobReport:
    """Record until told to finish. If the microphone or recogniser fails, the report has a warning and the sound."""
    failure = None

    def take() -> bytes:
        nonlocal failure
        if failure:
            return b""
        try:
            return take_or_fail()
        except JarvisError as error:
            if not pcm:
                raise
            failure = str(error)
            return b""

    def copy(block: bytes) -> None:
        sender.submit(job.tell, pcm=block)  # the microphone's thread must not wait for the daemon

    with ThreadPoolExecutor(1) as sender, microphone(job, copy=copy) as take_or_fail:
        job.tell(stage="open")
        heard = _transcriber(job)
        pcm = bytearray()
        recogniser_failed = False
        from jarvis.voice.audio import sound

        while not (failure or job.finishing.is_set()) and heard.seconds < LONGEST_DICTATION_SECONDS:
            block = take()
            pcm += block
            if recogniser_failed:
                heard.add(sound.from_pcm(block))
                continue
            try:
                _follow(job, heard, block)
            except JarvisError:  # the user is still talking, and it gets another try at the end
                recogniser_failed = True
        last = take()
        pcm += last
    job.check()
    heard.add(sound.from_pcm(last))
    unread = False
    try:
        transcript = heard.finish()
    except JarvisError as error:
        unread = True
        failure = str(error)
        transcript = Transcript(heard.text, round(heard.seconds, 2), job.request.model or "")
    audio = b""
    if transcript.text or failure:
        audio = sound.encode(sound.Clip(sound.from_pcm(bytes(pcm))), "FLAC")
    return JobReport(transcript=transcript, audio=audio, unread=unread, warning=failure)


def passage(job: Job) -> bytes:
    """Record until enough has been said for a voice print, and the user has stopped."""
    with microphone(job) as take:
        _await_quiet(take)
        job.tell(stage="open")
        from jarvis.voice.audio import sound, speaker

        job.metered = True
        pcm = b""
        spoken = 0.0
        pauses = 0
        while len(pcm) < 2 * RATE * _LONGEST_PASSAGE_SECONDS and pauses < _PATIENCE_SECONDS:
            second = b""
            while len(second) < 2 * RATE:
                second += take()
                job.check()
            pcm += second
            said = len(speaker.speech_in(sound.from_pcm(second))) / RATE
            spoken += said
            if said:
                pauses = 0
            else:
                pauses += 1
            if pauses and spoken > speaker.ENROLMENT_SECONDS + 1:
                break
    return pcm


def listen(job: Job) -> JobReport:
    """Listen for one utterance of the user's."""
    with microphone(job) as take:
        if own_voice.is_audible() and _await_quiet(take) is None:
            return _nothing(job)
        job.tell(stage="open")
        speaker = _speaker(job)
        left = job.request.seconds
        while left > 0:
            heard = _utterance(job, take, b"", left)
            if not (heard.spoke_until() and _ignores(job, speaker, heard.breath_from(-1))):
                job.tell(stage="transcribing")
                return JobReport(transcript=heard.finish())
            left -= heard.seconds
    return _nothing(job)


def watch(job: Job) -> JobReport:
    """Listen until the wake word, and then for one utterance."""
    from jarvis.voice.audio import sound, voices
    from jarvis.voice.audio.overlap import Overlap

    overlap = Overlap()
    with microphone(job, _WAKE_FRAMES, overlap.clean) as take_raw:
        from jarvis.voice.audio.wake import WakeWord

        def take() -> bytes:
            return overlap.taken(take_raw())

        wake = WakeWord(job.models)
        speaker = _speaker(job)
        voices.prepare(job.models)
        call = None
        take()
        job.tell(stage="open")
        while not call:
            job.check()
            pcm = take()
            if own_voice.says_its_name():
                wake.forget()
                continue
            call = wake.hear(pcm)
            if call and _ignores(job, speaker, sound.from_pcm(overlap.latest(len(call)))[: _CALL_SECONDS * RATE]):
                call = None
                wake.forget()
        echo.note_call()
        job.tell(stage="woke")
        interrupting = overlap.interrupts(len(call))
        if interrupting:  # its own words must not become part of a command
            rest = _await_quiet(take)
            if rest is None:
                return _nothing(job)
            call = overlap.users_part(len(call) + len(rest))
        heard = _utterance(job, take, call, job.request.seconds)
    job.tell(stage="transcribing")
    transcript = heard.finish()
    words = without_call(transcript.text)
    if words and _ignores(job, speaker, heard.breath_from(_seconds_of(call))):  # another may answer the user's call
        return _nothing(job)
    if interrupting:
        words = without_halt(words)
    return JobReport(transcript=replace(transcript, text=words))


def _nothing(job: Job) -> JobReport:
    return JobReport(transcript=Transcript("", 0, job.request.model or ""))


def _speaker(job: Job) -> "Speaker | None":
    from jarvis.voice.audio.speaker import Speaker

    return Speaker.enrolled(job.models)


def _ignores(job: Job, speaker: "Speaker | None", samples: "Samples") -> bool:
    """Return whether the samples are in a voice other than the enrolled one, and report its likeness if so."""
    if not speaker:
        return False
    likeness = speaker.doubt(samples)
    if likeness is None:
        return False
    job.tell(ignored=likeness)
    return True


def _await_quiet(take: Take) -> bytes | None:
    """Wait for Jarvis to stop talking, and return what was heard meanwhile, or None if it goes on."""
    deadline = time.monotonic() + _HUSH_SECONDS
    pcm = take()
    while own_voice.is_audible():
        if time.monotonic() > deadline:
            return None
        pcm += take()
    return pcm


def _seconds_of(call: bytes) -> float:
    return min(len(call) / 2 / RATE, _CALL_SECONDS)


def _utterance(job: Job, take: Take, call: bytes, patience: float) -> "Transcriber":
    """Transcribe until the user stops, or for `patience` seconds if they say nothing after the wake word `call`."""
    call_seconds = _seconds_of(call)
    pcm = call + take() + take()  # the names come meanwhile
    patience += len(pcm) / 2 / RATE  # from now, however long the call took to confirm
    if call:
        heard = _transcriber(job, "Jarvis")
    else:
        heard = _transcriber(job)
    _follow(job, heard, pcm, drafting=False)
    while heard.seconds < _LONGEST_UTTERANCE_SECONDS and not job.finishing.is_set():
        ended = heard.spoke_until(since=call_seconds)
        deadline = patience
        if heard.is_up_to_date and heard.text == job.understood:  # one word may have ended within the call's tail
            deadline = (heard.spoke_until() or 0) + _UNDERSTOOD_ENDING_SECONDS
        elif ended:
            deadline = ended + _ENDING_SECONDS
        if heard.seconds > deadline:
            break
        # A draft of a short command would only hold up the reading of the whole.
        _follow(job, heard, take(), drafting=heard.seconds > _SHORT_COMMAND_SECONDS)
    job.check()
    return heard


def _transcriber(job: Job, *terms: str) -> "Transcriber":
    from jarvis.voice.audio.streaming import Transcriber

    job.metered = True
    return Transcriber(job.models, job.request.model, (*job.names, *terms))


def _follow(job: Job, heard: "Transcriber", pcm: bytes, *, drafting: bool = True) -> None:
    from jarvis.voice.audio import sound

    heard.add(sound.from_pcm(pcm))
    job.check()
    before = heard.text
    if not job.finishing.is_set():
        heard.advance(job.finishing.is_set, drafting=drafting)
    if heard.text != before:
        job.tell(words=heard.text)
