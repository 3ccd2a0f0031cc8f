import json

import pytest
from msgspec.structs import replace

from jarvis.fleet.admission.lane_records import TicketScore, after_step
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.model import Checked, Go, Ticket, Verdict
from tests.rig import anthropic
from tests.rig.fleet import Fleet, prompt_of, verdict
from tests.rig.waiting import until

NAMES = dict.fromkeys(("id", "title", "text", "repository", "target", "branch", "worktree", "lane"), "x")
TICKET = Ticket(**NAMES, budget_usd=1, created_at=0, since=0, go=Go(*"xxxxx"))
FAILED, PASSED = Checked("c", False, "make"), Checked("c", True, "make")


@pytest.mark.parametrize("rounds", [1, 3])
@pytest.mark.parametrize(
    ("state", "change", "result"),
    [
        ("judging", {"verdict": Verdict("c", "j", "no_go")}, "miss"),
        ("judging", {"verdict": Verdict("c", "j", "unreadable")}, None),
        ("checking", {"checked": FAILED}, "miss"),
        ("checking", {}, None),  # a conflict
        ("working", {}, "miss"),
        ("review", {}, "miss"),
    ],
)
def test_only_a_lanes_own_fault_is_a_miss(state, change, result, rounds):
    before = replace(TICKET, state=state)
    assert (
        after_step(TicketScore("x"), before, transitions.sent_back(replace(before, **change), "Why", rounds)).result
        == result
    )


def test_a_pull_request_that_conflicts_is_no_miss():
    before = replace(TICKET, state="review")
    assert (
        after_step(TicketScore("x"), before, transitions.sent_back(before, "It conflicts with main.", 3)).result is None
    )


def test_a_failing_target_is_no_miss_and_a_merge_that_jarvis_did_not_check_is_no_pass():
    before = replace(TICKET, state="checking")
    assert after_step(TicketScore("x"), before, transitions.moved(before, "ready", checked=FAILED)).result is None
    assert after_step(TicketScore("x"), before, transitions.moved(before, "merged")).result is None
    assert after_step(TicketScore("x"), before, transitions.moved(before, "merged", checked=PASSED)).result == "pass"


@pytest.mark.system
def test_a_lane_earns_a_chiefs_work_on_tickets_that_the_user_gives_it(machine):
    new = {"harness": "claude", "model": "haiku", "passes_needed": 2}
    fleet = Fleet(machine, {"check": "true"}, runs={"lanes": {"new": new}})
    model = fleet.claude.model
    fleet.rule = lambda prompt, _: verdict("no_go", "Rough.") if "+rough" in prompt else verdict("go")
    fleet.worker("ROUGH", "echo rough > a", "echo polished > a")
    for name in ("ONE", "TWO", "THREE", "FOUR"):
        fleet.worker(name, f"touch {name.lower()}")
    model.script("You are the chief", anthropic.tool("mcp__jarvis__fleet_add", text="FOUR", lane="new"))
    machine.start_daemon()

    def record():
        return next(each for each in machine.json("fleet", "lanes") if each["lane"] == "new")

    def turn_of_a_chief():
        seen, name = len(model.requests), fleet.call("chief.start", goal="Go", repository=str(fleet.project))["id"]
        until(
            lambda: next(c for c in fleet.call("chief.list") if c["id"] == name)["state"] in ("done", "stopped"),
            timeout=90,
        )
        return " ".join(map(prompt_of, model.requests[seen:]))

    for text in ("ONE", "ROUGH", "TWO"):
        fleet.ticket(fleet.add(text, lane="new"), state="merged")
    facts = record()
    assert [facts[name] for name in ("tickets", "first_time", "rounds", "streak", "proven")] == [3, 2, 1.3, 1, False]
    assert facts["cost_usd"] == pytest.approx(fleet.call("fleet.status")["cost_usd"] / 3)
    said = turn_of_a_chief()
    assert "has not had its passes yet" in said
    assert "- new (" not in said
    assert "1 of the 2 passes" in machine.jarvis("shift", "check", "--lane", "new", check=False).stdout

    fleet.ticket(fleet.add("THREE", lane="new"), state="merged")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert "Record: 3 of 4 tickets passed first time, 4 merged" in turn_of_a_chief()
    assert record()["tickets"] == 5

    settings = json.loads(machine.state.settings.read_text())
    settings["runs"]["lanes"]["new"]["model"] = "sonnet"
    machine.state.settings.write_text(json.dumps(settings))
    assert (record()["tickets"], record()["proven"]) == (0, False)
    assert "needs 2 in a row" in machine.jarvis("fleet", "lanes").stdout
