"""What the Agent Client Protocol allows an agent to answer, and Gemini never does."""

import json
import sys

from tests.rig.runs import Workshop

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
    assert "session/prompt" not in (shop.project / "asked").read_text()
    assert "max_turn_requests" in result("spent", "budget")
    result("picking", "success", model="b")
    start, _, choice, _ = map(json.loads, (shop.project / "asked").read_text().splitlines()[-4:])
    assert (start["params"]["clientInfo"]["name"], choice["params"]["configId"]) == ("jarvis", "brain")
