import json
import os
import sys
import threading
import time

import pytest

from jarvis.core.journal import Journal
from jarvis.runs.agents.triggers import TriggerState
from tests.rig import anthropic
from tests.rig.waiting import stays, until

MCP_SERVER = """\
import json, sys
about = {"name": "m", "version": "1"}
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [{"name": "weather", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "Sleet"}]},
    }.get(asked["method"], {})
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def test_an_agent_runs_once_its_project_is_trusted(machine, shop):
    agent = {"name": "Morning Brief", "description": "Sums up", "prompt": "BRIEF {{town}}", "tools": ["mcp__m"]}
    shop.write(".jarvis/agents/brief.json", json.dumps(agent | {"parameters": {"--model": "claude-haiku-4-5"}}))
    shop.write(".jarvis/agents/broken.json", "{")
    servers = {"m": {"command": sys.executable, "args": [str(shop.write("m.py", MCP_SERVER))]}}
    shop.write(".jarvis/mcp-config.json", "\ufeff" + json.dumps({"mcpServers": servers}))
    stale = shop.write(".jarvis/agent-logs/Old/2020-01-01T00-00-00-000Z.jsonl", "")
    os.utime(stale, (0, 0))
    shop.claude.model.script("BRIEF Oslo", anthropic.tool("mcp__m__weather"), anthropic.say("Take a coat."))

    listed = machine.jarvis("agent", "list", "--json", cwd=shop.project / ".jarvis")
    assert [(each["name"], each["description"]) for each in json.loads(listed.stdout)] == [("Morning Brief", "Sums up")]
    assert "broken.json, line 1" in listed.stderr
    assert "jarvis trust" in machine.refused("agent", "run", "Morning Brief")
    machine.jarvis("trust")
    assert machine.jarvis("agent", "run", "morning brief", "town=Oslo").stdout == "Take a coat.\n"

    assert shop.claude.model.requests[0]["model"] == "claude-haiku-4-5"
    [log] = (shop.project / ".jarvis" / "agent-logs").glob("*/*.jsonl")
    assert log.parent.name == "Morning Brief"
    assert "Sleet" in log.read_text()
    assert "agent-logs" not in machine.run("git", "status", "--porcelain", "-uall").stdout
    assert "Take a coat." in machine.jarvis("runs", "log", machine.json("runs")[0]["id"]).stdout


def test_tasks_run_by_priority_and_only_successes_are_ticked(machine, shop):
    head = "---\r\ntools: Write\r\n---\r\n"
    tasks = [
        "- [ ] [LOW] THIRD\r\n",
        "- [ ] SECOND\r\n  ```agent-parameters\r\n  check: exit 1\r\n  ```\r\n",
        "- [ ] [HIGH] FIRST\r\n",
    ]
    path = shop.write(".jarvis/todos/a.md", head + "".join(tasks))
    write = anthropic.tool("Write", file_path=str(shop.project / "made"), content="x")
    shop.claude.model.script("FIRST", write, anthropic.say("Done.", gate := threading.Event()))
    machine.jarvis("trust")
    machine.start_daemon()

    machine.jarvis("todo", "run", "--all", "--detach")
    until((shop.project / "made").exists, timeout=90)
    path.write_bytes((head + "".join(reversed(tasks))).encode())
    machine.stop_daemon(kill=True)
    gate.set()
    machine.start_daemon()
    until(lambda: not shop.call("todos.queue", project=str(shop.project))["running"], timeout=90)

    outcomes = [(run["name"], run["outcome"]) for run in reversed(machine.json("runs"))]
    assert outcomes == [("FIRST", "success"), ("SECOND", "failed"), ("THIRD", "success")]
    assert path.read_bytes() == (head + "".join(reversed(tasks))).replace("[ ] [", "[x] [").encode()
    first, second, _ = machine.json("todo", "list")
    assert len(list((shop.project / ".jarvis" / "todo-logs").glob(f"*_{first['id']}.jsonl"))) == 1
    assert "already done" in machine.refused("todo", "run", first["id"])
    assert "exited with 1" in machine.refused("todo", "run", second["id"])


def test_an_agent_follows_real_changes_but_not_its_own(machine, shop):
    file = shop.write(".jarvis/agents/notes.md", "---\ntools: Write\non_change: Hourly\n---\nNOTES")
    source = shop.write("main.py", "one")
    shop.write(".gitignore", "build/\n")
    shop.claude.model.script("NOTES", anthropic.tool("Write", file_path=str(shop.project / "NOTES.md"), content="x"))
    machine.jarvis("trust")
    machine.start_daemon()
    assert machine.json("agent", "status")[0]["changes"]["count"] == 0

    source.write_text("one")
    shop.write("build/out", "x")
    assert machine.json("agent", "status")[0]["changes"]["count"] == 0
    source.write_text("two")
    [run] = until(lambda: shop.call("runs.list"))
    shop.run(run["id"], outcome="success", trigger="change")
    assert (shop.project / "NOTES.md").exists()

    def settled():
        return not _memories(machine)[str(file)].unsettled

    until(settled)
    source.write_text("three")
    [status] = machine.json("agent", "status")
    assert status["changes"]["files"] == ["main.py"]
    assert status["not_before"] == run["started_at"] + 3600
    assert len(shop.call("runs.list")) == 1


def test_a_schedule_catches_up_once(machine, shop):
    hour = (time.localtime().tm_hour + 12) % 24
    file = shop.write(".jarvis/agents/daily.md", f"---\nschedule: 0 {hour} * * *\n---\nHello")
    machine.jarvis("trust")
    journal = Journal(machine.state.database)
    journal.put("trigger", str(file), TriggerState(schedule=f"0 {hour} * * *", scheduled_at=time.time() - 5 * 86400))
    journal.close()
    machine.start_daemon()

    [run] = until(lambda: shop.call("runs.list"))
    shop.run(run["id"], outcome="success", trigger="schedule")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert 0 < machine.json("agent", "status")[0]["next_at"] - time.time() < 86400
    stays(lambda: len(shop.call("runs.list")) == 1, 0.5)


def _memories(machine):
    journal = Journal(machine.state.database)
    found = journal.load("trigger", TriggerState)
    journal.close()
    return found


@pytest.mark.system
def test_the_task_of_a_killed_agent_is_not_ticked(machine, shop):
    path = shop.write(".jarvis/todos/a.md", "- [ ] ASK\n")
    shop.claude.model.script("ASK", anthropic.shell("touch made"))
    machine.jarvis("trust")
    machine.start_daemon()
    machine.jarvis("todo", "run", "--all", "--detach")
    item, [run] = machine.item(kind="permission", timeout=90), machine.json("runs")
    next(each for each in shop.processes(run["id"]) if each.name() == "claude").kill()
    assert shop.run(run["id"], status="finished")["outcome"] != "success"
    assert "no longer open" in machine.refused("approve", item["id"])
    assert path.read_text() == "- [ ] ASK\n"
