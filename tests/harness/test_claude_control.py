"""Answering and steering the real Claude Code."""

import json
import os
import re
import signal
import threading

import pytest

from tests.rig.agents import Claude
from tests.rig.anthropic import say, shell, tool
from tests.rig.releases import needs
from tests.rig.terminal import Terminal
from tests.rig.waiting import stays, until

NEEDS_PLUGIN = needs("claude", "2.1.287", "a plugin for replies")
ROUTES = [pytest.param("plugin", marks=NEEDS_PLUGIN), "tmux"]


def sent(claude):
    return json.dumps(claude.model.requests[-1]["messages"], ensure_ascii=False)


def test_deny_with_a_reason_and_approve_for_the_session(machine, claude):
    (machine.project / "notes.txt").write_text("old line\n")
    write = tool("Write", file_path=str(machine.project / "notes.txt"), content="new line\n")
    claude.model.script("[write]", tool("Read", file_path=str(machine.project / "notes.txt")), write, say("Refused."))
    claude.model.script("[twice]", shell("touch one"), shell("touch one"), shell("touch other"), say("Done."))
    machine.watch()
    before = claude.settings.read_bytes()
    terminal = claude.open(hide_tmux=True)

    terminal.submit("[write]")
    item = machine.item(kind="permission", format="diff", cwd=str(machine.project))
    assert item["detail"].endswith("-old line\n+new line")
    machine.jarvis("deny", item["id"], "Use", "the changelog", "or", "-m", "--amend")
    machine.item(summary="Refused.")
    assert "Use the changelog or -m --amend" in sent(claude)
    assert (machine.project / "notes.txt").read_text() == "old line\n"

    terminal.submit("[twice]")
    machine.jarvis("approve", machine.item(summary="touch one")["id"], "--session")
    machine.jarvis("approve", machine.item(summary="touch other")["id"])
    machine.item(summary="Done.")
    assert claude.settings.read_bytes() == before
    assert not (machine.project / ".claude").exists()


def test_questions_and_plans(machine, claude):
    def question(text, *labels, multiple=False):
        options = [{"label": label, "description": label} for label in labels]
        return {"question": text, "header": "Pick", "options": options, "multiSelect": multiple}

    def write_plan(request):
        path = re.search(r"/[\w/.]+/plans/[\w-]+\.md", json.dumps(request))[0]
        return tool("Write", file_path=path, content="# Add tests\n1. Cover the parser")

    questions = [
        question("Which store?", "SQLite", "Postgres"),
        question("Which parts?", "Auth", "Search", "Export", multiple=True),
        question("Which name?", "One", "Two"),
    ]
    claude.model.script("[ask]", tool("AskUserQuestion", questions=questions), say("Noted."))
    claude.model.script("[plan]", write_plan, tool("ExitPlanMode"), tool("ExitPlanMode"), say("Building."))
    machine.watch()
    terminal = claude.open("--permission-mode", "plan", hide_tmux=True)

    terminal.submit("[ask]")
    item = machine.item(kind="question")["id"]
    assert "It takes 3" in machine.refused("answer", item, "SQLite")
    assert "takes one choice" in machine.refused("answer", item, "1,2", "Auth", "One")
    assert "cannot be approved" in machine.refused("approve", item)
    machine.jarvis("answer", item, "postgres", "1, Export", "Neither, call it Zed")
    machine.item(summary="Noted.")
    assert all(answer in sent(claude) for answer in ('=\\"Postgres', "Auth, Export", "Neither, call it Zed"))

    terminal.submit("[plan]")
    machine.jarvis("deny", machine.item(kind="plan", summary="Add tests")["id"], "Add docs too")
    until(lambda: "Add docs too" in sent(claude), "the reason to reach the model")
    machine.jarvis("approve", machine.item(kind="plan")["id"])
    machine.item(summary="Building.")
    assert "approved" in sent(claude)


