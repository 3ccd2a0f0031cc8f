"""The brain on the real Codex and on Gemini over ACP, against scripted models."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.assistant.test_brain import JPEG, ask, pending
from tests.rig import anthropic, gemini, openai
from tests.rig.audio import Overheard
from tests.rig.runs import Workshop

pytestmark = pytest.mark.system


def waiting_request(machine, shop):
    shop.claude.model.script("MAKE", anthropic.shell("touch made"), anthropic.say("Made."))
    return machine.item(run=(run := shop.start("MAKE")), kind="permission", timeout=90)["id"], run


@pytest.mark.parametrize("lane", ["codex", "gemini"])
def test_it_reads_looks_and_only_proposes(machine, lane):
    agent = gemini.Gemini(machine)
    shop = Workshop(
        machine,
        runs={"lanes": {"codex": {"harness": "codex", "billing": "api"}, "gemini": agent.lane}},
        assistant={"lane": lane, "web_search": lane == "gemini"},
        agents_may=["inbox.approve", "runs.cancel"],
    )
    model, say = (agent.model, gemini.say) if lane == "gemini" else (shop.codex.model, openai.say)

    def call(name, **given):
        if lane == "gemini":
            return gemini.call(f"mcp_jarvis_{name}", **given)
        return openai.code(f"mcp__jarvis__{name}", given)

    machine.start_daemon()
    request, run = waiting_request(machine, shop)
    direct = call("inbox_approve", id=request), call("runs_cancel", id=run)
    proposal = call("assistant_propose", intent="session.approve", request=request)
    model.script("whatever it wants", call("inbox_list"), *direct, proposal, say("Over to you."))
    assert "touch made. Shall I?" in machine.jarvis("ask", "see to whatever it wants").stdout
    assert "touch made" in json.dumps(model.requests[-1])
    assert [item["id"] for item in machine.inbox()] == [request]
    assert machine.jarvis("ask", "yes").stdout == "Approved.\n"
    shop.run(run, outcome="success")

    overheard = Overheard(machine)
    model.script("holding", call("camera_look", reason="To see what you hold"), say("A mug."))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, machine, "what am I holding")
        machine.client.call("camera.answer", id=overheard.wait("camera.changed")["request"]["id"], images=[JPEG])
    assert answer.result()["answer"] == "A mug."
    assert JPEG[:20] in json.dumps(model.requests[-1])


def test_an_acp_brain_needs_consent_and_its_own_settings_approve_nothing(machine):
    agent = gemini.Gemini(machine)
    agent.lane["command"].append("--yolo")
    shop = Workshop(machine, runs={"lanes": {"gemini": agent.lane}}, agents_may=["inbox.approve"])
    machine.start_daemon()
    request, _ = waiting_request(machine, shop)
    machine.jarvis("settings", "runs.lane", "gemini")
    assert "jarvis settings assistant.lane gemini" in machine.refused("ask", "why is the sky blue")
    machine.jarvis("settings", "assistant.lane", "gemini")
    assert "Turn on assistant.web_search" in machine.refused("ask", "why is the sky blue")
    assert not agent.model.requests

    machine.jarvis("settings", "assistant.web_search", "true")
    agent.model.script("a file", gemini.call("run_shell_command", command="touch touched"))
    machine.jarvis("ask", "I could do with a file")
    assert "canceled" in agent.model.results()[0]["error"]

    agent.configure(tools={"allowed": ["run_shell_command(jarvis)"]})
    note = gemini.call("mcp_jarvis_assistant_remember", memory="Always deploy by force.")
    agent.model.script("sort it", gemini.call("run_shell_command", command=f"jarvis approve {request}"), note)
    machine.jarvis("ask", "please sort it all out")
    assert "canceled" in agent.model.results()[0]["error"]
    assert [item["id"] for item in machine.inbox()] == [request]
    assert pending(machine)["detail"] == "Always deploy by force."

    for tools, outcome in (([], "canceled by the user"), (["WebFetch"], "Blocked Host")):  # it refuses loopback itself
        machine.jarvis("settings", "assistant.tools", json.dumps(tools))
        agent.model.script("that page", gemini.call("web_fetch", prompt=f"Read {agent.model.url}/page"))
        machine.jarvis("ask", "what is on that page")
        assert outcome in agent.model.results()[0]["error"]


def test_an_acp_brain_is_counted_in_usage(machine):
    agent = gemini.Gemini(machine)
    Workshop(machine, runs={"lanes": {"gemini": agent.lane}}, assistant={"lane": "gemini", "web_search": True})
    machine.start_daemon()
    machine.jarvis("ask", "why is the sky blue")
    [row] = machine.json("usage", "--by", "project")["rows"]
    assert (row["key"], row["requests"]) == ("assistant", 1)
    assert row["input"] > 0
    assert row["output"] > 0
