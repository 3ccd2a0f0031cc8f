"""The assistant's own spend."""

import json

import pytest

from tests.assistant.test_brain import ask, brains, files_holding
from tests.rig import anthropic, openai
from tests.rig.runs import Workshop
from tests.rig.waiting import until


def test_the_brains_requests_are_in_usage_and_reach_a_budget(machine):
    shop = Workshop(machine, assistant={"keep_history": False})
    machine.jarvis("settings", "budgets.day", "0.0001")
    machine.start_daemon()
    facts = machine.state.root / "facts.json"
    until(lambda: facts.exists() and json.loads(facts.read_text())["cost"], "the first sum")
    shop.claude.model.script("the sky", anthropic.say("Air scatters light."))
    for _ in range(2):
        ask(machine, "why is the sky blue")

    (row,) = machine.json("usage", "--by", "project")["rows"]
    assert (row["key"], row["requests"], row["output"], row["cache_write_1h"]) == ("assistant", 2, 100, 400)
    assert row["cost_usd"] == pytest.approx(brains(machine)[0]["cost_usd"])
    assert not files_holding(machine, "scatters")
    until(lambda: json.loads(facts.read_text())["cost"]["day"]["usd"] == row["cost_usd"], "the budget's sum")

    machine.jarvis("settings", "assistant.lane", "codex")
    shop.codex.model.script("who are you", openai.say("Hobbs."))
    ask(machine, "who are you")
    until(lambda: machine.json("usage", "--project", "assistant")["total"]["requests"] == 3, "Codex's request")
    assert machine.json("search", "Hobbs") == []
