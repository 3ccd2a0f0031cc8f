"""The wake word: a small detector with a low threshold, and then the recogniser, which must hear the call too."""

from collections import deque

import numpy as np
import soxr

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import FRAME, RATE, recognisers
from jarvis.voice.audio.sound import from_pcm
from jarvis.voice.audio.whisper import Whisper
from jarvis.voice.model_store import ModelStore
from jarvis.voice.transcript import is_call

_KEPT_BYTES = 2 * 2 * RATE
_LONGEST_CHECK_BYTES = 7 * RATE
_TAIL_BYTES = 2 * RATE // 5  # the detector can fire before the name has ended
_STEP_BYTES = 2 * 4 * FRAME
_SLICE_BYTES = 2 * RATE // 100
_LONGEST_PAUSE_SLICES = 40
_FLOOR_STEPS = 12
_RISE = 1.6  # in power
_SLOWER = 0.87
_AWAKE_BYTES = 3 * RATE
_LEAD_BYTES = RATE
# Log probabilities. Similar names fall short on the name, and talk about Jarvis on the greeting.
_LEAST_GREETING = -5.5
_LEAST_NAME = -4.0


class _Detector:
    def __init__(self) -> None:
        try:
            from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

            self._model = MicroWakeWord.from_builtin(Model.HEY_JARVIS)
            self._features = MicroWakeWordFeatures()
        except (ImportError, OSError, ValueError) as error:
            raise JarvisError(f"The wake word's detector does not run here: {error}.") from error

    def score(self, pcm: bytes) -> float:
        return max(
            (self._model.process_streaming_prob(f) or 0 for f in self._features.process_streaming(pcm)), default=0
        )


class _Pauses:
    """Takes short pauses out of the sound, since the detector misses "Hey, Jarvis" with a pause in it."""

    def __init__(self) -> None:
        self._rest = b""
        self._peak = 0.0
        self._floor = 1.0
        self._quiet = 0

    def cut_from(self, pcm: bytes) -> bytes:
        pcm = self._rest + pcm
        kept = []
        whole = len(pcm) - len(pcm) % _SLICE_BYTES
        self._rest = pcm[whole:]
        powers = (from_pcm(pcm[:whole]).reshape(-1, _SLICE_BYTES // 2) ** 2).mean(axis=1).tolist()
        for start, power in zip(range(0, whole, _SLICE_BYTES), powers, strict=True):
            self._peak = max(power, self._peak * 0.97)
            self._floor = min(power, self._floor * 1.002 + 1e-11)
            if power < max(self._peak / 100, self._floor * 2):
                self._quiet += 1
            else:
                self._quiet = 0
            if not 0 < self._quiet <= _LONGEST_PAUSE_SLICES:
                kept.append(pcm[start : start + _SLICE_BYTES])
        return b"".join(kept)


class _Quiet:
    """Drops the sound while nothing rises above the steady noise, since detectors are most of the cost of listening."""

    def __init__(self) -> None:
        self._powers: deque[float] = deque(maxlen=_FLOOR_STEPS)
        self._awake = _AWAKE_BYTES
        self._lead = b""

    def cut_from(self, pcm: bytes) -> bytes:
        samples = from_pcm(pcm)
        power = float(samples @ samples) / len(samples)
        self._powers.append(power)
        if power > _RISE * min(self._powers) + 1e-9:
            self._awake = _AWAKE_BYTES
        else:
            self._awake -= len(pcm)
        pcm = self._lead + pcm
        if self._awake > 0:
            self._lead = b""
            return pcm
        self._lead = pcm[-_LEAD_BYTES:]
        return b""


class _Detectors:
    """Three detectors: for the sound as it is, for it without its pauses, and for that again, slower and deeper."""

    def __init__(self) -> None:
        self._plain = _Detector()
        self._hurried = _Detector()
        self._deep = _Detector()
        self._slow = soxr.ResampleStream(RATE * _SLOWER, RATE, 1, "int16", "QQ")

    def score(self, pcm: bytes, unbroken: bytes) -> float:
        slowed = self._slow.resample_chunk(np.frombuffer(unbroken, np.int16)).tobytes()
        return max(self._plain.score(pcm), self._hurried.score(unbroken), self._deep.score(slowed))


class WakeWord:
    def __init__(self, models: ModelStore) -> None:
        self._detectors = _Detectors()
        self._quiet = _Quiet()
        self._pauses = _Pauses()
        self._models = models
        self._recognise = recognisers.load(models.local_recogniser(), models)
        self._recent = b""
        self._checked = b""
        self._tail_left: int | None = None
        self.checks = 0

    def hear(self, pcm: bytes) -> bytes | None:
        """Listen to more sound. Once Jarvis has been called, return the sound from just before the call onwards."""
        for start in range(0, len(pcm), _STEP_BYTES):
            step = pcm[start : start + _STEP_BYTES]
            self._recent = (self._recent + step)[-_KEPT_BYTES:]
            if 0 < len(self._checked) < _LONGEST_CHECK_BYTES:
                self._checked += step
            else:
                self._checked = b""
            audible = self._quiet.cut_from(step)
            score = 0.0
            if audible:
                score = self._detectors.score(audible, self._pauses.cut_from(audible))
            if self._tail_left is not None:
                self._tail_left -= len(step)
            elif score > self._models.settings.voice.wake.threshold:
                self._tail_left = _TAIL_BYTES
            if self._tail_left is not None and self._tail_left <= 0:
                self._tail_left = None
                if self._is_call():
                    return self._recent + pcm[start + _STEP_BYTES :]
        return None

    def forget(self) -> None:
        if self._recent:
            self._recent = b""
            self._checked = b""
            self._tail_left = None
            self._detectors = _Detectors()
            self._quiet = _Quiet()

    def _is_call(self) -> bool:
        """Ask the recogniser whether it heard the call. It gets no hint, or it would hear the name in similar words."""
        self.checks += 1
        # A second look starts where the first did, or "today Jarvis" would be cut down to what sounds like a call.
        self._checked = self._checked or self._recent
        samples = from_pcm(self._checked)
        if not isinstance(self._recognise, Whisper):
            return is_call(self._recognise(samples, "en", (), lambda: False))
        # In noise Whisper often writes "The Jarvis" or "Page Arvus", with the call as a close second.
        text, chances = self._recognise.weigh(samples, ("Hey", "Jarvis"))
        return is_call(text) or any(greeting > _LEAST_GREETING and name > _LEAST_NAME for greeting, name in chances)
