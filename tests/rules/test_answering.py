import json

import pytest

from jarvis.client import Client
from jarvis.core.errors import JarvisError
from tests.panel.steps import Asking
from tests.rig import anthropic, openai


def decisions(machine, *commands):
    printed = machine.jarvis("rules", "test", stdin="\n".join(map(json.dumps, commands))).stdout
    return [(row["decision"], row["risk"]) for row in map(json.loads, printed.splitlines())]


def test_presets_are_the_users_to_turn_on_and_are_tested_without_a_daemon(running):
    assert decisions(running, "ls") == [("ask", "read")]
    with pytest.raises(JarvisError, match="for the user alone"):
        Client(running.state, as_agent=True).call("rules.add", preset="reads")
    running.jarvis("rules", "preset", "reads")
    running.jarvis("rules", "preset", "checks")
    running.jarvis("rules", "deny", "git push")
    assert "only one exact" in running.refused("rules", "allow", "rm *", "--yes")
    running.stop_daemon()
    assert decisions(running, "ls", "pytest", "ls; git push") == [
        ("allow", "read"),
        ("ask", "check"),
        ("deny", "outward"),
    ]
    running.jarvis("trust")
    assert decisions(running, "pytest") == [("allow", "check")]
    assert "Line 1 is not a JSON string" in running.refused("rules", "test", stdin="ls")


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_rules_answer_a_real_agent(machine, request, harness):
    agent = request.getfixturevalue(harness)
    commands = ("touch one", "touch two", "touch three", "touch four", "touch five && git push", "touch six; rm one")
    model = anthropic if harness == "claude" else openai
    agent.model.script("[go]", *map(model.shell, commands), model.say("**All** done. Shall I `commit`?"))
    machine.watch()
    machine.jarvis("rules", "deny", "git push", "-m", "Open a pull request instead")
    agent.open().submit("[go]")

    for command in commands[:2]:
        machine.jarvis("approve", machine.item(summary=command, risk="write")["id"])
    item = machine.item(summary="touch three")
    assert [(each["patterns"], each["saved"]) for each in machine.client.call("rules.suggest")] == [(["touch *"], 2)]
    with pytest.raises(JarvisError, match="has changed"):
        machine.client.call("inbox.approve", id=item["id"], fingerprint="other")
    assert "would have saved: 2" in machine.jarvis("rules", "allow", item["id"], "--for", "1h", "--yes").stdout

    item = machine.item(summary="touch six; rm one", risk="destructive", risk_span=[11, 17])
    machine.jarvis("deny", item["id"])
    machine.item(kind="result", asks=True, summary="All done. Shall I commit?")
    assert {path.name for path in machine.project.glob("[!.]*")} == {"one", "two", "three", "four"}
    assert "Open a pull request instead" in json.dumps(agent.model.requests)
    by_rules = machine.client.call("daemon.audit", by="rule")
    assert [entry["about"]["text"] for entry in by_rules] == ["touch five && git push", "touch four", "touch three"]


def test_a_rule_for_edits_stops_at_what_controls_the_project(running):
    def editing(name, path):
        tool_input = {"file_path": str(running.project / path), "content": "x"}
        return Asking(running, name, "", tool_name="Write", tool_input=tool_input)

    notes = editing("notes", "notes.txt")
    guarded = (
        ".git/hooks/pre-commit",
        ".env",
        "../x",
        ".gemini/settings.json",
        "opencode.json",
        ".github/hooks/a.json",
    )
    others = [editing(str(number), path).id for number, path in enumerate(guarded)]
    assert "`(edit) *`" in running.jarvis("rules", "allow", notes.id, "--yes").stdout
    assert notes.decision() == {"behavior": "allow"}
    assert [(item["id"], item["risk"]) for item in running.inbox()] == [(name, "outward") for name in others]


@pytest.mark.system
def test_a_rule_for_edits_answers_codex_but_not_for_a_secret_or_a_deletion(machine, codex):
    def patch(change):
        return openai.code("apply_patch", f"*** Begin Patch\n*** {change}\n*** End Patch\n")

    codex.config.write_text(codex.config.read_text().replace("workspace-write", "read-only"))
    changes = ("Add File: one\n+1", "Add File: two\n+2", "Add File: .env\n+3", "Delete File: one")
    codex.model.script("[go]", *map(patch, changes), openai.say("Done."))
    machine.watch()
    codex.open().submit("[go]")
    assert "`(edit) *`" in machine.jarvis("rules", "allow", machine.item(kind="permission")["id"], "--yes").stdout
    machine.jarvis("deny", machine.item(risk="outward")["id"])
    machine.jarvis("deny", machine.item(risk="destructive")["id"])
    machine.item(kind="result")
    assert {path.name for path in machine.project.iterdir()} == {".git", "one", "two"}


def test_erasing_a_session_takes_its_commands_and_title_out_of_activity_and_suggestions(running):
    running.hook("claude", "prompt", session_id="one", prompt="Plan the zeppelin")
    for number in range(2):
        running.jarvis("approve", Asking(running, "one", f"touch zeppelin{number}").id)
    assert running.client.call("rules.suggest")
    exact = Asking(running, "one", "launch zeppelin")
    running.jarvis("rules", "allow", exact.id, "--yes")
    assert exact.decision() == {"behavior": "allow"}
    running.jarvis("rules", "remove", running.client.call("rules.list")["rules"][0]["id"])

    running.jarvis("search-index", "erase", "--project", "project", "--yes")
    assert "zeppelin" not in json.dumps(running.client.call("daemon.audit"))
    assert running.client.call("rules.suggest") == []
    assert [path for path in running.state.root.rglob("*") if path.is_file() and b"zeppelin" in path.read_bytes()] == []
