"""The rules around speaker verification. None needs the real model, which not every mirror of the hub has."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jarvis.core.errors import JarvisError
from jarvis.runs.bounds import hidden_paths
from jarvis.voice import voiceprint
from jarvis.voice.dictation_store import DictationStore
from jarvis.voice.model_store import ModelStore
from jarvis.voice.transcript import names_jarvis
from jarvis.voice.voiceprint import VoicePrint
from tests.rig.anthropic import say, shell
from tests.rig.audio import NOBODY, Overheard, Room, clip, install_models, install_tone_deaf_speaker_model
from tests.rig.waiting import until


@pytest.mark.parametrize(
    ("stored", "reason"),
    [
        ('{"model": "campplus", "vector": [1]}', "jarvis models download campplus"),
        ("", "is empty"),
        ('{"model": "campplus", "vector": [9]}', "is damaged"),
        ("{", "line 1"),
    ],
)
def test_nobody_is_heard_while_the_voice_print_cannot_be_checked(machine, stored, reason):
    machine.start_daemon()
    assert "jarvis models download campplus" in machine.refused("voice", "enroll")
    (file := machine.state.root / "private/voiceprint.json").parent.mkdir(exist_ok=True)
    file.write_text(stored)
    with pytest.raises(JarvisError, match=f"nobody is heard.*{reason}"):
        machine.client.call("voice.listen")
    assert machine.client.call("voice.enrollment")["print"] == "unusable"
    assert "deleted" in machine.jarvis("voice", "forget").stdout
    assert not file.exists()


def test_no_run_can_read_the_print_or_a_recording_that_would_pass_for_it(machine):
    machine.state.claim()
    voiceprint.save(machine.state, NOBODY)
    [stored] = machine.state.root.rglob("voiceprint.json")
    for file in (stored, DictationStore(machine.state, None).recording(1)):
        assert any(map(file.is_relative_to, hidden_paths(machine.state)))


@pytest.mark.system
def test_an_agent_can_neither_enrol_nor_forget_nor_loosen(machine, claude):
    commands = ("call voice.enroll", "voice forget", "settings voice.wake.likeness 0.01")
    claude.model.script("[meddle]", shell("; ".join(f"jarvis {each} 2>>said" for each in commands)), say("Tried."))
    machine.watch()
    voiceprint.save(machine.state, NOBODY)
    claude.open("--allowedTools", "Bash").submit("[meddle]")
    machine.item(summary="Tried.")
    assert (machine.project / "said").read_text().count("for the user alone") == len(commands)
    assert voiceprint.exists(machine.state)


@pytest.mark.parametrize("language", voiceprint.PASSAGES)
def test_only_the_start_of_the_passage_is_a_call(language):
    assert not names_jarvis(" ".join(voiceprint.PASSAGES[language]).partition("?")[2])


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")
def test_a_print_is_private_is_made_only_on_purpose_and_decides_who_answers(machine):
    install_models(machine)
    install_tone_deaf_speaker_model(machine)
    room = Room(machine)
    machine.start_daemon()
    overheard, file = Overheard(machine), machine.state.root / "private/voiceprint.json"

    with subprocess.Popen([machine.bin / "jarvis", "voice", "enroll"], env=machine.env) as enrolling:
        until(room.is_microphone_open, "the microphone to open")
        enrolling.send_signal(signal.SIGINT)
    assert machine.client.call("voice.state")["phase"] == "off"
    until(lambda: not room.is_microphone_open(), "the microphone to close")
    assert not file.exists()

    passage = clip("The morning train was late again, so we walked along the river and talked about work. " * 3)
    machine.jarvis("voice", "enroll", passage)
    assert file.stat().st_mode & 0o777 == 0o600
    number = repr(voiceprint.load(ModelStore.of(machine.state)).vector[0]).encode()
    files = (each for each in machine.state.root.rglob("*") if each.is_file())
    assert [each for each in files if number in each.read_bytes()] == [file]

    def answer():
        overheard.events.clear()
        with ThreadPoolExecutor() as thread:
            heard = thread.submit(machine.client.call, "voice.listen", seconds=5)
            overheard.wait("voice.level", source="microphone")
            room.talk(clip("Yes, go ahead."))
            return heard.result()["text"]

    assert "go ahead" in answer()
    voiceprint.save(machine.state, NOBODY)
    assert answer() == ""
    assert overheard.of("voice.ignored")
    voiceprint.save(machine.state, VoicePrint("campplus", (1,)))
    with pytest.raises(JarvisError, match="does not fit its model"):
        answer()
