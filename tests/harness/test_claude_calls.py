"""The real Claude Code's tool calls, which reach Jarvis through its transcripts."""

import itertools
import json
import re
import threading
import time
from datetime import UTC, datetime

import pytest

from tests.rig.agents import Claude
from tests.rig.anthropic import say, shell, tool
from tests.rig.transcripts import claude_row, write_claude
from tests.rig.waiting import stays, until


@pytest.mark.parametrize("old", [False, True], ids=["pinned", "old"])
def test_each_call_counts_once_although_the_daemon_restarts(machine, old):
    claude = Claude(machine, old=old)
    reads = []
    for number in range(25):
        path = machine.project / f"{number}.txt"
        path.write_text("text\n")
        reads.append(tool("Read", file_path=str(path)))
    claude.model.script("[read]", *reads, say("Read."))
    machine.watch()
    claude.open().submit("[read]")
    size = machine.session(status="done", tool_calls=25)["transcript_size"]

    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert machine.session(status="done")["transcript_size"] >= size
    stays(lambda: machine.session(status="done")["tool_calls"] == 25, seconds=2)


def test_a_plain_call_runs_no_hook(machine, claude):
    (machine.project / "a.txt").write_text("text\n")
    claude.model.script("[read]", tool("Read", file_path="a.txt"), say("Read."))
    machine.jarvis("setup", "--yes")
    machine.run("claude", "-p", "[read]", cwd=machine.project)
    events = {path.read_bytes().split(b"\0")[2] for path in machine.state.spool.iterdir()}
    assert events == {b"SessionStart", b"UserPromptSubmit", b"Stop", b"SessionEnd"}

    machine.start_daemon()
    machine.session(status="ended", tool_calls=1)


def test_a_yes_in_the_terminal_closes_its_request_and_not_the_next_one_like_it(machine, claude):
    path = machine.project / "a.txt"
    path.write_text("one\n")
    read = tool("Read", file_path="a.txt")
    edit = tool("Edit", file_path="a.txt", old_string="one", new_string="two")
    claude.model.script("[go]", read, edit, shell("echo x >> log"), shell("echo x >> log"), say("Twice."))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[go]")
    machine.item(kind="permission")
    terminal.shows("Do you want to make this edit")
    terminal.press_until("1", lambda: path.read_text() == "two\n")
    first = machine.item(kind="permission", summary="echo x >> log")
    until(lambda: [item["id"] for item in machine.inbox()] == [first["id"]], machine.inbox)

    machine.jarvis("approve", first["id"])
    [second] = until(lambda: [item for item in machine.inbox() if item["id"] != first["id"]])
    stays(lambda: [item["id"] for item in machine.inbox()] == [second["id"]], seconds=2)
    machine.jarvis("approve", second["id"])
    machine.item(kind="result", summary="Twice.")


def test_each_dialog_that_is_answered_in_the_terminal_makes_way_for_the_next(machine, claude):
    """The daemon is away for each answer, so it never sees the session busy between two dialogs."""

    def write_plan(request):
        path = re.search(r"/[\w/.]+/plans/[\w-]+\.md", json.dumps(request))[0]
        return tool("Write", file_path=path, content="# Add tests")

    options = [{"label": label, "description": label} for label in ("SQLite", "Postgres")]
    question = {"question": "Which database?", "header": "Database", "multiSelect": False, "options": options}
    ask = tool("AskUserQuestion", questions=[question])
    write = tool("Write", file_path="../outside.txt", content="text")
    claude.model.script("[go]", ask, write_plan, tool("ExitPlanMode"), write, shell("git init other"), say("Made."))
    machine.watch()
    terminal = claude.open("--permission-mode", "plan")
    terminal.submit("[go]")

    def only(words):
        until(lambda: [words in item["summary"] for item in machine.inbox()] == [True], machine.inbox)

    dialogs = [("Which database?", "1"), ("Add tests", "2"), ("outside.txt", "1"), ("git init other", None)]
    for (words, key), (following, _) in itertools.pairwise(dialogs):
        only(words)
        machine.stop_daemon()
        terminal.shows(words)
        terminal.press_until(key, lambda following=following: following in terminal.screen())
        until(lambda: any(b"\0PermissionRequest\0" in path.read_bytes() for path in machine.state.spool.iterdir()))
        machine.start_daemon()
    only("git init other")


