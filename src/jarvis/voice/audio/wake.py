"""The wake word: a small detector with a low threshold, and then the recogniser, which must hear the name too."""

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import RATE, recognisers
from jarvis.voice.audio.sound import from_pcm
from jarvis.voice.shelf import Shelf
from jarvis.voice.transcript import after_call

_KEPT_BYTES = 2 * 2 * RATE
_TAIL_BYTES = 2 * RATE // 5  # the detector can fire before the name has ended
_STEP_BYTES = 2 * RATE // 10


class WakeWord:
    def __init__(self, shelf: Shelf) -> None:
        try:
            from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

            self._detector, self._features = MicroWakeWord.from_builtin(Model.HEY_JARVIS), MicroWakeWordFeatures()
        except (ImportError, OSError, ValueError) as error:
            raise JarvisError(f"The wake word's detector does not run here: {error}.") from error
        self._shelf = shelf
        self._recognise = recognisers.load(shelf.recogniser(), shelf)
        self._recent = b""
        self._tail_left: int | None = None
        self.checks = 0

    def hear(self, pcm: bytes) -> bytes | None:
        """Once Jarvis has been called, returns the sound from just before the call to the end of `pcm`."""
        for start in range(0, len(pcm), _STEP_BYTES):
            step = pcm[start : start + _STEP_BYTES]
            self._recent = (self._recent + step)[-_KEPT_BYTES:]
            scores = [self._detector.process_streaming_prob(f) or 0 for f in self._features.process_streaming(step)]
            if self._tail_left is not None:
                self._tail_left -= len(step)
            elif max(scores, default=0) > self._shelf.settings.voice.wake.threshold:
                self._tail_left = _TAIL_BYTES
            if self._tail_left is not None and self._tail_left <= 0:
                self._tail_left = None
                if self._is_call():
                    return self._recent + pcm[start + _STEP_BYTES :]
        return None

    def forget(self) -> None:
        if self._recent:
            self._recent, self._tail_left = b"", None
            self._detector.reset()

    def _is_call(self) -> bool:
        """With no hint, which would have the recogniser hear the name in whatever sounds like it."""
        self.checks += 1
        return after_call(self._recognise(from_pcm(self._recent), "en", (), lambda: False)) is not None
