from tests.panel.steps import Asking
from tests.rig.anthropic import say, tool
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
