"""Real models, a real sound server, a virtual microphone and the real `claude`."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from jarvis.voice import voiceprint
from jarvis.voice.audio import RATE, sound
from tests.rig.anthropic import say, shell
from tests.rig.audio import NOBODY, Overheard, Room, clip, install_models, install_tone_deaf_speaker_model, sounds_like
from tests.rig.runs import Workshop
from tests.rig.waiting import until

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")]


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def test_a_spoken_reply_reaches_claude_and_the_spoken_answer_transcribes(machine):
    claude = Workshop(machine, assistant={"send_after_seconds": 1}).claude
    claude.model.script("login page", shell("touch made"))
    claude.model.script("sky", say("It is because of the air. That is all."))
    install_models(machine, "router")
    room = Room(machine)
    machine.watch()
    claude.open()
    machine.session(status="idle")
    machine.jarvis("voice", "wake", "on")
    overheard = Overheard(machine)

    def is_in(phase):
        return machine.client.call("assistant.state")["phase"] == phase

    def call(text):
        until(lambda: is_in("dormant") and room.is_microphone_open(), "the wake word", 90)
        room.talk(clip(f"Hey Jarvis, {text}"))

    def has_said(text):
        overheard.wait("voice.phase", phase="speaking", text=text)
        until(lambda: is_in("dormant"), "the end of the answer", 90)

    with room.recording() as recording:
        call("tell project to look at the login page.")
        has_said("project has your message.")
    assert "look at the login page" in map(words, claude.model.user_texts())
    heard = words(machine.jarvis("transcribe", recording).stdout)
    assert sounds_like(heard, "sending to project look at the login page project has your message")

    machine.item(kind="permission")
    call("approve that request.")
    overheard.wait("voice.phase", phase="speaking", text="Allow project to run: touch made. Shall I?")
    overheard.events.clear()
    overheard.wait("voice.level", source="microphone")
    assert not (machine.project / "made").exists()
    room.talk(clip("Yes, go ahead."))
    has_said("Approved.")
    until((machine.project / "made").exists, "the command to run")

    with room.recording() as recording:
        call("why is the sky blue?")
        has_said("That is all.")
    assert sounds_like(machine.jarvis("transcribe", recording).stdout, "it is because of the air that is all")


def test_a_message_may_go_on_after_a_pause_that_would_end_a_whole_command(machine):
    install_models(machine)
    room = Room(machine)
    machine.start_daemon()
    machine.hook("claude", "SessionStart", session_id="one")
    overheard = Overheard(machine)
    machine.jarvis("voice", "wake", "on")
    overheard.wait("voice.phase", phase="dormant")

    opening, rest = (sound.read(clip(text)) for text in ("Hey Jarvis, tell project to run the tests.", "Then stop."))
    loud = np.flatnonzero(np.abs(opening) > 0.02)
    parts = (opening[: loud[-1]], np.zeros(round(0.7 * RATE), np.float32), rest)
    (file := machine.root / "message.wav").write_bytes(sound.wav(map(sound.Clip, parts)))
    room.talk(file)
    assert words(overheard.wait("voice.heard")["text"]).endswith("run the tests then stop")


def test_holding_the_key_in_the_panel_starts_what_the_answer_needs(machine):
    install_models(machine)
    machine.start_daemon()

    def running():
        commands = " ".join(" ".join(child.cmdline()) for child in psutil.Process(machine.daemon.pid).children())
        return [module in commands for module in ("jarvis.voice.audio", "jarvis.assistant.router")]

    assert not any(running())
    machine.client.call("voice.talking", seconds=60)
    until(lambda: all(running()), "the audio process and the router")


def test_a_voice_that_is_ignored_still_holds_a_reply_back(machine):
    claude = Workshop(machine, assistant={"send_after_seconds": 30}).claude
    install_models(machine)
    install_tone_deaf_speaker_model(machine)
    room = Room(machine)
    machine.watch()
    claude.open()
    machine.session(status="idle")
    voiceprint.save(machine.state, NOBODY)
    overheard = Overheard(machine)
    machine.jarvis("voice", "wake", "on")
    overheard.wait("voice.phase", phase="dormant")

    machine.client.call("assistant.say", utterance="tell project to run the tests", wait=True)
    assert machine.client.call("assistant.state")["pending"]["kind"] == "staged"
    room.talk(clip("Hey Jarvis, who needs me?"))
    overheard.wait("voice.ignored")
    assert machine.client.call("assistant.state")["pending"]["kind"] == "confirm"


def test_the_classifier_takes_phrasings_that_the_grammar_does_not(machine):
    rows = list(map(json.loads, Path(__file__).with_name("intents-tuning.jsonl").read_text().splitlines()))
    install_models(machine, "router")
    names, lines = ("pixela", "recru", "ticketing", "billing-api"), "\n".join(row["text"] for row in rows)
    found = machine.jarvis("intent", "--session", *names, stdin=lines, timeout=600).stdout.splitlines()
    pairs = [(row["intent"], json.loads(line)["intent"]) for row, line in zip(rows, found, strict=True)]
    commands = [wanted == got for wanted, got in pairs if wanted != "ask"]
    others = [got != "ask" for wanted, got in pairs if wanted == "ask"]
    assert sum(commands) > 0.9 * len(commands)
    assert sum(others) < 0.02 * len(others)
