"""The tray's real process and windows, under Xvfb with a window manager and a tray host."""

import itertools
import json
import subprocess
import sys

import psutil
import pytest

from jarvis.core.locks import is_held
from tests.desktop.steps import ask
from tests.install.test_service import fake_manager
from tests.rig import desktop
from tests.rig.anthropic import say, shell, tool
from tests.rig.runs import Workshop
from tests.rig.waiting import stays, until

pytestmark = [pytest.mark.system, pytest.mark.skipif(sys.platform != "linux", reason="drives X11")]

ACCENT, AMBER, BLUE, GREY, WHITE = "5551d6", "f5b547", "2f6fdc", "80838f", "ffffff"
TRAY = (1240, 0, 40, 26)
ON_THE_ICON = itertools.cycle((1258, 1274))  # two clicks on one spot would be a double click
PANEL, ASKS, HOTKEY = "Jarvis", "Jarvis: project needs permission", "ctrl+alt+j"


@pytest.fixture
def screen(machine):
    pytest.importorskip("PySide6")
    return desktop.Screen(machine)


def is_open(machine, item):
    return item["id"] in [each["id"] for each in machine.inbox()]


def main_button(screen, title):
    """Where the window's main button is, if it has one that is ready to be pressed."""
    left, top, width, height = screen.box(screen.window(title))
    return screen.spot((left, top + height - 40, width, 8), ACCENT)


def ready(screen, title=PANEL):
    return until(lambda: main_button(screen, title), f"the button in {title}")


def open_panel(screen):
    screen.do("key", HOTKEY)
    panel = screen.window(PANEL)
    until(lambda: screen.focused() == panel, "the panel to get the keys")
    return panel


def wait_for_hotkey(screen, tray):
    """The listener has its key once it waits on the X server, with its second thread running."""
    until(lambda: any(child.num_threads() == 2 and child.status() == "sleeping" for child in tray.children()))
    stays(tray.is_running, seconds=1)


def choose(screen, downs):
    """From the tray's menu."""
    screen.click(next(ON_THE_ICON), 12, button=3)
    until(lambda: screen.spot((1150, 250, 100, 4), WHITE), "the menu")
    screen.do("key", *["Down"] * downs, "Return")
    until(lambda: not screen.spot((1150, 250, 100, 4), WHITE), "the menu to close")


def test_a_real_agent_is_answered_from_a_fullscreen_window(machine, claude, screen):
    options = [{"label": label, "description": label} for label in ("SQLite", "Postgres")]
    questions = [
        {"question": text, "header": "Pick", "options": options, "multiSelect": False} for text in ("Now?", "Later?")
    ]
    steps = (shell("touch one"), shell("touch two"), shell("touch three"), tool("AskUserQuestion", questions=questions))
    claude.model.script("[go]", *steps, say("All set."))
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    work, typed = screen.terminal()
    claude.open().submit("[go]")

    screen.click(*ready(screen, ASKS))
    machine.item(summary="touch two")
    assert (machine.project / "one").exists()
    assert screen.focused() == work

    open_panel(screen)
    ready(screen)
    screen.do("key", "a")
    machine.item(summary="touch three")
    assert (machine.project / "two").exists()
    stays(lambda: not (machine.project / "three").exists(), seconds=1)
    screen.do("type", "dnot a third\r")
    machine.item(kind="question")
    assert "not a third" in json.dumps(claude.model.requests[-1])

    stays(lambda: not screen.find("Jarvis: .*"), seconds=1)  # no toast covers the panel
    ready(screen)
    screen.do("type", "2\rrDuckDB\r")
    machine.item(kind="result")
    answers = json.dumps(claude.model.requests[-1]["messages"][-2:])
    assert r"Now?\"=\"Postgres" in answers
    assert r"Later?\"=\"DuckDB" in answers

    stays(lambda: screen.focused() != work, seconds=1)
    ready(screen)
    screen.do("type", "rand add a test\r")
    until(lambda: "and add a test" in map(str.strip, claude.model.user_texts()), "the reply")
    screen.do("key", HOTKEY)
    screen.gone(PANEL)
    until(lambda: screen.focused() == work, "the focus to return")
    screen.do("type", "x")
    assert until(typed.read_text, "the key") == "x"  # and none of the rest, the hotkey included


def test_a_run_is_counted_and_answered_though_it_is_no_session(machine, screen):
    shop = Workshop(machine)
    shop.claude.model.script("ASK", shell("touch made"), say("It is made."))
    machine.run("setxkbmap", "us,ru")  # or xdotool maps the key for so short a time that a busy app misses it
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    run = shop.start("ASK")
    machine.item(kind="permission", run=run, timeout=90)
    until(lambda: screen.spot(TRAY, AMBER), "the count")
    screen.window("Jarvis: .* needs permission")
    open_panel(screen)
    ready(screen)
    screen.do("key", "Cyrillic_ef")
    shop.run(run, outcome="success")
    assert (machine.project / "made").exists()
    until(lambda: screen.spot(TRAY, ACCENT), "the count to clear")


