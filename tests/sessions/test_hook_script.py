"""The hook must never harm an agent, whatever state Jarvis is in."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from jarvis.harness.hooks import hook_command
from jarvis.install.runtime import install_runtime
from tests.rig.waiting import until

ASK = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make deploy"}}


def silent(done):
    return (done.returncode, done.stdout, done.stderr) == (0, "", "")


def ask(machine, *shell, **payload):
    argv = [*shell, machine.state.hook, "claude", "PermissionRequest"]
    hook = subprocess.Popen(argv, stdin=-1, stdout=-1, env=machine.env)
    hook.stdin.write(json.dumps(ASK | payload).encode())
    hook.stdin.close()
    machine.on_close.enter_context(hook)
    machine.on_close.callback(hook.kill)
    return hook


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    "arguments", [(), ("claude",), ("claude", "Stop"), ("--help",), ("codex", "PermissionRequest")]
)
def test_it_is_silent_with_no_daemon(machine, shell, arguments):
    install_runtime(machine.state)
    assert silent(machine.run(shell, machine.state.hook, *arguments, stdin="not json", check=False, timeout=10))


@pytest.mark.parametrize("deleted", ["spool", "."])
def test_the_registered_command_is_silent_after_jarvis_is_deleted(machine, deleted):
    install_runtime(machine.state)
    shutil.rmtree(machine.state.root / deleted)
    command = hook_command(machine.state.hook, "claude", "PreToolUse")
    assert silent(machine.run("sh", "-c", command, stdin="x" * 1_000_000, check=False))


def test_a_frozen_daemon_holds_nobody_up_and_misses_nothing(running):
    os.kill(running.daemon.pid, signal.SIGSTOP)
    with ThreadPoolExecutor(20) as pool:
        calls = [
            pool.submit(running.hook, "claude", "PreToolUse", session_id="s", tool_use_id=str(n)) for n in range(200)
        ]
    assert all(silent(call.result()) for call in calls)
    assert silent(running.hook("claude", "PermissionRequest", **ASK))
    os.kill(running.daemon.pid, signal.SIGCONT)
    running.session("s", tool_calls=200)
    running.item(kind="permission", choices=[])


def test_of_three_requests_only_the_one_that_is_named_resolves(running):
    hooks = [ask(running, tool_input={"command": f"step {number}"}) for number in range(3)]
    items = [running.item(summary=f"step {number}")["id"] for number in range(3)]
    with ThreadPoolExecutor(4) as pool:
        tries = list(pool.map(lambda _: running.jarvis("approve", items[1], check=False).returncode, range(4)))
    assert sorted(tries) == [0, 1, 1, 1]
    assert json.load(hooks[1].stdout)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    assert (hooks[0].poll(), hooks[2].poll()) == (None, None)

    hooks[0].terminate()  # as at the hook's timeout, which neither allows nor denies
    assert (hooks[0].wait(10), hooks[0].stdout.read()) == (0, b"")
    running.item(id=items[0], choices=[])
    running.stop_daemon(kill=True)
    assert (hooks[2].wait(20), hooks[2].stdout.read()) == (0, b"")


def test_an_answer_comes_back_under_each_shell_that_may_be_sh(running):
    for name, *options in (("dash",), ("bash", "--posix"), ("zsh", "--emulate", "sh"), ("busybox", "sh"), ("ksh93",)):
        if program := shutil.which(name):
            hook = ask(running, program, *options, tool_input={"command": name})
            running.client.call("inbox.approve", id=running.item(summary=name)["id"])
            assert json.load(hook.stdout)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
            assert hook.wait(10) == 0


def test_an_answer_larger_than_a_pipe_arrives_whole(running):
    plan = {"plan": "ы\\n 'x' %s\n" * 30_000}
    hook = ask(running, tool_name="ExitPlanMode", tool_input=plan)
    with ThreadPoolExecutor() as pool:
        output = pool.submit(json.load, hook.stdout)
        running.jarvis("approve", running.item(kind="plan")["id"])
    assert output.result()["hookSpecificOutput"]["decision"]["updatedInput"] == plan


def test_the_spool_is_bounded_and_the_gap_is_rebuilt_from_the_transcript(machine):
    install_runtime(machine.state)
    transcript = machine.home / "transcript.jsonl"
    machine.hook("claude", "UserPromptSubmit", session_id="s", prompt="go", transcript_path=str(transcript))
    for _ in range(40):
        assert silent(machine.hook("claude", "PostToolUse", session_id="s", tool_response="x" * (8 << 20)))
    machine.hook("claude", "Stop", session_id="s", last_assistant_message="dropped")
    assert sum(file.stat().st_size for file in machine.state.spool.iterdir()) <= 256 << 20
    answer = {"content": [{"type": "text", "text": "From the transcript."}], "stop_reason": "end_turn"}
    transcript.write_text(json.dumps({"type": "assistant", "message": answer}) + "\n")

    machine.start_daemon()
    machine.item(kind="result", summary="From the transcript.")
    assert "dropped" in machine.client.call("daemon.status")["problems"][0]["message"]
    machine.hook("claude", "UserPromptSubmit", session_id="s", prompt="again")
    machine.session("s", status="working")


@pytest.mark.parametrize(
    ("harness", "event", "payload", "complaint"),
    [
        ("claude", "Stop", "{broken", "Skipped a Stop event of claude"),
        ("claude", "Stop", "{}", "session_id"),
        ("codex", "Stop", '{"session_id": "../x"}', "session_id"),
        ("claude", "Stop", "[" * 100_000, "Skipped a Stop event"),
        ("claude", "Sneeze", '{"session_id": "x"}', "does not know this event"),
        ("other", "Stop", '{"session_id": "x"}', "unknown harness"),
        ("claude", "Stop", " " * (17 << 20), "more than 16 MiB"),
    ],
    ids=["broken", "no id", "bad id", "nested", "unknown event", "unknown harness", "oversized"],
)
def test_a_bad_payload_is_reported_and_skipped(running, harness, event, payload, complaint):
    assert silent(running.run(running.state.hook, harness, event, stdin=payload))
    running.hook("claude", "session-start", session_id="after")
    running.session("after")
    problems = until(lambda: running.client.call("daemon.status")["problems"], "a problem")
    assert complaint in problems[0]["message"]
    assert len(running.sessions()) == 1
    until(lambda: not any(running.state.spool.iterdir()), "the spool to empty")


def test_a_byte_order_mark_and_half_an_emoji_are_no_obstacle(running):
    running.run(running.state.hook, "claude", "prompt", stdin='\ufeff{"session_id": "s",\r\n"prompt": "cut \\ud83d"}')
    running.session("s", status="working", title="cut \ufffd")
