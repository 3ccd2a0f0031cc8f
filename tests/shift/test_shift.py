import dataclasses
import re
import threading
import time

import pytest

from tests.rig import anthropic, openai
from tests.rig.elsewhere import follow_box
from tests.rig.fleet import Yard, prompt_of, verdict
from tests.rig.github import GitHub
from tests.rig.waiting import stays, until

pytestmark = pytest.mark.system


def confirm_the_lesson(request):
    [name] = re.findall(r'\\"id\\": \\"(\w+)\\", \\"lesson', prompt_of(request))
    return anthropic.tool("StructuredOutput", marks=[{"id": name, "finding": "confirmed", "reason": "It shows."}])


def test_a_short_shift_from_preflight_to_report(machine):
    yard = Yard(machine, {"check": "! test -e broken"}, fleet={"cap": 1})
    model, resets_at = yard.claude.model, int(time.time()) + 7200
    model.headers = anthropic.limit_headers(resets_at, 0.2)
    yard.worker("MERGE", "echo rough > a", "echo polished > a")
    yard.rule = lambda prompt, _: verdict("no_go", "Rough *work*.") if "+rough" in prompt else verdict("go")
    model.script("You audit the lessons", confirm_the_lesson)
    yard.worker("DESIGN", anthropic.tool("mcp__jarvis__fleet_ask", text="Tabs or <b>spaces?", about="design"))
    yard.worker("IDLE", anthropic.tool("mcp__jarvis__fleet_ask", text="May I go on?"))
    near_the_cap = dataclasses.replace(
        anthropic.shell("touch half; sleep 5"), headers=anthropic.limit_headers(resets_at, 0.7)
    )
    model.script("LONG", lambda _: setattr(model, "headers", {}) or near_the_cap, anthropic.shell("sleep 60"))
    model.script("Answer with your handover", anthropic.say("HANDOVER: half is done."))
    yard.codex.model.script("LONG", openai.sandboxed("touch whole"), openai.say("Done."))
    yard.commit({"broken": ""})
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    merge, design, idle = (yard.add(text, None) for text in ("MERGE", "DESIGN", "IDLE"))
    never = yard.add("NEVER", None, after=[design])

    refused = machine.jarvis("shift", "--reserve", "30%", "--lane", "codex", check=False)
    assert refused.returncode
    assert "main of project fails `! test -e broken`" in refused.stdout
    assert "bills an API key, and the shift has no budget" in refused.stdout
    assert not model.requests
    yard.git("rm", "-q", "broken")
    yard.commit({})
    assert "The shift is on" in machine.jarvis("shift", "--reserve", "30%", "--lane", "codex", "--budget", "5").stdout
    yard.ticket(merge, state="merged")
    yard.ticket(idle, state="parked", reason="May I go on?")
    until(lambda: [each["state"] for each in machine.json("lessons")] == ["adopted"], timeout=90)
    machine.stop_daemon(kill=True)
    machine.start_daemon()

    yard.ticket(yard.add("LONG", None), state="merged", lane="codex", round=1, files=["half", "whole"])
    moved = prompt_of(yard.codex.model.requests[0])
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
        part in sections[1] for part in (yard.tickets()[merge]["commit"][:10], "passed ! test", "approved by claude")
    )
    assert "five-hour window: 30% left" in sections[4]
    assert "It is done." not in report
    assert yard.call("fleet.status")["stopped"]
    assert yard.tickets()[never]["jobs"] == 0

    [lesson] = machine.json("lessons")
    machine.jarvis("shift", "--budget", "5", "--lane", "codex")
    machine.jarvis("fleet", "stop")
    machine.jarvis("lessons", "supersede", lesson["id"], "Polish first.")
    assert [each["state"] for each in machine.json("lessons")] == ["superseded", "proposed"]

    machine.jarvis("fleet", "answer", idle, "Yes, go on.")  # the shift set it aside, and its question still stands
    assert yard.tickets()[idle]["state"] == "queued"


def test_no_run_starts_after_the_stop_time_even_one_that_was_being_set_up(machine):
    yard = Yard(machine, {"setup": "sleep 12"})
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    name = yard.add("LATE")
    machine.jarvis("shift", "--until", "10s")
    until(lambda: machine.json("shift")["state"] == "over", timeout=60)
    assert machine.json("shift")["reason"] == "The stop time has come."
    assert yard.tickets()[name]["state"] == "queued"
    assert yard.call("runs.list") == []