def test_nothing_is_approved_by_accident_or_unseen(machine, screen):
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    first = ask(machine, "first", "echo '<b>one</b>'")
    approve = ready(screen, ASKS)
    second = ask(machine, "second", "make deploy", machine.repository("other"))
    lower = screen.window("Jarvis: other needs permission")
    place = screen.box(screen.window(ASKS))
    screen.click(*approve)
    until(lambda: not is_open(machine, first) and screen.box(lower) == place, "the second to take the first's place")
    stays(lambda: screen.do("click", 1) == "" and is_open(machine, second), seconds=1)
    stays(lambda: not main_button(screen, "Jarvis: other needs permission"), seconds=1.5)
    screen.do("click", 1)
    stays(lambda: is_open(machine, second), seconds=1)
    screen.do("mousemove", 600, 400)
    screen.click(*ready(screen, "Jarvis: other needs permission"))
    until(lambda: not is_open(machine, second), "a deliberate click to count")

    wide = ask(machine, "wide", "echo " + "x" * 190)
    assert until(lambda: [a for a in machine.client.call("alerts.state")["alerts"] if a["item"] == wide["id"]])[0][
        "approvable"
    ]
    stays(lambda: not main_button(screen, ASKS), seconds=1.5)
    left, top, width, height = screen.box(screen.window(ASKS))
    screen.click(left + width - 40, top + height - 27)  # Open
    until(lambda: screen.focused() == screen.window(PANEL), "the panel")
    ready(screen)
    for typed in ("what a mess", "app", "App", "to a"):
        ready(screen)
        screen.do("type", "--delay", 150, typed)
        stays(lambda: is_open(machine, wide) and screen.find(PANEL), seconds=1)

    long = ask(machine, "long", "echo start\n" * 25 + "rm -r build")
    snug = ask(machine, "snug", "echo start\n" * 7 + "make")  # it fits, but not above the field
    machine.jarvis("deny", wide["id"])
    until(lambda: not main_button(screen, PANEL), "the next request")
    stays(lambda: not main_button(screen, PANEL), seconds=1.5)
    screen.do("key", "a", "a", "a")
    ready(screen)
    assert is_open(machine, long)
    screen.do("key", "a")
    until(lambda: not is_open(machine, long), "the approval, once all of it was seen")

    stays(lambda: is_open(machine, snug), seconds=1)
    ready(screen)
    screen.do("key", "--delay", 500, "d", "Escape")
    ready(screen)
    screen.do("key", "a")
    until(lambda: not is_open(machine, snug), "the approval, after a change of mind")


def test_the_tray_counts_and_outlives_the_daemon(machine, claude, screen):
    machine.watch()
    tray = screen.start_tray()
    assert "already" in machine.jarvis("tray").stdout
    assert "already" in machine.jarvis("tray", "--foreground").stdout
    until(lambda: screen.spot(TRAY, ACCENT), "the logo")
    machine.hook("claude", "prompt", session_id="busy", prompt="go")
    machine.hook("claude", "notification", session_id="stuck", message="May I?")
    until(lambda: screen.spot(TRAY, AMBER) and screen.spot(TRAY, BLUE), "both counts")
    screen.window(ASKS)
    channels = {channel["name"]: channel["on"] for channel in machine.json("alerts")["channels"]}
    assert (channels["toasts"], channels["notifications"]) == (True, False)

    machine.stop_daemon(kill=True)
    until(lambda: screen.spot(TRAY, GREY), "the loss to show")
    screen.gone(ASKS)
    machine.start_daemon()
    until(lambda: screen.spot(TRAY, AMBER), "the counts to return")
    screen.window(ASKS)

    choose(screen, 4)
    screen.gone(ASKS)
    assert machine.json("alerts")["presenting"]
    choose(screen, 3)
    until(lambda: machine.json("alerts")["muted"], "the mute")
    choose(screen, 6)
    screen.window("Jarvis: A session needs permission")
    choose(screen, 7)
    until(lambda: machine.client.call("settings.get")["values"]["voice"]["speech"]["muted"], "speech to be muted")
    choose(screen, 8)
    screen.window("Jarvis: That did not work")
    hooks = machine.home / ".claude/settings.json"
    hooks.write_text("{}")
    choose(screen, 10)
    screen.window("Jarvis: The hooks are in place")
    assert "jarvis-hook" in hooks.read_text()
    screen.gone("Jarvis: .*")
    choose(screen, 11)
    until(lambda: list(machine.home.glob(".config/autostart/*.desktop")), "the autostart entry")

    machine.jarvis("settings", "desktop.toasts", "false")
    until(lambda: not is_held(machine.state.desktop_lock), "the system's notifications to be let back")
    processes = [tray, *tray.children()]
    choose(screen, 12)
    until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes), "all of it to end")


