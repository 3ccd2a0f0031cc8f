"""Samples, and the files that hold them."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import soundfile
import soxr

from jarvis.core.errors import InvalidError
from jarvis.voice.audio import RATE

Samples = npt.NDArray[np.float32]

_LONGEST_SECONDS = 3600
_QUIETEST_DECIBELS = 60


class Clip(NamedTuple):
    samples: Samples
    rate: int = RATE

    def at(self, rate: int) -> Samples:
        """Return the samples at this rate."""
        if rate == self.rate:
            return self.samples
        resampled: Samples = soxr.resample(self.samples, self.rate, rate)
        return resampled


def from_pcm(pcm: bytes) -> Samples:
    if len(pcm) % 2:
        raise InvalidError("PCM must be 16-bit, and this has an odd number of bytes.")
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def level(samples: Samples) -> float:
    decibels = 10 * np.log10(np.mean(np.square(samples)) + 1e-12)
    return round(float(np.clip(1 + decibels / _QUIETEST_DECIBELS, 0, 1)), 2)


def read(source: Path | bytes) -> Samples:
    """Read a sound file, or its content, as one channel at the recognisers' rate."""
    opened: Path | io.BytesIO
    if isinstance(source, Path):
        name = str(source)
        opened = source
    else:
        name = "The audio"
        opened = io.BytesIO(source)
    try:
        with soundfile.SoundFile(opened) as file:
            if file.frames > _LONGEST_SECONDS * file.samplerate:
                raise InvalidError(f"{name} is longer than an hour.")
            blocks = [block.mean(axis=1) for block in file.blocks(1 << 20, dtype="float32", always_2d=True)]
            return Clip(np.nan_to_num(np.concatenate([np.zeros(0, np.float32), *blocks])), file.samplerate).at(RATE)
    except soundfile.LibsndfileError as error:
        raise InvalidError(f"{name} cannot be read as WAV, FLAC, MP3 or OGG. {error.error_string}") from error


def decode(data: bytes) -> Clip:
    """Decode a sound file's content as one channel, at its own rate."""
    channels, rate = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
    return Clip(np.nan_to_num(channels.mean(axis=1)), rate)


def wav(clips: Iterable[Clip]) -> bytes:
    first, *rest = clips
    return encode(Clip(np.concatenate([clip.at(first.rate) for clip in (first, *rest)]), first.rate), "WAV")


def encode(clip: Clip, container: str) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, np.clip(clip.samples, -1, 1), clip.rate, "PCM_16", format=container)
    return file.getvalue()
