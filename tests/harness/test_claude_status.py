"""The status of the real Claude Code, through everything that happens to a session."""

import os
import re
import signal
import threading
import time

import pytest

from tests.rig.agents import Claude
from tests.rig.anthropic import fail, say, shell, tool, usage_limit
from tests.rig.releases import has, needs
from tests.rig.waiting import stays, until


@pytest.mark.parametrize("old", [False, True], ids=["pinned", "old"])
def test_esc_a_rejected_dialog_and_a_yes_in_the_terminal(machine, old):
    claude = Claude(machine, old=old)
    claude.model.script("[think]", say("never", gate=threading.Event()))
    claude.model.script("[no]", shell("touch refused"))
    claude.model.script("[yes]", shell("touch began; while [ ! -e go ]; do sleep 0.1; done"), say("Through."))
    machine.watch()
    terminal = claude.open()

    terminal.submit("[no]")
    item = machine.item(kind="permission")
    terminal.shows(claude.dialog)
    terminal.press_until("Escape", lambda: claude.dialog not in terminal.screen())
    machine.session(status="idle")
    assert machine.inbox() == []
    assert "no longer open" in machine.refused("approve", item["id"])
    assert not (machine.project / "refused").exists()

    terminal.submit("[yes]")
    item = machine.item(kind="permission")
    terminal.shows(claude.dialog)
    terminal.press_until("1", (machine.project / "began").exists)
    assert "no longer open" in machine.refused("deny", item["id"])
    assert machine.session(status="working")["activity"].startswith("Bash: touch began")
    until(lambda: not any(machine.state.spool.with_suffix(".answers").iterdir()), "the hook to be released")
    (machine.project / "go").touch()
    machine.item(kind="result", summary="Through.")

    terminal.submit("[think]")
    machine.session(status="working")
    terminal.keys("Escape")
    machine.session(status="idle")
    stays(lambda: machine.inbox() == [])


def test_compact_clear_kill_resume_and_fork(machine, claude):
    claude.model.script("[think]", say("never", gate=threading.Event()))
    machine.watch()
    terminal = claude.open()
    terminal.submit("hello")
    first = machine.session(status="done", context_tokens=4400)
    if has("claude", "2.1.358"):  # each release has its own defaults
        machine.session(model="claude-opus-5-6", effort="medium", context_window=1_000_000)
    terminal.submit("Older releases do not compact a single turn.")
    until(lambda: machine.session(status="done")["since"] > first["since"], "the second answer")

    terminal.submit("/compact")
    terminal.shows("Compacted")
    assert machine.session(first["id"], status="idle")["subagents"] == []

    terminal.submit("/clear")
    machine.session(first["id"], status="ended")
    second = machine.session(status="idle")["id"]
    terminal.submit("[think]")
    machine.session(second, status="working")
    until(lambda: machine.json("conversation", second), "the prompt to be saved")
    os.kill(terminal.pid, signal.SIGKILL)
    machine.session(second, status="ended")
    assert "unexpectedly" in machine.item(kind="failure", session=second)["summary"]

    claude.open("--resume", first["id"])
    machine.session(first["id"], status="idle")
    claude.open("--resume", first["id"], "--fork-session")
    until(lambda: sorted(session["status"] for session in machine.sessions()) == ["ended", "idle", "idle"], "the fork")
    stays(lambda: [item["session"] for item in machine.inbox()] == [second])


def test_a_background_subagent_keeps_the_session_working_and_its_dialog_shows(machine, claude):
    released = threading.Event()
    delegate = tool("Agent", description="Make a file", prompt="[child]", subagent_type="general-purpose")
    claude.model.script("[parent]", delegate, say("Waiting."), say("All finished."))
    claude.model.script("[child]", shell("touch made"), say("Made.", gate=released))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[parent]")

    item = machine.item(kind="permission", summary="touch made", choices=[])
    assert "Answer in the terminal" in machine.refused("approve", item["id"])
    terminal.shows(claude.dialog)
    terminal.press_until("1", (machine.project / "made").exists)
    [subagent] = machine.session(status="working", activity="Waiting for 1 subagent")["subagents"]
    assert (subagent["description"], subagent["ended_at"]) == ("Make a file", None)
    stays(lambda: machine.inbox() == [])

    released.set()
    machine.item(kind="result", summary="All finished.")
    assert machine.session(status="done")["subagents"][0]["ended_at"]
    page = machine.client.call("sessions.conversation", session="project", agent=subagent["id"])
    assert page["messages"][-1]["text"] == "Made."


def test_a_background_shell_does_not_hold_back_the_result(machine, claude):
    claude.model.script("[serve]", tool("Bash", command="sleep 300", run_in_background=True), say("Serving."))
    machine.watch()
    claude.open("--allowedTools", "Bash").submit("[serve]")
    machine.item(kind="result", summary="Serving.")
    stays(lambda: machine.sessions()[0]["status"] == "done")


def test_api_errors_are_not_usage_limits(machine, claude):
    claude.model.script("[429]", fail(429, "rate_limit_error", "Slow down"))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[429]")
    machine.session(status="error")
    stays(lambda: [(item["kind"], "Slow down" in item["summary"]) for item in machine.inbox()] == [("failure", True)])


