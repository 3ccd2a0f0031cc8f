"""Real models, a real sound server, and a virtual microphone."""

import base64
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jarvis.core.processes import command_line
from tests.rig.audio import VOICE, Overheard, Room, clip, install_models, install_speaker_model, sounds_like
from tests.rig.desktop import Screen
from tests.rig.waiting import stays, until

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")]

varies_with_the_echo = pytest.mark.flaky(
    reruns=2, reason="the voice differs each time, and a busy machine shifts its echo in real time"
)


@pytest.fixture
def room(machine):
    install_models(machine, "en_US-john-medium")
    return Room(machine)


def words(text):
    return " ".join(re.findall(r"\w+", text.lower())).replace("3", "three")


def audio_processes(machine):
    return [p for p in psutil.Process(machine.daemon.pid).children() if "jarvis.voice.audio" in command_line(p.pid)]


def listening(machine):
    machine.start_daemon()
    overheard = Overheard(machine)
    machine.jarvis("voice", "wake", "on")
    overheard.wait("voice.phase", phase="dormant")
    return overheard


def hold(machine, screen, room, file):
    overheard = Overheard(machine)
    screen.do("keydown", "F8")
    until(room.is_microphone_open, "the microphone to open")
    room.talk(file)
    overheard.wait("voice.words")
    screen.do("keyup", "F8")
    until(lambda: machine.client.call("voice.state")["phase"] == "off", "the dictation to end", 90)
    assert not room.is_microphone_open()


def test_the_held_key_dictates_into_claude_and_the_result_is_spoken(machine, room, claude):
    screen = Screen(machine, tray_host=False)
    _, typed = screen.terminal()
    machine.watch()
    claude.open()
    machine.session(status="idle")
    until(lambda: machine.client.call("voice.state")["hold_key"], "F8 to be bound")
    machine.jarvis("voice", "alerts", "on")
    machine.jarvis("settings", "alerts.batch_seconds", "0")
    overheard = Overheard(machine)

    with room.recording() as recording:
        hold(machine, screen, room, clip("Please look at the login page and find the problem. Then write a test."))
        wanted = "please look at the login page and find the problem then write a test"
        until(lambda: wanted in map(words, claude.model.user_texts()), claude.model.user_texts)
        until(lambda: overheard.said() and overheard.of("voice.phase")[-1]["phase"] == "off", "the alert", 90)
    assert sounds_like(machine.jarvis("transcribe", recording).stdout, "project is done")
    assert max(event["level"] for event in overheard.of("voice.level") if event["source"] == "microphone") > 0.5
    assert not any(b"voice.words" in file.read_bytes() for file in machine.state.root.glob("jarvis.db*"))

    machine.jarvis("settings", "voice.dictation.target", "field")
    screen.do("key", "F8")
    hold(machine, screen, room, clip("Thank you."))
    until(lambda: words(typed.read_text()) == "thank you", typed.read_text)
    assert not set(typed.read_bytes()) & set(b"\r\n\x1b")

    field, session = machine.json("dictations")
    assert (field["outcome"], session["outcome"], session["project"]) == ("typed", "delivered", "project")
    assert words(machine.jarvis("dictations", "again", str(session["id"])).stdout) == wanted


def test_the_wake_word_is_heard_but_not_in_its_own_voice(machine, room):
    machine.start_daemon()
    overheard = Overheard(machine)
    assert not audio_processes(machine)
    machine.jarvis("voice", "wake", "on")
    overheard.wait("voice.phase", phase="dormant")

    room.play_through("microphone")
    machine.jarvis("say", "Hey Jarvis, approve. Hey Jarvis, approve it.")
    room.play_through("speaker")
    room.talk(clip("Hey Travis, the service is down."))
    stays(lambda: not overheard.of("voice.woke"))

    machine.client.call("voice.say", text="This is a long answer that goes on and on. " * 30)
    overheard.wait("voice.level", source="speaker")
    room.talk(clip("Hey Jarvis."))
    overheard.wait("voice.woke")
    assert overheard.wait("voice.heard")["text"] == ""
    until(lambda: machine.client.call("voice.state")["phase"] == "dormant", "speech to have stopped", 10)

    overheard.events.clear()
    room.talk(clip("Hey Jarvis, what is the weather today?"))
    assert words(overheard.wait("voice.heard")["text"]) == "what is the weather today"
    overheard.wait("assistant.said")  # that it has no agent to ask
    until(lambda: machine.client.call("assistant.state")["phase"] == "dormant", "the end of its answer", 90)

    overheard.events.clear()
    command = (machine.bin / "jarvis", "call", "voice.listen", '{"seconds": 30}')
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE, text=True) as follow_up:
        overheard.wait("voice.level", source="microphone")
        room.talk(clip("Yes, go ahead."))
        assert "yes go ahead" in words(follow_up.stdout.read())

    until(lambda: machine.client.call("voice.state")["phase"] == "dormant", "the watch to go on")
    overheard.events.clear()
    audio_processes(machine)[0].kill()
    assert "ended with status -9" in overheard.wait("problem")["message"]
    overheard.wait("voice.phase", phase="dormant")

    machine.jarvis("settings", "voice.idle_seconds", "0")
    machine.jarvis("voice", "wake", "off")
    until(lambda: not audio_processes(machine), "the audio process to end")
    until(lambda: not room.is_microphone_open(), "the microphone to close")


