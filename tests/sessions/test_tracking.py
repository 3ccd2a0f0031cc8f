"""Sessions, driven through the real hook script."""

import json
import os
import shutil
import signal
import threading

import pytest

from tests.rig.waiting import stays, until


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_the_short_event_names(running, harness):
    steps = [
        ("session-start", {}, "idle"),
        ("prompt", {"prompt": "add tests"}, "working"),
        ("notification", {"message": "It needs your permission to use Bash"}, "waiting"),
        ("stop", {}, "done"),
    ]
    for event, payload, status in steps:
        running.hook(harness, event, session_id="t1", **payload)
        [session] = running.json("sessions")
        assert (session["id"], session["harness"], session["status"]) == ("t1", harness, status)
    assert (session["project"], session["branch"], session["model"]) == ("project", "main", None)
    assert [item["kind"] for item in running.json("inbox")] == ["result"]
    running.jarvis("dismiss")
    assert running.json("inbox") == []


def test_an_interrupt_that_only_the_transcript_records(running):
    transcript = running.home / "transcript.jsonl"
    running.hook("claude", "UserPromptSubmit", session_id="s", prompt="go", transcript_path=str(transcript))
    running.hook("claude", "PreToolUse", session_id="s", tool_name="Bash", tool_input={"command": "sleep 600"})
    running.session("s", status="working")
    stays(lambda: running.sessions()[0]["status"] == "working")
    row = {"type": "user", "timestamp": "2020-01-01T00:00:00Z", "message": {"content": "[Request interrupted by user]"}}
    transcript.write_text(json.dumps(row) + "\n")
    running.session("s", status="idle", timeout=5)
    assert running.inbox() == []


def test_two_sessions_on_one_file_are_warned_once(running):
    (running.project / "link").symlink_to(running.project)
    stream = running.client.events()
    next(stream)
    patch = {"command": "*** Begin Patch\n*** Update File: link/a.py\n*** End Patch"}
    for _ in range(3):
        running.hook("claude", "PostToolUse", session_id="a", tool_name="Edit", tool_input={"file_path": "a.py"})
        running.hook("codex", "PostToolUse", session_id="b", tool_name="apply_patch", tool_input=patch)
    running.hook("claude", "stop", session_id="a")
    events = []
    while not events or events[-1]["type"] != "inbox.opened":
        events.append(next(stream)[1])
    stream.close()
    path = str(running.project / "a.py")
    assert [e for e in events if e["type"] == "file.conflict"] == [
        {"type": "file.conflict", "path": path, "sessions": ["a", "b"]}
    ]
    assert running.session("a")["conflicts"] == [{"path": path, "other": "b"}]
    assert "[file conflict]" in running.jarvis("sessions").stdout


def test_the_branch_follows_a_checkout_and_a_worktree(running):
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    running.run(*git, "commit", "-q", "--allow-empty", "-m", "First")
    running.run(*git, "worktree", "add", "-q", "-b", "side/work", "../tree")
    (running.home / "tree" / "src").mkdir()
    running.hook("claude", "session-start", session_id="a")
    running.hook("claude", "session-start", session_id="b", cwd=str(running.home / "tree" / "src"))
    running.session("b", project="project", branch="side/work")
    running.run(*git, "switch", "-qc", "next")
    running.session("a", branch="next")


def test_naming_a_session(running):
    for name, project in (("abc-1", "project"), ("abd-2", "project"), ("xyz-3", "Other")):
        running.hook("claude", "session-start", session_id=name, cwd=str(running.repository(project)))
    assert [running.json("show", name)["id"] for name in ("abc", "other", "abd-2")] == ["abc-1", "xyz-3", "abd-2"]
    assert "fits 2 sessions" in running.refused("show", "project")
    assert "No session" in running.refused("show", "nope")
    running.hook("claude", "SessionEnd", session_id="abc-1")
    assert running.json("show", "project")["id"] == "abd-2"
    assert running.jarvis("clear").stdout == "Cleared 1.\n"


