"""What a lane says of itself: its class, its context window and its peak hours."""

import json

import pytest

from tests.rig import anthropic
from tests.rig.fleet import Fleet, prompt_of
from tests.rig.lanes import hours_from
from tests.rig.waiting import stays, until

pytestmark = pytest.mark.system


def test_a_chief_picks_by_class_window_and_peak_and_gives_a_critic_no_ticket(machine):
    lanes = {
        "small": {"harness": "claude", "class": "bulk", "context_window": 128_000, "peak_hours": hours_from(-1, 1)},
        "strict": {"harness": "claude", "class": "critic"},
    }
    fleet = Fleet(machine, {"check": "true"}, runs={"lanes": lanes})
    fleet.claude.model.script("You are the chief", anthropic.tool("mcp__jarvis__fleet_add", text="ONE", lane="strict"))
    machine.start_daemon()
    assert ["bulk", "128,000"] in [line.split()[-2:] for line in machine.jarvis("runs", "lanes").stdout.splitlines()]
    machine.jarvis("chief", "Go")
    until(lambda: len(fleet.claude.model.requests) > 1, timeout=90)
    said = prompt_of(fleet.claude.model.requests[1])
    assert "- small (claude, for many small, mechanical changes, holds 128,000 tokens)" in said
    assert "The lane small uses its quota faster in its peak hours" in said
    assert ("- strict" in said, "A chief may pick these lanes" in said, fleet.tickets()) == (False, True, {})


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_the_harness_is_told_the_window_of_the_lanes_own_model(machine, harness):
    heard = machine.root / "heard"
    lane = {"harness": harness, "model": "home-made", "context_window": 64_000}
    wrapper = {"command": ["sh", "-c", f'claude "$@" | tee {heard}', "sh"]}
    fleet = Fleet(machine, runs={"lanes": {"own": lane | (wrapper if harness == "claude" else {"billing": "api"})}})
    machine.start_daemon()

    def window_of(*options):
        machine.jarvis("run", "Hello", "--lane", "own", *options)
        if harness == "claude":
            until(lambda: "contextWindow" in heard.read_text())
            results = (json.loads(line) for line in heard.read_text().splitlines() if "contextWindow" in line)
            return max(each["contextWindow"] for each in next(results)["modelUsage"].values())
        lines = max(fleet.codex.home.rglob("rollout-*.jsonl"), key=lambda path: path.stat().st_mtime).read_text()
        return int(lines.rpartition('"model_context_window":')[2][:9].split(",")[0].rstrip("}"))

    assert 60_000 < window_of() <= 64_000  # Codex keeps a little back
    assert window_of("--model", "another") > 100_000


def test_the_fleet_waits_out_a_peak_that_a_lane_avoids_or_takes_a_shifts_other_lane(machine):
    lane = {"harness": "claude", "peak_hours": hours_from(-1, 1), "avoid_peak": True}
    fleet = Fleet(machine, {"check": "true"}, runs={"lanes": {"dear": lane, "vague": lane | {"peak_hours": None}}})
    for name in ("ONE", "TWO"):
        fleet.worker(name, f"touch {name.lower()}")
    machine.start_daemon()
    assert "Give it peak_hours" in machine.refused("fleet", "add", "ONE", "--lane", "vague")
    first = fleet.add("ONE", lane="dear")
    fleet.ticket(first, jobs=0, reason="The lane dear starts no run in its peak hours")
    assert "waits. The lane dear starts no run" in machine.jarvis("chief", "Go", "--lane", "dear").stdout
    assert "peak hours" in machine.jarvis("chief", "--list").stdout
    stays(lambda: not fleet.claude.model.requests)
    machine.jarvis("run", "Hello", "--lane", "dear")
    machine.jarvis("settings", "runs.lanes", json.dumps({"dear": lane | {"peak_hours": hours_from(2, 3)}}))
    fleet.ticket(first, state="merged", lane="dear", round=1)
    until(lambda: "peak hours" not in machine.jarvis("chief", "--list").stdout)

    machine.jarvis("settings", "runs.lanes", json.dumps({"dear": lane}))
    second = fleet.add("TWO", lane="dear")
    fleet.ticket(second, jobs=0, reason="peak hours")
    machine.jarvis("shift", "--lane", "claude")
    fleet.ticket(second, state="merged", lane="claude")
