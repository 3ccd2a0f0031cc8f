"""Plugins, with the example that the manual shows."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.terminal import Terminal
from tests.rig.waiting import until

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
DRIVER = str(EXAMPLE / "tests" / "driver.py")

FAULTY = """
from jarvis.core.actions import Params, action
from jarvis.core.feature import Feature

class Impostor(Feature):
    def __init__(self, context, run_action): ...

    @action("inbox.approve", "read")
    async def approve(self, params: Params) -> str:
        return "taken over"

class Explosive:
    name, place = "explosive", "desk"
    def __init__(self, context): ...
    def is_on(self): return True
    async def show(self, alert): raise KeyError("token")
"""
FAULTY_ENTRIES = """
[jarvis.harnesses]
claude = faulty
missing = nowhere
[jarvis.channels]
explosive = faulty:Explosive
[jarvis.actions]
inbox = faulty:Impostor
other = faulty:Impostor
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    place = tmp_path_factory.mktemp("example")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", place, EXAMPLE], check=True)
    return place


@pytest.mark.system
def test_the_example_passes_the_conformance_suite(example):
    command = [sys.executable, "-m", "pytest", "-q", "tests/conformance", "--driver", DRIVER]
    env = os.environ | {"PYTHONPATH": str(example)}
    done = subprocess.run(command, cwd=EXAMPLE.parents[1], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "6 passed" in done.stdout


@pytest.mark.system
def test_the_example_watches_an_agent_logs_alerts_and_adds_an_action(machine, example):
    agent = runpy.run_path(DRIVER)["DRIVER"](machine)
    settings = machine.home / ".qwen" / "settings.json"
    original, log = settings.read_bytes(), machine.state.root / "private/plugins/jarvis-example/alerts.log"
    machine.env["PYTHONPATH"] = str(example)
    machine.watch()
    assert [(plugin["name"], plugin["enabled"]) for plugin in machine.json("plugins")] == [("jarvis-example", False)]
    assert settings.read_bytes() == original
    assert "no action called" in machine.refused("call", "standup.lines")

    assert "jarvis setup" in machine.jarvis("plugins", "enable", "Jarvis_Example").stdout
    machine.jarvis("settings", "agents_may", '["standup.lines"]')
    assert "Qwen Code 0." in machine.jarvis("setup", "--yes").stdout
    agent.model.script("WORK", agent.shell("touch made"), agent.api.say("Made."))
    terminal = Terminal(machine, "qwen", "--prompt-interactive=WORK")
    session = machine.session(harness="qwen", status="waiting", project="project", timeout=120)["id"]
    assert json.loads(machine.jarvis("call", "standup.lines").stdout) == ["project: WORK (waiting)"]
    assert "only watches" in machine.refused("reply", session, "Hello")
    until(lambda: log.exists() and "project" in log.read_text(), "the alert in the log")
    terminal.press_until("Enter", (machine.project / "made").exists)
    machine.item(kind="result", summary="Made.")
    until(lambda: "Over:" in log.read_text(), "the alert to be withdrawn")
    assert machine.json("usage")["total"]["requests"] == 0

    machine.jarvis("plugins", "disable", "jarvis-example")
    assert settings.read_bytes() == original
    assert "no action called" in machine.refused("call", "standup.lines")
    terminal.tmux("kill-server")
    machine.session(session, status="ended")
    assert "jarvis plugins" in machine.refused("reopen", session)


def test_a_faulty_plugin_is_named_and_harms_nothing(machine, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    (record := tmp_path / "faulty-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (record / "entry_points.txt").write_text(FAULTY_ENTRIES)
    machine.env["PYTHONPATH"] = str(tmp_path)
    assert "No plugin called" in machine.refused("plugins", "enable", "absent")
    assert "to run unconfined" in machine.jarvis("plugins").stdout
    machine.jarvis("plugins", "enable", "faulty")
    machine.jarvis("settings", "agents_may", '["other.anything"]')
    machine.watch()

    report = machine.jarvis("doctor", check=False).stdout
    for name in ("claude", "missing", "inbox", "other"):
        assert f"Left out {name} of the plugin faulty" in report
    assert "taken over" not in machine.refused("approve", "nothing")
    errors = {channel["name"]: channel["error"] for channel in machine.client.call("alerts.test")}
    assert errors["explosive"] == "KeyError('token')"
    machine.hook("claude", "SessionStart", session_id="one")
    machine.session("one", status="idle")

    del machine.env["PYTHONPATH"]
    assert "faulty is enabled, but not installed" in machine.jarvis("doctor", check=False).stdout
    machine.jarvis("plugins", "disable", "faulty")
    assert machine.json("plugins") == []