@varies_with_the_echo
def test_the_wake_word_is_heard_over_its_own_voice_which_stays_out_of_the_command(machine, room):
    room.play_through("microphone")
    overheard = listening(machine)

    machine.client.call("voice.say", text="I changed three files in the billing service and added an index. " * 40)
    until(lambda: sum(e["source"] == "speaker" for e in overheard.of("voice.level")) > 15, "it to be in full flow")
    room.talk(clip("Hey Jarvis."))
    overheard.wait("voice.woke", 30)
    assert overheard.wait("voice.heard")["text"] == ""


@varies_with_the_echo
@pytest.mark.parametrize("sink", ["microphone", "headset"])
def test_a_command_in_the_same_breath_as_an_interruption_is_heard_whole(machine, room, sink):
    room.play_through(sink)
    overheard, file = listening(machine), clip("Hey Jarvis, stop, tell billing to write a test for the login page.")
    machine.client.call("voice.say", text="I changed three files in the mail service and added an index. " * 40)
    until(lambda: sum(e["source"] == "speaker" for e in overheard.of("voice.level")) > 15, "it to be in full flow")
    room.talk(file)
    assert words(overheard.wait("voice.heard", 60)["text"]) == "tell billing to write a test for the login page"


def test_what_a_browser_plays_is_neither_a_call_nor_a_command(machine, room):
    overheard = listening(machine)
    file = clip(text := "To approve it, say this. Hey Jarvis, approve it.")
    machine.client.call("voice.playing", seconds=60, text=text)
    room.talk(file)
    stays(lambda: not overheard.of("voice.woke"), 3)

    # The user calls over it, and the page does not stop.
    file, call = clip(text := "Approve the request in billing. " * 3, "en_US-john-medium"), clip("Hey Jarvis.")
    machine.client.call("voice.playing", seconds=120, text=text)
    for sound in (file, call, file):
        room.talk(sound)
    assert overheard.wait("voice.heard")["text"] == ""
    assert overheard.of("voice.hushed")


def test_once_enrolled_other_voices_can_neither_call_nor_answer(machine, room):
    if reason := install_speaker_model(machine):
        pytest.skip(reason)
    other, overheard = "en_US-john-medium", listening(machine)
    assert "A voice print needs 8" in machine.refused("voice", "enroll", clip("Good morning."))
    passage = clip("The morning train was late again, so we walked along the river and talked about work. " * 3)
    with ThreadPoolExecutor() as thread:
        enrolled = thread.submit(machine.jarvis, "voice", "enroll")
        overheard.wait("voice.level", source="microphone")
        overheard.events.clear()
        room.talk(passage)
        assert "Enrolled" in enrolled.result().stdout
    assert (machine.state.root / "private/voiceprint.json").stat().st_mode & 0o777 == 0o600
    overheard.wait("voice.phase", phase="dormant")

    room.talk(clip("Hey Jarvis, who needs me?", other))
    overheard.wait("voice.ignored")
    assert not overheard.of("voice.woke")
    assert "The last voice ignored scored" in machine.jarvis("voice").stdout

    room.talk(clip("Hey Jarvis."))
    overheard.wait("voice.woke")
    room.talk(clip("Yes, go ahead.", other))
    assert overheard.wait("voice.heard")["text"] == ""
    assert len(overheard.of("voice.ignored")) == 2

    until(lambda: machine.client.call("voice.state")["phase"] == "dormant", "the watch to go on")
    overheard.events.clear()
    with ThreadPoolExecutor() as thread:
        answer = thread.submit(machine.client.call, "voice.listen", seconds=30)
        overheard.wait("voice.level", source="microphone")
        room.talk(clip("Yes, go ahead.", other))
        overheard.wait("voice.ignored")
        room.talk(clip("No, cancel that."))
        assert words(answer.result()["text"]) == "no cancel that"

    for command, voice in ((("settings", "voice.wake.likeness", "0.46"), VOICE), (("voice", "forget"), other)):
        until(lambda: machine.client.call("voice.state")["phase"] == "dormant", "the watch to go on")
        overheard.events.clear()
        machine.jarvis(*command)
        overheard.wait("voice.phase", phase="dormant")
        room.talk(clip("Hey Jarvis, mute.", voice))
        assert overheard.wait("voice.heard")["text"]


