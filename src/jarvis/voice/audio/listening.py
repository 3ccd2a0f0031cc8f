"""The jobs that use the microphone. Each opens it before it loads a model, so that no word is lost meanwhile."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from jarvis.voice.audio import RATE
from jarvis.voice.audio.devices import microphone
from jarvis.voice.audio.echo import echo
from jarvis.voice.audio.job import Job, own_voice
from jarvis.voice.messages import Report
from jarvis.voice.transcript import Transcript, without_call

if TYPE_CHECKING:
    from jarvis.voice.audio.streaming import Transcriber

Take = Callable[[], bytes]

_LONGEST_DICTATION_SECONDS = 600
_LONGEST_UTTERANCE_SECONDS = 60
_ENDING_SECONDS = 0.9
_HUSH_SECONDS = 2
_CALL_SECONDS = 2
_WAKE_FRAMES = 4  # fewer, larger blocks cost less at rest


def record(job: Job) -> Report:
    """Until it is told to finish."""
    with microphone(job) as take:
        job.tell(stage="open")
        heard, pcm = _transcriber(job), bytearray()
        while not job.finishing.is_set() and heard.seconds < _LONGEST_DICTATION_SECONDS:
            pcm += _follow(job, heard, take())
        pcm += (last := take())
    from jarvis.voice.audio import sound

    job.check()
    heard.add(sound.from_pcm(last))
    if not (transcript := heard.finish()).text:
        return Report(transcript=transcript)
    return Report(transcript=transcript, audio=sound.encode(sound.Clip(sound.from_pcm(bytes(pcm))), "FLAC"))


def listen(job: Job) -> Report:
    """For one utterance."""
    with microphone(job) as take:
        _await_quiet(take)
        job.tell(stage="open")
        return Report(transcript=_utterance(job, take, b""))


def watch(job: Job) -> Report:
    """Until the wake word, and then for one utterance."""
    with microphone(job, _WAKE_FRAMES, echo.remove) as take:
        from jarvis.voice.audio.wake import WakeWord

        wake, call, interrupting = WakeWord(job.shelf), None, False
        take()
        job.tell(stage="open")
        while not call:
            job.check()
            pcm, interrupting = take(), own_voice.is_audible()
            if own_voice.says_its_name():
                wake.forget()
            else:
                call = wake.hear(pcm)
        job.tell(stage="woke")
        if interrupting or own_voice.is_audible():  # its own words must not become part of a command
            _await_quiet(take)
            call = b""
        heard = _utterance(job, take, call)
    return Report(transcript=Transcript(without_call(heard.text), heard.seconds, heard.model))


def _await_quiet(take: Take) -> None:
    deadline = time.monotonic() + _HUSH_SECONDS
    while own_voice.is_audible() and time.monotonic() < deadline:
        take()


def _utterance(job: Job, take: Take, call: bytes) -> Transcript:
    call_seconds, pcm = min(len(call) / 2 / RATE, _CALL_SECONDS), call + take() + take()  # the names come meanwhile
    _follow(job, heard := _transcriber(job, *("Jarvis",) * bool(call)), pcm)
    while heard.seconds < _LONGEST_UTTERANCE_SECONDS and not job.finishing.is_set():
        ended = heard.spoke_until(since=call_seconds)
        if heard.seconds > (ended + _ENDING_SECONDS if ended else call_seconds + job.order.seconds):
            break
        _follow(job, heard, take())
    job.check()
    job.tell(stage="transcribing")
    return heard.finish()


def _transcriber(job: Job, *terms: str) -> "Transcriber":
    from jarvis.voice.audio.streaming import Transcriber

    job.metered = True
    return Transcriber(job.shelf, job.order.model, (*job.names, *terms))


def _follow(job: Job, heard: "Transcriber", pcm: bytes) -> bytes:
    from jarvis.voice.audio import sound

    heard.add(sound.from_pcm(pcm))
    job.check()
    before = heard.text
    if not job.finishing.is_set():
        heard.advance(job.finishing.is_set)
    if heard.text != before:
        job.tell(words=heard.text)
    return pcm
