"""What people and scripts see in a terminal."""

import json
import re
import subprocess
import sys

import pytest

from jarvis.cli.tables import time_left
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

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


def test_a_narrow_terminal_keeps_what_a_session_does(running):
    for name in ("01a2d4d7-7a7b", "01a2d4d7-825e"):
        running.hook("claude", "prompt", session_id=name, prompt="Add an index on the invoices", model="sonnet-5-6")
    terminal = Terminal(running, "sh", "-c", "stty cols 80; jarvis sessions; echo over; exec sleep 60")
    terminal.shows("over")
    assert terminal.screen().count("Add an index on the invoices") == 2
    assert max(len(line.rstrip()) for line in terminal.screen().splitlines()) <= 80
    assert "sonnet-5-6" in running.jarvis("sessions").stdout


@pytest.mark.parametrize(
    ("seconds", "shown"), [(15, "15s"), (150, "2m"), (3610, "1h"), (6900, "1h 55m"), (86500, "1d"), (259100, "2d 23h")]
)
def test_time_left(seconds, shown):
    assert time_left(seconds) == shown


def test_help_has_whole_sentences_and_a_typo_gets_a_hint(machine):
    assert "..." not in machine.jarvis("--help").stdout.partition("\n")[2]
    assert "Did you mean 'approve'?" in machine.refused("aprove")


def test_help_fits_a_screen_and_leads_to_every_command(machine):
    lines = machine.jarvis("--help", env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80
    assert "`jarvis commands`" in lines[-1]

    listed = machine.jarvis("commands").stdout
    assert "..." not in listed
    words = {"_JARVIS_COMPLETE": "bash_complete", "COMP_WORDS": "jarvis ", "COMP_CWORD": "1"}
    completed = machine.jarvis(env=words).stdout.replace("plain,", "").split()
    assert "search-index" in completed
    assert re.findall(r"(?m)^  (\S+)", listed) == completed


def test_words_for_a_worker_need_no_quotes(running):
    assert "No tickets have the id" in running.refused("fleet", "answer", "0000", "Vendor", "them")


def test_dictation_asks_for_the_extra_before_a_model(machine):
    without = "import sys; sys.modules['soxr'] = None; import jarvis.cli.main as m; m.main()"
    machine.daemon = subprocess.Popen([sys.executable, "-c", without, "daemon", "--quiet"], env=machine.env)
    until(machine.client.is_running)
    assert "needs the voice extra. Run `" in machine.refused("dictate", "start")


def test_the_shell_completes_sessions(running):
    running.hook("claude", "session-start", session_id="abc")
    words = {"_JARVIS_COMPLETE": "bash_complete", "COMP_WORDS": "jarvis reply pro", "COMP_CWORD": "2"}
    assert running.jarvis(env=words).stdout == "plain,project\n"
