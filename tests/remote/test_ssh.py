import getpass
import os
import shutil
import socket
import subprocess

import psutil
import pytest

from tests.rig import anthropic
from tests.rig.agents import Claude
from tests.rig.machine import Machine
from tests.rig.waiting import until

pytestmark = pytest.mark.system


def serve_ssh(near, far):
    """A real sshd on loopback that logs in to `far`'s scratch home, which `near` knows as `box`."""
    for name in ("host", "user"):
        near.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", near.root / name)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = " ".join(f"{name}={far.env[name]}" for name in ("HOME", "PATH", "TMPDIR", "XDG_RUNTIME_DIR"))
    server = [
        f"ListenAddress 127.0.0.1:{port}",
        f"HostKey {near.root}/host",
        f"AuthorizedKeysFile {near.root}/user.pub",
    ]
    server += [
        "PidFile none",
        f"UsePAM {'no' if os.geteuid() else 'yes'}",
        "StrictModes no",
        "PermitUserRC no",
        "PasswordAuthentication no",
        f"SetEnv {variables}",
    ]
    (near.root / "sshd").write_text("\n".join(server))
    (near.root / "known").write_text(f"[127.0.0.1]:{port} {(near.root / 'host.pub').read_text()}")
    client = ["HostName 127.0.0.1", f"Port {port}", f"User {getpass.getuser()}", f"IdentityFile {near.root}/user"]
    (near.root / "ssh").write_text("\n".join([*client, f"UserKnownHostsFile {near.root}/known"]))
    (near.bin / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {near.root}/ssh "$@"\n')
    (near.bin / "ssh").chmod(0o755)
    if os.geteuid() == 0 and psutil.LINUX:
        os.makedirs("/run/sshd", exist_ok=True)
    sshd = near.on_close.enter_context(
        subprocess.Popen(["/usr/sbin/sshd", "-D", "-q", "-f", near.root / "sshd"], env=far.env)
    )
    near.on_close.callback(sshd.terminate)
    until(lambda: not near.run("ssh", "box", "true", check=False).returncode)
    return psutil.Process(sshd.pid)


def test_another_machines_requests_are_answered_here_across_a_dropped_link(machine):
    far = Machine()
    machine.on_close.callback(far.close)
    claude, sshd = Claude(far), serve_ssh(machine, far)
    claude.model.script("ASK", anthropic.shell("touch made"), anthropic.say("Made."))
    far.watch()
    terminal = claude.open("ASK")
    assert "not found" in machine.refused("remote", "add", "box", "--program", "/missing/jarvis")
    assert "host must be made of letters" in machine.refused("remote", "add", "--", "-oProxyCommand=x")
    machine.jarvis("remote", "add", "box")
    item = machine.item(kind="permission", project="project@box", summary="touch made")

    sshd.suspend()
    for child in sshd.children():
        for each in (*child.children(), child):
            each.kill()
    until(lambda: not machine.sessions() and not machine.inbox())
    assert not machine.json("remote")[0]["connected"]
    assert "no longer open" in machine.refused("approve", item["id"])
    sshd.resume()
    machine.item(id=item["id"])
    machine.jarvis("approve", item["id"])
    terminal.shows("Made.")
    assert (far.project / "made").exists()

    session = machine.session(status="done", host="box")
    assert "No session" in machine.refused("reply", "project", "Not for you")
    assert machine.reply("project@box", "From afar") in ("delivered", "queued")
    until(lambda: "From afar" in claude.model.user_texts())
    assert "Made." in machine.jarvis("conversation", session["id"]).stdout
    far.session(status="done")
    assert "b/made" in machine.jarvis("diff", "project@box").stdout
    machine.jarvis("remote", "remove", "box")
    assert machine.sessions() == machine.inbox() == []