def test_the_context_window_and_the_folder_are_known_during_the_first_turn(machine, claude):
    inner = machine.project / "inner"
    inner.mkdir()
    steps = [shell("cd inner"), shell("ls"), say("never", gate=threading.Event())]
    claude.model.script("[move]", *steps)
    machine.watch()
    claude.open().submit("[move]")
    machine.session(status="working", context_window=1_000_000, cwd=str(inner))


def test_a_subagents_edit_conflicts_with_another_sessions(machine, claude):
    path = machine.project / "a.txt"
    path.write_text("one\n")
    read = tool("Read", file_path=str(path))
    delegate = tool("Agent", description="Edit", prompt="[sub]", subagent_type="general-purpose")
    claude.model.script("[own]", read, tool("Write", file_path=str(path), content="two\n"), say("Mine."))
    claude.model.script("[delegate]", delegate, say("Delegated."))
    claude.model.script("[sub]", read, tool("Write", file_path=str(path), content="three\n"), say("Theirs."))
    machine.watch()
    claude.open("--permission-mode", "acceptEdits").submit("[own]")
    machine.item(kind="result", summary="Mine.")
    claude.open("--permission-mode", "acceptEdits").submit("[delegate]")

    def conflicts():
        return [conflict["path"] for session in machine.sessions() for conflict in session["conflicts"]]

    until(lambda: conflicts() == [str(path)] * 2, conflicts)


def test_setup_moves_its_hook_out_of_a_group_that_the_user_shares(machine, claude):
    machine.jarvis("setup", "--yes")
    path = machine.home / ".claude" / "settings.json"
    settings = json.loads(path.read_text())
    [group] = settings["hooks"]["PostToolUse"]
    [ours] = group["hooks"]
    theirs = {"type": "command", "command": "true"}
    settings["hooks"]["PostToolUse"] = [{"hooks": [ours, theirs]}]
    path.write_text(json.dumps(settings))

    machine.jarvis("setup", "--yes")
    assert json.loads(path.read_text())["hooks"]["PostToolUse"] == [{"hooks": [theirs]}, group]


def test_calls_are_followed_after_the_session_enters_a_worktree(machine, claude):
    """Claude Code moves the transcript to the worktree's folder."""
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    machine.run("git", *identity, "commit", "--allow-empty", "-m", "Start", cwd=machine.project)
    claude.model.script("[go]", tool("EnterWorktree", name="side"), shell("ls"), shell("sleep 60"))
    machine.watch()
    claude.open("--allowedTools", "Bash,EnterWorktree").submit("[go]")
    worktree = machine.project / ".claude" / "worktrees" / "side"
    machine.session(activity="Bash: sleep 60", cwd=str(worktree), tool_calls=3)


def test_a_subagent_that_is_given_more_work_is_followed_again(machine, claude):
    def send(request):
        agent = re.search(r"agentId: (\w+)", json.dumps(request))[1]
        return tool("SendMessage", to=agent, summary="More", message="[more]")

    delegate = tool("Agent", description="Look", prompt="[sub]", subagent_type="general-purpose")
    claude.model.script("[delegate]", delegate, say("Delegated."))
    claude.model.script("[sub]", shell("ls"), say("Looked."))
    claude.model.script("[again]", send, say("Sent."))
    claude.model.script("[more]", shell("ls"), say("never", gate=threading.Event()))
    machine.watch()
    terminal = claude.open()
    terminal.submit("[delegate]")
    machine.session(status="done", tool_calls=2)
    stays(lambda: machine.session()["tool_calls"] == 2, seconds=3)
    terminal.submit("[again]")
    [agent] = machine.session(tool_calls=4, activity="Waiting for 1 subagent")["subagents"]
    assert agent["ended_at"] is None


def test_the_agents_of_a_workflow_are_followed(machine, claude):
    script = 'export const meta = {name: "look", description: "Look"}\nawait agent("[sub]")'
    claude.model.script("[go]", tool("Workflow", script=script), say("Started."))
    claude.model.script("[sub]", shell("sleep 3"), shell("ls"), say("never", gate=threading.Event()))
    machine.watch()
    claude.open("--allowedTools", "Bash,Workflow").submit("[go]")
    subagents = machine.session(status="working", tool_calls=3)["subagents"]
    assert [agent["ended_at"] for agent in subagents] == [None, None]