def test_speech_waits_for_the_user_and_obeys_its_switches(machine, room):
    machine.watch()
    overheard = Overheard(machine)
    for key, value in (("voice.speech.alerts", "true"), ("alerts.batch_seconds", "0")):
        machine.jarvis("settings", key, value)

    machine.jarvis("dictate", "start", "--print")
    for name in ("alpha", "beta", "gamma"):
        for event in ("UserPromptSubmit", "Stop"):
            machine.hook("claude", event, session_id=name, cwd=str(machine.repository(name)), prompt="Go")
        machine.item(session=name)
    until(lambda: sum(alert["count"] for alert in machine.json("alerts")["alerts"]) == 3, "the alerts")
    machine.jarvis("dismiss", machine.item(session="beta")["id"])
    assert not overheard.said()
    assert "No speech was heard" in machine.refused("dictate")
    assert until(overheard.said) == ["alpha and gamma are done."]

    machine.jarvis("settings", "voice.speech.headset_only", "true")
    assert "does not go to headphones" in machine.refused("voice", "test")
    room.play_through("headset")
    machine.jarvis("voice", "test")

    overheard.events.clear()
    machine.client.call("voice.say", text="This is a long answer that goes on and on. " * 30)
    overheard.wait("voice.level", source="speaker")
    machine.jarvis("alerts", "presenting", "on")
    overheard.wait("voice.phase", timeout=20, phase="off")
    assert "presenting" in machine.refused("say", "Hello.")


def test_words_after_the_release_are_not_taken_even_on_a_cold_start(machine, room):
    machine.start_daemon()
    overheard, file = Overheard(machine), clip("Good morning, how are you today?")
    machine.client.call("dictation.start", target="none")
    with ThreadPoolExecutor() as thread:
        stopped = thread.submit(machine.client.call, "dictation.stop")
        overheard.wait("voice.phase", phase="transcribing")
        room.talk(file)
        assert stopped.result() is None


def test_recordings_from_elsewhere_are_transcribed_and_noise_is_not(machine):
    import numpy as np
    import soundfile

    from jarvis.voice.audio import sound

    install_models(machine)
    machine.start_daemon()

    def heard(**recording):
        return machine.client.call("voice.transcribe", **recording)["text"]

    def heard_pcm(samples, rate=16000):
        return heard(audio=base64.b64encode(sound.to_pcm(samples)).decode(), rate=rate)

    wav = machine.client.call("voice.render", text="Good morning, how are you today?\n```\nremove everything\n```")[
        "wav"
    ]
    assert sounds_like(heard(audio=wav), "good morning how are you today")

    speech = sound.read(clip("Tell Pixela to run the tests."))
    soundfile.write(note := machine.root / "note.oga", sound.Clip(speech).at(48000), 48000, "OPUS", format="OGG")
    machine.hook("claude", "SessionStart", session_id="named", cwd=str(machine.repository("pixela")))
    machine.session("named")
    assert words(heard(path=str(note))) == "tell pixela to run the tests"

    fan = np.random.default_rng(0).normal(0, 0.03, 48000).astype(np.float32)
    assert [heard_pcm(samples) for samples in (np.zeros(48000), fan, speech[3000:4600])] == ["", "", ""]
    machine.jarvis("settings", "voice.dictation.suppress_noise", "true")
    assert "run the tests" in heard_pcm(
        sound.Clip(np.append(fan, speech + np.resize(fan, len(speech)))).at(44100), 44100
    )

    colours = ["red", "green", "blue", "yellow", "black", "white", "orange", "purple", "silver", "brown", "golden"]
    long = sound.read(clip(" ".join(f"After that we painted another wall with {colour} paint." for colour in colours)))
    assert len(long) > 31 * 16000
    assert [word for word in words(heard_pcm(long)).split() if word in colours] == colours
    assert "cannot be read as WAV" in machine.refused("transcribe", machine.state.settings)


def test_a_dictation_outlasts_its_microphone(machine, room):
    machine.start_daemon()
    overheard = Overheard(machine)
    machine.client.call("dictation.start", target="none")
    room.talk(clip("Please look at the login page."))
    overheard.wait("voice.words")
    room.sound_server.kill()
    [kept] = until(lambda: machine.json("dictations"), "it to be kept", 60)
    assert ("look at the login" in words(kept["text"]), kept["outcome"], kept["has_audio"]) == (True, "failed", True)
    assert "The microphone stopped" in kept["error"]
    assert "Nothing was sent" in machine.refused("dictate", "stop")
