"""What works with no display, and with no Qt."""

import configparser
import re
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.core.invisible import reveal
from jarvis.core.settings.desktop import parse_hotkey

WITHOUT_QT = "import sys; sys.modules['PySide6'] = None; import jarvis.daemon.server, jarvis.cli.main as m; m.main()"


def test_without_the_extra_the_commands_say_how_to_get_it(machine):
    assert "tray" in machine.run(sys.executable, "-c", WITHOUT_QT, "commands").stdout
    for command in ("tray", "panel"):
        done = machine.run(sys.executable, "-c", WITHOUT_QT, command, check=False)
        assert done.returncode == 1
        assert re.search(r"need the desktop extra. Run `.* install .*\[desktop", done.stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="a Mac always has a display, and uses a launch agent")
def test_no_display_and_autostart(machine):
    pytest.importorskip("PySide6")
    assert "no display" in machine.refused("tray")
    odd = {"JARVIS_HOME": str(machine.home / 'my "own" 100%')}
    machine.jarvis("tray", "--autostart", env=odd)
    machine.jarvis("tray", "--no-autostart")
    [entry] = (machine.home / ".config/autostart").iterdir()
    parser = configparser.ConfigParser()
    parser.read(entry)
    words = shlex.split(parser["Desktop Entry"]["Exec"].replace("\\\\", "\\"))
    assert f"JARVIS_HOME={odd['JARVIS_HOME']}" in words
    assert words[-1] == "jarvis.desktop"
    machine.jarvis("tray", "--no-autostart", env=odd)
    assert not entry.exists()


def test_hotkeys_as_people_write_them(machine):
    assert parse_hotkey("Super + Shift + Space") == (("cmd", "shift"), "space")
    assert parse_hotkey("F8") == ((), "f8")
    assert parse_hotkey("off") is None
    assert "could no longer be typed" in machine.refused("settings", "desktop.hotkey", "shift+j")
    assert "such as `ctrl+alt+j`" in machine.refused("settings", "desktop.hotkey", "ctrl+")


@given(st.text())
def test_all_of_a_revealed_command_can_be_seen(command):
    assert reveal(command).replace("\n", "").replace("\t", "").isprintable()


def test_blanks_that_count_as_printable_are_revealed_too():
    assert reveal("rm\u3164 отчёт\ufe0f") == "rm<U+3164> отчёт<U+FE0F>"
