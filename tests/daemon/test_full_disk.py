"""A full disk, made with a small file system of the test's own."""

import contextlib
import subprocess

import pytest

from tests.rig.waiting import until

pytestmark = pytest.mark.system


@pytest.fixture
def disk(machine):
    machine.state.root.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", machine.state.root]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a file system needs Linux and root")
    machine.on_close.callback(subprocess.run, ["umount", "-l", machine.state.root], check=True)
    return machine.state.root / "filler"


def fill(filler):
    with contextlib.suppress(OSError):
        filler.write_bytes(bytes(5 << 20))


def test_a_full_disk_is_named_and_nothing_stored_is_lost(machine, disk):
    machine.start_daemon()
    machine.hook("claude", "prompt", session_id="before", prompt="go")
    machine.session("before")
    machine.stop_daemon()
    machine.hook("claude", "stop", session_id="before")
    fill(disk)
    assert any(cause in machine.refused("daemon") for cause in ("No space left", "disk is full", "disk I/O"))

    disk.unlink()
    machine.start_daemon()
    item = machine.item(kind="result")
    fill(disk)
    dropped = machine.hook("claude", "prompt", session_id="dropped", prompt="go")
    assert (dropped.stdout, dropped.stderr) == ("", "")
    machine.jarvis("dismiss", item["id"])
    assert "disk is full" in machine.client.call("daemon.status")["write_error"]
    assert "disk is full" in machine.jarvis("doctor", check=False).stdout

    disk.unlink()
    until(lambda: not machine.client.call("daemon.status")["write_error"], "the daemon to recover")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert ([session["status"] for session in machine.sessions()], machine.inbox()) == (["done"], [])
