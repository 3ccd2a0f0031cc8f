"""What people and scripts see in a terminal."""

import json
import subprocess

from tests.rig.terminal import Terminal

HOSTILE = "echo safe\x1b[2K\r\x1b]0;title\x07\u202erm -rf ~"


def test_an_agents_text_stays_text(running):
    running.hook("claude", "prompt", session_id="s", prompt=HOSTILE, model=HOSTILE, cwd=f"/{HOSTILE}")
    running.hook(
        "claude", "PermissionRequest", session_id="s", agent_id="a", tool_name="Bash", tool_input={"command": HOSTILE}
    )
    for command in (("sessions",), ("inbox",), ("show", "s")):
        printed = running.jarvis(*command).stdout
        assert "rm -rf" in printed
        assert printed.replace("\n", "").isprintable()
    assert running.json("inbox")[0]["summary"] == HOSTILE


def test_failure_goes_to_stderr(machine):
    done = machine.jarvis("sessions", "--json", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "not running" in done.stderr


def test_watch_follows_along_and_outlives_the_daemon(running):
    terminal = Terminal(running, "jarvis", "watch")
    terminal.shows("No sessions")
    running.hook("claude", "prompt", session_id="s", prompt="日本語のタイトル " * 30)
    terminal.shows("1 working")
    running.stop_daemon(kill=True)
    terminal.shows("not running")
    running.hook("claude", "stop", session_id="s", last_assistant_message="All green.")
    running.start_daemon()
    terminal.shows("All green.")


def test_watch_prints_events_when_piped(running):
    with subprocess.Popen([running.bin / "jarvis", "watch"], env=running.env, stdout=subprocess.PIPE) as watch:
        assert json.loads(watch.stdout.readline())["type"] == "snapshot"
        running.hook("codex", "prompt", session_id="s", prompt="go")
        assert json.loads(watch.stdout.readline())["session"]["status"] == "working"
        watch.terminate()


def test_the_shell_completes_sessions(running):
    running.hook("claude", "session-start", session_id="abc")
    words = {"_JARVIS_COMPLETE": "bash_complete", "COMP_WORDS": "jarvis reply pro", "COMP_CWORD": "2"}
    assert running.jarvis(env=words).stdout == "plain,project\n"
