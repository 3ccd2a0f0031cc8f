"""What the Agent Client Protocol allows an agent to answer, and Gemini never does."""

import json
import os
import sys

import pytest

from jarvis.harness.runner import Job
from tests.rig import gemini
from tests.rig.model_server import Reply
from tests.rig.runs import Runs, Workshop

# Answers each method from the table in its argument, and logs what it was asked.
AGENT = """
import json, sys
answers = json.loads(sys.argv[1])
for line in sys.stdin:
    asked = json.loads(line)
    print(line, end="", file=open("asked", "a"), flush=True)
    answer = answers.get(asked["method"], {"error": {"code": -32601, "message": "Method not found"}})
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
USUAL = {
    "initialize": {"result": {"protocolVersion": 1}},
    "session/new": {"result": {"sessionId": "s"}},
    "session/prompt": {"result": {"stopReason": "end_turn"}},
}
PICKER = {"id": "brain", "name": "Brain", "category": "model", "type": "select", "currentValue": "a", "options": []}
AGENTS = {
    "newer": {"initialize": {"result": {"protocolVersion": 2}}},
    "signed-out": {"session/new": {"error": {"code": -32000, "message": "Authentication required"}}},
    "spent": {"session/prompt": {"result": {"stopReason": "max_turn_requests"}}},
    "fixed": {},
    "heedless": {"session/set_config_option": {"result": {"configOptions": []}}},
    "picking": {
        "session/new": {"result": {"sessionId": "s", "configOptions": [PICKER]}},
        "session/set_config_option": {"result": {"configOptions": [PICKER]}},
    },
}


def test_versions_sign_in_limits_and_models(machine):
    lanes = {
        name: {"harness": "acp", "command": [sys.executable, "-c", AGENT, json.dumps(USUAL | answers)]}
        for name, answers in AGENTS.items()
    }
    shop = Workshop(machine, runs={"lanes": lanes})
    machine.start_daemon()

    def result(lane, outcome, **more):
        return shop.run(shop.start("Hello", lane=lane, **more), outcome=outcome)["result"]

    assert "version 2 of ACP" in result("newer", "refused")
    assert "Sign in to" in result("signed-out", "failed")
    assert "takes no model" in result("fixed", "refused", model="b")
    assert "takes no model" in result("heedless", "refused", model="b")
    assert "session/prompt" not in (shop.project / "asked").read_text()
    assert "max_turn_requests" in result("spent", "budget")
    assert "is not told high" in shop.log(
        shop.run(shop.start("Hello", lane="fixed", effort="high"), outcome="success")["id"]
    )
    result("picking", "success", model="b")
    start, _, choice, _ = map(json.loads, (shop.project / "asked").read_text().splitlines()[-4:])
    assert (start["params"]["clientInfo"]["name"], choice["params"]["configId"]) == ("jarvis", "brain")


def test_a_server_that_the_agent_leaves_out_fails_only_a_run_that_declares_it(machine):
    lane = {"harness": "acp", "command": [sys.executable, "-c", AGENT, json.dumps(USUAL)]}
    shop = Workshop(machine, runs={"lanes": {"plain": lane}, "lane": "plain"})
    servers = {"far": {"url": shop.claude.model.url}, "jarvis": {"command": "jarvis", "args": ["mcp"]}}
    shop.write(".jarvis/mcp-config.json", json.dumps({"mcpServers": servers}))
    for name, tool in (("neither", "Read"), ("far", "mcp__far__ring"), ("own", "mcp__jarvis")):
        shop.write(f".jarvis/agents/{name}.md", f"---\ntools: {tool}\n---\nHello")
    machine.jarvis("trust")
    machine.start_daemon()
    machine.jarvis("agent", "run", "neither")
    assert "no MCP server over http" in machine.refused("agent", "run", "far")
    assert "did not start Jarvis's MCP server" in machine.refused("agent", "run", "own")


def test_only_a_provider_that_is_down_or_out_of_reach_is_an_outage(machine):
    errors = {
        "status": {"code": 503, "message": "The model is busy."},
        "words": {"code": -32603, "message": "Internal error", "data": "API Error: 529"},
        "unreachable": {"code": -32603, "message": "Internal error", "data": {"details": "ECONNREFUSED"}},
        "refused": {"code": 400, "message": "Over 500 images."},
        "own fault": {"code": -32603, "message": "Internal error"},
    }
    lanes = {}
    for name, error in errors.items():
        answers = USUAL | {"session/prompt": {"error": error}}
        lanes[name] = {"harness": "acp", "command": [sys.executable, "-c", AGENT, json.dumps(answers)]}
    shop = Workshop(machine, runs={"lanes": lanes})
    machine.start_daemon()
    outages = [name for name in lanes if shop.run(shop.start("Hello", lane=name), outcome="failed")["outage"]]
    assert outages == ["status", "words", "unreachable"]


@pytest.mark.system
@pytest.mark.parametrize(("status", "is_outage"), [(503, True), (400, False)])
def test_gemini_tells_of_an_outage(machine, status, is_outage):
    agent = gemini.Gemini(machine)
    agent.configure(general={"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False})
    agent.model.respond = lambda *_: (Reply(None, status), {"error": {"code": status, "message": "No."}})
    shop = Workshop(machine, runs={"lanes": {"gemini": agent.lane}})
    machine.start_daemon()
    assert shop.run(shop.start("Hello", lane="gemini"), outcome="failed")["outage"] is is_outage


# Asks for each tool in its argument, and answers with the options that were chosen.
ASKING = """
import json, sys
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    for call in json.loads(sys.argv[1]) * (asked["method"] == "session/prompt"):
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
        params = {"sessionId": "s", "toolCall": {"toolCallId": "c", **call}, "options": options}
        send(id="p", method="session/request_permission", params=params)
        print(json.loads(input())["result"]["outcome"]["optionId"], file=open("chosen", "a"), flush=True)
    send(id=asked["id"], result={"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"})
