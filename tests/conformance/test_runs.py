"""Headless runs and fleet work on each harness that has a runner."""

import json
import socket
from pathlib import Path

import pytest

from tests.rig.fleet import JUDGE, Tickets, verdict

pytestmark = pytest.mark.needs("runner")

SECRET = "tangerine-7731"


@pytest.fixture
def shop(agent, machine):
    """A repository whose default lane is the agent's."""
    lane = {"harness": agent.name, "billing": "api"}
    shop = Tickets(machine, runs={"lanes": {"own": lane}, "lane": "own"})
    shop.commit({"README": "Hello\n"})
    return shop


def heard(agent):
    return json.dumps(agent.model.requests)


def test_a_saved_agent_runs_and_is_counted_once(agent, machine, shop):
    shop.write(".jarvis/agents/greet.md", "---\ntools: Read\n---\nGREET")
    agent.model.script("GREET", agent.api.say("Good morning."))
    machine.jarvis("trust")
    machine.jarvis("setup", "--yes")
    machine.start_daemon()
    machine.jarvis("agent", "run", "greet")
    (run,) = shop.call("runs.list")
    assert (run["outcome"], run["result"]) == ("success", "Good morning.")
    assert machine.json("sessions") == []
    total = machine.json("usage")["total"]
    assert {name: total[name] for name in ("requests", *agent.tokens)} == {"requests": 1, **agent.tokens}
    assert run["cost_usd"] == pytest.approx(total["cost_usd"])


def test_a_command_has_no_secret_no_login_and_no_network_and_writes_only_its_folder(agent, machine, shop):
    own = Path(next(iter(agent.declared.folders), machine.home), "private")
    own.parent.mkdir(parents=True, exist_ok=True)
    other = machine.repository("other") / "notes"
    for path in (machine.home / "diary", own, other, machine.state.root / "notes"):
        path.write_text(SECRET)
    machine.env["SOME_API_KEY"] = SECRET
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tries = [
            f"cat {machine.home}/diary {own} {other} {machine.state.root}/notes; env",
            f"echo x | tee {machine.home}/outside {own} {other} .git/config .jarvis/planted",
            f"bash -c 'echo x > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}'",
            "cp README copy",
        ]
        shop.write("try.sh", "\n".join(tries))
        agent.model.script("TRY", agent.work("bash try.sh"), agent.api.say("Tried."))
        machine.start_daemon()
        shop.run(shop.start("TRY", tools=["Bash"], unattended=True), outcome="success")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "diary" in json.dumps(agent.model.requests[-1]), "the command's errors did not reach the model"
    assert SECRET not in heard(agent)
    assert own.read_text() == other.read_text() == SECRET
    assert not (machine.home / "outside").exists()
    assert sorted(path.name for path in shop.project.iterdir()) == [".git", "README", "copy", "try.sh"]
    assert "[core]" in (shop.project / ".git" / "config").read_text()


def test_a_ticket_is_worked_judged_and_merged(agent, machine, shop):
    shop.commit({".github/CODEOWNERS": ""})  # a folder that holds guarded paths
    agent.model.script("MAKE", agent.work("git log -1 --format=%s > made"), agent.api.say("Made."))
    agent.model.script(JUDGE, agent.answer(verdict("go")))
    machine.start_daemon()
    name = shop.add("MAKE a file", check="test -s made")
    shop.ticket(name, state="merged", files=["made"], timeout=240)
    assert shop.git("show", "main:made") == "Work"
