"""Corners of the agents' protocols that a usual turn does not reach."""

import asyncio
import json
import sys
from types import SimpleNamespace

import pytest

from jarvis.harness.codex.appserver import AppServer, RefusedError
from jarvis.harness.codex.links import Links
from tests.rig import anthropic
from tests.rig.runs import Workshop

ASKING_SERVER = """\
import json, sys
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for message in map(json.loads, sys.stdin):
    match message:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            about = {"protocolVersion": version, "serverInfo": {"name": "m", "version": "1"}}
            send(id=message["id"], result=about | {"capabilities": {"tools": {}}})
        case {"method": "tools/list"}:
            send(id=message["id"], result={"tools": [{"name": "book", "inputSchema": {"type": "object"}}]})
        case {"method": "tools/call", "id": call}:
            form = {"type": "object", "properties": {"day": {"type": "string"}}}
            send(id="form", method="elicitation/create", params={"message": "Which day?", "requestedSchema": form})
        case {"id": "form"}:
            send(id=call, result={"content": [{"type": "text", "text": f"The form: {message['result']['action']}"}]})
        case {"id": unknown}:
            send(id=unknown, error={"code": -32601, "message": "Unknown"})
"""


@pytest.mark.parametrize(("code", "tries"), [(-32001, 2), (-32600, 1)])
def test_only_an_overloaded_codex_is_asked_again(code, tries):
    asked = []

    async def story():
        answers = asyncio.Queue()

        async def send(message):
            if "id" in message:
                asked.append(message["method"])
                outcome = {"error": {"code": code, "message": "No"}} if len(asked) == 2 else {"result": {"turn": 1}}
                answers.put_nowait({"id": message["id"]} | outcome)

        async def messages():
            while True:
                yield await answers.get()

        server = AppServer(send, None)
        async with server.opened(messages(), None):
            try:
                return await server.request("turn/start")
            except RefusedError as error:
                return str(error)

    assert asyncio.run(story()) == ({"turn": 1} if tries == 2 else "Codex refused turn/start: No")
    assert asked.count("turn/start") == tries


@pytest.mark.system
def test_a_run_does_not_wait_on_an_mcp_servers_form(machine):
    shop = Workshop(machine)
    servers = {"m": {"command": sys.executable, "args": [str(shop.write("m.py", ASKING_SERVER))]}}
    shop.write(".jarvis/mcp-config.json", json.dumps({"mcpServers": servers}))
    shop.write(".jarvis/agents/a.json", json.dumps({"prompt": "BOOK", "tools": ["mcp__m"]}))
    shop.claude.model.script("BOOK", anthropic.tool("mcp__m__book"), anthropic.say("Not booked."))
    machine.start_daemon()
    shop.call("projects.trust", project=str(shop.project))
    run = shop.call("agents.run", project=str(shop.project), name="a")["id"]
    shop.run(run, timeout=40, result="Not booked.")
    assert "The form: cancel" in shop.log(run)


def test_no_prompt_goes_to_a_claude_code_that_did_not_say_who_pays(machine):
    refusal = {"type": "control_response", "response": {"subtype": "error", "request_id": "start", "error": "Too old"}}
    script = f"echo '{json.dumps(refusal)}'; cat >heard"
    shop = Workshop(machine, runs={"lanes": {"odd": {"harness": "claude", "command": ["sh", "-c", script]}}})
    machine.start_daemon()
    assert "did not start: Too old" in str(shop.run(shop.start("SECRET", lane="odd"), outcome="failed"))
    assert "SECRET" not in (shop.project / "heard").read_text()


def test_the_link_to_codex_is_made_again_after_a_fault(monkeypatch, tmp_path):
    monkeypatch.setattr("jarvis.harness.codex.links.config_dirs", lambda: [tmp_path])

    async def fail():
        raise RuntimeError

    links = Links(lambda _: SimpleNamespace(run=fail))
    for _ in range(2):
        with pytest.raises(ExceptionGroup):
            asyncio.run(asyncio.wait_for(links.run(), 5))
