"""Takes Jarvis's own voice out of what the microphone hears, with the system's SpeexDSP.

Its filter only subtracts. WebRTC's also mutes whoever talks over the echo, and the wake word is lost with it.
"""

import contextlib
import ctypes
import functools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jarvis.voice.audio import RATE

if TYPE_CHECKING:
    from jarvis.voice.audio.sound import Clip

_PLACES = ("libspeexdsp.so.1", "/opt/homebrew/lib/libspeexdsp.dylib", "libspeexdsp.dylib")
_SET_RATE = 24
# Lengths, in samples.
_STEP = 256
_FILTER_LENGTH = 3072
_EARLY = 256
_LONGEST_DELAY = RATE // 2
_TRAINING = 3 * RATE // 2


@functools.cache
def library() -> ctypes.CDLL | None:
    for place in _PLACES:
        with contextlib.suppress(OSError):
            return ctypes.CDLL(place)
    return None


class _Filter:
    """Speex's adaptive filter. It learns the room's echo, and keeps that from one clip to the next."""

    def __init__(self, speex: ctypes.CDLL) -> None:
        speex.speex_echo_state_init.restype = ctypes.c_void_p
        self._cancel = speex.speex_echo_cancellation
        self._state = ctypes.c_void_p(speex.speex_echo_state_init(_STEP, _FILTER_LENGTH))
        speex.speex_echo_ctl(self._state, _SET_RATE, ctypes.byref(ctypes.c_int(RATE)))

    def __call__(self, heard: bytes, played: bytes) -> bytes:
        size = 2 * _STEP
        out = ctypes.create_string_buffer(size)
        cleaned = bytearray(heard)
        played = played.ljust(len(heard), b"\0")
        for at in range(0, len(heard) - size + 1, size):
            self._cancel(self._state, heard[at : at + size], played[at : at + size], out)
            cleaned[at : at + size] = out.raw
        # Once the echo has gone, as when headphones are plugged in, subtracting it would add Jarvis's voice instead.
        if _energy(bytes(cleaned)) > _energy(heard):
            return heard
        return bytes(cleaned)


def _energy(pcm: bytes) -> float:
    from jarvis.voice.audio.sound import from_pcm

    samples = from_pcm(pcm)
    return float(samples @ samples)


@dataclass
class _Playing:
    played: bytes
    aligned: bytes = b""
    heard: bytearray = field(default_factory=bytearray)
    talked_over: bool = False


class Echo:
    def __init__(self) -> None:
        self._filter: _Filter | None = None
        self._playing: _Playing | None = None
        self._heard_at = float("-inf")

    @contextlib.contextmanager
    def of(self, clip: "Clip") -> Iterator[None]:
        """Wrap the playing of a clip, so that its echo can be removed while a microphone is open."""
        from jarvis.voice.audio import sound

        self._playing = None
        is_microphone_open = time.monotonic() - self._heard_at < 1
        speex = library()
        if is_microphone_open and speex:
            self._filter = self._filter or _Filter(speex)
            self._playing = _Playing(sound.to_pcm(clip.at(RATE)))
        try:
            yield
        except BaseException:
            self._playing = None  # taking away what was never played would put it in
            raise

    def note_call(self) -> None:
        """Note that the user has called Jarvis over the clip that is playing."""
        if self._playing:
            self._playing.talked_over = True

    def ends_at(self, seconds: float) -> bool:
        """Note that the clip is cut short, and return whether what is buffered must still be played.

        It must if a caller goes on talking, since the last of the echo can be removed only if it is known exactly.
        """
        clip = self._playing
        if not clip or not clip.talked_over:
            return False
        unplayed = len(clip.played) - 2 * round(seconds * RATE)
        clip.played = clip.played[: max(len(clip.played) - unplayed, 0)]
        clip.aligned = clip.aligned[: max(len(clip.aligned) - unplayed, 0)]
        return True

    def remove(self, block: bytes) -> bytes:
        """Return the microphone's next block without the echo. While the filter learns, earlier blocks come too."""
        self._heard_at = time.monotonic()
        clip = self._playing
        if not clip or not self._filter:
            return block
        at = len(clip.heard)
        if at > len(clip.played) + 2 * (_LONGEST_DELAY + _FILTER_LENGTH):
            return block
        clip.heard += block
        if at >= 2 * _TRAINING:
            return self._filter(block, clip.aligned[at : len(clip.heard)])
        # Each clip has a delay of its own. Going over its start again and again teaches the filter in time.
        heard = bytes(clip.heard)
        clip.aligned = _aligned(clip.played, heard)
        self._filter(bytes(2 * _FILTER_LENGTH), b"")
        return self._filter(heard, clip.aligned)


def _aligned(played: bytes, heard: bytes) -> bytes:
    """Return the played sound, moved so that it comes just before its loudest echo."""
    import numpy as np

    from jarvis.voice.audio.sound import from_pcm

    near, far = (np.fft.rfft(from_pcm(pcm[: len(heard)]), 4 * RATE) for pcm in (heard, played))
    match = near * far.conj()
    delay = int(np.abs(np.fft.irfft(match / (np.abs(match) + 1e-9))[:_LONGEST_DELAY]).argmax())
    return (bytes(2 * delay) + played)[2 * _EARLY :]


echo = Echo()
