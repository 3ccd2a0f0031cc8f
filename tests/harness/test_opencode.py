"""What the conformance suite leaves out of the real OpenCode."""

import shutil

import pytest

from tests.conformance import steps
from tests.rig import chat
from tests.rig.opencode import OpenCode
from tests.rig.waiting import until

pytestmark = pytest.mark.system


def test_questions_edits_subagents_and_approving_for_the_session(machine):
    opencode = OpenCode(machine)
    opencode.configure(permission={"bash": "ask", "edit": "ask"})
    machine.watch()
    terminal = opencode.open()

    options = [{"label": label, "description": ""} for label in ("Red", "Blue")]
    question = {"question": "Which colour?", "header": "Colour", "options": options}
    opencode.model.script("ask-me", chat.tool("question", questions=[question]), chat.say("Asked"))
    terminal.submit("ask-me")
    machine.jarvis("answer", machine.item(kind="question", summary="Which colour?")["id"], "Blue")
    name = machine.item(kind="result", summary="Asked")["session"]
    assert "Blue" in opencode.model.results()[-1]
    machine.session(name, title="Scripted work", model=chat.MODEL)

    patch = "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch"
    opencode.model.script("edit-it", chat.tool("apply_patch", patchText=patch), chat.say("Edited"))
    machine.reply(name, "edit-it")
    assert "+hello" in machine.item(kind="permission", format="diff")["detail"]
    machine.jarvis("rules", "allow", "(edit) *", "--yes")
    machine.item(kind="result", summary="Edited")
    assert "+hello" in machine.jarvis("diff", name).stdout

    task = chat.tool("task", description="Help", prompt="sub-work", subagent_type="general")
    opencode.model.script("hand-over", task, chat.say("Delegated"))
    opencode.model.script("sub-work", opencode.shell("touch one"), opencode.shell("touch two"), chat.say("Helped"))
    machine.reply(name, "hand-over")
    item = machine.item(kind="permission", summary="touch one", session=name)
    machine.client.call("inbox.approve", id=item["id"], for_session=True)
    machine.item(kind="result", summary="Delegated")
    assert (machine.project / "two").exists()
    [session] = machine.sessions()
    assert [(agent["type"], bool(agent["ended_at"])) for agent in session["subagents"]] == [("general", True)]

    terminal.keys("Tab")  # to the agent that only plans
    steps.finish_turn(machine, opencode, terminal, "plan-it")
    opencode.model.script("go-on", chat.say("Still planning"))
    machine.reply(name, "go-on")
    machine.item(kind="result", summary="Still planning")
    assert "plan mode" in str(opencode.model.requests[-1]["messages"][-1]).lower()

    terminal.submit("/exit")
    machine.session(name, status="ended")
    opencode.open("--continue")
    machine.session(name, status="idle")


def test_an_interrupt_leaves_no_dead_dialog_in_the_terminal(machine):
    opencode = OpenCode(machine)
    machine.watch()
    terminal = opencode.open()
    question = {"question": "Which colour?", "header": "Colour", "options": [{"label": "Red", "description": "Warm"}]}
    task = chat.tool("task", description="Help", prompt="sub-work", subagent_type="general")
    opencode.model.script("run-it", opencode.shell("touch one"))
    opencode.model.script("ask-me", chat.tool("question", questions=[question]))
    opencode.model.script("hand-over", task)
    opencode.model.script("sub-work", opencode.shell("touch two"))
    for prompt, dialog in (("run-it", opencode.dialog), ("ask-me", "Warm"), ("hand-over", opencode.dialog)):
        terminal.submit(prompt)
        terminal.shows(dialog, timeout=60)
        name = machine.session(status="waiting")["id"]
        machine.jarvis("interrupt", name)
        until(lambda dialog=dialog: dialog not in terminal.screen(), terminal.screen, 10)
        # Once its subagent has stopped, a turn can get its instant answer before the interrupt reaches it.
        until(lambda: machine.sessions()[0]["status"] in ("idle", "done"), machine.sessions)
        assert steps.open_requests(machine) == []
    steps.finish_turn(machine, opencode, terminal, "go-on")


def test_it_starts_at_once_offline_and_only_a_run_of_jarvis_goes_unreported(machine):
    opencode = OpenCode(machine)
    shutil.rmtree(opencode.home / "node_modules")
    (machine.home / ".opencode").mkdir()
    machine.watch()
    machine.run("env", "JARVIS_RUN=1", "opencode", "run", "in a run", timeout=60)  # npm's retries take 70 seconds
    machine.run("opencode", "run", "by hand", timeout=60)
    until(
        lambda: [(each["headless"], each["status"]) for each in machine.sessions()] == [(True, "ended")],
        machine.sessions,
    )
    assert machine.inbox() == []
    machine.jarvis("teardown", "--yes")
    assert not (opencode.home / ".npmrc").exists()
