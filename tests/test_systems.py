"""Where macOS differs. Each difference is brought about here, so these run on any system."""

import json
import os
import re
import resource
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from jarvis.core import processes
from jarvis.core.confinement import Sandbox, seatbelt
from jarvis.core.errors import JarvisError
from jarvis.harness import windows
from jarvis.harness.runner import RUN_VARIABLE, Job
from jarvis.runs import family
from tests.rig.waiting import until


@pytest.fixture
def stand_in(machine, monkeypatch):
    """Makes a program, which this process then finds, and which logs its arguments in `calls`."""
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, machine.env[name])
    monkeypatch.setenv("PATH", machine.env["PATH"])

    def make(name, script=""):
        (machine.bin / name).unlink(missing_ok=True)
        (machine.bin / name).write_text(f'#!/bin/sh\necho "{name} $1 $2" >>"$HOME/calls"\n{script}\n')
        (machine.bin / name).chmod(0o700)

    return make


def sleeper(machine, **variables):
    """Not `sleep`, whose environment macOS hides."""
    argv = [sys.executable, "-c", "print(flush=True); input()"]
    child = machine.on_close.enter_context(subprocess.Popen(argv, stdin=-1, stdout=-1, env=machine.env | variables))
    machine.on_close.callback(child.kill)
    child.stdout.readline()
    return child


def test_the_longest_home_has_room_for_every_socket_and_a_longer_one_is_refused(machine):
    longest = str(machine.root / "h").ljust(90, "h")
    assert len(f"{longest}/r/{uuid.uuid4().hex[:8]}/s") == 103
    machine.jarvis("setup", "--yes", env={"JARVIS_HOME": longest})

    too_long = {"JARVIS_HOME": f"{longest[:-1]}я"}
    for command in (("daemon",), ("setup", "--yes")):
        assert "91 bytes, and 90 fit" in machine.refused(*command, env=too_long)
    assert "too long for a socket" in machine.jarvis("doctor", check=False, env=too_long).stdout
    assert not os.path.exists(too_long["JARVIS_HOME"])


def test_a_daemon_that_starts_with_256_files_serves_300_clients(machine):
    argv = ["/bin/sh", "-c", "ulimit -S -n 256; exec jarvis daemon --quiet"]
    machine.daemon = subprocess.Popen(argv, env=machine.env, cwd=machine.root)
    until(machine.client.is_running)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 1024), limits[1]))
    for _ in range(300):
        client = machine.on_close.enter_context(socket.socket(socket.AF_UNIX))
        client.settimeout(20)
        client.connect(str(machine.state.socket))
        client.sendall(b"GET /api/events HTTP/1.0\r\n\r\n")
        assert b" 200 " in client.recv(100)


def test_a_process_stays_the_same_one_when_the_clock_is_set(monkeypatch):
    monkeypatch.setattr(psutil, "MACOS", True)
    before = processes.find_process(os.getpid())
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: 1e10)
    assert before
    assert processes.find_process(os.getpid()) == before


@pytest.mark.parametrize("error", [SystemError(), OSError(0, "Undefined error"), psutil.AccessDenied()])
def test_a_process_that_cannot_be_read_is_passed_over(monkeypatch, error):
    from jarvis.harness.codex.processes import Programs

    def fail(_):
        raise error

    for method in ("cmdline", "environ", "name"):
        monkeypatch.setattr(psutil.Process, method, fail)
    assert (processes.command_line(os.getpid()), processes.environment(os.getpid(), "PATH")) == ([], {})
    assert family.members("none") == Programs().scan() == []


def test_a_runs_orphan_is_found_without_its_mark_or_a_subreaper(machine):
    supervisor = """
import json, os, subprocess, sys
from jarvis.runs import family
sys.platform = "darwin"
orphan = subprocess.check_output("env -i sleep 60 >/dev/null & echo $!", shell=True)
print(json.dumps([int(orphan), [process.pid for process in family.members(os.environ["JARVIS_RUN"])]]))
family.end_all(os.environ["JARVIS_RUN"])
"""
    env = machine.env | {RUN_VARIABLE: uuid.uuid4().hex}
    orphan, found = json.loads(
        subprocess.check_output([sys.executable, "-c", supervisor], env=env, start_new_session=True)
    )
    assert found == [orphan]
    assert not processes.find_process(orphan)


def test_seatbelt_reopens_a_worktree_with_the_very_operations_that_hid_its_parent(tmp_path):
    (worktree := tmp_path / "worktree").mkdir()
    profile = seatbelt(Sandbox(hidden=(str(tmp_path),)), [str(worktree)])[-1]
    hidden, reopened = re.findall(rf'\((deny|allow) ([^(]+)\(subpath "{tmp_path}', profile)
    assert (hidden[0], reopened) == ("deny", ("allow", hidden[1]))


def test_seatbelt_opens_tls_only_while_the_keychains_folder_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    hidden = {"hidden": (str(tmp_path),)}
    sandboxes = (Sandbox(**hidden, hosts=("registry",)), Sandbox(**hidden), Sandbox(network=True))
    assert ["SecurityServer" in seatbelt(each, ["/work"])[-1] for each in sandboxes] == [False, True, True]


def test_seatbelt_lists_the_folders_above_a_workspace_and_opens_only_mktemps_own_files():
    profile = seatbelt(Sandbox(variables={"PATH": "/bin"}), ["/Users/a/work", "/private/tmp/scratch"])[-1]
    assert re.findall(r'allow file-read-data \(literal "(.*?)"', profile) == ["/Users/a", "/Users", "/"]
    opened = "|".join(re.findall(r'regex #"(.*?)"', profile))
    names = ("tmp.aB3dE6gH9j", "tmp.aB3dE6gH9j/inner", "", "notes.txt", "com.apple.mail", "com.apple.calendaragent/a")
    assert [name for name in names if re.match(opened, f"/private/var/folders/ab/cd/T/{name}")] == list(names[:2])


def test_a_protected_folder_is_protected_in_any_letter_case(tmp_path):
    job = Job(prompt="", cwd=str(tmp_path), read_only=(f"{tmp_path}/.jarvis",))
    assert [job.is_inside(path) for path in (".JARVIS/agents/a.md", "Jarvis/a.md")] == [False, True]


def test_a_new_window_needs_no_permission(machine, stand_in, monkeypatch):
    stand_in("osascript")
    stand_in("open", '"$3" && [ ! -e "$3" ]')
    monkeypatch.setattr(sys, "platform", "darwin")
    assert windows._new_window(["touch", str(made := machine.home / "it's; made")])
    assert made.exists()
    assert (machine.home / "calls").read_text() == "open -b com.apple.Terminal\n"


def test_a_refused_automation_is_named(machine, stand_in, monkeypatch):
    from jarvis.assistant.machine import media

    stand_in("osascript", "echo 'execution error: Not authorized to send Apple events. (-1743)' >&2; exit 1")
    stand_in("open")
    stand_in("ps", "echo '??'")
    with pytest.raises(JarvisError, match="Privacy & Security, Automation"):
        windows.focus(sleeper(machine, __CFBundleIdentifier="com.apple.Terminal").pid)
    assert (machine.home / "calls").read_text().startswith("open -b com.apple.Terminal\n")

    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(JarvisError, match="does not let Jarvis control Music"):
        media("play")
    with pytest.raises(JarvisError, match="is running"):
        media("pause")
