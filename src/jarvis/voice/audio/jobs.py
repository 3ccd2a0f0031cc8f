"""What each request does. A job imports what it needs when it runs."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from jarvis.core.errors import ForbiddenError
from jarvis.voice import catalog, voiceprint
from jarvis.voice.audio import RATE, devices, field, headset, listening
from jarvis.voice.audio.job import Job, own_voice
from jarvis.voice.messages import JobReport

if TYPE_CHECKING:
    from jarvis.voice.audio.sound import Clip

_BROWSER_SECONDS = 3  # for a page to start playing


def _prepare(job: Job) -> JobReport:
    """Load the recogniser and the voice that a spoken command will need."""
    from jarvis.voice.audio import streaming, voices

    streaming.Transcriber(job.models, job.request.model)
    voices.prepare(job.models)
    return JobReport()


def _speak(job: Job) -> JobReport:
    def permitted(clips: Iterator["Clip"]) -> Iterator["Clip"]:
        for clip in clips:
            if job.models.settings.voice.speech.headset_only and not headset.is_worn():
                raise ForbiddenError("The sound does not go to headphones, and voice.speech.headset_only is on.")
            yield clip

    clips = permitted(_ahead(job))
    first = next(clips)
    with own_voice.sounding(job.request):
        devices.play(itertools.chain([first], clips), lambda level: job.tell_often(level=level))
    return JobReport()


def _overhear(job: Job) -> JobReport:
    """Treat the text as Jarvis's own voice for as long as a browser plays it."""
    with own_voice.sounding(job.request):
        job.finishing.wait()
    return JobReport()


def _ahead(job: Job) -> Iterator["Clip"]:
    """Yield the clip of each sentence, and make the next one while this one plays."""
    made: queue.SimpleQueue[Clip | Exception | None] = queue.SimpleQueue()

    def make() -> None:
        try:
            for clip in _sentences(job):
                made.put(clip)
                job.check()
            made.put(None)
        except Exception as error:
            made.put(error)

    threading.Thread(target=make, daemon=True).start()
    while clip := made.get():
        if isinstance(clip, Exception):
            raise clip
        yield clip


def _sentences(job: Job) -> Iterator["Clip"]:
    from jarvis.voice.audio import voices

    return voices.synthesise(job.request.text, job.models, lambda warning: job.tell(warning=warning))


def _render(job: Job) -> JobReport:
    from jarvis.voice.audio import sound

    if job.request.model:
        from jarvis.voice.audio import voices

        clips = [voices.sample(job.request.text, job.request.model, job.models)]
    else:
        clips = list(_sentences(job))
    own_voice.expect(job.request.text, _BROWSER_SECONDS + sum(len(clip.samples) / clip.rate for clip in clips))
    return JobReport(audio=sound.wav(clips))


def _transcribe(job: Job) -> JobReport:
    from jarvis.voice.audio import sound, streaming

    request = job.request
    if request.rate:
        samples = sound.Clip(sound.from_pcm(request.audio), request.rate).at(RATE)
    elif request.path:
        samples = sound.read(Path(request.path))
    else:
        samples = sound.read(request.audio)
    return JobReport(transcript=streaming.transcribe(samples, job.models, request.model, request.names))


def _enrol(job: Job) -> JobReport:
    pcm = b""
    if not job.request.path:
        pcm = listening.passage(job)
    from jarvis.voice.audio import sound, speaker

    if job.request.path:
        samples = sound.read(Path(job.request.path))
    else:
        samples = sound.from_pcm(pcm)
    made = speaker.enrol(samples, job.models)
    job.check()
    voiceprint.save(job.models.home, made)
    return JobReport()


def _type(job: Job) -> JobReport:
    field.type_text(job.request.text)
    return JobReport()


def _download(job: Job) -> JobReport:
    from jarvis.voice.download import download

    model = catalog.find(job.request.model or "")
    download(model, job.models.folder(model), lambda done, total: job.tell_often(progress=(done, total)))
    return JobReport()


JOBS: dict[str, Callable[[Job], JobReport]] = {
    "prepare": _prepare,
    "speak": _speak,
    "render": _render,
    "overhear": _overhear,
    "transcribe": _transcribe,
    "record": listening.record,
    "listen": listening.listen,
    "watch": listening.watch,
    "enrol": _enrol,
    "type": _type,
    "download": _download,
}
