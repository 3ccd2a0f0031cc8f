"""The echo filter, on made-up sound."""

import numpy as np
import pytest

from jarvis.voice.audio import RATE, echo, sound

pytestmark = pytest.mark.skipif(not echo.library(), reason="needs SpeexDSP")
BLOCK = 4096


def noise(seed, loudness):
    return np.random.default_rng(seed).normal(0, loudness, 2 * RATE).astype(np.float32)


def cleaned(canceller, played, heard):
    pcm = sound.to_pcm(heard)
    canceller.remove(bytes(BLOCK))  # the microphone is open
    with canceller.of(sound.Clip(played)):
        blocks = [pcm[start : start + BLOCK] for start in range(0, len(pcm), BLOCK)]
        return sound.from_pcm(b"".join(canceller.remove(block)[-len(block) :] for block in blocks))


def power(samples):
    return float(np.mean(np.square(samples)))


def test_an_echo_that_has_gone_is_not_put_into_the_users_voice():
    canceller = echo.Echo()
    first = noise(1, 0.1)
    its_echo = np.roll(first, 1000)
    assert power(cleaned(canceller, first, its_echo)[RATE:]) < power(its_echo) / 100

    user = noise(2, 0.1)  # headphones have been plugged in, so the microphone hears only the user
    added = cleaned(canceller, noise(3, 0.1), user) - user
    assert power(added) < power(user) / 25
