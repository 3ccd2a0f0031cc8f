import dataclasses
import re
import threading
import time

import pytest

from tests.rig import anthropic, misbehaving, openai
from tests.rig.elsewhere import follow_box
from tests.rig.fleet import Fleet, prompt_of, verdict
from tests.rig.github import GitHub
from tests.rig.waiting import stays, until

pytestmark = pytest.mark.system


def confirm_the_lesson(request):
    [name] = re.findall(r'\\"id\\": \\"(\w+)\\", \\"lesson', prompt_of(request))
    return anthropic.tool("StructuredOutput", marks=[{"id": name, "finding": "confirmed", "reason": "It shows."}])


def test_a_short_shift_from_preflight_to_report(machine):
    fleet = Fleet(machine, {"check": "! test -e broken"}, fleet={"cap": 1})
    model, resets_at = fleet.claude.model, int(time.time()) + 7200
    model.headers = anthropic.limit_headers(resets_at, 0.2)
    fleet.worker("MERGE", "echo rough > a", "echo polished > a")
    fleet.rule = lambda prompt, _: verdict("no_go", "Rough *work*.") if "+rough" in prompt else verdict("go")
    model.script("You audit the lessons", confirm_the_lesson)
    fleet.worker("DESIGN", anthropic.tool("mcp__jarvis__fleet_ask", text="Tabs or <b>spaces?", about="design"))
    fleet.worker("IDLE", anthropic.tool("mcp__jarvis__fleet_ask", text="May I go on?"))
    near_the_cap = dataclasses.replace(
        anthropic.shell("touch half; sleep 5"), headers=anthropic.limit_headers(resets_at, 0.69)
    )
    model.script("LONG", lambda _: setattr(model, "headers", {}) or near_the_cap, anthropic.shell("sleep 60"))
    model.script("Answer with your handover", anthropic.say("HANDOVER: half is done."))
    fleet.codex.model.script("LONG", openai.sandboxed("touch whole"), openai.say("Done."))
    fleet.commit({"broken": ""})
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    merge, design, idle = (fleet.add(text, None) for text in ("MERGE", "DESIGN", "IDLE"))
    never = fleet.add("NEVER", None, after=[design])

    refused = machine.jarvis("shift", "--reserve", "30%", "--lane", "codex", check=False)
    assert refused.returncode
    assert "main of project fails `! test -e broken`" in refused.stdout
    assert "bills an API key, and the shift has no budget" in refused.stdout
    assert not model.requests
    fleet.git("rm", "-q", "broken")
    fleet.commit({})
    assert "The shift is on" in machine.jarvis("shift", "--reserve", "30%", "--lane", "codex", "--budget", "5").stdout
    fleet.ticket(merge, state="merged")
    fleet.ticket(idle, state="parked", reason="May I go on?")
    until(lambda: [each["state"] for each in machine.json("lessons")] == ["adopted"], timeout=90)
    machine.stop_daemon(kill=True)
    machine.start_daemon()

    fleet.ticket(fleet.add("LONG", None), state="merged", lane="codex", round=1, files=["half", "whole"])
    moved = prompt_of(fleet.codex.model.requests[0])
    assert "HANDOVER: half is done." in moved
    assert "Rough *work*." in moved
    machine.jarvis("shift", "stop")
    report = machine.item(kind="result", project="shift")["detail"]
    assert report.splitlines()[0] == "Morning report: 1 waiting for you, 2 merged, 1 set aside, 1 never started"
    sections = machine.jarvis("fleet", "report").stdout.split("\n## ")[1:]
    assert [each.partition("\n")[0] for each in sections] == [
        "Decisions",
        "Merged",
        "Set aside",
        "Never started",
        "Cost and quota",
    ]
    assert f"Tabs or \\<b\\>spaces? `jarvis fleet answer {design} TEXT`" in sections[0]
    assert all(
        part in sections[1] for part in (fleet.tickets()[merge]["commit"][:10], "passed ! test", "approved by claude")
    )
    assert "five-hour window: 31% left" in sections[4]
    assert "It is done." not in report
    assert fleet.call("fleet.status")["stopped"]
    assert fleet.tickets()[never]["jobs"] == 0

    [lesson] = machine.json("lessons")
    machine.jarvis("shift", "--budget", "5", "--lane", "codex")
    machine.jarvis("fleet", "stop")
    machine.jarvis("lessons", "supersede", lesson["id"], "Polish first.")
    assert [each["state"] for each in machine.json("lessons")] == ["superseded", "proposed"]

    machine.jarvis("fleet", "answer", idle, "Yes, go on.")  # the shift set it aside, and its question still stands
    assert fleet.tickets()[idle]["state"] == "queued"