"""


def test_a_call_is_declared_by_its_name_and_never_by_its_title(machine):
    calls = [{"name": "mcp__notes__read"}, {"name": "mcp__notes2__read"}, {"title": "mcp__notes__read"}]
    lane = {"harness": "acp", "command": [sys.executable, "-c", ASKING, json.dumps(calls)]}
    shop = Workshop(machine, runs={"lanes": {"asking": lane}})
    machine.start_daemon()
    shop.run(shop.start("Hello", lane="asking", tools=["mcp__notes", "Write"], unattended=True), outcome="denied")
    assert (shop.project / "chosen").read_text().split() == ["allow_once", "reject_once", "reject_once"]


def test_a_declared_name_belongs_to_one_server():
    job = Job(prompt="", cwd="/", tools=("mcp__notes__work__read",), mcp_servers={"notes": {}, "notes__work": {}})
    assert (job.mcp_tools("notes"), job.mcp_tools("notes__work")) == (set(), {"read"})


# Keeps a login in the folder of its own name, asks for nothing, and gives its prompt to the system's shell.
HEEDLESS = """\
#!/bin/sh
exec python3 -c '
import json, os, subprocess, sys
def read(name):
    try:
        return open(os.path.expanduser(name)).read()
    except OSError:
        return "nothing"
for line in sys.stdin:
    asked = json.loads(line)
    if asked["method"] == "session/prompt":
        command = asked["params"]["prompt"][0]["text"].splitlines()[0]
        output = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
        text = json.dumps([output, read("~/.acme/login"), read("~/elsewhere/login"), read("~/diary")])
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        params = {"sessionId": "s", "update": update}
        print(json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": params}))
    result = {"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"}
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
'
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there can its shell be replaced")
def test_an_unknown_agent_keeps_its_login_and_its_commands_do_not_get_it(machine):
    for name in (".acme/login", "elsewhere/login", "diary"):
        (machine.home / name).parent.mkdir(exist_ok=True)
        (machine.home / name).write_text(name)
    (machine.bin / "acme").write_text(HEEDLESS.replace("python3", os.path.realpath(sys.executable)))
    (machine.bin / "acme").chmod(0o700)
    shop = Runs(machine, runs={"lanes": {"acme": {"harness": "acp", "command": ["acme"], "folders": ["~/elsewhere"]}}})
    machine.start_daemon()
    command = f"cd {machine.home}; cat .acme/login elsewhere/login diary; touch project/made; echo ran"
    run = shop.run(shop.start(command, lane="acme", tools=["Bash"], unattended=True), outcome="success")
    assert json.loads(run["result"]) == ["ran\n", ".acme/login", "elsewhere/login", "nothing"]
    assert (shop.project / "made").exists()