@pytest.mark.parametrize("route", ROUTES)
def test_a_reply_is_only_ever_the_users_words(machine, route):
    claude = Claude(machine, old=route == "tmux")
    claude.model.script("[touch]", shell("touch made"), say("Made."))
    machine.watch()
    terminal = claude.open(hide_tmux=route == "plugin")
    until(lambda: [s["abilities"]["reply"]["via"] for s in machine.sessions()] == [route], machine.sessions)

    long = "\n".join(f"line {number} of a long reply, ё 日本" for number in range(60))
    for text in ("!touch ran", "/clear is a command", "ends in a backslash \\", "-n looks like an option", long):
        assert machine.reply("project", text) == "delivered", terminal.screen()
        until(lambda text=text: text in (t.strip("\u2060 \n") for t in claude.model.user_texts()), terminal.screen)
        machine.session(status="done")
    assert not (machine.project / "ran").exists()
    assert "control character" in machine.refused("reply", "project", "\x1b[201~\r")

    terminal.submit("[touch]")
    item = machine.item(kind="permission")
    assert [machine.reply("project", text) for text in ("1", "second")] == ["queued", "queued"]
    stays(lambda: machine.inbox() == [item])
    machine.jarvis("deny", item["id"])
    until(lambda: "second" in map(str.strip, claude.model.user_texts()), terminal.screen)
    assert sent(claude).index('"1') < sent(claude).index('"second')
    assert not (machine.project / "made").exists()

    machine.session(status="done", queued=[])
    terminal.paste("half a thought")
    assert machine.reply("project", "meanwhile") == ("delivered" if route == "plugin" else "queued")
    stays(lambda: "half a thought" in terminal.screen())
    terminal.keys("C-u")
    until(lambda: "meanwhile" in map(str.strip, claude.model.user_texts()), terminal.screen)
    assert not any("half a thought" in text for text in claude.model.user_texts())


def test_a_reply_is_not_typed_into_the_shell_behind_a_suspended_or_ended_agent(machine):
    Claude(machine, old=True)
    machine.watch()
    terminal = Terminal(machine, "bash", "--norc")
    terminal.shows("bash-")
    terminal.submit("claude")
    terminal.shows("for shortcuts")
    session = machine.session(status="idle")
    terminal.keys("C-z")
    terminal.shows("Stopped")
    assert machine.reply("project", "touch marker") == "queued"
    os.kill(session["pid"], signal.SIGKILL)
    machine.session(session["id"], status="ended")
    assert machine.item(kind="failure")["detail"] == "touch marker"
    assert "has ended" in machine.refused("reply", session["id"], "touch marker")
    assert "marker" not in terminal.screen()


@pytest.mark.parametrize("route", ROUTES)
def test_interrupt_and_slash_commands(machine, route):
    claude = Claude(machine, old=route == "tmux")
    claude.model.script("[think]", say("never", gate=threading.Event()))
    claude.model.script("[touch]", shell("touch made"))
    machine.watch()
    terminal = claude.open()
    terminal.submit("hello")
    session = machine.session(status="done")["id"]
    assert "No turn" in machine.refused("interrupt", session)
    if route == "tmux":
        assert "Claude Code 2.1.287 or later" in machine.refused("model", session, "sonnet")
    machine.jarvis("command", session, "/compact", "keep it short")
    terminal.shows("Compacted" if route == "plugin" else "Not enough messages to compact")
    machine.session(status="idle")

    for prompt, status in (("[touch]", "waiting"), ("[think]", "working")):
        terminal.submit(prompt)
        machine.session(status=status)
        assert machine.jarvis("interrupt", session).stdout == "interrupted\n"
        stays(lambda: (machine.sessions()[0]["status"], machine.inbox()) == ("idle", []), seconds=1.5)
        assert claude.dialog not in terminal.screen()


