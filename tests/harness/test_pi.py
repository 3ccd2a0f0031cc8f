"""What the conformance suite leaves out of the real pi."""

import json

import pytest

from tests.conformance import steps
from tests.rig import chat
from tests.rig.pi import Pi
from tests.rig.terminal import Terminal

pytestmark = pytest.mark.system

GATE = """export default (pi) => pi.on('tool_call', async (_, ctx) => { await ctx.ui.confirm('Let it write?', '') })"""


def test_an_extensions_dialog_a_reload_and_a_headless_session(machine):
    pi = Pi(machine)
    machine.watch()
    machine.run("env", "JARVIS_RUN=1", "pi", "-p", "in a run")
    machine.run("pi", "-p", "by hand")
    machine.session(headless=True, status="ended", title="by hand")
    assert len(machine.sessions()) == 1

    terminal = pi.open()
    name = steps.finish_turn(machine, pi, terminal, "first-turn")["id"]
    (pi.home / "extensions" / "gate.js").write_text(GATE)
    terminal.submit("/reload")
    terminal.shows("Reloaded")
    pi.model.script("write-it", chat.tool("write", path="new.txt", content="hello\n"), chat.say("Written"))
    assert machine.reply(name, "write-it") == "delivered"
    machine.item(session=name, summary="Let it write?", choices=[])
    machine.session(name, status="waiting", activity="write: new.txt")
    terminal.keys("Enter")
    machine.item(kind="result", summary="Written")
    assert "+hello" in machine.jarvis("diff", name).stdout


def test_the_question_about_trust_reaches_the_inbox(machine):
    pi = Pi(machine)
    (machine.project / ".pi").mkdir()
    (machine.project / ".pi" / "settings.json").write_text("{}")
    machine.env["TMUX"] = f"{Terminal(machine, 'bash').socket},0,0"
    machine.watch()
    machine.jarvis("start", "--harness", "pi", "--prompt", "WORK", "--detach")
    item = machine.item(kind="question", timeout=90)
    assert "Trust project folder?" in item["summary"]
    machine.jarvis("answer", item["id"], "Do not trust")
    machine.item(kind="result", title="WORK", timeout=90)
    assert json.loads((pi.home / "trust.json").read_text()) == {str(machine.project): False}