def test_the_panel_opens_where_and_how_the_user_chose_with_no_tray_host(machine):
    pytest.importorskip("PySide6")
    screen = desktop.Screen(machine, tray_host=False)
    machine.jarvis("settings", "desktop.panel_at", "bottom-left")
    desktop.launch(machine, "xterm", "-T", "other", "-geometry", "20x5-0+100")
    other = screen.window("other")
    machine.jarvis("panel")  # starts the tray, which starts the daemon
    panel = screen.window(PANEL)
    until(machine.client.is_running, "the daemon")
    left, top, _, height = screen.box(panel)
    assert (left, top + height) == (16, 800 - 16)
    machine.jarvis("panel")
    screen.gone(PANEL)

    tray = screen.start_tray()
    wait_for_hotkey(screen, tray)
    open_panel(screen)
    screen.do("key", "Escape")
    screen.gone(PANEL)
    open_panel(screen)
    screen.click(*(corner + 20 for corner in screen.box(other)[:2]))
    screen.gone(PANEL)

    [listener] = [child for child in tray.children() if "jarvis.desktop.keys" in child.cmdline()]
    machine.state.settings.write_text('{"desktop": {"hotkey": "alt+f9", "theme": "dark"}}')
    until(lambda: not listener.is_running(), "the edit to be noticed")
    wait_for_hotkey(screen, tray)
    screen.do("key", HOTKEY)
    stays(lambda: not screen.find(PANEL), seconds=1)
    screen.do("key", "Num_Lock", "alt+F9")
    until(lambda: screen.spot(screen.box(screen.window(PANEL)), "141519"), "the dark panel")


def test_a_held_key_is_one_press_and_one_release_and_a_taken_one_is_reported(machine, screen):
    def listen():
        argv = (sys.executable, "-m", "jarvis.desktop.keys", '{"talk": [[], "f8"]}')
        child = desktop.launch(machine, *argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return child, (json.loads(line)[0] for line in child.stdout)

    child, heard = listen()
    assert next(heard) == "bound"
    assert next(listen()[1]) == "taken"
    screen.do("keydown", "F8", "sleep", 1.5, "keyup", "F8")
    assert (next(heard), next(heard)) == ("press", "release")
    child.stdin.close()
    assert list(heard) == []

    machine.jarvis("settings", "desktop.hotkey", "f8")
    assert next(listen()[1]) == "bound"
    screen.start_tray()
    screen.window("Jarvis: That did not work")


_INSTALL_SERVICE = "from jarvis.install.service import Home, Systemd; Systemd(Home()).install(start=False)"
_AS_ON_WAYLAND = (
    "import runpy; from PySide6.QtGui import QGuiApplication; QGuiApplication.platformName = lambda: 'wayland'; "
    "runpy.run_module('jarvis.desktop', run_name='__main__')"
)


def test_on_wayland_no_hotkey_is_taken_and_no_toast_lies_under_another(running, screen):
    running.env["WAYLAND_DISPLAY"] = "none"
    first, _ = ask(running, "a", "make one"), ask(running, "b", "make two")
    tray = desktop.launch(running, sys.executable, "-c", _AS_ON_WAYLAND)
    screen.window("Jarvis: .*")
    ask(running, "c", "make three")
    stays(lambda: len(screen.find("Jarvis: .*")) <= 1, seconds=3)
    assert not psutil.Process(tray.pid).children()
    running.jarvis("approve", first["id"])
    screen.window("Jarvis: .*")


def test_the_tray_starts_the_daemon_of_a_login_service_that_was_stopped(machine, screen):
    fake_manager(machine, "#!/bin/sh\n")
    machine.run(sys.executable, "-c", _INSTALL_SERVICE)
    screen.start_tray()
    until(machine.client.is_running, "the daemon")


def test_a_toast_denies_and_the_panel_searches_and_steers(machine, claude, screen):
    claude.model.script("[go]", shell("touch made"), say("I **stopped**."))
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    claude.open().submit("[go] Make the file")
    machine.item(kind="permission")
    x, y = ready(screen, ASKS)
    screen.click(x - 108, y)  # Deny
    machine.jarvis("dismiss", machine.item(kind="result")["id"])
    assert not (machine.project / "made").exists()

    ask(machine, "other", "make docs")
    open_panel(screen)
    ready(screen)
    screen.do("type", "sfile\r")
    ready(screen)
    screen.do("key", "c")
    screen.do("type", "flow\r")

    def steered():
        return [entry for entry in machine.client.call("daemon.audit") if entry["action"] == "sessions.configure"]

    [entry] = until(steered, "the effort")
    assert json.loads(entry["params"]) == {
        "session": machine.session(title="[go] Make the file")["id"],
        "effort": "low",
    }


def test_the_panel_sends_a_slash_command_and_a_model_to_a_real_agent(machine, claude, screen):
    claude.model.script("[go]", shell("touch made"), say("It is **made**. Shall I `commit` it?"))
    machine.watch()
    wait_for_hotkey(screen, screen.start_tray())
    terminal = claude.open()
    terminal.submit("[go] Make the file")
    item = machine.item(kind="permission")
    machine.jarvis("approve", item["id"])
    machine.jarvis("dismiss", machine.item(kind="result")["id"])
    open_panel(screen)
    ready(screen)
    screen.do("type", "m")
    screen.do("type", "haiku\r")
    until(lambda: "haiku" in (machine.session()["model"] or ""), terminal.screen)
    ready(screen)
    screen.do("type", "/context\r")
    terminal.shows("Context usage")
