"""Quota readings from the real agents, and what is made of them."""

import json
import time
from datetime import datetime
from itertools import islice

import pytest

from jarvis.harness.quota import Reading
from jarvis.quota.gauges import gauge_of
from tests.rig import anthropic, openai
from tests.rig.agents import Claude
from tests.rig.releases import needs
from tests.rig.waiting import until

HOUR = 3600


def used(machine):
    return {(gauge["harness"], gauge["window"]): gauge["used_percent"] for gauge in machine.json("quota")}


def test_codex_needs_no_setup_or_daemon(machine, codex):
    assert machine.json("quota") == []
    resets_at = int(time.time()) + 4 * HOUR
    codex.model.headers = openai.limit_headers(resets_at, 40.0)
    machine.run("codex", "exec", "hello")
    five_hour, seven_day = machine.json("quota")
    assert (five_hour["window"], five_hour["used_percent"], seven_day["used_percent"]) == ("five_hour", 40, 31)
    assert datetime.fromisoformat(five_hour["resets_at"]).timestamp() == resets_at
    assert five_hour["burn_percent_per_hour"] == pytest.approx(40, abs=1)
    assert datetime.fromisoformat(five_hour["runs_out_at"]).timestamp() == pytest.approx(
        time.time() + 1.5 * HOUR, abs=120
    )
    assert five_hour["biggest_spender"]["project"] == "project"
    assert "40%" in machine.jarvis("quota").stdout

    for rollout in (codex.home / "sessions").rglob("*.jsonl"):
        rollout.unlink()
    assert used(machine) == {("codex", "five_hour"): 40, ("codex", "seven_day"): 31}


@needs("claude", "2.1.358", "percentages in its stream")
def test_a_headless_stream_passes_through_and_is_recorded(machine):
    claude = Claude(machine, subscription=True)
    claude.model.headers = anthropic.limit_headers(int(time.time()) + HOUR, 0.29, 0.07)
    stream = machine.run("claude", "-p", "--output-format", "stream-json", "--verbose", stdin="hello").stdout
    assert machine.jarvis("quota", "--record", stdin=stream).stdout == stream
    assert used(machine) == {("claude", "five_hour"): 29, ("claude", "seven_day"): 7}


@needs("claude", "2.1.287", "a plugin")
@pytest.mark.parametrize("met_by", ["run", "session"])
def test_a_used_up_quota_is_one_failure_in_the_inbox(machine, met_by):
    claude = Claude(machine, subscription=True)
    resets_at = int(time.time()) + HOUR
    claude.model.script("LIMIT", anthropic.usage_limit(resets_at))
    machine.watch()
    if met_by == "run":
        machine.jarvis("run", "LIMIT", check=False)
    else:
        claude.open().submit("LIMIT")
    failure = machine.item(kind="failure")
    next(event for _, event in machine.client.events(0) if event["type"] == "quota.threshold")
    assert [item["id"] for item in machine.inbox()] == [failure["id"]]


@needs("claude", "2.1.287", "a plugin")
def test_thresholds_and_budgets_are_each_raised_once(machine):
    claude, resets_at = Claude(machine, subscription=True), int(time.time()) + HOUR
    machine.jarvis("settings", "budgets.day", "0.0001")
    machine.watch()
    terminal = claude.open()

    def events(kind):
        latest = next(machine.client.events())[0]
        return [event for _, event in islice(machine.client.events(0), latest) if event["type"] == kind]

    for percent in (50, 85, 86, 97):
        claude.model.headers = anthropic.limit_headers(resets_at, percent / 100)
        terminal.submit(f"at {percent}")
        until(
            lambda percent=percent: percent in (e["gauge"]["used_percent"] for e in events("quota.changed")),
            "a reading",
        )
        if percent == 85:
            until(lambda: events("budget.reached"), "the budget")
            machine.stop_daemon(kill=True)
            machine.start_daemon()
    assert [event["threshold"] for event in events("quota.threshold")] == [80, 95]
    assert [event["period"] for event in events("budget.reached")] == ["day"]
    until(lambda: any("97% of the five-hour window" in item["summary"] for item in machine.inbox()), "the notice")
    assert not any("85% of" in item["summary"] for item in machine.inbox())
    assert any(item["summary"].startswith("A budget is used up. Today: ") for item in machine.inbox())
    [series, _] = machine.client.call("quota.history")
    assert [percent for _, percent in series["points"]][:4] == [50, 85, 86, 97]


def readings(*points, resets_at=5 * HOUR):
    return [Reading("codex", "a", "five_hour", percent, resets_at, at, "rollout") for at, percent in points]


def test_the_burn_rate_is_the_recent_one_of_this_window():
    history = [*readings((-600, 90), resets_at=0), *readings((100, 1), (2 * HOUR, 10), (2.5 * HOUR, 40))]
    gauge = gauge_of(history, now=2.5 * HOUR)
    assert (gauge.burn_percent_per_hour, gauge.runs_out_at.timestamp()) == (60, 3.5 * HOUR)
    assert gauge_of(readings((2 * HOUR, 10), (2.5 * HOUR, 11)), now=2.5 * HOUR).runs_out_at is None


def test_an_old_reading_gives_no_estimate_and_expires_with_its_window():
    history = readings((HOUR, 30))
    stale, expired = gauge_of(history, now=3 * HOUR), gauge_of(history, now=6 * HOUR)
    assert (stale.expired, stale.burn_percent_per_hour, stale.age_seconds) == (False, None, 2 * HOUR)
    assert (expired.expired, expired.runs_out_at) == (True, None)


def test_accounts_are_kept_apart_and_windows_are_known_by_their_length(machine):
    weekly = {"primary": {"used_percent": 12, "window_minutes": 10080, "resets_in_seconds": 60}}
    for folder in (".codex", "work"):
        rollout = machine.home / folder / "sessions" / "rollout.jsonl"
        rollout.parent.mkdir(parents=True)
        record = {
            "type": "event_msg",
            "timestamp": "2026-01-01T00:00:00Z",
            "payload": {"type": "token_count", "rate_limits": weekly},
        }
        rollout.write_text(json.dumps(record) + "\n")
        listed = json.loads(machine.jarvis("quota", "--json", env={"CODEX_HOME": str(rollout.parents[1])}).stdout)
    assert [(g["account"], g["window"]) for g in listed] == [("~/.codex", "seven_day"), ("~/work", "seven_day")]
    assert "unknown (was 12%)" in machine.jarvis("quota").stdout
