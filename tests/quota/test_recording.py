"""Who may add a reading to the ledger."""

import json
import time

import pytest

from tests.rig.runs import Workshop

LANES = {"glm": {"harness": "claude", "bank": "glm"}}


def stream(share):
    info = {"rateLimitType": "five_hour", "utilization": share, "resetsAt": int(time.time()) + 3600}
    return f'{{"type": "system"}}\n{json.dumps({"rate_limit_info": info})}\n' * 2


def used(machine):
    return {(each["harness"], each["account"]): each["used_percent"] for each in machine.json("quota")}


@pytest.mark.system
def test_the_user_records_a_stream_and_an_agent_only_passes_it_on(machine):
    script = "jarvis quota --record <given >passed 2>said; jarvis quota --record --bank glm <given"
    shop = Workshop(machine, runs={"lanes": LANES | {"sly": {"harness": "claude", "command": ["sh", "-c", script]}}})
    given = shop.write("given", stream(0.01))
    machine.start_daemon()
    second = {"CLAUDE_CONFIG_DIR": str(machine.home / "second")}
    for options, env in (((), None), (("--bank", "glm"), None), ((), second)):
        done = machine.jarvis("quota", "--record", *options, stdin=(lines := stream(0.9)), env=env)
        assert (done.stdout, done.stderr) == (lines, "")
    recorded = {("claude", "~/.claude"): 90, ("glm", "bank"): 90, ("claude", "~/second"): 90}
    assert used(machine) == recorded

    shop.run(shop.start("Hello", lane="sly"), status="finished")
    assert used(machine) == recorded
    assert (machine.project / "passed").read_text() == given.read_text()
    assert (machine.project / "said").read_text().count("may only read") == 1
    assert "quota.relay" in machine.jarvis("audit").stdout


@pytest.mark.system
def test_a_run_that_outlives_the_daemon_records_nothing(machine):
    Workshop(machine, runs={"lanes": LANES})
    in_run, lines = {"JARVIS_RUN": "abcd1234"}, stream(0.5)
    done = machine.jarvis("quota", "--record", stdin=lines, env=in_run)
    assert (done.stdout, "inside a run" in done.stderr) == (lines, True)
    assert "inside a run" in machine.refused("quota", "--bank", "glm", "--used", "0", env=in_run)
    assert used(machine) == {}
    machine.jarvis("quota", "--record", stdin=lines)
    assert used(machine) == {("claude", "~/.claude"): 50}
