"""The real Whisper, on synthetic speech."""

import numpy as np
import pytest

from jarvis.core.settings import read_settings
from jarvis.voice.audio import FRAME, RATE, listening, sound
from jarvis.voice.audio.job import Job
from jarvis.voice.audio.wake import WakeWord
from jarvis.voice.audio.whisper import Whisper
from jarvis.voice.audio.whisper_graph import with_positions_as_input
from jarvis.voice.messages import JobRequest
from jarvis.voice.model_store import ModelStore
from tests.rig.audio import CACHE, RECOGNISER, clip, install_models, sounds_like

pytestmark = pytest.mark.system
JOHN, CORI = "en_US-john-medium", "en_GB-cori-high"


def in_noise(file, decibels):
    speech = sound.read(file) / 2
    samples = np.pad(speech, 2 * RATE)
    noise = np.random.default_rng(1).normal(0, speech.std() / 10 ** (decibels / 20), len(samples))
    return (samples + noise).astype(np.float32)


def test_a_short_command_is_written_once_even_if_the_stored_silence_is_damaged(machine, tmp_path):
    install_models(machine)
    for file in (CACHE / "models" / RECOGNISER).iterdir():
        if file.suffix != ".npy":
            (tmp_path / file.name).symlink_to(file)
    Whisper(tmp_path)
    [silence] = tmp_path.glob("*.npy")
    silence.write_bytes(silence.read_bytes()[:1000])

    recognise = Whisper(tmp_path)
    assert silence.stat().st_size > 1000
    for text in ("Yes.", "Switch the session to a cheaper model."):
        assert sounds_like(recognise(in_noise(clip(text), 10), "auto", (), lambda: False), text)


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


def test_a_file_that_is_no_encoder_is_refused():
    for content in (b"", b"<html>Not found</html>"):
        with pytest.raises(ValueError, match="The encoder"):
            with_positions_as_input(content)
