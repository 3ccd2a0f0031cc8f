"""Typing into tmux hits the session's input box, or nothing."""

import os
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig import stand_in
from tests.rig.terminal import Terminal
from tests.rig.waiting import stays, until


def command(machine, session, mode="plain"):
    if not (program := machine.root / "claude.py").exists():  # an agent is known by its name
        program.symlink_to(stand_in.__file__)
    return [sys.executable, str(program), str(machine.state.hook), session, mode]


def opened(machine, session="s", mode="plain"):
    terminal = Terminal(machine, *command(machine, session, mode))
    machine.session(session, status="idle")
    return terminal


def keys(machine, session="s"):
    return (machine.project / f"{session}.keys").read_bytes()


def prompts(machine):
    return (machine.project / "s.prompts").read_text().splitlines()


def reply(machine, text, session="s"):
    return machine.client.call("sessions.reply", session=session, text=text)


def test_no_key_reaches_a_dialog_that_no_hook_told_of(running):
    names = {name.replace(" ", "-"): name for name in stand_in.DIALOGS}
    for session, mode in names.items():
        opened(running, session, mode)
        assert reply(running, "don't do that", session) == "queued"
    stays(lambda: not any(keys(running, session) for session in names), seconds=0.7)


def test_a_dialog_that_opens_after_the_paste_gets_no_enter(running):
    opened(running, mode="asks while pasting")
    assert "Enter was not pressed" in running.refused("reply", "s", "don't do that")
    assert keys(running) == b"\x1b[200~don't do that \x1b[201~"


@pytest.mark.system
def test_a_swallowed_enter_is_no_delivery_and_the_text_is_never_typed_twice(running):
    terminal = opened(running, mode="swallows Enter")
    assert reply(running, "\n".join(f"line {number}." for number in range(40))) == "queued"
    typed = keys(running)
    assert (typed.count(b"line 39."), typed[-1:]) == (1, b"\r")
    terminal.keys("C-u")
    running.stop_daemon(kill=True)
    running.start_daemon()
    stays(lambda: keys(running).removesuffix(b"\x15") == typed)
    running.hook("claude", "UserPromptSubmit", session_id="s", prompt="something else")
    assert running.session("s", status="working")["queued"]


def test_two_replies_wait_in_order_behind_a_draft_even_under_a_login_shell(running):
    terminal = Terminal(running, "bash", "-lc", f"{shlex.join(command(running, 's'))}; true")
    running.session("s", status="idle", headless=False)
    terminal.paste("half a thought")
    before = keys(running)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda text: reply(running, text), ("one", "two"))) == ["queued", "queued"]
    order = [each["text"] for each in running.session("s")["queued"]]
    assert keys(running) == before
    terminal.keys("Enter")
    until(lambda: prompts(running) == ["half a thought", *order], lambda: prompts(running))


def test_a_pane_that_a_session_only_claims_is_not_typed_into(running):
    terminal = opened(running)
    for session, claim in (("claims", {"TMUX": f"{terminal.socket},1,0", "TMUX_PANE": terminal.pane}), ("none", {})):
        place = {"env": running.env | claim, "cwd": running.project, "start_new_session": True}
        process = subprocess.Popen(command(running, session), stdin=subprocess.DEVNULL, **place)
        running.on_close.enter_context(process)
        running.on_close.callback(process.kill)
        running.session(session, status="idle")
    assert len(running.sessions()) == 3
    assert "not in the tmux pane" in running.refused("reply", "claims", "hello")
    assert "cannot reply" in running.refused("reply", "none", "hello")
    assert keys(running) == b""


def test_a_shell_in_a_split_or_in_a_reused_pane_gets_nothing(running):
    terminal = opened(running)
    shell = terminal.tmux("split-window", "-bPF", "#{pane_id}", "-t", terminal.pane, "sh").strip()
    assert reply(running, "touch marker") == "delivered"
    assert "marker" not in terminal.tmux("capture-pane", "-pt", shell)

    terminal.tmux("kill-server")
    until(lambda: "no server" in running.run("tmux", "-S", terminal.socket, "ls", check=False).stderr, "tmux to end")
    successor = Terminal(running, "sh")
    assert successor.pane == terminal.pane
    assert "not in the tmux pane" in running.refused("reply", "s", "touch marker")
    assert "marker" not in successor.screen()
    assert not (running.project / "marker").exists()


def test_a_killed_agents_request_is_void(running):
    terminal = opened(running)
    running.hook("claude", "notification", session_id="s", message="It needs your permission")
    item = running.item(kind="permission", choices=[])
    os.kill(terminal.pid, signal.SIGKILL)
    assert "unexpectedly" in running.item(kind="failure")["summary"]
    assert [each["kind"] for each in running.inbox()] == ["failure"]
    assert "no longer open" in running.refused("approve", item["id"])


def test_clearing_keeps_a_session_whose_failure_is_unread(running):
    terminal = opened(running)
    running.hook("claude", "notification", session_id="s", message="It needs your permission")
    running.item(kind="permission", choices=[])
    os.kill(terminal.pid, signal.SIGKILL)
    failure = running.item(kind="failure")
    running.hook("claude", "session-start", session_id="read")
    running.hook("claude", "SessionEnd", session_id="read")

    assert running.jarvis("clear").stdout == "Cleared 1.\n"
    assert "jarvis dismiss" in running.refused("clear", "s")
    assert running.inbox() == [failure]
    running.jarvis("dismiss", failure["id"])
    assert running.jarvis("clear").stdout == "Cleared 1.\n"
