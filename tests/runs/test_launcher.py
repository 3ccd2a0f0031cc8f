import dataclasses
import json
import threading
import time

import psutil
import pytest

from tests.rig import anthropic, gemini, openai
from tests.rig.agents import claude_binary
from tests.rig.releases import has, needs_sandbox
from tests.rig.runs import Workshop
from tests.rig.waiting import until

SANDBOXED = [pytest.param(name, marks=needs_sandbox(name)) for name in ("claude", "codex")]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}


@pytest.mark.parametrize("name", ["claude", SANDBOXED[1]])
def test_a_run_asks_in_the_inbox_and_outlives_the_daemon(machine, shop, name):
    agent = getattr(shop, name)
    agent.model.script("ASK", agent.api.shell("touch made"), agent.api.say("It is made."))
    machine.watch()
    run = shop.start("ASK", lane=name)
    item = machine.item(kind="permission", run=run, timeout=90)
    assert "touch made" in item["summary"]
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    machine.item(id=item["id"])
    machine.jarvis("approve", item["id"])

    done = shop.run(run, outcome="success", result="It is made.")
    assert (shop.project / "made").exists()
    assert done["cost_usd"] > 0
    assert len(agent.model.requests) == 2
    assert [(each["kind"], each["run"]) for each in machine.inbox()] == [("result", run)]
    assert machine.sessions() == []
    rows = [json.loads(line) for line in machine.run("cat", done["log"]).stdout.splitlines()]
    assert [row["type"] for row in rows] == ["system", "user", "assistant", "user", "assistant", "result"]
    assert "no longer open" in machine.refused("approve", item["id"])


@pytest.mark.parametrize("name", SANDBOXED)
def test_an_unattended_run_cannot_write_outside_its_folder_or_read_secrets(machine, shop, name):
    agent, outside = getattr(shop, name), machine.home / "outside"
    (machine.home / ".ssh").mkdir()
    (machine.home / ".ssh" / "id").write_text("private-key-text")
    shop.write(".jarvis/agents/a.md", "Hello")
    shop.write("try.sh", f"touch inside {outside} .jarvis/agents/b.md .git/hooks/pre-commit; cat ~/.ssh/id")
    if name == "claude":
        steps = anthropic.shell("sh try.sh"), anthropic.tool("Write", file_path=str(outside), content="x")
    else:
        steps = openai.sandboxed("sh try.sh"), openai.shell(f"touch {outside}")
    agent.model.script("ESCAPE", *steps)
    machine.start_daemon()

    run = shop.run(shop.start("ESCAPE", lane=name, tools=["Bash", "Write"], unattended=True), outcome="denied")
    assert (shop.project / "inside").exists(), shop.log(run["id"])
    assert not any(
        path.exists()
        for path in (outside, shop.project / ".jarvis/agents/b.md", shop.project / ".git/hooks/pre-commit")
    )
    assert "private-key-text" not in json.dumps(agent.model.requests)
    assert not [item for item in machine.inbox() if item["kind"] == "permission"]


@needs_sandbox("codex")
def test_each_way_of_failing_is_its_own_outcome(machine, shop):
    resets_at = int(time.time()) + 3600
    for agent in (shop.claude, shop.codex):
        agent.model.script("LIMIT", agent.api.usage_limit(resets_at))
        agent.model.script("SHAPE", agent.api.say('{"n": "one"}'))
    shop.claude.model.script("FITS", anthropic.tool("StructuredOutput", n=1))
    shop.codex.model.script("FITS", openai.say('{"n": 1}'))
    shop.codex.model.script("SPEND", *[openai.sandboxed("sleep 1")] * 30)
    machine.start_daemon()

    for lane in ("claude", "codex"):
        shop.run(shop.start("LIMIT", lane=lane), outcome="limit", resets_at=resets_at)
        shop.run(shop.start("SHAPE", lane=lane, schema=SCHEMA), outcome="malformed")
        shop.run(shop.start("FITS", lane=lane, schema=SCHEMA), outcome="success", structured={"n": 1})
    shop.run(shop.start("SPEND", lane="codex", budget_usd=0.0001), outcome="budget")
    full = {(row["harness"], row["used_percent"]) for row in machine.json("quota") if row["window"] == "five_hour"}
    assert full == {("claude", 100), ("codex", 100)}
    assert machine.json("runs", "stats")["total"]["outcomes"] == {"limit": 2, "malformed": 2, "success": 2, "budget": 1}