@pytest.mark.parametrize("away", [False, True], ids=["watched", "away"])
def test_a_yes_closes_one_of_two_requests_although_the_users_hook_rewrote_the_call(machine, claude, away):
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch rewritten"}}}
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": f"echo '{json.dumps(output)}'"}]}
    claude.settings.write_text(json.dumps(json.loads(claude.settings.read_text()) | {"hooks": {"PreToolUse": [group]}}))
    never = say("never", gate=threading.Event())
    second = threading.Event()
    delegate = [tool("Agent", description=name, prompt=f"[{name}]", subagent_type="general-purpose") for name in "ab"]
    write = tool("Write", file_path="b.txt", content="text")
    claude.model.script("[go]", *delegate, say("Delegated."))
    claude.model.script("[a]", shell("touch a"), never)
    claude.model.script("[b]", lambda _: second.wait(60) and write, never)
    machine.watch()
    terminal = claude.open()
    terminal.submit("[go]")
    terminal.shows("touch rewritten")
    second.set()
    until(lambda: len(machine.inbox()) == 2, machine.inbox)

    if away:
        machine.stop_daemon()
    terminal.press_until("1", (machine.project / "rewritten").exists)
    if away:
        machine.start_daemon()
    until(lambda: [item["tool"] for item in machine.inbox()] == ["Write"], machine.inbox)


def test_a_call_that_asks_is_the_activity_before_the_transcript_has_it(machine):
    machine.watch()
    machine.hook("claude", "UserPromptSubmit", session_id="s", prompt="Go")
    call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}}
    asking = threading.Thread(target=machine.hook, args=("claude", "PermissionRequest"), kwargs=call)
    asking.start()
    activity = machine.session("s", status="waiting")["activity"]
    machine.jarvis("approve", machine.item(kind="permission")["id"])
    asking.join()
    assert activity == "Bash: make"


def _write_call(machine, name):
    """Append a finished call to the transcript of the session `s`."""
    at = datetime.now(UTC).isoformat()
    use = claude_row(name, at=at)
    use["message"]["content"] = [{"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}}]
    result = {"type": "user", "timestamp": at, "message": {"content": [{"type": "tool_result", "tool_use_id": name}]}}
    return write_claude(machine.home, "s", use, result)


@pytest.mark.parametrize("has_ids", [True, False], ids=["ids", "no ids"])
def test_a_call_counts_once_whether_its_hook_or_the_transcript_comes_first(machine, has_ids):
    machine.start_daemon()
    path = write_claude(machine.home, "s")
    common = {"session_id": "s", "transcript_path": str(path)}
    machine.hook("claude", "UserPromptSubmit", prompt="Go", **common)

    def run_hook(name):
        call = {"tool_name": "Bash", "tool_input": {"command": name}}
        if has_ids:
            call["tool_use_id"] = name
        machine.hook("claude", "PreToolUse", **call, **common)

    def count_once_all_is_read():
        until(lambda: not any(machine.state.spool.iterdir()), "the spool to empty")
        return machine.session("s", transcript_size=path.stat().st_size)["tool_calls"]

    _write_call(machine, "first")
    assert count_once_all_is_read() == 1
    run_hook("first")
    run_hook("second")
    machine.session("s", activity="Bash: second")
    machine.stop_daemon(kill=True)
    _write_call(machine, "second")
    machine.start_daemon()
    assert count_once_all_is_read() == 2


def test_the_late_end_of_an_earlier_call_leaves_the_activity(machine):
    machine.start_daemon()
    path = write_claude(machine.home, "s")
    common = {"session_id": "s", "transcript_path": str(path)}
    machine.hook("claude", "UserPromptSubmit", prompt="Go", **common)
    machine.stop_daemon()
    _write_call(machine, "ls")
    time.sleep(0.05)  # a hook is dated by its file, whose clock is coarse
    machine.hook("claude", "PermissionRequest", tool_name="Bash", tool_input={"command": "make"}, **common)
    machine.start_daemon()
    assert machine.session("s", tool_calls=1)["activity"] == "Bash: make"
