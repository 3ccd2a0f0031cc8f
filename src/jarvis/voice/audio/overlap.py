"""Keeping the user's words, and none of Jarvis's, from the time when both talk."""

import threading

import numpy as np

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import FRAME, RATE, echo, headset
from jarvis.voice.audio.job import own_voice
from jarvis.voice.audio.sound import Samples, from_pcm, to_pcm

_SECOND = 2 * RATE  # in bytes
_KEPT = 30 * _SECOND
_SAMPLE = 4 * _SECOND
_LEAST_SAMPLE = _SECOND // 2
_GAP = 2 * _SECOND
_APART = 10  # in power
_AROUND = 8  # frames, for the soft start and end of a word


class Overlap:
    """What the microphone has heard lately. The echo of a sentence's start is found late, and taken out here after."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sound = bytearray()
        self._heard = 0
        self._taken = 0
        self._spoke_from = -_GAP
        self._spoke_to = -_GAP
        self._in_browser = False

    def clean(self, block: bytes) -> bytes:
        """Keep a block and return it without the echo. It is called from the microphone's thread."""
        cleaned = echo.echo.remove(block)
        with self._lock:
            if own_voice.is_audible():
                if self._heard - self._spoke_to >= _GAP:
                    self._spoke_from = self._heard
                    self._in_browser = False
                self._spoke_to = self._heard
                if own_voice.in_browser:
                    self._in_browser = True
            self._sound += block
            self._sound[-len(cleaned) :] = cleaned[-len(self._sound) :]
            del self._sound[:-_KEPT]
            self._heard += len(block)
        return cleaned[-len(block) :]

    def taken(self, pcm: bytes) -> bytes:
        self._taken += len(pcm)
        return pcm

    def interrupts(self, size: int) -> bool:
        """Return whether Jarvis has spoken since that many bytes before the end of what was taken."""
        return own_voice.is_audible() or self._spoke_to >= max(self._taken - size, 0)

    def latest(self, size: int) -> bytes:
        """Return the last bytes of what was taken."""
        with self._lock:
            end = max(len(self._sound) - (self._heard - self._taken), 0)
            return bytes(self._sound[max(end - size, 0) : end])

    def users_part(self, size: int) -> bytes:
        """Return the last bytes taken, which begin with the wake word, with all that is far softer than it silenced.

        Nothing is left if Jarvis may be about as loud as the call.
        """
        sample = min(max(self._taken - size - self._spoke_from, 0), _SAMPLE)
        pcm = self.latest(sample + size)
        if len(pcm) < sample + size:
            return b""
        before = from_pcm(pcm[:sample])
        samples = from_pcm(pcm[sample:])
        least = _loudness(samples[: 2 * RATE]) / _APART
        if sample >= _LEAST_SAMPLE:
            is_faint = _loudness(before) < least
        else:
            is_faint = bool(echo.library() and not self._in_browser) or _in_headphones()
        if not is_faint:
            return b""
        loud = np.convolve(_powers(samples) >= least, np.ones(2 * _AROUND + 1))[_AROUND:-_AROUND] > 0
        return to_pcm(samples * loud.repeat(FRAME)[: len(samples)])


def _in_headphones() -> bool:
    try:
        return headset.is_worn()
    except JarvisError:
        return False


def _powers(samples: Samples) -> Samples:
    powers: Samples = np.square(np.pad(samples, (0, -len(samples) % FRAME))).reshape(-1, FRAME).mean(axis=1)
    return powers


def _loudness(samples: Samples) -> float:
    return float(np.percentile(_powers(samples), 90))
