"""The macOS guards, with stand-ins for sudo, pmset and caffeinate."""

import asyncio
import contextlib
import os
import time
from types import SimpleNamespace

import psutil
import pytest

from jarvis.core.actions import Params
from jarvis.core.events import Problem
from jarvis.core.feature import Context
from jarvis.core.journal import Journal
from jarvis.core.settings import SettingsFile
from jarvis.power import macos
from jarvis.power.feature import KeepAwake, Power
from jarvis.sessions.tracker import Tracker

STAND_INS = {
    "sudo": '[ -e "$HOME/allowed" ] && echo "SleepDisabled $5" >"$HOME/pmset"',
    "pmset": 'if [ "$1" = sleepnow ]; then touch "$HOME/slept"; else cat "$HOME/pmset"; fi',
    "ioreg": """echo '  "AppleClamshellState" = Yes'""",
    "caffeinate": 'shift; exec "$@"',
}


@pytest.fixture
def power(machine, monkeypatch):
    for name, script in STAND_INS.items():
        (machine.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (machine.bin / name).chmod(0o755)
    for name in ("HOME", "PATH"):
        monkeypatch.setenv(name, machine.env[name])
    monkeypatch.setattr(psutil, "sensors_battery", lambda: None)
    (machine.home / "pmset").write_text("SleepDisabled 0\n")
    machine.jarvis("settings", "power.closed_lid", "true")
    with contextlib.closing(Journal(machine.state.database)) as journal:
        context = Context(machine.state, journal, SettingsFile(machine.state.settings, journal.report))
        yield Power(context, Tracker(context, {}), macos.MacOS(machine.state))


def sleep_is_disabled(machine):
    return (machine.home / "pmset").read_text() == "SleepDisabled 1\n"


def test_consent_and_the_battery_guard(machine, power, monkeypatch):
    async def story():
        assert "jarvis lid on" in (await power.hold(KeepAwake())).problem
        (machine.home / "allowed").touch()
        assert (await power.hold(KeepAwake())).closed_lid
        assert sleep_is_disabled(machine)
        assert not (machine.home / "slept").exists()
        monkeypatch.setattr(psutil, "sensors_battery", lambda: SimpleNamespace(percent=15, power_plugged=False))
        state = await power.state(Params())
        assert (state.awake, state.closed_lid, sleep_is_disabled(machine)) == (True, False, False)
        assert (machine.home / "slept").exists()
        await power.release(Params())

    asyncio.run(story())


def test_a_sleep_through_the_lock_suggests_the_lid_mode(machine, power, monkeypatch):
    async def sleep_an_hour():
        monkeypatch.setattr(time, "time", lambda before=time.time: before() + 3600)
        await power.state(Params())

    async def story():
        await power.state(Params())
        await sleep_an_hour()
        await power.hold(KeepAwake())
        await sleep_an_hour()
        await power.release(Params())

    machine.jarvis("lid", "off")
    power.context.journal.listen((events := []).append)
    asyncio.run(story())
    [told] = (event.message for event in events if isinstance(event, Problem))
    assert "slept for 60 minutes" in told
    assert "jarvis lid on" in told


@pytest.mark.parametrize("marked", [True, False], ids=["left by a power cut", "set by the user"])
def test_only_jarvis_own_setting_is_undone(machine, power, marked):
    async def story():
        await power.hold(KeepAwake())
        await power.release(Params())

    (machine.home / "allowed").touch()
    (machine.home / "pmset").write_text("SleepDisabled 1\n")
    if marked:
        (machine.state.root / "sleep-disabled").touch()
    asyncio.run(story())
    assert sleep_is_disabled(machine) != marked
    assert not (machine.state.root / "sleep-disabled").exists()


def test_the_lid_mode_can_be_turned_off_with_no_daemon(machine):
    machine.jarvis("settings", "power.closed_lid", "true")
    machine.jarvis("lid", "off")
    assert machine.json("settings", "power.closed_lid") is False


@pytest.mark.system
def test_visudo_accepts_the_rule_of_two_commands():
    path = macos.checked_rule_file()
    with open(path) as rule:
        assert rule.read().count("/usr/bin/pmset -a disablesleep") == 2
    os.unlink(path)
