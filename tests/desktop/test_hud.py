"""The voice strip, with the tray's real process and a virtual microphone."""

import sys

import pytest

from tests.rig.audio import Overheard, Room, clip, install_models
from tests.rig.desktop import Screen
from tests.rig.waiting import until

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="drives X11")]

HUD = "Jarvis: voice"


def test_it_shows_a_dictation_and_its_failure_and_cancels_a_reply(machine):
    pytest.importorskip("PySide6")
    install_models(machine)
    room, screen = Room(machine), Screen(machine)
    machine.jarvis("settings", "assistant.send_after_seconds", "30")
    machine.jarvis("settings", "voice.dictation.target", "session")
    machine.watch()
    terminal, _ = screen.terminal()
    screen.start_tray()
    until(lambda: machine.jarvis("alerts", "test") and len(screen.find("Jarvis: .*")), "the tray to be connected")
    overheard = Overheard(machine)

    machine.jarvis("dictate", "start")
    left, top, width, height = screen.box(screen.window(HUD))
    second_line = (left + 50, top + 40, width - 100, 10)
    until(lambda: len(set(screen.pixels((left + 50, top + 20, 60, 20)))) > 8, "its heading")
    blank = screen.pixels(second_line)
    room.talk(clip("Please look at the login page and find the problem."))
    overheard.wait("voice.words")
    until(lambda: screen.pixels(second_line) != blank, "the words")
    assert screen.focused() == terminal
    assert "no session to dictate to" in machine.refused("dictate")
    screen.gone(HUD)
    screen.window("Jarvis: That did not work")

    machine.hook("claude", "SessionStart", session_id="one", cwd=str(machine.project))
    machine.session("one")
    machine.client.call("assistant.say", utterance="tell project to run the tests", wait=True)
    screen.window(HUD)
    screen.click(left + width - 40, top + height // 2)
    overheard.wait("assistant.said", text="Cancelled.")
    screen.gone(HUD)
