"""A project's first tickets, through the CLI, with no model run spent in vain."""

import threading

import pytest

from tests.rig import anthropic
from tests.rig.fleet import Fleet, prompt_of
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

MAKEFILE = "test:\n\tgrep -q good code\n"


def runs_of(fleet):
    return [run["kind"] for run in reversed(fleet.call("runs.list"))]


def test_the_first_ticket_asks_once_and_needs_no_check(machine):
    fleet = Fleet(machine, fleet={"rounds": 1})
    fleet.commit({"Makefile": MAKEFILE, "code": "good\n", ".gitignore": ".env*\n", ".worktreeinclude": ".env\n"})
    fleet.write(".env", "listed\n")
    fleet.write(".env.other", "withheld\n")
    account = anthropic.say("It is done.\n\n```commit\nKeep the code good\n\nIt had to be.\n```")
    fleet.claude.model.script("GOOD", anthropic.shell("cat .env* >> code"), account)
    fleet.worker("BAD", "echo broken > code")
    assert "jarvis trust" in machine.refused("fleet", "add", "GOOD")

    terminal = Terminal(machine, "sh", "-c", "jarvis fleet add GOOD; jarvis fleet add BAD; echo Both; sleep 60")
    terminal.shows("Check    make test")
    terminal.shows("Copies   .env")
    terminal.keys("Enter")
    terminal.shows("Both")
    good, bad = fleet.tickets()
    fleet.ticket(good, state="merged")
    fleet.ticket(bad, state="parked")
    assert (fleet.project / "code").read_text() == "good\nlisted\n"
    assert fleet.git("log", "-1", "--format=%B") == f"Keep the code good\n\nIt had to be.\n\nTicket: {good}"
    assert sorted(runs_of(fleet)) == ["judge", "worker", "worker"]
    assert f"jarvis fleet retry {bad}" in machine.item(kind="failure", ticket=bad)["detail"]


@pytest.mark.system
def test_a_broken_set_up_costs_no_run_and_can_be_corrected(machine):
    fleet = Fleet(machine, {"setup": "exit 3"})
    fleet.commit({"web/check.sh": "test -e made\n"})
    fleet.worker("WORK", "touch web/made")
    web = fleet.project / "web"
    name = machine.jarvis("fleet", "add", "WORK", "--check", "sh chekc.sh", cwd=web).stdout.strip()
    fleet.ticket(name, state="parked", reason="The set-up command `exit 3` failed")

    fleet.write(".jarvis/fleet.json", "{}")
    machine.jarvis("fleet", "retry", name)
    fleet.ticket(name, state="parked", reason="Did you mean check.sh?")
    assert f"retry {name} --check" in machine.item(kind="failure", ticket=name)["detail"]
    assert runs_of(fleet) == []

    machine.jarvis("fleet", "retry", name, "--check", "touch watching; sleep 3000")
    until(lambda: list(machine.state.root.glob("workspaces/*/check-*/tree/*/watching")), timeout=60)
    assert "is working" in machine.refused("fleet", "retry", name)
    machine.jarvis("settings", "fleet.rounds", "1")
    machine.jarvis("fleet", "retry", name, "--check", "test -e other", cwd=web)
    fleet.ticket(name, state="parked", reason="failed on the merge")
    fleet.git("branch", "-m", "main", "trunk")
    machine.jarvis("fleet", "retry", name, "--check", "sh check.sh", "--target", "trunk", cwd=web)
    fleet.ticket(name, state="merged")
    assert runs_of(fleet) == ["worker", "judge"]


@pytest.mark.system
def test_tests_that_fail_already_hold_a_ticket_unless_it_is_there_to_mend_them(machine):
    fleet = Fleet(machine)
    fleet.commit({"Makefile": MAKEFILE, "code": "bad\n"})
    fleet.worker("WORK", "touch made")
    fleet.worker("MEND", "echo good > code")
    assert "make test" in machine.jarvis("trust").stdout
    held = machine.json("fleet", "add", "WORK")["id"]
    fleet.ticket(held, state="queued", needs_user=True, reason="The target fails `make test`")
    assert "--fix" in machine.item(kind="failure", ticket=held)["detail"]
    assert runs_of(fleet) == []

    mend = machine.json("fleet", "add", "MEND", "--check", "grep good code")["id"]
    fleet.ticket(held, state="merged", round=1)
    assert fleet.merges() == [mend, held]
    assert {item["kind"] for item in machine.inbox()} == {"result"}


@pytest.mark.system
def test_an_outage_costs_no_round_and_a_message_reaches_a_running_worker(machine):
    fleet = Fleet(machine, fleet={"rounds": 1})
    model = fleet.claude.model
    is_told = threading.Event()
    machine.on_close.callback(is_told.set)
    model.script("WORK", anthropic.fail(529, "overloaded_error", "Overloaded"))
    machine.start_daemon()
    name = fleet.add("WORK", "test -e told")
    fleet.ticket(name, state="queued", reason="is down", round=1)

    model.requests.clear()
    model.script("WORK", anthropic.say("Nothing to do.", is_told))
    model.script("PSST", anthropic.shell("touch told"))
    until(lambda: model.requests, timeout=90)
    machine.jarvis("fleet", "message", name, "PSST")
    fleet.ticket(name, told_to=1)
    is_told.set()
    fleet.ticket(name, state="merged", round=1)
    assert runs_of(fleet) == ["worker", "worker", "judge"]
    assert any("do not change your scope" in prompt_of(request) for request in model.requests)