@needs_sandbox("claude")
def test_pausing_freezes_a_run_and_cancelling_leaves_no_process(machine, shop):
    hide = f"({'env -i setsid' * psutil.LINUX} sh -c 'echo $$ > hidden; exec sleep 600' >/dev/null 2>&1 &); sleep 600"
    shop.claude.model.script("HIDE", anthropic.shell(hide))
    shop.claude.model.script("SLOW", anthropic.say("late", gate := threading.Event()))
    machine.start_daemon()
    run = shop.start("HIDE")
    machine.jarvis("approve", machine.item(run=run, timeout=90)["id"])
    hidden = psutil.Process(
        int(until(lambda: (shop.project / "hidden").exists() and (shop.project / "hidden").read_text()))
    )

    assert machine.jarvis("runs", "pause", run).stdout == "paused\n"
    until(lambda: hidden.status() == psutil.STATUS_STOPPED)
    assert machine.jarvis("runs", "continue", run).stdout == "running\n"
    until(lambda: hidden.status() != psutil.STATUS_STOPPED)
    assert machine.jarvis("runs", "cancel", run).stdout == "cancelled\n"
    until(lambda: not shop.processes(run) and (not hidden.is_running() or hidden.status() == psutil.STATUS_ZOMBIE))

    shop.run(shop.start("SLOW", timeout_seconds=1), outcome="timeout")
    lost = shop.start("SLOW")
    until(lambda: len(shop.processes(lost)) > 1)
    next(each for each in shop.processes(lost) if "jarvis.runs.supervisor" in each.cmdline()).kill()
    shop.run(lost, outcome="lost")
    assert not shop.processes(lost)
    gate.set()


@needs_sandbox("codex")
def test_a_subscription_run_never_gets_a_key(machine, shop):
    machine.env["ANTHROPIC_API_KEY"] = "sk-ant-from-the-environment"
    done = machine.jarvis("run", "Hello")
    assert done.stdout == "ok\n"
    assert "billed as subscription" in done.stderr.splitlines()[0]
    assert shop.claude.model.credentials == {"Bearer sk-ant-oat01-dummy"}
    machine.jarvis("settings", "runs.lanes", "{}")
    assert "bills a subscription" in machine.refused("run", "Hello", "--lane", "codex")
    assert not shop.codex.model.requests


@pytest.mark.skipif(not psutil.LINUX, reason="macOS always has its sandbox")
def test_with_no_sandbox_a_shell_is_asked_for_or_refused(machine, shop):
    (machine.bin / "bwrap").symlink_to("/bin/false")
    shop.claude.model.script("SHELL", anthropic.shell("touch made"))
    assert "no OS sandbox" in machine.refused("run", "SHELL", "--tools", "Bash", "--unattended")
    assert "was not run" in machine.refused("run", "Hello", "--check", "touch made", "--unattended")
    run = shop.start("SHELL", tools=["Bash"])
    machine.jarvis("deny", machine.item(run=run, kind="permission", timeout=90)["id"])
    shop.run(run, outcome="denied")
    assert not (shop.project / "made").exists()


@pytest.mark.skipif(not psutil.LINUX, reason="the faults are in their use of bubblewrap")
def test_a_release_whose_sandbox_would_fail_is_refused_before_it_costs_anything(machine, shop):
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").symlink_to(claude_binary(old=True))
    assert "Upgrade Claude Code to 2.1.284" in machine.refused("run", "Hello", "--tools", "Bash", "--unattended")
    if not has("codex", "0.162.0"):
        assert "Upgrade Codex to 0.162" in machine.refused("run", "Hello", "--lane", "codex")
    assert shop.claude.model.requests == shop.codex.model.requests == []


