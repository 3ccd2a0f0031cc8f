"""Jarvis's figures against what the real agents report themselves."""

import json

import pytest

from tests.rig import anthropic, openai
from tests.rig.agents import Claude
from tests.rig.releases import has


def test_claude_with_a_subagent_and_a_fork(machine, claude, usage):
    def ask(*arguments):
        return json.loads(machine.run("claude", "-p", *arguments, "--output-format", "json").stdout)

    delegate = anthropic.tool("Agent", description="Look", prompt="Look around", run_in_background=False)
    claude.model.script("[delegate]", delegate, anthropic.say("Done."))
    first = ask("[delegate]")
    (own,) = first["modelUsage"].values()
    (row,) = usage("--by", "session")["rows"]
    assert (row["key"], row["project"], row["requests"]) == (first["session_id"], "project", 3)
    assert (row["input"], row["output"]) == (own["inputTokens"], own["outputTokens"])
    assert row["cache_read"] == own["cacheReadInputTokens"]
    assert row["cache_write_5m"] + row["cache_write_1h"] == own["cacheCreationInputTokens"]
    assert row["cost_usd"] == pytest.approx(first["total_cost_usd"])
    if not has("claude", "2.1.358") and row["reported_cost_usd"] is None:  # it saves no total of its own
        return
    assert row["reported_cost_usd"] == pytest.approx(row["cost_usd"])

    fork = ask("Go on", "--resume", first["session_id"], "--fork-session")
    report = usage("--by", "session")
    assert {row["key"]: row["requests"] for row in report["rows"]} == {first["session_id"]: 3, fork["session_id"]: 1}
    assert report["total"]["cost_usd"] == pytest.approx(fork["total_cost_usd"])
    assert "COST  REPORTED" in machine.jarvis("usage", "--by", "session").stdout


def test_claude_in_fast_mode_on_a_subscription(machine, usage, monkeypatch):
    Claude(machine, subscription=True)
    monkeypatch.setitem(anthropic.USAGE, "speed", "fast")
    own = json.loads(machine.run("claude", "-p", "Hi", "--model", "claude-opus-4-8", "--output-format", "json").stdout)
    assert usage()["total"]["cost_usd"] == pytest.approx(own["total_cost_usd"])
    assert "API EQUIVALENT" in machine.jarvis("usage").stdout


def test_codex_with_a_fork_on_the_priority_tier(machine, codex, usage):
    def ask(*arguments):
        events = [json.loads(line) for line in machine.run("codex", "exec", "--json", *arguments).stdout.splitlines()]
        return events[0]["thread_id"], events[-1]["usage"]

    thread, own = ask("Hi")
    report = usage("--by", "session")
    (row,) = report["rows"]
    assert (row["key"], row["project"]) == (thread, "project")
    assert (row["input"] + row["cache_read"], row["cache_read"]) == (own["input_tokens"], own["cached_input_tokens"])
    assert row["output"] == own["output_tokens"]
    if not has("codex", "0.177.0"):  # it may have no `exec fork`, and not show that a key pays
        return
    assert not report["api_equivalent"]

    codex.model.headers = openai.limit_headers(2_000_000_000, 10.0)
    fork, _ = ask("-c", 'service_tier="fast"', "fork", thread, "Go on")
    report = usage("--session", fork)
    assert (report["total"]["requests"], report["total"]["output"]) == (1, openai.USAGE["output_tokens"])
    assert report["total"]["cost_usd"] > row["cost_usd"]
    assert report["api_equivalent"]
