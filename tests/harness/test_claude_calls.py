"""The real Claude Code's tool calls, which reach Jarvis through its transcripts."""

import json

import pytest

from tests.rig.agents import Claude
from tests.rig.anthropic import say, shell, tool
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