def test_no_event_is_lost_or_applied_twice_across_kills(running):
    calls, finished = 600, threading.Event()
    script = f"""for n in $(seq {calls}); do
        echo '{{"session_id": "s'$((n % 10))'", "tool_name": "Read"}}' | "$0" claude PreToolUse; done"""

    def send():
        running.run("sh", "-c", script, running.state.hook)
        finished.set()

    threading.Thread(target=send).start()
    counted = 0
    while not finished.is_set():
        until(lambda counted=counted: finished.is_set() or sum(s["tool_calls"] for s in running.sessions()) > counted)
        running.daemon.send_signal(signal.SIGKILL)
        running.daemon.wait()
        running.start_daemon()
        counted = sum(session["tool_calls"] for session in running.sessions())
    until(lambda: not any(running.state.spool.iterdir()), "the spool to empty")
    assert [session["tool_calls"] for session in running.sessions()] == [calls // 10] * 10


def test_a_file_that_was_applied_but_not_yet_deleted_is_not_applied_again(machine):
    machine.start_daemon()
    machine.stop_daemon()
    machine.hook("claude", "PreToolUse", session_id="s", tool_name="Read")
    [file] = machine.state.spool.iterdir()
    (machine.root / "kept").hardlink_to(file)
    machine.start_daemon()
    machine.stop_daemon(kill=True)
    file.hardlink_to(machine.root / "kept")
    machine.start_daemon()
    assert machine.session("s")["tool_calls"] == 1
    assert not file.exists()


def test_a_self_test_that_cannot_clear_its_session_leaves_no_row(running):
    for name in ("self-test-1", "s"):
        running.hook("claude", "SessionStart", session_id=name)
    running.session("s")
    until(lambda: [session["id"] for session in running.sessions()] == ["s"], running.sessions)


def test_a_spool_that_is_deleted_by_hand_comes_back(running):
    running.state.spool.rmdir()
    until(running.state.spool.exists, "the spool")
    running.hook("claude", "prompt", session_id="s", prompt="go")
    running.session("s", status="working")


def test_stops_for_subagents_and_an_idle_prompt_raise_one_result(running):
    stream = running.client.events()
    next(stream)
    running.hook("claude", "UserPromptSubmit", session_id="s", prompt="go")
    for _ in range(5):
        running.hook("claude", "Stop", session_id="s", background_tasks=[{"id": "a", "type": "subagent"}])
    running.hook("claude", "Notification", session_id="s", notification_type="idle_prompt")
    running.hook("claude", "Stop", session_id="s", last_assistant_message="Done.", background_tasks=[{"type": "shell"}])
    assert next(event for _, event in stream if event["type"] == "inbox.opened")["item"]["summary"] == "Done."
    stream.close()
    assert len(running.inbox()) == 1


def test_the_hook_needs_no_python_and_is_silent_beside_a_stale_socket(running):
    running.stop_daemon(kill=True)
    assert running.state.socket.exists()
    (running.bin / "jarvis").unlink()
    for name in ("cat", "tee"):
        (running.bin / name).symlink_to(shutil.which(name))
    for event in ("PreToolUse", "PermissionRequest"):
        done = running.run(running.state.hook, "claude", event, stdin="{}", env={"PATH": str(running.bin)}, timeout=5)
        assert done.stdout + done.stderr == ""
    assert [path.read_bytes().endswith(b"end") for path in running.state.spool.iterdir()] == [True, True]


def test_an_event_that_is_being_written_outlasts_a_jump_of_the_clock(running):
    with (running.state.spool / "1.0").open("wb", buffering=0) as file:
        file.write(b'{"session_id": "slow"}')
        os.utime(file.name, (0, 0))
        running.hook("claude", "SessionStart", session_id="after")
        running.session("after")
        file.write(b"\0claude\0SessionStart\0\0\0\0end")
    running.session("slow", timeout=5)


def test_a_name_that_is_not_utf8_holds_back_no_later_change(running):
    os.symlink(b"caf\xe9", running.project / "link")
    edit = {"tool_name": "Edit", "tool_use_id": "call", "tool_input": {"file_path": "link"}}
    running.hook("claude", "PostToolUse", session_id="odd", **edit)
    running.hook("claude", "prompt", session_id="plain", prompt="Go")
    until(lambda: not os.listdir(running.state.spool), timeout=10)
    assert "not valid UTF-8" in running.client.call("daemon.status")["problems"][0]["message"]
    running.stop_daemon(kill=True)
    running.start_daemon()
    running.session("plain", status="working")


def test_a_run_that_ended_before_its_hooks_were_read_is_no_session(machine):
    machine.watch()
    machine.stop_daemon()
    for name, variables in (("run", {"JARVIS_RUN": "abcd1234"}), ("own", {})):
        payload = f'{{"session_id": "{name}", "prompt": "go"}}'
        hook = '"$0" claude UserPromptSubmit --from-agent; true'
        machine.run("sh", "-c", hook, machine.state.hook, stdin=payload, env=variables)
    machine.start_daemon()
    machine.session("own")
    assert [session["id"] for session in machine.sessions()] == ["own"]
