"""The real Whisper, on synthetic speech."""

import numpy as np
import pytest

from jarvis.core.settings import read_settings
from jarvis.voice.audio import FRAME, RATE, listening, sound
from jarvis.voice.audio.job import Job
from jarvis.voice.audio.wake import WakeWord
from jarvis.voice.messages import JobRequest
from jarvis.voice.model_store import ModelStore
from tests.rig.audio import clip, install_models

pytestmark = pytest.mark.system
JOHN, CORI = "en_US-john-medium", "en_GB-cori-high"


def in_noise(file, decibels):
    speech = sound.read(file) / 2
    samples = np.pad(speech, 2 * RATE)
    noise = np.random.default_rng(1).normal(0, speech.std() / 10 ** (decibels / 20), len(samples))
    return (samples + noise).astype(np.float32)


def test_a_call_in_noise_is_heard_and_what_is_only_like_one_is_not(machine):
    install_models(machine, JOHN, CORI)
    models = ModelStore(machine.state, read_settings(machine.state.settings))

    def wakes(file, decibels):
        return bool(WakeWord(models).hear(sound.to_pcm(in_noise(file, decibels))))

    for text in ("Hey Jarvis, deny that.", "Hey Jarvis, keep the machine awake."):
        assert wakes(clip(text, CORI, 0.9), 10)
    for text in ("Today Jarvis is idle.", "Hey Travis.", "Hey Garbage."):
        assert not wakes(clip(text, JOHN), 10)
        assert not wakes(clip(text, JOHN), 60)


def test_a_shorter_pause_ends_a_command_that_is_understood(machine):
    install_models(machine)
    models = ModelStore(machine.state, read_settings(machine.state.settings))
    pcm = sound.to_pcm(in_noise(clip("Who needs me?"), 40))

    def pause_taken(understands):
        def answer(report):
            if report.words and understands:
                job.amend(JobRequest(do="understood", text=report.words))

        job = Job(JobRequest(do="watch"), models, answer)
        blocks = (pcm[start : start + 2 * FRAME] for start in range(0, len(pcm), 2 * FRAME))
        heard = listening._utterance(job, blocks.__next__, b"", 6)
        return heard.seconds - heard.spoke_until()

    assert pause_taken(understands=True) < 0.6 < 0.85 < pause_taken(understands=False)