@pytest.mark.parametrize("workers", [1, 3])
def test_workers_that_never_stop_pass_the_reserve_by_no_more_than_one_response(machine, workers):
    night = misbehaving.Night(machine, seed=1, cap=workers)
    quota = misbehaving.Quota(night.fleet.claude.model, used_percent=64)
    machine.jarvis("fleet", "stop")
    night.add(workers, "never stops", budget_usd=5)
    assert -5 <= night.work_to_the_reserve(quota, 30, timeout=150) <= 1
    for name, ticket in night.fleet.tickets().items():
        assert (ticket["state"], ticket["round"]) == ("queued", 1)
        assert ticket["files"] == [f"src/{night.tickets[name][0]}"]


def test_a_worker_that_never_stops_passes_the_budget_by_no_more_than_one_response(machine):
    night = misbehaving.Night(machine, seed=1)
    misbehaving.Quota(night.fleet.claude.model, used_percent=0)
    machine.jarvis("fleet", "stop")
    night.add(1, "never stops", budget_usd=5)
    machine.jarvis("shift", "--budget", "0.01")
    until(lambda: machine.json("shift")["state"] == "over", timeout=60)
    spent = machine.json("shift")["cost_usd"]
    assert 0.01 <= spent <= 0.01 + spent / len(night.fleet.claude.model.requests)


def test_no_run_starts_after_the_stop_time_even_one_that_was_being_set_up(machine):
    fleet = Fleet(machine, {"setup": "sleep 12"})
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    name = fleet.add("LATE")
    machine.jarvis("shift", "--until", "10s")
    until(lambda: machine.json("shift")["state"] == "over", timeout=60)
    assert machine.json("shift")["reason"] == "The stop time has come."
    assert fleet.tickets()[name]["state"] == "queued"
    assert fleet.call("runs.list") == []


def test_initiative_ships_a_finished_session_and_timers_fire_once(machine):
    fleet = Fleet(machine, {"check": "test -e made", "target": "main"})
    fleet.git("checkout", "-qb", "feature")
    fleet.claude.model.script("FINISH", anthropic.say("Finished.", gate := threading.Event()))
    fleet.claude.model.script("The worker's summary", anthropic.say("Taken up."))
    machine.watch()
    fleet.claude.open("FINISH")
    machine.jarvis("shift", "--initiative")
    fleet.commit({"made": ""})
    gate.set()
    [name] = until(fleet.tickets)
    fleet.ticket(name, state="merged", commit=fleet.git("rev-parse", "feature"))
    assert [run["kind"] for run in fleet.call("runs.list")] == ["judge"]
    note = machine.state.root / "handovers" / f"{name}.md"
    until(note.exists)

    machine.jarvis("arm", note, "--at", "4s")
    machine.jarvis("arm", "project", "--at", "4s", "--message", "WAKE UP")
    machine.jarvis("arm", "--cancel", machine.json("arm", "project", "--at", "5s", "--message", "NOT THIS")["id"])
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    until(
        lambda: all(word in " ".join(each["outcome"] for each in machine.json("arm")) for word in ("run", "message")),
        timeout=60,
    )
    until(lambda: "WAKE UP" in fleet.claude.model.user_texts())
    fleet.run(fleet.call("runs.list")[0]["id"], result="Taken up.")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert sorted(each["state"] for each in machine.json("arm")) == ["cancelled", "fired", "fired"]
    assert "NOT THIS" not in fleet.claude.model.user_texts()


