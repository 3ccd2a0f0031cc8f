"""A project's first tickets, through the CLI, with no model run spent in vain."""

import threading

import pytest

from tests.rig import anthropic
from tests.rig.fleet import Yard, prompt_of
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

MAKEFILE = "test:\n\tgrep -q good code\n"


def runs_of(yard):
    return [run["kind"] for run in reversed(yard.call("runs.list"))]


def test_the_first_ticket_asks_once_and_needs_no_check(machine):
    yard = Yard(machine, fleet={"rounds": 1})
    yard.commit({"Makefile": MAKEFILE, "code": "good\n", ".gitignore": ".env*\n", ".worktreeinclude": ".env\n"})
    yard.write(".env", "listed\n")
    yard.write(".env.other", "withheld\n")
    account = anthropic.say("It is done.\n\n```commit\nKeep the code good\n\nIt had to be.\n```")
    yard.claude.model.script("GOOD", anthropic.shell("cat .env* >> code"), account)
    yard.worker("BAD", "echo broken > code")
    assert "jarvis trust" in machine.refused("fleet", "add", "GOOD")

    terminal = Terminal(machine, "sh", "-c", "jarvis fleet add GOOD; jarvis fleet add BAD; echo Both; sleep 60")
    terminal.shows("Check    make test")
    terminal.shows("Copies   .env")
    terminal.keys("Enter")
    terminal.shows("Both")
    good, bad = yard.tickets()
    yard.ticket(good, state="merged")
    yard.ticket(bad, state="parked")
    assert (yard.project / "code").read_text() == "good\nlisted\n"
    assert yard.git("log", "-1", "--format=%B") == f"Keep the code good\n\nIt had to be.\n\nTicket: {good}"
    assert sorted(runs_of(yard)) == ["judge", "worker", "worker"]
    assert f"jarvis fleet retry {bad}" in machine.item(kind="failure", ticket=bad)["detail"]


@pytest.mark.system
def test_a_broken_set_up_costs_no_run_and_can_be_corrected(machine):
    yard = Yard(machine, {"setup": "exit 3"})
    yard.commit({"web/check.sh": "test -e made\n"})
    yard.worker("WORK", "touch web/made")
    web = yard.project / "web"
    name = machine.jarvis("fleet", "add", "WORK", "--check", "sh chekc.sh", cwd=web).stdout.strip()
    yard.ticket(name, state="parked", reason="The set-up command `exit 3` failed")

    yard.write(".jarvis/fleet.json", "{}")
    machine.jarvis("fleet", "retry", name)
    yard.ticket(name, state="parked", reason="Did you mean check.sh?")
    assert f"retry {name} --check" in machine.item(kind="failure", ticket=name)["detail"]
    assert runs_of(yard) == []

    machine.jarvis("fleet", "retry", name, "--check", "touch watching; sleep 3000")
    until(lambda: list(machine.state.root.glob("workspaces/*/check-*/tree/*/watching")), timeout=60)
    assert "is working" in machine.refused("fleet", "retry", name)
    machine.jarvis("settings", "fleet.rounds", "1")
    machine.jarvis("fleet", "retry", name, "--check", "test -e other", cwd=web)
    yard.ticket(name, state="parked", reason="failed on the merge")
    yard.git("branch", "-m", "main", "trunk")
    machine.jarvis("fleet", "retry", name, "--check", "sh check.sh", "--target", "trunk", cwd=web)
    yard.ticket(name, state="merged")
    assert runs_of(yard) == ["worker", "judge"]


@pytest.mark.system
def test_tests_that_fail_already_hold_a_ticket_unless_it_is_there_to_mend_them(machine):
    yard = Yard(machine)
    yard.commit({"Makefile": MAKEFILE, "code": "bad\n"})
    yard.worker("WORK", "touch made")
    yard.worker("MEND", "echo good > code")
    assert "make test" in machine.jarvis("trust").stdout
    held = machine.json("fleet", "add", "WORK")["id"]
    yard.ticket(held, state="queued", needs_user=True, reason="The target fails `make test`")
    assert "--fix" in machine.item(kind="failure", ticket=held)["detail"]
    assert runs_of(yard) == []

    mend = machine.json("fleet", "add", "MEND", "--check", "grep good code")["id"]
    yard.ticket(held, state="merged", round=1)
    assert yard.merges() == [mend, held]
    assert {item["kind"] for item in machine.inbox()} == {"result"}


@pytest.mark.system
def test_an_outage_costs_no_round_and_a_message_reaches_a_running_worker(machine):
    yard = Yard(machine, fleet={"rounds": 1})
    model = yard.claude.model
    is_told = threading.Event()
    machine.on_close.callback(is_told.set)
    model.script("WORK", anthropic.fail(529, "overloaded_error", "Overloaded"))
    machine.start_daemon()
    name = yard.add("WORK", "test -e told")
    yard.ticket(name, state="queued", reason="is down", round=1)

    model.requests.clear()
    model.script("WORK", anthropic.say("Nothing to do.", is_told))
    model.script("PSST", anthropic.shell("touch told"))
    until(lambda: model.requests, timeout=90)
    machine.jarvis("fleet", "message", name, "PSST")
    yard.ticket(name, told_to=1)
    is_told.set()
    yard.ticket(name, state="merged", round=1)
    assert runs_of(yard) == ["worker", "worker", "judge"]
    assert any("do not change your scope" in prompt_of(request) for request in model.requests)