def test_initiative_ships_a_finished_session_and_timers_fire_once(machine):
    yard = Yard(machine, {"check": "test -e made", "target": "main"})
    yard.git("checkout", "-qb", "feature")
    yard.claude.model.script("FINISH", anthropic.say("Finished.", gate := threading.Event()))
    yard.claude.model.script("The worker's summary", anthropic.say("Taken up."))
    machine.watch()
    yard.claude.open("FINISH")
    machine.jarvis("shift", "--initiative")
    yard.commit({"made": ""})
    gate.set()
    [name] = until(yard.tickets)
    yard.ticket(name, state="merged", commit=yard.git("rev-parse", "feature"))
    assert [run["kind"] for run in yard.call("runs.list")] == ["judge"]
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
    until(lambda: "WAKE UP" in yard.claude.model.user_texts())
    yard.run(yard.call("runs.list")[0]["id"], result="Taken up.")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert sorted(each["state"] for each in machine.json("arm")) == ["cancelled", "fired", "fired"]
    assert "NOT THIS" not in yard.claude.model.user_texts()


def test_initiative_ships_nothing_for_a_session_on_another_machine(machine):
    yard = Yard(machine, {"check": "true", "target": "main"})
    yard.git("checkout", "-qb", "feature")
    yard.commit({"unfinished": ""})
    machine.start_daemon()
    machine.jarvis("shift", "--initiative")
    follow_box(machine, {"id": "far", "status": "done"})
    stays(lambda: not yard.tickets())


def test_a_stop_during_the_preflight_holds(machine):
    yard = Yard(machine, {"check": "touch begun; until test -e go; do sleep 0.1; done"})
    machine.start_daemon()
    assert "budget" in machine.refused("shift", "--budget", "0")
    assert "Limits go with" in machine.refused("shift", "stop", "--until", "2h")
    assert "is for a session" in machine.refused("arm", "README", "--at", "2h", "--message", "Lost")
    machine.jarvis("fleet", "stop")
    yard.add("WORK", None)
    yard.call("shift.start")
    [begun] = until(lambda: list(machine.state.root.glob("workspaces/*/check-*/tree/*/begun")), timeout=60)
    machine.jarvis("fleet", "stop")
    begun.with_name("go").touch()
    until(lambda: machine.json("shift")["state"] == "refused")
    assert yard.call("fleet.status")["stopped"]


def test_initiative_comments_on_an_issue_and_leaves_cancelled_work_and_a_timer_reopens_a_session(machine):
    yard = Yard(machine, {"check": "true", "target": "main"})
    hub = GitHub(machine, yard.git)
    hub.issues += [{"number": 7, "title": "ISSUE", "body": None, "labels": ["fleet"]}]
    yard.worker("ISSUE", "touch one")
    yard.git("checkout", "-qb", "feature")
    yard.commit({"unwanted": ""})
    machine.watch()
    machine.jarvis("fleet", "stop")
    machine.jarvis("fleet", "cancel", machine.jarvis("fleet", "ship").stdout.strip())
    machine.jarvis("shift", "--initiative")
    terminal = yard.claude.open("FINISH")
    session = machine.session(status="done")["id"]
    [ticket] = machine.json("fleet", "add-issues", "--label", "fleet")
    merged = yard.ticket(ticket["id"], state="merged")
    assert until(lambda: hub.comments) == [(7, f"Merged into main as {merged['merged_as']}.")]
    assert len(yard.tickets()) == 2

    terminal.submit("/exit")
    machine.session(session, status="ended")
    machine.jarvis("arm", session, "--at", "1s", "--message", "WAKE UP")
    woken = until(
        lambda: [each for each in map(prompt_of, yard.claude.model.requests) if "WAKE UP" in each], timeout=90
    )
    assert "FINISH" in woken[0]


def test_a_model_with_no_price_does_not_run_on_outside_the_budget(machine):
    lanes = {"odd": {"harness": "codex", "billing": "api", "model": "homegrown"}}
    yard = Yard(machine, {"check": "true"}, fleet={"cap": 1}, runs={"lanes": lanes})
    yard.codex.model.script("WORK", openai.sandboxed("touch made"), openai.say("Done."))
    machine.start_daemon()
    machine.jarvis("fleet", "stop")
    first, second = (yard.add("WORK", lane="odd") for _ in range(2))
    assert "homegrown, which has no known price" in machine.jarvis("shift", "--budget", "5").stdout
    assert yard.ticket(first, job=None, reason="the budget cannot count it")["unpriced"]
    assert yard.ticket(second, reason="the budget cannot count it")["jobs"] == 0
    assert "1 with no price" in machine.jarvis("shift").stdout
    assert "At least $0.00 of $5 at API prices, for 1 run, 1 of them" in machine.jarvis("fleet", "report").stdout
