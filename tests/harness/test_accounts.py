"""A second config folder, which is set up after the daemon has started and is not in its environment."""

import shutil

import pytest

from jarvis.harness import config_folders
from jarvis.runs.bounds import hidden_paths
from tests.rig import anthropic, openai
from tests.rig.releases import needs
from tests.rig.waiting import until


def test_its_login_is_hidden_from_runs_and_plugins(machine, monkeypatch):
    one, two = others = [machine.home / name for name in (".claude-work", ".codex-work")]
    for folder in others:
        folder.mkdir()
    machine.jarvis("setup", "--yes", env={"CLAUDE_CONFIG_DIR": str(one), "CODEX_HOME": str(two)})
    monkeypatch.setenv("JARVIS_HOME", str(machine.state.root))
    assert {f"{one}/.credentials.json", f"{two}/auth.json"} <= set(hidden_paths(machine.state))
    assert {str(one), str(two)} <= set(config_folders())


@pytest.mark.parametrize("record", ["{", '{"targets": [{"harness": "codex", "folder": "/a\\u0000"}]}'])
def test_a_damaged_record_does_not_stop_a_report(machine, record):
    machine.state.claim()
    machine.state.setup_record.write_text(record)
    assert machine.json("usage")["total"]["requests"] == 0


@pytest.mark.system
@needs("codex", "0.157.0", "a shared daemon that starts by itself")
def test_codex_is_answered_counted_and_searched(machine, codex):
    codex.model.script("[touch]", openai.shell("touch made"), openai.say("Made."))
    other = shutil.copytree(codex.home, machine.home / ".codex-work")
    machine.watch()
    machine.env["CODEX_HOME"] = str(other)
    machine.jarvis("setup", "--yes")
    codex.open("[touch]")
    alone = codex.open(codex.alone, "apart", hide_tmux=True)
    del machine.env["CODEX_HOME"]

    machine.jarvis("approve", machine.item(summary="touch made")["id"])
    session = machine.item(summary="Made.")["session"]
    assert machine.reply(session, "more") == "delivered"
    [apart] = until(lambda: [s["id"] for s in machine.sessions() if s["id"] != session and s["status"] == "done"])
    machine.reply(apart, "by the queue")
    until(lambda: "by the queue" in codex.model.user_texts(), alone.screen)
    assert len(machine.json("usage", "--by", "session")["rows"]) == 2
    assert [hit["session"] for hit in machine.json("search", "Made", "--role", "assistant")] == [session]
    assert "open" in machine.refused("resume", session, "--detach")


@pytest.mark.system
def test_claude_is_seen_before_its_hooks_and_not_resumed_twice(machine, claude):
    claude.model.script("hello", anthropic.say("Greetings."))
    other = shutil.copytree(claude.settings.parent, machine.home / ".claude-work")
    shutil.copy(machine.home / ".claude.json", other)
    machine.watch()
    machine.env["CLAUDE_CONFIG_DIR"] = str(other)
    claude.open("hello", ready="Greetings.")
    machine.jarvis("setup", "--yes")
    del machine.env["CLAUDE_CONFIG_DIR"]

    session = machine.session(status="done")
    assert session["transcript"].startswith(f"{other}/")
    assert machine.json("usage")["total"]["requests"] == 1
    assert "open" in machine.refused("resume", session["id"], "--detach")
