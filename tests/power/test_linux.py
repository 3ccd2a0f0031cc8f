"""The real systemd-inhibit, against a stand-in for logind on a private system bus."""

import contextlib
import os
import select
import subprocess
import threading

import pytest
from jeepney import MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

from tests.rig import desktop
from tests.rig.anthropic import say
from tests.rig.runs import Workshop
from tests.rig.waiting import until

pytestmark = pytest.mark.system


class Logind:
    """As in logind, a lock is the far end of a pipe, and lasts until that is closed."""

    def __init__(self, machine):
        self._locks = {}
        self._bus = open_dbus_connection(machine.env["DBUS_SYSTEM_BUS_ADDRESS"], enable_fds=True)
        self._bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.login1"))
        machine.on_close.callback(self._bus.close)
        threading.Thread(target=self._serve, daemon=True).start()

    def locks(self):
        return sorted(what for end, what in list(self._locks.items()) if not select.select([end], [], [], 0)[0])

    def _serve(self):
        with contextlib.suppress(OSError, ValueError):
            while call := self._bus.receive():
                if call.header.message_type == MessageType.method_call:
                    what, _who, _why, mode = call.body
                    near, far = os.pipe()
                    self._locks[near] = f"{mode} {what}"
                    self._bus.send(new_method_return(call, "h", (far,)))
                    os.close(far)


@pytest.fixture
def bus(machine):
    desktop.need("dbus-daemon", "systemd-inhibit")
    desktop.start_bus(machine, "DBUS_SYSTEM_BUS_ADDRESS")
    machine.start_daemon()


@pytest.mark.usefixtures("bus")
def test_each_kind_of_hold_ends_when_it_should(machine):
    assert "did not get the lock" in machine.refused("awake", "on")
    logind, held = Logind(machine), ["block idle:sleep"]

    assert "until" in machine.jarvis("awake", "3s").stdout
    assert logind.locks() == held
    until(lambda: not logind.locks(), "the time to run out")

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        machine.jarvis("awake", "--while", str(process.pid))
        assert logind.locks() == held
    until(lambda: not logind.locks(), "the process to be missed")

    machine.jarvis("settings", "power.linger_seconds", "0")
    assert "may sleep" in machine.jarvis("awake", "auto").stdout
    machine.hook("claude", "prompt", session_id="s", prompt="go")
    until(lambda: logind.locks() == held, "the work to be noticed")
    machine.hook("claude", "stop", session_id="s")
    until(lambda: not logind.locks(), "the work to end")

    machine.jarvis("lid", "on", "--yes")
    assert not logind.locks()
    assert "lid closed" in machine.jarvis("awake", "on").stdout
    assert logind.locks() == ["block handle-lid-switch", *held]
    machine.stop_daemon(kill=True)
    until(lambda: not logind.locks(), "the crash to release both")


def test_a_headless_run_counts_as_work(machine):
    desktop.need("dbus-daemon", "systemd-inhibit")
    desktop.start_bus(machine, "DBUS_SYSTEM_BUS_ADDRESS")
    logind, shop = Logind(machine), Workshop(machine, power={"while_working": True, "linger_seconds": 0})
    shop.claude.model.script("SLOW", say("Done.", gate := threading.Event()))
    machine.start_daemon()
    shop.start("SLOW")
    until(logind.locks, "the run to be noticed")
    gate.set()
    until(lambda: not logind.locks(), "the run to end")
