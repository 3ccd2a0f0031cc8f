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
from jarvis.voice.messages import Report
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
_HUSH_SECONDS = 3
_CALL_SECONDS = 2
_WAKE_FRAMES = 4  # fewer, larger blocks cost less at rest


def record(job: Job) -> Report:
    """Until it is told to finish. If the microphone or the recogniser fails, the report has a warning and the sound."""
    failure = None

    def take() -> bytes:
        nonlocal failure
        try:
            return b"" if failure else take_or_fail()
        except JarvisError as error:
            if not pcm:
                raise
            failure = str(error)
            return b""

    def copy(block: bytes) -> None:
        sender.submit(job.tell, pcm=block)  # the microphone's thread must not wait for the daemon

    with ThreadPoolExecutor(1) as sender, microphone(job, copy=copy) as take_or_fail:
        job.tell(stage="open")
        heard, pcm, failed = _transcriber(job), bytearray(), False
        from jarvis.voice.audio import sound

        while not (failure or job.finishing.is_set()) and heard.seconds < LONGEST_DICTATION_SECONDS:
            pcm += (block := take())
            try:
                heard.add(sound.from_pcm(block)) if failed else _follow(job, heard, block)
            except JarvisError:  # the user is still talking, and it gets another try at the end
                failed = True
        pcm += (last := take())
    job.check()
    heard.add(sound.from_pcm(last))
    try:
        transcript, unread = heard.finish(), False
    except JarvisError as error:
        unread = True
        transcript, failure = Transcript(heard.text, round(heard.seconds, 2), job.order.model or ""), str(error)
    audio = sound.encode(sound.Clip(sound.from_pcm(bytes(pcm))), "FLAC") if transcript.text or failure else b""
    return Report(transcript=transcript, audio=audio, unread=unread, warning=failure)


def passage(job: Job) -> bytes:
    """Until enough has been said for a voice print, and the user has stopped."""
    with microphone(job) as take:
        _await_quiet(take)
        job.tell(stage="open")
        from jarvis.voice.audio import sound, speaker

        job.metered, pcm, spoken, pauses = True, b"", 0.0, 0
        while len(pcm) < 2 * RATE * _LONGEST_PASSAGE_SECONDS and pauses < _PATIENCE_SECONDS:
            second = b""
            while len(second) < 2 * RATE:
                second += take()
                job.check()
            pcm, said = pcm + second, len(speaker.speech_in(sound.from_pcm(second))) / RATE
            spoken, pauses = spoken + said, 0 if said else pauses + 1
            if pauses and spoken > speaker.ENROLMENT_SECONDS + 1:
                break
    return pcm


def listen(job: Job) -> Report:
    """For one utterance of the user's."""
    with microphone(job) as take:
        if own_voice.is_audible() and _await_quiet(take) is None:
            return _nothing(job)
        job.tell(stage="open")
        speaker, left = _speaker(job), job.order.seconds
        while left > 0:
            heard = _utterance(job, take, b"", left)
            if not (heard.spoke_until() and _ignores(job, speaker, heard.breath_from(-1))):
                job.tell(stage="transcribing")
                return Report(transcript=heard.finish())
            left -= heard.seconds
    return _nothing(job)


def watch(job: Job) -> Report:
    """Until the wake word, and then for one utterance."""
    from jarvis.voice.audio import sound
    from jarvis.voice.audio.overlap import Overlap

    overlap = Overlap()
    with microphone(job, _WAKE_FRAMES, overlap.clean) as take_raw:
        from jarvis.voice.audio.wake import WakeWord

        def take() -> bytes:
            return overlap.taken(take_raw())

        wake, speaker, call = WakeWord(job.shelf), _speaker(job), None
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
        if interrupting := overlap.interrupts(len(call)):  # its own words must not become part of a command
            if (rest := _await_quiet(take)) is None:
                return _nothing(job)
            call = overlap.users_part(len(call) + len(rest))
        heard = _utterance(job, take, call, job.order.seconds)
    job.tell(stage="transcribing")
    words = without_call((transcript := heard.finish()).text)
    if words and _ignores(job, speaker, heard.breath_from(_seconds_of(call))):  # another may answer the user's call
        return _nothing(job)
    return Report(transcript=replace(transcript, text=without_halt(words) if interrupting else words))


def _nothing(job: Job) -> Report:
    return Report(transcript=Transcript("", 0, job.order.model or ""))


def _speaker(job: Job) -> "Speaker | None":
    from jarvis.voice.audio.speaker import Speaker

    return Speaker.enrolled(job.shelf)


def _ignores(job: Job, speaker: "Speaker | None", samples: "Samples") -> bool:
    if not speaker or (likeness := speaker.doubt(samples)) is None:
        return False
    job.tell(ignored=likeness)
    return True


def _await_quiet(take: Take) -> bytes | None:
    """What was heard meanwhile. None if Jarvis goes on talking, as a page that has hung would."""
    deadline, pcm = time.monotonic() + _HUSH_SECONDS, take()
    while own_voice.is_audible():
        if time.monotonic() > deadline:
            return None
        pcm += take()
    return pcm


def _seconds_of(call: bytes) -> float:
    return min(len(call) / 2 / RATE, _CALL_SECONDS)


def _utterance(job: Job, take: Take, call: bytes, patience: float) -> "Transcriber":
    call_seconds, pcm = _seconds_of(call), call + take() + take()  # the names come meanwhile
    patience += len(pcm) / 2 / RATE  # from now, however long the call took to confirm
    _follow(job, heard := _transcriber(job, *("Jarvis",) * bool(call)), pcm)
    while heard.seconds < _LONGEST_UTTERANCE_SECONDS and not job.finishing.is_set():
        ended = heard.spoke_until(since=call_seconds)
        if heard.seconds > (ended + _ENDING_SECONDS if ended else patience):
            break
        _follow(job, heard, take())
    job.check()
    return heard


def _transcriber(job: Job, *terms: str) -> "Transcriber":
    from jarvis.voice.audio.streaming import Transcriber

    job.metered = True
    return Transcriber(job.shelf, job.order.model, (*job.names, *terms))


def _follow(job: Job, heard: "Transcriber", pcm: bytes) -> None:
    from jarvis.voice.audio import sound

    heard.add(sound.from_pcm(pcm))
    job.check()
    before = heard.text
    if not job.finishing.is_set():
        heard.advance(job.finishing.is_set)
    if heard.text != before:
        job.tell(words=heard.text)
