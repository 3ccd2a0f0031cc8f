"""The main job from start to end, with a real agent in a terminal that Jarvis does not know to be tmux."""

import threading

from tests.rig.browser import Panel
from tests.rig.waiting import until


def whole_story(machine, agent):
    files = [path for path in machine.home.rglob("*") if path.name in ("settings.json", "config.toml")]
    before = {path: path.read_bytes() for path in files}
    thinking = threading.Event()
    touch = agent.api.shell("touch approved")
    agent.model.script("[work]", type(touch)(touch.body, gate=thinking), agent.api.say("The file is there."))
    machine.watch()

    terminal = agent.open(hide_tmux=True)
    session = machine.session(status="idle", harness=agent.name, project="project", branch="main")["id"]
    terminal.submit("[work] make a file")
    machine.session(session, status="working")
    thinking.set()

    machine.session(session, status="waiting")
    terminal.shows(agent.dialog)
    [item] = machine.json("inbox")
    assert (item["session"], item["kind"], item["summary"]) == (session, "permission", "touch approved")
    page = Panel(machine).page
    page.get_by_text("touch approved").first.wait_for()
    page.get_by_role("button", name="Approve").first.click()
    machine.session(session, status="done")
    assert (machine.project / "approved").exists()
    machine.item(kind="result", summary="The file is there.")

    assert machine.reply("project", "Thanks.\nNow add tests.") == "delivered"
    until(lambda: "Thanks.\nNow add tests." in map(str.strip, agent.model.user_texts()), "the model to get the reply")
    machine.item(kind="result", summary="ok")

    machine.jarvis("teardown", "--yes")
    assert {path: path.read_bytes() for path in files} == before
    assert not machine.client.is_running()
    terminal.submit("Are you still there?")
    until(lambda: any("still there" in text for text in agent.model.user_texts()), "the agent to carry on")
