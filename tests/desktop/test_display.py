"""Wayland, and a desktop that comes after the login service. Scripts stand in for systemd and the compositor."""

import json
import os
import sys

import pytest

from jarvis.core.errors import JarvisError
from jarvis.harness import windows
from jarvis.voice.audio.field import type_text
from tests.rig.waiting import until
from tests.test_systems import sleeper, stand_in  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's desktops")


@pytest.fixture
def program(stand_in, machine, monkeypatch):  # noqa: F811
    monkeypatch.setattr(os, "environ", dict(machine.env))
    return stand_in


def calls(machine):
    return (machine.home / "calls").read_text().splitlines()


def test_the_service_types_on_the_desktop_of_each_login(machine, program):
    for name in ("wtype", "xdotool"):
        program(name)
    os.environ["MANAGERPID"] = "1"
    program("systemctl", "echo LANG=C")
    with pytest.raises(JarvisError, match="no display"):
        type_text("words")

    program("systemctl", "echo DISPLAY=:71; echo WAYLAND_DISPLAY=wayland-71")
    type_text("words")
    assert calls(machine)[-1].startswith("wtype")

    program("systemctl", "echo DISPLAY=:72; echo \"XAUTHORITY=\\$'/my home/auth'\"; echo API_KEY=secret")
    type_text("words")
    assert calls(machine)[-1].startswith("xdotool")
    assert (os.environ["DISPLAY"], os.environ["XAUTHORITY"]) == (":72", "/my home/auth")
    assert "API_KEY" not in os.environ


def test_a_daemon_outside_the_service_keeps_its_own_display(machine, program):
    program("xdotool")
    program("systemctl", "echo WAYLAND_DISPLAY=wayland-71")
    os.environ["DISPLAY"] = ":71"
    type_text("words")
    assert calls(machine) == ["xdotool type --clearmodifiers"]


def test_sway_raises_a_window_only_if_it_is_the_terminals_one(machine, program):
    agent = sleeper(machine, SWAYSOCK=str(machine.root / "sway.sock"))

    def show(*owners):
        tree = {"id": 1, "nodes": [{"id": 10 + at, "pid": pid} for at, pid in enumerate(owners)]}
        program("swaymsg", f"""[ "$3" = -t ] && echo '{json.dumps(tree)}' || echo "$3" >>"$HOME/calls" """)

    show(os.getppid(), os.getpid())
    assert windows.focus(agent.pid) == "Its window is in front."
    assert calls(machine)[-1] == "[con_id=11] focus"
    show(os.getpid(), os.getpid())
    with pytest.raises(JarvisError, match="no way to raise"):
        windows.focus(agent.pid)


def test_a_window_that_a_compositor_did_not_raise_is_not_said_to_be_in_front(machine, program, monkeypatch):
    monkeypatch.setattr(windows, "_CONFIRM_SECONDS", 0.2)
    program("xdotool", '[ "$2" != --sync ] || sleep 5')
    with pytest.raises(JarvisError, match="no way to raise"):
        windows.focus(sleeper(machine, WINDOWID="7", WAYLAND_DISPLAY="wayland-71").pid)
    assert windows.focus(sleeper(machine, WINDOWID="7").pid) == "Its window is in front."


def test_the_service_opens_a_window_on_a_desktop_that_came_later(machine, program):
    os.environ["MANAGERPID"] = "1"
    program("systemctl", "echo WAYLAND_DISPLAY=wayland-71")
    program("tmux")
    for terminal, *_ in windows._LINUX_TERMINALS:
        program(terminal)
    machine.state.claim()
    assert windows.open_terminal(["sh"], str(machine.project), machine.state) == "It is opening in a new window."
    until(lambda: any(call.startswith("xdg-terminal-exec") for call in calls(machine)), "the terminal")
