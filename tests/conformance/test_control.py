"""Answering and steering a session from Jarvis."""

import pytest

from tests.conformance import steps
from tests.rig.waiting import stays, until

STEERING = ("answer", "reply", "interrupt")


@pytest.mark.needs("answer")
def test_approve_deny_a_rule_and_the_first_answer_wins(machine, agent):
    machine.watch()
    terminal = agent.open()
    steps.start_command(agent, terminal, "approved", "touch approved")
    item = machine.item(kind="permission", summary="touch approved")
    machine.jarvis("approve", item["id"])
    machine.item(kind="result", summary="Answer to approved")
    assert (machine.project / "approved").exists()
    assert "no longer open" in machine.refused("approve", item["id"])

    steps.start_command(agent, terminal, "in-terminal", steps.BLOCKING)
    item = machine.item(kind="permission")
    steps.accept(machine, agent, terminal, "began")
    machine.refused("deny", item["id"])
    (machine.project / "go").touch()
    machine.item(kind="result", summary="Answer to in-terminal")

    steps.start_command(agent, terminal, "denied", "touch denied")
    machine.jarvis("deny", machine.item(summary="touch denied")["id"], "-m", "Use git mv instead")
    until(lambda: "Use git mv instead" in str(agent.model.requests[-1]), "the reason to reach the model")
    machine.session(status="done")
    assert not (machine.project / "denied").exists()

    machine.jarvis("rules", "allow", "touch by-rule", "--yes")
    agent.model.script("ruled", agent.shell("touch by-rule"), agent.api.say("Answer to ruled"))
    terminal.submit("ruled")
    machine.item(kind="result", summary="Answer to ruled")
    assert (machine.project / "by-rule").exists()


@pytest.mark.needs("reply", "interrupt")
def test_reply_and_interrupt(machine, agent):
    machine.watch()
    terminal = agent.open()
    name = steps.finish_turn(machine, agent, terminal, "first-turn")["id"]

    for text in ("Two lines,\nwith 'quotes' and $HOME", "!touch ran", "/clear"):
        agent.model.script(text, agent.api.say(f"Got {len(text)}"))
        assert machine.reply(name, text) in ("delivered", "queued")
        assert machine.item(kind="result", summary=f"Got {len(text)}")["session"] == name
    assert not (machine.project / "ran").exists()

    gate = steps.start_long_turn(machine, agent, terminal, "slow")
    machine.session(name, status="working")
    agent.model.script("meanwhile", agent.api.say("Got it afterwards"))
    machine.reply(name, "meanwhile")
    gate.set()
    machine.item(kind="result", summary="Got it afterwards")

    steps.start_long_turn(machine, agent, terminal, "interrupted")
    machine.session(name, status="working")
    machine.jarvis("interrupt", name)
    machine.session(name, status="idle")
    stays(lambda: machine.session(name)["status"] == "idle")


def test_a_session_says_what_jarvis_can_do_with_it(machine, agent):
    machine.watch()
    in_tmux = steps.finish_turn(machine, agent, agent.open(), "in-tmux")["id"]
    declared = [name for name in STEERING if name in agent.declared.abilities]
    until(
        lambda: [name for name in STEERING if machine.session(in_tmux)["abilities"][name]["via"]] == declared,
        machine.sessions,
    )

    plain = steps.finish_turn(machine, agent, agent.open(hide_tmux=True), "outside-tmux")
    assert all(plain["abilities"][name]["via"] or plain["abilities"][name]["hint"] for name in STEERING)
    reply = plain["abilities"]["reply"]
    if reply["via"]:
        agent.model.script("from afar", agent.api.say("Got it"))
        machine.reply(plain["id"], "from afar")
        assert machine.item(kind="result", summary="Got it")["session"] == plain["id"]
    else:
        assert reply["hint"] in machine.refused("reply", plain["id"], "from afar")
