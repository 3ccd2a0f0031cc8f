"""A dictation outlasts the audio process."""

import sys

import pytest

from tests.rig.audio import Overheard, Room, clip, install_models
from tests.rig.desktop import Screen
from tests.rig.waiting import stays, until
from tests.voice.test_room import audio_processes, words

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")]

SAID = "Please look at the login page."


@pytest.fixture
def room(machine):
    install_models(machine)
    return Room(machine)


def dictate(machine, room, *options):
    """Return the audio process, once it has heard a sentence."""
    overheard = Overheard(machine)
    machine.jarvis("dictate", *options)
    room.talk(clip(SAID))
    until(lambda: any("login page" in event["text"] for event in overheard.of("voice.words")), "the words", 90)
    [process] = audio_processes(machine)
    return process


def recordings(machine):
    return [file.name for file in machine.state.root.glob("dictations/*")]


def test_the_words_are_kept_and_neither_typed_nor_followed_by_a_recording_that_nobody_wanted(machine, room):
    _, typed = Screen(machine, tray_host=False).terminal()
    machine.start_daemon()
    dictate(machine, room, "toggle").kill()
    [kept] = until(lambda: machine.json("dictations"), "it to be kept", 60)
    assert (words(kept["text"]), kept["outcome"], kept["has_audio"]) == (words(SAID), "failed", True)
    assert "ended with status -9" in kept["error"]

    assert "Nothing was sent" in machine.refused("dictate", "toggle")  # the press that was meant to stop it
    assert words(machine.jarvis("dictations", "again", "1").stdout) == words(SAID)
    stays(lambda: not typed.read_text() and not room.is_microphone_open())

    machine.jarvis("settings", "voice.dictation.keep_audio", "1")
    dictate(machine, room, "toggle")
    machine.jarvis("dictate", "toggle")
    until(lambda: words(typed.read_text()) == words(SAID), typed.read_text)
    assert recordings(machine) == ["000000002.flac"]


@pytest.mark.parametrize(("key", "value"), [("keep_history", "false"), ("keep_audio", "0")])
def test_sound_that_has_been_read_is_kept_only_as_the_settings_say(machine, room, key, value):
    machine.jarvis("settings", f"voice.dictation.{key}", value)
    machine.start_daemon()
    dictate(machine, room, "start", "--print").kill()
    assert "Nothing was sent" in machine.refused("dictate", "stop")
    assert [words(entry["text"]) for entry in machine.json("dictations")] == [words(SAID)]
    assert not recordings(machine)


def test_the_words_so_far_and_the_sound_are_kept_if_it_cannot_be_read_again(machine, room):
    machine.jarvis("settings", "voice.dictation.keep_history", "false")
    machine.start_daemon()
    process = dictate(machine, room, "start", "--print")
    machine.jarvis("settings", "voice.models_folder", "empty")
    process.kill()
    assert "`jarvis dictations again 1`" in machine.refused("dictate", "stop")
    assert "login page" in machine.json("dictations")[0]["text"]
    assert recordings(machine) == ["000000001.wav"]
    machine.client.call("dictation.delete", all=True)
    assert not recordings(machine)
