"""The harnesses that load a script of Jarvis's, without their real programs."""

import json
import sys
import time
from datetime import UTC, datetime

import pytest

from jarvis.harness import keystrokes
from jarvis.harness.copilot import requests, screen
from jarvis.harness.opencode.requests import request_for
from jarvis.harness.relay.events import Payload
from jarvis.rules.requests import place_of, request_parts

LOADED_WATCHERS = """
import sys
from jarvis.app import App
from jarvis.core.home import Home

Home().claim()
App(Home())
print(*(name for name in sys.modules if name.endswith(".watcher")))
"""


def test_no_watcher_of_theirs_is_loaded_before_a_session(machine):
    loaded = machine.run(sys.executable, "-c", LOADED_WATCHERS).stdout
    assert "claude" in loaded
    assert [name for name in ("opencode", ".pi.", "copilot", "relay") if name in loaded] == []


def test_setup_passes_over_other_programs_of_the_same_names(machine):
    for name, output in (("pi", "3.14.159"), ("copilot", "copilot version: v1.34.1")):
        (machine.bin / name).write_text(f"#!/bin/sh\necho {output}\n")
        (machine.bin / name).chmod(0o700)
    machine.jarvis("setup", "--yes", check=False)
    assert not (machine.home / ".pi").exists()
    assert not (machine.home / ".copilot").exists()


def test_teardown_restores_the_users_npm_settings(machine):
    settings = machine.home / ".config" / "opencode" / ".npmrc"
    settings.parent.mkdir(parents=True)
    settings.write_text("fetch-retries=5")
    machine.jarvis("setup", "--yes")
    assert settings.read_text().endswith("fetch-retries=0\nfetch-retries=5")
    (settings.parent / "node_modules").mkdir()
    machine.jarvis("teardown", "--yes")
    assert settings.read_text() == "fetch-retries=5"
    assert not (settings.parent / "plugins").exists()


def test_a_mistake_in_copilots_settings_is_named_and_does_not_fail_setup(machine):
    settings = machine.home / ".copilot" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"experimental": true,}')
    machine.jarvis("setup", "--yes")
    assert "settings.json: line 1" in machine.jarvis("doctor", check=False).stdout


def test_bad_payloads_are_skipped(running):
    for harness, event in (("opencode", "Asked"), ("pi", "Stop"), ("copilot", "agentStop")):
        for text in (
            "",
            "[]",
            '{"session_id": "../x", "sessionId": 7}',
            '{"session_id": "a", "request": 1}',
            "{" * 9999,
        ):
            running.run(running.state.hook, harness, event, stdin=text)
    running.hook("opencode", "Asked", session_id="b", request={"id": "1", "permission": "edit"})
    running.hook("pi", "Stop", session_id="good", message="Done \ud83d")
    running.item(kind="result", summary="Done \ufffd")
    assert [session["id"] for session in running.sessions()] == ["good"]


@pytest.mark.parametrize(
    ("permission", "workdir", "is_safe"),
    [("bash", "", True), ("bash", "/etc", False), ("external_directory", "", False)],
)
def test_rules_see_where_a_command_of_opencode_runs(tmp_path, permission, workdir, is_safe):
    asked = {"id": "1", "permission": permission, "metadata": {"command": "cat passwd"}}
    payload = Payload("s", cwd=str(tmp_path), tool_name="bash", tool_input={"workdir": workdir}, request=asked)
    request = request_for(payload)
    [part] = request_parts(request, place_of(str(tmp_path), request.cwd))
    assert (part.understood and part.risk == "read" and part.contained) == is_safe


@pytest.mark.parametrize(("shown", "fits"), [("touch a", True), ("touch a b", False), ("touch", False)])
def test_keys_go_only_to_copilots_dialog_for_that_command(shown, fits):
    needed = {"kind": "shell", "fullCommandText": "touch a"}
    data = {"requestId": "1", "permissionRequest": needed, "promptRequest": {"kind": "commands"}}
    dialog = keystrokes.dialog_in([f"│ {shown} │", "Do you want to run this command?", "1. Yes", "2. No"])
    assert screen.is_about(dialog, requests.permission_request(data, None)) == fits


def test_copilots_status_through_a_prompt_taken_back_and_a_turn_that_ends_with_a_tool(running):
    def row(kind, **data):
        time.sleep(0.02)  # a file's time is coarse
        return json.dumps({"type": kind, "timestamp": datetime.now(UTC).isoformat(), "data": data}) + "\n"

    transcript = running.home / ".copilot" / "session-state" / "one" / "events.jsonl"
    transcript.parent.mkdir(parents=True)
    start = row("session.start") + "not JSON\n" + row("permission.requested", requestId=7)
    running.hook("copilot", "userPromptSubmitted", sessionId="one", prompt="go")
    transcript.write_text(start + row("user.message", content="go") + row("session.model_change", newModel="m"))
    running.session("one", status="working", model="m")
    start += row("session.info", message="It is longer than the rows that it replaces. " * 20)
    time.sleep(0.02)
    transcript.write_text(start)
    running.session("one", status="idle")

    answer = row("user.message", content="again") + row("assistant.message", content="All done", toolRequests=[{}])
    transcript.write_text(start + answer + row("assistant.turn_end"))
    running.session("one", status="working")
    running.hook("copilot", "agentStop", sessionId="one")
    running.item(kind="result", summary="All done")
