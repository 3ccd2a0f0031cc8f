"""What the conformance suite leaves out of the real Copilot CLI."""

import pytest

from tests.conformance import steps
from tests.conformance.drivers import Copilot
from tests.rig import chat
from tests.rig.waiting import stays, until

pytestmark = pytest.mark.system


def patch(change):
    return chat.tool("apply_patch", input=f"*** Begin Patch\n{change}\n*** End Patch")


def test_the_extension_steers_a_session_outside_tmux(machine):
    copilot = Copilot(machine)
    copilot.configure(experimental=True)
    machine.watch()
    terminal = copilot.open(hide_tmux=True, ready="handle permission requests")
    terminal.press_until("1", lambda: "handle permission requests" not in terminal.screen())
    name = steps.finish_turn(machine, copilot, terminal, "first-turn")["id"]
    until(lambda: machine.session(name)["abilities"]["reply"]["via"] == "plugin", machine.sessions)

    commands = map(copilot.shell, ("mkdir denied", "touch one", "touch two"))
    copilot.model.script("/work", *commands, chat.say("Worked"))
    assert machine.reply(name, "/work") == "delivered"
    machine.jarvis("deny", machine.item(summary="mkdir denied")["id"], "-m", "Use a file")
    item = machine.item(summary="touch one")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    machine.client.call("inbox.approve", id=item["id"], for_session=True)
    machine.item(kind="result", summary="Worked")
    assert "Use a file" in copilot.model.results()[0]
    assert (machine.project / "two").exists()

    fetch = f"curl -s {copilot.model.url}/page"
    copilot.model.script("fetch-it", copilot.shell(fetch), chat.say("Not fetched"))
    machine.reply(name, "fetch-it")
    machine.jarvis("deny", machine.item(summary=f"url: {copilot.model.url}/page, for {fetch}")["id"])
    machine.item(kind="result", summary="Not fetched")

    steps.start_command(copilot, terminal, "in-terminal", "mkdir made")
    item = machine.item(summary="mkdir made")
    steps.accept(machine, copilot, terminal, "made")
    assert "no longer open" in machine.refused("deny", item["id"])
    machine.item(kind="result", summary="Answer to in-terminal")

    form = {"properties": {"colour": {"type": "string", "enum": ["r", "b"], "enumNames": ["Red", "Blue"]}}}
    copilot.model.script("ask-me", chat.tool("ask_user", message="Which?", requestedSchema=form), chat.say("Asked"))
    machine.reply(name, "ask-me")
    machine.jarvis("answer", machine.item(kind="question", summary="Which?")["id"], "Blue")
    machine.item(kind="result", summary="Asked")
    assert copilot.model.results()[-1].endswith("b")

    steps.start_long_turn(machine, copilot, terminal, "interrupted")
    machine.session(name, status="working")
    machine.jarvis("interrupt", name)
    stays(lambda: machine.session(name)["status"] == "idle")

    terminal.submit("/new")
    terminal.shows("handle permission requests")
    terminal.press_until("3", lambda: "handle permission requests" not in terminal.screen())
    refused = steps.finish_turn(machine, copilot, terminal, "unloaded")["id"]
    until(lambda: machine.session(refused)["abilities"]["reply"]["via"] is None, machine.sessions)

    copilot.model.script("scripted", copilot.shell("mkdir unasked"), chat.say("Refused"))
    machine.run("env", "JARVIS_RUN=1", "copilot", "-p", "in a run")
    assert "Refused" in machine.run("copilot", "-p", "scripted").stdout
    machine.session(status="ended", title="scripted")
    assert len(machine.sessions()) == 3


def test_edits_paths_and_subagents_in_tmux(machine):
    copilot = Copilot(machine)
    machine.watch()
    machine.jarvis("rules", "allow", "(edit) *", "--yes")
    terminal = copilot.open()
    changes = (
        "*** Add File: new.txt\n+hello",
        "*** Update File: new.txt\n@@\n-hello\n+bye",
        "*** Delete File: new.txt",
    )
    copilot.model.script("edit-it", *map(patch, changes), chat.say("Edited"))
    terminal.submit("edit-it")
    item = machine.item(kind="permission", risk="destructive")
    assert (machine.project / "new.txt").read_text() == "bye\n"
    machine.jarvis("deny", item["id"], "-m", "Keep it")
    name = machine.item(kind="result", summary="Edited")["session"]
    assert "+bye" in machine.jarvis("diff", name).stdout

    task = chat.tool("task", agent_type="general-purpose", name="h", description="Help", prompt="sub-work", mode="sync")
    outside = machine.home / "outside"
    copilot.model.script("delegate", task, chat.say("Delegated"))
    copilot.model.script("sub-work", copilot.shell(f"touch {outside}"), chat.say("Helped"))
    machine.reply(name, "delegate")
    machine.jarvis("approve", machine.item(session=name, summary=f"Access to {outside}, for touch {outside}")["id"])
    machine.jarvis("approve", machine.item(session=name, summary=f"touch {outside}")["id"])
    machine.item(kind="result", summary="Delegated")
    assert outside.exists()
    [session] = machine.sessions()
    assert [(agent["type"], bool(agent["ended_at"])) for agent in session["subagents"]] == [("general-purpose", True)]
    assert not (copilot.home / "settings.json").exists()
