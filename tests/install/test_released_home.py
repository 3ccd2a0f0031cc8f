"""A home that the last release made opens whole in this one, and its work carries on."""

import os
import shutil
import subprocess
import sys
import threading
import time
import venv
from pathlib import Path

import msgspec
import pytest

import jarvis
from tests.phone.rig import ORIGIN, Handset
from tests.rig import anthropic
from tests.rig.conversations import claude_session, said
from tests.rig.fleet import Fleet
from tests.rig.waiting import until

RELEASE = "4fb2ce0"
ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.system


def install_release(folder):
    """Install the release's own code from git's history, on this environment's libraries, and return its command."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout does not have the release's commit")
    venv.create(folder, symlinks=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    built = Path(jarvis.__file__).parent
    shutil.copy(built / "usage/prices.json", folder / "src/jarvis/usage")
    shutil.copytree(built / "daemon/panel", folder / "src/jarvis/daemon/panel")
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "release.pth").write_text(f"{folder / 'src'}\n{Path(msgspec.__file__).parents[1]}\n")
    command = folder / "bin/jarvis"
    command.write_text(f"#!{folder}/bin/python\nfrom jarvis.cli.entry import main\nmain()\n")
    command.chmod(0o755)
    return command


def switch_to(machine, command):
    (machine.bin / "jarvis").unlink()
    (machine.bin / "jarvis").symlink_to(command)


def make_history(machine):
    """Return the transcript of a session that has spent tokens, and has left an unread result."""
    answer = said([{"type": "text", "text": "The zebra is painted."}], "assistant")
    answer["message"] |= {"id": "m", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 500, "output_tokens": 70}}
    path = claude_session(machine.home, "mine", "Paint the zebra", answer | {"sessionId": "mine"})
    machine.hook("claude", "SessionStart", session_id="mine", transcript_path=str(path))
    machine.hook("claude", "UserPromptSubmit", session_id="mine", prompt="Paint the zebra")
    machine.hook("claude", "Stop", session_id="mine", last_assistant_message="The zebra is painted.")
    machine.item(session="mine", kind="result")
    return path


def stored(machine):
    """Return what the user can see of the things that no run changes."""
    call = machine.client.call
    usage = next(row for row in machine.json("usage", "--by", "session")["rows"] if row["key"] == "mine")
    return {
        "session": [(each["title"], each["status"]) for each in machine.sessions() if each["id"] == "mine"],
        "result": [(item["id"], item["summary"]) for item in machine.inbox() if item["session"] == "mine"],
        "usage": [usage[name] for name in ("requests", "input", "output", "cost_usd")],
        "search": [(hit["session"], hit["excerpt"]) for hit in machine.json("search", "zebra")],
        "quota": [(gauge["window"], gauge["used_percent"]) for gauge in machine.json("quota")],
        "timers": [(timer["id"], timer["state"]) for timer in machine.json("arm")],
        "notes": [note["text"] for note in call("assistant.history")["notes"]],
        "devices": [device["name"] for device in call("phone.state")["devices"]],
        "shift": [machine.json("shift")[name] for name in ("id", "state")],
    }


def test_sessions_history_devices_tickets_and_a_shift_carry_on(machine):
    switch_to(machine, install_release(machine.root / "release"))
    assert "No such command" in machine.refused("repair")  # it really is the older program
    fleet = Fleet(machine, {"check": "true"}, phone={"origin": ORIGIN})
    model = fleet.claude.model
    model.headers = anthropic.limit_headers(int(time.time()) + 7200, 0.2)
    gate = threading.Event()
    fleet.worker("EARLIER", "touch earlier")
    fleet.worker("ASKING", anthropic.tool("mcp__jarvis__fleet_ask", text="Tabs?", about="design"), "touch answered")
    fleet.worker("QUEUED", "touch queued")
    model.script("UNDER WAY", anthropic.shell("touch under-way"), anthropic.say("Done.", gate))
    machine.watch()
    transcript = make_history(machine)
    phone = Handset(machine)
    phone.pair("Pixel")
    machine.client.call("assistant.remember", memory="I like green.")
    machine.jarvis("arm", "mine", "--at", "5h", "--message", "Go on")
    earlier = fleet.add("EARLIER")
    fleet.ticket(earlier, state="merged")
    asking = fleet.add("ASKING")
    fleet.ticket(asking, state="waiting", job=None)
    under_way = fleet.add("UNDER WAY")
    queued = fleet.add("QUEUED", after=[under_way])
    machine.jarvis("shift", "--reserve", "10%", "--budget", "50")
    until(
        lambda: any("under-way" in names for _, _, names in os.walk(machine.state.root)),
        "the worker to begin",
        timeout=90,
    )
    before = stored(machine)
    assert all(before.values()), before
    transcript.unlink()  # from now on, only Jarvis's stores have that session's usage and words
    machine.stop_daemon()

    switch_to(machine, Path(sys.executable).with_name("jarvis"))
    machine.start_daemon()
    assert stored(machine) == before
    paired = Handset(machine)
    paired.token = phone.token
    assert paired.call("inbox.list")[0] == 200

    machine.jarvis("fleet", "answer", asking, "Spaces.")
    gate.set()
    for name in (earlier, asking, under_way, queued):
        fleet.ticket(name, state="merged")
    assert {"earlier", "answered", "under-way", "queued"} <= set(fleet.git("ls-tree", "--name-only", "main").split())
    assert fleet.tickets()[under_way]["round"] == 1
    machine.jarvis("fleet", "revert", earlier)
    until(lambda: "earlier" not in fleet.git("ls-tree", "--name-only", "main").split(), "the revert", timeout=90)
    assert "UNDER WAY" in machine.jarvis("fleet", "report").stdout
    assert not machine.client.call("daemon.status")["problems"]