@pytest.mark.parametrize("wait", [3600, 3 * 86400], ids=["continues itself", "opens a menu"])
def test_a_usage_limit_shows_its_reset_time(machine, wait):
    claude, resets_at = Claude(machine, subscription=True), int(time.time()) // 60 * 60 + wait
    claude.model.script("[limit]", usage_limit(resets_at))
    machine.watch()
    claude.open().submit("[limit]")
    session = machine.session(status="limit", resets_at=resets_at)["id"]
    stays(lambda: [item["kind"] for item in machine.inbox() if item["session"] == session] == ["failure"])


def test_a_nested_agent_leaves_its_parent_alone(machine, claude):
    released = threading.Event()
    claude.model.script("[outer]", shell("claude -p '[in''ner]' </dev/null"), say("Outer done."))
    claude.model.script("[inner]", say("Inner done.", gate=released))
    machine.watch()
    claude.open("--allowedTools", "Bash").submit("[outer]")
    parent = machine.session(headless=False)["id"]
    child = machine.session(headless=True, status="working", parent=parent)
    assert "headless" in machine.refused("reply", child["id"], "hello")

    released.set()
    machine.session(child["id"], status="ended")
    machine.session(parent, status="done")
    assert [item["summary"] for item in machine.inbox()] == ["Outer done."]
    assert machine.reply("project", "again") == "delivered"


@needs("claude", "2.1.287", "a plugin for replies")
def test_a_session_from_before_setup_appears_and_can_be_answered(machine, claude):
    claude.model.script("[touch]", shell("touch made"), say("Made."))
    terminal = claude.open(hide_tmux=True)
    terminal.submit("hello")
    terminal.shows("ok")
    machine.watch()
    session = machine.session(status="done", model="claude-opus-5-6", title="hello")
    assert "/reload-plugins" in machine.refused("reply", session["id"], "hello")

    terminal.submit("/reload-plugins")
    until(lambda: machine.sessions()[0]["abilities"]["reply"]["via"] == "plugin", terminal.screen)
    assert machine.reply("project", "again") == "delivered"


def test_what_happens_while_the_daemon_is_away_is_not_lost(machine, claude):
    claude.model.script("[one]", shell("touch one"), say("One."))
    claude.model.script("[two]", shell("touch two"), say("Two."))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[one]")
    item = machine.item(kind="permission")

    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert machine.jarvis("approve", item["id"]).stdout == "approved\n"
    machine.item(kind="result", summary="One.")

    machine.stop_daemon(kill=True)
    terminal.submit("[two]")
    terminal.shows(claude.dialog)
    machine.start_daemon()
    machine.item(kind="permission", summary="touch two", choices=[])
    machine.stop_daemon()
    terminal.press_until("1", lambda: "Two." in terminal.screen())
    machine.start_daemon()
    machine.item(kind="result", summary="Two.")
    machine.session(status="done", tool_calls=2)
    assert not re.search("hook (error|failed)", terminal.screen(), re.IGNORECASE)


def test_a_pause_of_everything_as_in_laptop_sleep_changes_nothing(machine, claude):
    claude.model.script("[touch]", shell("touch made"), say("Made."))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[touch]")
    item = machine.item(kind="permission")
    os.kill(machine.daemon.pid, signal.SIGSTOP)
    os.kill(terminal.pid, signal.SIGSTOP)
    stays(lambda: not (machine.project / "made").exists(), seconds=6)  # longer than any of the hook's timers
    os.kill(terminal.pid, signal.SIGCONT)
    os.kill(machine.daemon.pid, signal.SIGCONT)
    machine.jarvis("approve", item["id"])
    machine.item(kind="result", summary="Made.")


@pytest.mark.parametrize("tools", ["tasks", "todos"])
def test_the_task_list(machine, claude, tools):
    if tools == "todos":
        machine.env["CLAUDE_CODE_ENABLE_TASKS"] = "0"
        todos = [{"content": t, "status": s, "activeForm": t} for t, s in (("Test", "completed"), ("Ship", "pending"))]
        steps = [tool("TodoWrite", todos=todos)]
    else:
        steps = [tool("TaskCreate", subject=subject, description="") for subject in ("Test", "Ship")]
        steps.append(tool("TaskUpdate", taskId="1", status="completed"))
    claude.model.script("[plan]", *steps, say("Planned."))
    machine.jarvis("setup", "--yes", "--task-tools")
    machine.start_daemon()
    claude.open().submit("[plan]")
    tasks = machine.session(status="done")["tasks"]
    assert [(task["text"], task["status"]) for task in tasks] == [("Test", "completed"), ("Ship", "pending")]


@pytest.mark.system
def test_an_old_release_gives_its_reset_time_in_words(machine):
    claude, resets_at = Claude(machine, subscription=True, old=True), int(time.time()) // 60 * 60 + 3 * 86400
    machine.env["TZ"] = "Asia/Tokyo"
    claude.model.script("[limit]", usage_limit(resets_at))
    machine.watch()
    claude.open().submit("[limit]")
    machine.session(status="limit", resets_at=resets_at)
