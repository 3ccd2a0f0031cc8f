"""Grouping, ranges, time zones and the three formats."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from tests.rig.transcripts import claude_row, codex_count, codex_start, write_claude, write_codex


@pytest.fixture
def spend(machine):
    """One request at each time, with outputs of 1, 2, 4 and so on, so that a sum tells which were counted."""
    return lambda *times: write_claude(
        machine.home, "a", *(claude_row(when, at=when, output=1 << index) for index, when in enumerate(times))
    )


def test_no_history(machine, usage):
    assert machine.jarvis("usage").stdout == "No usage was found.\n"
    assert (usage()["rows"], usage()["total"]["cost_usd"]) == ([], 0)
    assert machine.jarvis("usage", "--csv").stdout.startswith("key,requests,input,")


def test_midnight_in_a_zone_with_an_odd_offset(machine, spend, outputs):
    spend("2026-11-01T18:14:59.999Z", "2026-11-01T18:15:00Z")
    assert outputs("--tz", "Asia/Kathmandu") == {"2026-11-01": 1, "2026-11-02": 2}
    assert outputs("--tz", "Asia/Kathmandu", "--by", "week") == {"2026-10-26": 1, "2026-11-02": 2}
    machine.env["TZ"] = "Asia/Kathmandu"
    assert [row["key"] for row in machine.json("usage", "--since", "2026-11-02")["rows"]] == ["2026-11-02"]


def test_a_day_of_twenty_five_hours(spend, outputs):
    spend("2026-11-01T03:59:59Z", "2026-11-01T04:00:00Z", "2026-11-02T04:59:59Z", "2026-11-02T05:00:00Z")
    zone = ("--tz", "America/New_York")
    assert outputs(*zone) == {"2026-10-31": 1, "2026-11-01": 6, "2026-11-02": 8}
    assert outputs(*zone, "--by", "month") == {"2026-10": 1, "2026-11": 14}
    assert outputs(*zone, "--since", "2026-11-01", "--until", "20261101") == {"2026-11-01": 6}


def test_a_range_is_exact_to_the_second(spend, outputs):
    spend("2026-11-02T10:01:00Z", "2026-11-02T10:02:00Z", "2026-11-02T10:20:00Z", "2026-11-02T10:20:30Z")
    assert outputs("--since", "2026-11-02T10:02", "--until", "2026-11-02T12:20:30+02:00") == {"2026-11-02": 6}


def test_recent_days_and_the_active_block(spend, usage):
    now = datetime.now(UTC)
    spend(*((now - timedelta(days=days)).isoformat() for days in (0, 3, 10)))
    assert usage("--since", "7d")["total"]["output"] == 3
    assert [row["active"] for row in usage("--by", "block")["rows"]] == [False, False, True]


def test_blocks_open_on_the_hour_for_each_harness(machine, spend, usage, outputs):
    spend("2026-11-02T09:47:00Z", "2026-11-02T13:59:59Z", "2026-11-02T14:00:00Z", "2026-11-02T21:30:00Z")
    write_codex(machine.home, "a", *codex_start("a"), codex_count("2026-11-02T12:10:00Z", 16, 16))
    blocks = [(row["key"][11:], row["harness"], row["output"]) for row in usage("--by", "block")["rows"]]
    assert blocks == [
        ("09:00:00+00:00", "claude", 3),
        ("12:00:00+00:00", "codex", 16),
        ("14:00:00+00:00", "claude", 4),
        ("21:00:00+00:00", "claude", 8),
    ]
    late = outputs(
        "--by", "block", "--since", "2026-11-02T18:30", "--until", "2026-11-02T20:00", "--tz", "Asia/Kolkata"
    )
    assert late == {"2026-11-02T14:30:00+05:30": 2, "2026-11-02T19:30:00+05:30": 4}


def test_a_project_is_its_repository_and_branches_stay_with_their_project(machine, usage, outputs):
    inside = machine.project / "src"
    inside.mkdir()
    rows = claude_row("a", output=1, cwd=str(inside)), claude_row("b", output=2, sessionId="second")
    write_claude(machine.home, "a", *rows, claude_row("c", output=4, cwd=None, gitBranch=None))
    assert outputs("--by", "project") == {"project": 1, "api": 2, "unknown": 4}
    branches = [(row["project"], row["key"]) for row in usage("--by", "branch")["rows"]]
    assert branches == [("unknown", "unknown"), ("api", "main"), ("project", "main")]
    assert outputs("--by", "project", "--branch", "main", "--session", "sec") == {"api": 2}
    assert outputs("--by", "model", "--project", "project", "--model", "claude-opus-4-8") == {"claude-opus-4-8": 1}


def test_names_cannot_run_in_a_spreadsheet_or_a_terminal(machine):
    names = ('=SUM(1,"2")', "-1+1", "\x1b[2Jcafé")
    write_claude(machine.home, "a", *(claude_row(name, gitBranch=name, output=1) for name in names))
    rows = list(csv.DictReader(io.StringIO(machine.jarvis("usage", "--by", "branch", "--csv").stdout)))
    assert {row["key"] for row in rows} == {'\'=SUM(1,"2")', "'-1+1", "\\x1b[2Jcafé"}
    assert rows[0]["cost_usd"] == "0.00002500"
    assert "\\x1b[2Jcafé" in machine.jarvis("usage", "--by", "branch").stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("--tz", "Europe"), "'Europe' is not a time zone"),
        (("--since", "01/02/2026"), "'01/02/2026' is not a date"),
        (("--until", "9999-12-31"), "'9999-12-31' is not a date"),
        (("--since", "2026-11-02", "--until", "2026-11-01"), "The range is empty"),
        (("--json", "--csv"), "Choose one"),
    ],
)
def test_mistakes_are_named(machine, arguments, reason):
    assert reason in machine.refused("usage", *arguments)


def test_a_project_is_named_as_it_is_for_other_commands(machine, outputs):
    write_claude(machine.home, "a", claude_row("a", output=1, cwd=str(machine.project)), claude_row("b", output=2))
    for name in ("PROJECT", ".", "~/project/"):
        assert outputs("--by", "project", "--project", name, "--session", "FIR") == {"project": 1}
    assert "not text" in machine.refused("usage", "--project", b"caf\xe9")
