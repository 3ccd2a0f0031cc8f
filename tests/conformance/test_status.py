"""Status and the inbox, while the user works in the agent's own terminal."""

from tests.conformance import steps
from tests.rig.waiting import stays, until


def test_status_through_a_command_a_rejection_esc_and_an_error(machine, agent):
    machine.watch()
    terminal = agent.open()
    session = steps.finish_turn(machine, agent, terminal, "first-turn")
    name = session["id"]
    assert (session["harness"], session["project"], session["cwd"]) == (agent.name, "project", str(machine.project))
    assert not session["headless"]
    until(lambda: machine.session(name)["model"], "the model's name")

    steps.start_command(agent, terminal, "accepted", steps.BLOCKING)
    if agent.dialog:
        machine.session(name, status="waiting")
        until(lambda: [steps.BLOCKING in item["summary"] for item in steps.open_requests(machine)] == [True])
    steps.accept(machine, agent, terminal, "began")
    machine.session(name, status="working")
    assert steps.open_requests(machine) == []
    (machine.project / "go").touch()
    machine.item(kind="result", summary="Answer to accepted")

    if agent.dialog:
        steps.start_command(agent, terminal, "rejected", "touch refused")
        machine.session(name, status="waiting")
        terminal.press_until(agent.reject, lambda: agent.dialog not in terminal.screen())
        until(lambda: machine.session(name)["status"] in ("idle", "done"), machine.sessions)
        stays(lambda: steps.open_requests(machine) == [])
        assert not (machine.project / "refused").exists()

    steps.start_long_turn(machine, agent, terminal, "escaped")
    machine.session(name, status="working")
    steps.escape(agent, terminal)
    machine.session(name, status="idle")
    stays(lambda: machine.session(name)["status"] == "idle" and machine.inbox() == [])

    terminal.keys("C-u")  # some programs put the prompt back
    agent.model.script("failing", agent.api.fail(400, "invalid_request_error", "The scripted model refuses"))
    terminal.submit("failing")
    machine.session(name, status="error", timeout=60)
    assert machine.item(kind="failure")["session"] == name
    assert len(machine.sessions()) == 1


def test_status_through_a_new_conversation_kill_and_resume(machine, agent):
    machine.watch()
    terminal = agent.open()
    first = steps.finish_turn(machine, agent, terminal, "first-turn")["id"]
    terminal.submit(agent.new_session)
    until(lambda: "Answer to first-turn" not in terminal.screen(), terminal.screen)
    steps.settle(terminal)
    second = steps.finish_turn(machine, agent, terminal, "second-turn")["id"]
    assert second != first

    steps.start_long_turn(machine, agent, terminal, "killed")
    machine.session(second, status="working")
    steps.kill(machine, terminal)
    until(lambda: steps.live_sessions(machine) == [], machine.sessions)
    assert steps.open_requests(machine) == []

    command = machine.client.call("sessions.reopen", session=first, here=True)["command"]
    terminal = agent.open(*command[1:])
    terminal.shows("Answer to first-turn")
    steps.settle(terminal)
    assert steps.finish_turn(machine, agent, terminal, "resumed")["id"] == first
    assert [session["id"] for session in steps.live_sessions(machine)] == [first]
