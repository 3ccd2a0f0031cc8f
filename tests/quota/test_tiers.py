"""A subscription's tier, and its peak hours."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from jarvis.core.settings.runs import Lane
from jarvis.core.store import open_store
from jarvis.harness.quota import Reading
from jarvis.quota import ledger, peaks
from jarvis.quota.gauges import gauge_of
from tests.rig import openai
from tests.rig.lanes import hours_from
from tests.rig.runs import Workshop


def moment(text):
    return text and datetime.fromisoformat(f"2027-01-{text}").replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("hours", "now", "until"),
    [
        (None, "06 05:59", None),  # the 6th is a Wednesday
        (None, "06 06:00", "06 10:00"),
        (None, "06 10:00", None),
        (None, "09 07:00", None),
        ("14:00-18:00 UTC+8", "09 07:00", "09 10:00"),
        ("Mon-Fri 22:00-2:00 UTC", "09 01:00", "09 02:00"),
        ("Mon-Fri 22:00-2:00 UTC", "11 01:00", None),
        ("Mon-Fri 20:00-23:00 UTC-3:30", "09 01:00", "09 02:30"),
        ("18:00-24:00 UTC", "06 23:59", "07 00:00"),
        ("Mon-Fri 0:00-24:00 UTC", "08 12:00", "09 00:00"),
        ("Mon-Fri 0:00-24:00 UTC", "09 12:00", None),
    ],
)
def test_peak_hours_are_the_lanes_own_or_else_its_providers(hours, now, until):
    zai = {"model": "glm-5", "bank": "zai", "key_env": "KEY", "base_url": "https://api.z.ai/api/anthropic"}
    assert peaks.peak_until([Lane("claude", peak_hours=hours, **zai)], moment(now)) == moment(until)
    assert not peaks.hours_of(Lane("claude", billing="api", **zai))


def test_no_rate_is_taken_across_a_change_of_tier():
    def gauge(*told):
        return gauge_of(
            [Reading("zai", "bank", "five_hour", used, None, at, "", tier) for at, used, tier in told], 3600
        )

    assert gauge((0, 2, "lite"), (1800, 4, None), (3600, 14, "lite")).burn_percent_per_hour == 12
    upgraded = gauge((0, 2, "lite"), (1800, 4, "max"), (3600, 14, None))
    assert (upgraded.burn_percent_per_hour, upgraded.tier) == (20, "max")


def test_a_ledger_from_before_tiers_opens(machine):
    machine.state.claim()
    with closing(open_store(machine.state.root / "quota.db", ledger.MIGRATIONS[:1])) as old:
        old.execute("INSERT INTO readings VALUES ('codex', '~/.codex', 'five_hour', ?, 40, NULL, '')", (time.time(),))
        old.execute("INSERT INTO gauges VALUES ('codex', '~/.codex', 'five_hour')")
    machine.state.settings.write_text("{")
    assert [(each["used_percent"], each["tier"], each["peak"]) for each in machine.json("quota")] == [(40, None, None)]


def test_codex_names_its_tier(machine, codex):
    codex.model.headers = openai.limit_headers(int(time.time()) + 3600, 40.0)
    machine.run("codex", "exec", "hello")
    [rollout] = (codex.home / "sessions").rglob("*.jsonl")
    rollout.write_text(rollout.read_text().replace('"plan_type":null', '"plan_type":"plus"'))  # as with a real login
    assert "codex (plus)" in machine.jarvis("quota").stdout


@pytest.mark.system
def test_a_bank_shows_its_tier_and_its_peak(machine):
    hours = {"now": hours_from(-1, 1), "later": hours_from(2, 3), "never": None}
    Workshop(machine, runs={"lanes": {n: {"harness": "claude", "bank": n, "peak_hours": h} for n, h in hours.items()}})
    machine.jarvis("quota", "--bank", "later", "--used", "1", "--tier", "lite")
    machine.start_daemon()
    machine.jarvis("quota", "--bank", "never", "--used", "1")
    shown = machine.jarvis("quota", "--bank", "now", "--used", "1", "--tier", "pro").stdout
    assert ("now quota account (pro)" in shown, "now is in its peak" in shown, shown.count("peak")) == (True, True, 1)
    for gauges in (machine.json("quota"), machine.client.call("quota.list")):
        found = {each["harness"]: (each["tier"], each["peak"]) for each in gauges}
        assert found == {"now": ("pro", True), "later": ("lite", False), "never": (None, None)}
    assert "short name" in machine.refused("quota", "--bank", "now", "--used", "1", "--tier", "\x1b[2J")
    odd = {"odd": {"harness": "claude", "peak_hours": "afternoons"}}
    assert "peak_hours must be like `Mon-Fri 14:00-18:00 UTC+8`" in machine.refused(
        "settings", "runs.lanes", json.dumps(odd)
    )
