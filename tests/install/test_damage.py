"""A damaged file is named and kept, and an odd home still works."""

import threading

import pytest

from jarvis.client import Client
from jarvis.core.home import Home
from tests.rig import anthropic
from tests.rig.fleet import Yard
from tests.rig.waiting import until


def truncate(path):
    path.write_bytes(path.read_bytes()[:5000])


def zero_pages(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + bytes(len(data) - 4096))


@pytest.mark.parametrize("damage", [truncate, zero_pages])
def test_doctor_and_the_daemon_name_a_damaged_database(machine, damage):
    machine.watch()
    machine.jarvis("quota")
    machine.jarvis("usage")
    machine.stop_daemon()
    assert "damaged" not in machine.jarvis("doctor", check=False).stdout
    paths = sorted(machine.state.root.glob("*.db"))
    assert {"jarvis.db", "usage.db"} <= {path.name for path in paths}
    for path in paths:
        damage(path)
    before = [path.read_bytes() for path in paths]

    report = machine.jarvis("doctor", check=False)
    assert report.returncode
    assert [path for path in paths if f"{path} is damaged" not in report.stdout] == []
    assert str(machine.state.database) in machine.refused("daemon")
    assert [path.read_bytes() for path in paths] == before


def test_a_daemon_whose_socket_was_deleted_can_be_stopped(running):
    running.state.socket.unlink()
    running.jarvis("stop")
    assert running.daemon.wait(20) == 0


@pytest.mark.system
def test_a_ticket_outlives_a_damaged_job_store_in_a_home_with_odd_characters(machine):
    machine.state = Home(machine.home / "a%20b c")
    machine.client = Client(machine.state)
    machine.env["JARVIS_HOME"] = str(machine.state.root)
    yard = Yard(machine, fleet={"rounds": 1})
    machine.on_close.callback((never := threading.Event()).set)
    yard.claude.model.script("WORK", anthropic.shell("touch first"), anthropic.say("Never.", never))
    machine.start_daemon()
    name = yard.add("WORK")
    until(lambda: len(yard.claude.model.requests) == 2, timeout=90)
    machine.stop_daemon()

    private = machine.state.root / "private"
    (private / "fleet.db-wal").unlink(missing_ok=True)
    truncate(private / "fleet.db")
    yard.worker("WORK", "touch second")
    machine.start_daemon()
    yard.ticket(name, state="merged", files=["first", "second"])
    assert len(list(private.glob("damaged-*-fleet.db"))) == 1
    assert "fleet.db was damaged" in machine.jarvis("doctor", check=False).stdout
