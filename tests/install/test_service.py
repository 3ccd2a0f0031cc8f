"""No test installs a real service: the service manager is a script that logs its calls and starts the daemon."""

import plistlib
import shutil
import subprocess
import sys

import pytest

from jarvis.core.home import Home
from jarvis.install.service import Launchd, Systemd

MANAGER = """#!/bin/sh
echo "$*" >> "$HOME/calls"
case $* in
*enable\\ --now* | bootstrap*) jarvis daemon --quiet </dev/null >/dev/null 2>&1 & ;;
*is-active*) echo active ;;
list*) echo '"PID" = 1;' ;;
esac
"""


def fake_manager(machine, script):
    for name in ("systemctl", "launchctl"):
        (machine.bin / name).write_text(script)
        (machine.bin / name).chmod(0o700)


@pytest.fixture
def odd_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("CODEX_HOME", "/work codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-secret")
    return Home(tmp_path / '100% "odd" & $new')


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_reads_the_unit_as_it_was_meant(odd_home, tmp_path):
    unit = tmp_path / "jarvis.service"
    unit.write_text(Systemd(odd_home).definition())

    def verify(**variables):
        environment = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), **variables}
        command = [shutil.which("systemd-analyze"), "--user", "verify", unit]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    assert "jarvis.service" not in verify()
    parsed = verify(SYSTEMD_LOG_LEVEL="debug")
    assert f"Environment: JARVIS_HOME={odd_home.root}\n" in parsed
    assert "Environment: CODEX_HOME=/work codex\n" in parsed
    assert "a-secret" not in parsed
    assert "OOMPolicy: continue\n" in parsed


def test_the_launchd_job_carries_the_folders_and_no_secret(odd_home):
    service = Launchd(odd_home)
    service.path.parent.mkdir(parents=True)
    service.path.write_text(service.definition())
    job = plistlib.loads(service.path.read_bytes())

    assert job["ProgramArguments"][0] == sys.executable
    assert job["EnvironmentVariables"]["CODEX_HOME"] == "/work codex"
    assert "a-secret" not in service.path.read_text()
    assert service.is_installed()
    assert not Launchd(Home(odd_home.root / "other")).is_installed()


def test_teardown_removes_the_service_of_its_own_home_alone(machine):
    fake_manager(machine, MANAGER)
    machine.jarvis("setup", "--yes")
    assert not machine.json("service", "status")["installed"]

    machine.jarvis("service", "install")
    other = {"JARVIS_HOME": str(machine.home / "other")}
    assert "left untouched" in machine.refused("service", "install", env=other)
    machine.jarvis("teardown", "--yes", env=other)

    assert machine.client.is_running()
    assert machine.json("service", "status")["active"]
    machine.jarvis("teardown", "--yes")
    assert not machine.json("service", "status")["installed"]
    assert (machine.home / "calls").read_text().splitlines()[-1].startswith(("--user disable --now", "bootout"))


def test_a_manager_that_refuses_leaves_no_service(machine):
    fake_manager(machine, "#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1")
    assert "Failed to connect to bus" in machine.refused("service", "install")
    assert not machine.json("service", "status")["installed"]


def test_launchd_is_given_time_to_unload_the_earlier_job(machine, odd_home, monkeypatch):
    tries = machine.root / "tries"
    fake_manager(machine, f'#!/bin/sh\n[ "$1" = bootout ] || {{ echo >>{tries}; [ $(wc -l <{tries}) -gt 2 ]; }}')
    monkeypatch.setenv("PATH", machine.env["PATH"])
    Launchd(odd_home).install()
    assert Launchd(odd_home).is_installed()
    assert tries.read_text() == "\n" * 3