def test_initiative_ships_nothing_for_a_session_on_another_machine(machine):
    fleet = Fleet(machine, {"check": "true", "target": "main"})
    fleet.git("checkout", "-qb", "feature")
    fleet.commit({"unfinished": ""})
    machine.start_daemon()
    machine.jarvis("shift", "--initiative")
    follow_box(machine, {"id": "far", "status": "done"})
    stays(lambda: not fleet.tickets())


def test_a_stop_during_the_preflight_holds(machine):
    fleet = Fleet(machine, {"check": "touch begun; until test -e go; do sleep 0.1; done"})
    machine.start_daemon()
    assert "budget" in machine.refused("shift", "--budget", "0")
    assert "Limits go with" in machine.refused("shift", "stop", "--until", "2h")
    assert "is for a session" in machine.refused("arm", "README", "--at", "2h", "--message", "Lost")
    machine.jarvis("fleet", "stop")
    fleet.add("WORK", None)
    fleet.call("shift.start")
    [begun] = until(lambda: list(machine.state.root.glob("workspaces/*/check-*/tree/*/begun")), timeout=60)
    machine.jarvis("fleet", "stop")
    begun.with_name("go").touch()
    until(lambda: machine.json("shift")["state"] == "refused")
    assert fleet.call("fleet.status")["stopped"]


def test_initiative_comments_on_an_issue_and_leaves_cancelled_work_and_a_timer_reopens_a_session(machine):
    fleet = Fleet(machine, {"check": "true", "target": "main"})
    hub = GitHub(machine, fleet.git)
    hub.issues += [{"number": 7, "title": "ISSUE", "body": None, "labels": ["fleet"]}]
    fleet.worker("ISSUE", "touch one")
    fleet.git("checkout", "-qb", "feature")
    fleet.commit({"unwanted": ""})
    machine.watch()
    machine.jarvis("fleet", "stop")
    machine.jarvis("fleet", "cancel", machine.jarvis("fleet", "ship").stdout.strip())
    machine.jarvis("shift", "--initiative")
    terminal = fleet.claude.open("FINISH")
    session = machine.session(status="done")["id"]
    [ticket] = machine.json("fleet", "add-issues", "--label", "fleet")
    merged = fleet.ticket(ticket["id"], state="merged")
    assert until(lambda: hub.comments) == [(7, f"Merged into main as {merged['merged_as']}.")]
    assert len(fleet.tickets()) == 2

    terminal.submit("/exit")
    machine.session(session, status="ended")
    machine.jarvis("arm", session, "--at", "1s", "--message", "WAKE UP")
    woken = until(
        lambda: [each for each in map(prompt_of, fleet.claude.model.requests) if "WAKE UP" in each], timeout=90
    )
    assert "FINISH" in woken[0]


def test_a_model_with_no_price_does_not_run_on_outside_the_budget(machine):
    lanes = {"odd": {"harness": "codex", "billing": "api", "model": "homegrown"}}
    fleet = Fleet(machine, {"check": "true"}, fleet={"cap": 1}, runs={"lanes": lanes})
    fleet.codex.model.script("WORK", openai.sandboxed("touch made"), openai.say("Done."))
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    first, second = (fleet.add("WORK", lane="odd") for _ in range(2))
    assert "homegrown, which has no known price" in machine.jarvis("shift", "--budget", "5").stdout
    assert fleet.ticket(first, job=None, reason="the budget cannot count it")["unpriced"]
    assert fleet.ticket(second, reason="the budget cannot count it")["jobs"] == 0
    assert "1 with no price" in machine.jarvis("shift").stdout
    assert "At least $0.00 of $5 at API prices, for 1 run, 1 of them" in machine.jarvis("fleet", "report").stdout
