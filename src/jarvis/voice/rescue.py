"""The daemon's own copy of a dictation that is under way. It is in memory only, and outlasts the audio process."""

import io
import wave

from jarvis.voice.audio import RATE
from jarvis.voice.messages import JobReport
from jarvis.voice.transcript import Transcript


class RecordingCopy:
    def __init__(self, model: str) -> None:
        self._model = model
        self._words = ""
        self.pcm = bytearray()

    def follow(self, report: JobReport) -> None:
        self.pcm += report.pcm
        if report.words is not None:
            self._words = report.words

    def report(self, failure: str, read_again: Transcript | None = None) -> JobReport:
        """Return a report of what has been recorded, to stand in for the job's last one."""
        so_far = Transcript(self._words, round(len(self.pcm) / 2 / RATE, 2), self._model)
        sound = io.BytesIO()
        with wave.open(sound, "wb") as file:  # FLAC would need the process that has just failed
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(self.pcm)
        heard = so_far
        if read_again and read_again.text:
            heard = read_again
        return JobReport(transcript=heard, audio=sound.getvalue(), unread=not read_again, warning=failure)
