import pytest

from tests.panel.steps import Asking
from tests.remote.test_ssh import serve_ssh
from tests.rig import openai
from tests.rig.anthropic import say, tool
from tests.rig.machine import Machine
from tests.rig.terminal import Terminal
from tests.rig.waiting import until


def watching(machine):
    terminal = Terminal(machine, "jarvis", "watch")
    terminal.tmux("resize-window", "-t", terminal.pane, "-x", "80", "-y", "24")
    return terminal


def is_closed(machine, asking):
    return lambda: asking.id not in [item["id"] for item in machine.inbox()]


def test_requests_are_approved_denied_and_made_into_rules(running):
    first, second, third = (Asking(running, name, f"touch [b]{name}") for name in ("first", "second", "third"))
    terminal = watching(running)
    terminal.shows("touch [b]third")
    terminal.keys("/")
    terminal.shows("Words that a row must hold")
    terminal.keys("third", "Enter")
    until(lambda: "[b]first" not in terminal.screen())
    terminal.keys("d")
    terminal.shows("A reason")
    terminal.keys("not now", "Enter")
    assert third.decision() == {"behavior": "deny", "message": "not now"}

    terminal.keys("/")
    terminal.shows("╭")
    terminal.keys("Escape")
    terminal.shows("touch [b]first")
    terminal.keys("Home")
    terminal.press_until("A", lambda: "allow `touch *`" in terminal.screen())
    terminal.keys("p", "Enter")
    assert first.decision() == second.decision() == {"behavior": "allow"}


def test_a_destructive_request_is_read_to_its_end_first(running):
    asking = Asking(running, "s", "echo harmless\n" * 25 + "rm -rf build")
    terminal = watching(running)
    terminal.shows("destructive")
    terminal.press_until("a", lambda: "Press Space" in terminal.screen())
    assert not is_closed(running, asking)()
    terminal.keys("Space", "Space")
    terminal.press_until("a", is_closed(running, asking))
    assert asking.decision() == {"behavior": "allow"}


def test_a_real_agent_is_answered_replied_to_and_its_diff_read(machine, claude):
    options = [{"label": name, "description": ""} for name in ("Red", "Blue")]
    question = {"question": "Which?", "header": "Colour", "options": options, "multiSelect": False}
    claude.model.script("[go]", tool("AskUserQuestion", questions=[question]), say("**Blue** it is."))
    claude.model.script("[more]", say("Gladly."))
    (machine.project / "notes.txt").write_text("a new line\n")
    machine.watch()
    claude.open().submit("[go]")
    machine.item(kind="question")
    terminal = watching(machine)
    terminal.shows("2. Blue")
    terminal.keys("n")
    terminal.shows("your own words")
    terminal.keys("2", "Enter")
    terminal.shows("Blue it is.")
    terminal.keys("v")
    terminal.shows("+a new line")
    terminal.keys("r")
    terminal.shows("Reply to project")
    terminal.keys("[more]", "Enter")
    terminal.shows("Gladly.")


@pytest.mark.system
def test_marked_requests_are_approved_together_over_ssh(running):
    near = Machine()
    running.on_close.callback(near.close)
    serve_ssh(near, running)
    first, second, third = (Asking(running, name, f"touch {name}") for name in ("first", "second", "third"))
    terminal = Terminal(near, "ssh", "-t", "box", "jarvis", "watch")
    terminal.tmux("resize-window", "-t", terminal.pane, "-x", "80", "-y", "24")
    terminal.shows("touch third")
    terminal.press_until("x", lambda: "1 marked" in terminal.screen())
    terminal.keys("j", "j")
    terminal.press_until("x", lambda: "2 marked" in terminal.screen())
    terminal.shows("q quit")
    terminal.keys("a")
    assert first.decision() == third.decision() == {"behavior": "allow"}
    assert not is_closed(running, second)()


@pytest.mark.system
def test_codex_is_approved_and_jumped_to(machine, codex):
    codex.model.script("[go]", openai.shell("touch made"), openai.say("**Made**. Commit it?"))
    machine.watch()
    codex.open().submit("[go]")
    machine.item(kind="permission")
    terminal = watching(machine)
    terminal.shows("touch made")
    terminal.press_until("a", (machine.project / "made").exists)
    terminal.shows("Made. Commit it?")
    terminal.keys("c")
    terminal.shows("assistant")
    terminal.keys("t")
    [jump] = until(lambda: [each for each in machine.client.call("daemon.audit") if each["action"] == "sessions.jump"])
    assert machine.session()["id"] in jump["params"]
