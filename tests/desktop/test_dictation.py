"""Where the held key's words go, with real agents in a real terminal."""

import json
import sys

import pytest

from tests.desktop.test_windows import PANEL, open_panel, ready, wait_for_hotkey
from tests.rig.agents import Claude, Codex
from tests.rig.audio import Overheard, Room, clip, install_models
from tests.rig.desktop import Screen, launch, need, start_bus
from tests.rig.terminal import Terminal
from tests.rig.waiting import stays, until
from tests.voice.test_room import hold, words

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="drives X11")]


@pytest.fixture
def room(machine):
    pytest.importorskip("PySide6")
    install_models(machine)
    return Room(machine)


def wait_for_hold_key(machine):
    until(lambda: machine.client.call("voice.state")["hold_key"], "F8 to be bound")


@pytest.mark.parametrize("harness", [Claude, Codex])
def test_nothing_is_typed_into_a_dialog(machine, room, harness):
    agent = harness(machine)
    screen = Screen(machine, tray_host=False)
    machine.jarvis("settings", "voice.dictation.target", "field")
    agent.model.script("[go]", agent.api.shell("touch approved"))
    machine.watch()
    terminal = agent.open()
    launch(machine, "xterm", "-T", "work", "-fullscreen", "-e", "tmux", "-S", terminal.socket, "attach")
    until(lambda: screen.focused() == screen.window("work"), "the terminal to get the keys")
    terminal.submit("[go]")
    item = machine.item(kind="permission")
    terminal.shows(agent.dialog)
    wait_for_hold_key(machine)
    overheard = Overheard(machine)

    hold(machine, screen, room, clip("Why? No, it has 12 files that I need."))
    assert not (machine.project / "approved").exists()
    assert machine.inbox() == [item]
    [kept] = machine.json("dictations")
    assert "project has a dialog open" in kept["error"]
    assert "files that i need" in words(kept["text"])
    overheard.wait("dictation.aimed", to="field", name="project")


def test_the_quick_panels_open_field_gets_the_words(machine, room, claude):
    screen = Screen(machine)
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    _, typed = screen.terminal()
    claude.open()
    machine.session(status="idle")
    wait_for_hold_key(machine)
    assert "will go to project" in machine.jarvis("dictate", "start").stderr
    machine.jarvis("dictate", "cancel")
    open_panel(screen)
    ready(screen)
    screen.do("type", "rFirst")
    until(machine.state.field_lock.exists, "the field")

    hold(machine, screen, room, clip("Please look at the login page."))
    stays(lambda: screen.find(PANEL) and not claude.model.user_texts(), seconds=1.5)
    screen.do("key", "Return")
    until(lambda: "first please look at the login page" in map(words, claude.model.user_texts()), "the reply")
    assert typed.read_text() == ""


@pytest.mark.parametrize(("harness", "title"), [(Claude, "Claude Code"), (Codex, "Codex")])
def test_nothing_is_typed_while_an_agent_asks_to_trust_its_folder(machine, room, harness, title):
    agent = harness(machine)
    screen = Screen(machine, tray_host=False)
    _, typed = screen.terminal()
    machine.jarvis("settings", "voice.dictation.target", "field")
    machine.watch()
    agent.open()
    assert "typed into the focused window" in machine.jarvis("dictate", "start").stderr
    machine.jarvis("dictate", "cancel")
    folder = machine.root / "unknown"
    folder.mkdir()
    machine.run("git", "init", folder)
    Terminal(machine, agent.name, cwd=folder).shows("rust", timeout=90)
    wait_for_hold_key(machine)

    hold(machine, screen, room, clip("Why? No, it has 12 files that I need."))
    [kept] = machine.json("dictations")
    assert f"{title} has a dialog open" in kept["error"]
    assert typed.read_text() == ""


def test_with_no_tray_a_notification_names_the_destination_while_the_key_is_held(machine, room, claude):
    need("dunst")
    screen = Screen(machine, tray_host=False)
    start_bus(machine)
    launch(machine, "dunst")
    until(lambda: machine.run("dunstctl", "count", check=False).returncode == 0, "dunst")
    machine.watch()
    claude.open()
    machine.session(status="idle")
    wait_for_hold_key(machine)

    screen.do("keydown", "F8")
    until(lambda: machine.run("dunstctl", "count", "displayed").stdout.strip() == "1", "the notification")
    screen.do("keyup", "F8")
    [shown] = until(lambda: json.loads(machine.run("dunstctl", "history").stdout)["data"][0], "its withdrawal")
    assert shown["summary"]["data"] == "Listening: to project"