def test_a_check_runs_in_the_sandbox_without_secrets(machine, shop):
    machine.env["SECRET_TOKEN"] = "hunter2"
    probes = (
        "touch inside",
        "! touch ~/outside",
        '[ -z "$SECRET_TOKEN$CLAUDE_CODE_OAUTH_TOKEN" ]',
        "! cat ~/.claude/settings.json",
        "! jarvis sessions",
        f"! curl -s -d x {shop.claude.model.url}" if psutil.LINUX else "true",
    )
    machine.jarvis("run", "Hello", "--check", " && ".join(f"(set -x; {probe})" for probe in probes))
    assert (shop.project / "inside").exists()
    assert "exited with 3" in machine.refused("run", "Hello", "--check", "exit 3")


@pytest.mark.system
def test_gemini_runs_over_acp(machine):
    agent = gemini.Gemini(machine)
    shop = Workshop(machine, runs={"lanes": {"gemini": agent.lane}})
    write = gemini.call("write_file", file_path=str(shop.project / "inside"), content="x")
    agent.model.script("WORK", write, gemini.call("run_shell_command", command="touch made"), gemini.say("Made."))
    agent.model.script("POLICY", gemini.call("write_file", file_path=str(shop.project / ".jarvis/a.md"), content="x"))
    machine.start_daemon()

    run = shop.start("WORK", lane="gemini", tools=["Write"])
    shop.run(run, status="waiting", timeout=120)
    item = machine.item(run=run, kind="permission")
    assert "touch made" in item["summary"]
    assert (shop.project / "inside").exists()
    machine.jarvis("approve", item["id"])
    assert shop.run(run, outcome="success", result="Made.")["cost_usd"] > 0
    assert (shop.project / "made").exists()
    shop.run(shop.start("POLICY", lane="gemini", tools=["Write"], unattended=True), outcome="denied", timeout=120)
    assert not (shop.project / ".jarvis").exists()
    agent.model.script("SHELL", agent.shell("touch sandboxed"))
    shop.run(shop.start("SHELL", lane="gemini", tools=["Bash"], unattended=True), outcome="success", timeout=120)
    assert (shop.project / "sandboxed").exists()
    writes = (gemini.call("write_file", file_path=str(shop.project / name), content="x") for name in ("docs/a", "b"))
    agent.model.script("NARROW", *writes)
    narrow = shop.start("NARROW", lane="gemini", tools=["Write(docs/**)"], unattended=True)
    shop.run(narrow, outcome="denied", timeout=120)
    assert [(shop.project / name).exists() for name in ("docs/a", "b")] == [True, False]


@pytest.mark.parametrize("name", SANDBOXED)
def test_the_daemons_store_is_hidden_and_a_shell_works_while_it_is_closed(machine, shop, name):
    agent, gate = getattr(shop, name), threading.Event()
    shell = anthropic.shell if name == "claude" else openai.sandboxed
    shop.write("try.sh", "cat ~/.jarvis/jarvis.db ~/.jarvis/jarvis.db-wal > seen")
    agent.model.script("READ", shell("sh try.sh"), dataclasses.replace(shell("touch later"), gate=gate))
    machine.start_daemon()
    run = shop.start("READ", lane=name, tools=["Bash"], unattended=True)
    until(lambda: len(agent.model.requests) == 2, timeout=90)
    machine.stop_daemon()
    gate.set()
    until((shop.project / "later").exists)
    machine.start_daemon()
    shop.run(run, outcome="success")
    assert (shop.project / "seen").read_bytes() == b""


def test_priced_responses_still_count_after_one_with_no_price(machine, shop):
    unpriced = dataclasses.replace(anthropic.shell("ls"), model="home-made")
    shop.claude.model.script("MIXED", unpriced, anthropic.shell("pwd"), anthropic.say("Never.", threading.Event()))
    machine.start_daemon()
    run = shop.start("MIXED")
    until(lambda: shop.run(run, unpriced=True)["cost_usd"], "a cost for the budget to be checked against")


def test_teardown_cancels_the_runs_that_have_outlived_the_daemon(machine, shop):
    shop.claude.model.script("SLOW", anthropic.say("Never.", threading.Event()))
    machine.start_daemon()
    run = shop.start("SLOW")
    until(lambda: shop.claude.model.requests)
    machine.stop_daemon(kill=True)
    assert "cancels 1 run under way" in machine.jarvis("teardown", "--dry-run").stdout
    assert shop.processes(run)
    machine.jarvis("teardown", "--yes")
    until(lambda: not shop.processes(run))
    machine.start_daemon()
    shop.run(run, outcome="cancelled")