@needs("claude", "2.1.358", "a guard against plugins after Esc")
def test_a_reply_after_esc_in_the_terminal_is_refused_with_what_to_do(machine, claude):
    claude.model.script("[think]", say("never", gate=threading.Event()))
    machine.watch()
    terminal = claude.open("[think]", ready="esc to interrupt", hide_tmux=True)
    until(lambda: claude.model.requests and machine.session(status="working")["abilities"]["reply"]["via"], "the turn")
    terminal.press_until("Escape", lambda: machine.sessions()[0]["status"] == "idle")
    assert "until you have sent a message there" in machine.refused("reply", "project", "go on")
    assert machine.sessions()[0]["queued"] == []


@NEEDS_PLUGIN
def test_model_and_effort_change_for_one_session_and_not_in_the_settings(machine, claude):
    machine.watch()
    before = claude.settings.read_bytes()
    terminal = claude.open()
    until(lambda: "/compact" in machine.jarvis("command", "project", check=False).stdout, "the plugin")
    until(lambda: machine.sessions()[0]["abilities"]["configure"]["via"], "the plugin")
    assert "no effort called" in machine.refused("effort", "project", "extreme")
    assert machine.jarvis("model", "project", "opus[1m]").stderr == ""
    assert "not a listed model" in machine.jarvis("model", "project", "claude-opsu").stderr
    machine.jarvis("model", "project", "sonnet")
    machine.jarvis("command", "project", "/effort high")
    terminal.shows("This session uses sonnet, high effort")

    machine.reply("project", "hello")
    machine.session(status="done", model="claude-sonnet-5-6", effort="high")
    request = claude.model.requests[-1]
    assert (request["model"], request["output_config"]["effort"]) == ("claude-sonnet-5-6", "high")
    assert claude.settings.read_bytes() == before

    terminal.submit("/effort low")
    until(lambda: "high effort" not in terminal.screen().splitlines()[-3:][0], terminal.screen)
    machine.reply("project", "again")
    machine.session(status="done", effort="low")


def test_start_jump_and_reopen(machine, claude):
    machine.watch()
    assert "attach" in machine.jarvis("start", "--prompt", "update; $(touch ran);").stdout
    session = machine.session(status="done", project="project")
    assert "update; $(touch ran);" in map(str.strip, claude.model.user_texts())
    assert "still open" in machine.refused("reopen", "project")

    tmux = ("tmux", "-S", machine.state.tmux_socket)
    machine.run(*tmux, "new-session", "-ds", "elsewhere")
    viewer = Terminal(machine, *tmux, "attach", "-t", "elsewhere", hide_tmux=True)
    until(lambda: machine.run(*tmux, "list-clients").stdout, "the viewer to attach")
    machine.jarvis("jump", "project")
    viewer.shows("touch ran")

    machine.jarvis("command", "project", "/exit", check=False)
    machine.session(status="ended")
    Terminal(machine, "jarvis", "reopen", "project", cwd=machine.home).shows("touch ran")
    machine.session(session["id"], status="idle")


def test_an_agent_may_read_but_not_approve_or_sign_in(machine, claude):
    script = "jarvis sessions >read; jarvis url >url 2>&1; jarvis reply project hi >reply 2>&1"
    claude.model.script("[meddle]", shell(script), say("Tried."))
    machine.watch()
    claude.open("--allowedTools", "Bash").submit("[meddle]")
    machine.item(summary="Tried.")
    assert "working" in (machine.project / "read").read_text()
    assert "for the user alone" in (machine.project / "url").read_text()
    assert "may only read" in (machine.project / "reply").read_text()
    assert {entry["caller"]["role"] for entry in machine.json("audit")} == {"agent"}


def test_a_reopened_session_that_dies_at_once_is_reported_with_its_reason(machine, claude):
    gone = "0b0e7a52-54f4-4a0e-9d55-0d1c5f3f8a11"
    machine.watch()
    for event in ("SessionStart", "SessionEnd"):
        machine.hook("claude", event, session_id=gone)
    machine.session(gone, status="ended")
    assert "No conversation found" in machine.refused("reopen", gone)
