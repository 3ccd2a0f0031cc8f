"""Resuming after a usage limit, and handing over to the other harness."""

import contextlib
import os
import signal
import sqlite3
import time
from datetime import datetime
from itertools import pairwise

import psutil
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from jarvis.core.settings.quota import ResumeSettings
from jarvis.harness.model import Session
from jarvis.quota.plans import Plan, next_due, review
from tests.rig import anthropic, openai
from tests.rig.agents import Claude
from tests.rig.releases import has, needs
from tests.rig.waiting import stays, until

MESSAGE = "[resume] carry on"
ON = ResumeSettings(enabled=True)


def turn_on(machine, delay=0):
    machine.jarvis("settings", "resume.message", MESSAGE)
    machine.jarvis("settings", "resume.delay_seconds", str(delay))
    machine.jarvis("autoresume", "on")


def stage(machine, wanted):
    return until(
        lambda: [p for p in machine.client.call("resume.list") if p["stage"] == wanted],
        lambda: machine.json("autoresume"),
    )


def resumes(agent):
    """How often the model has been told to carry on, in its newest request."""
    return str(agent.model.requests[-1]).count(MESSAGE)


def test_codex_is_resumed_once_across_a_restart(machine, codex):
    codex.model.script("[resume]", openai.say("Back at it."))
    turn_on(machine, delay=3)
    machine.watch()
    terminal = codex.open(hide_tmux=True)
    codex.model.script("[limit]", openai.usage_limit(int(time.time()) + 3))
    terminal.submit("[limit]")
    stage(machine, "waiting")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    stage(machine, "resumed")
    machine.item(summary="Back at it.")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    stays(lambda: resumes(codex) == 1, seconds=3)


@needs("claude", "2.1.287", "a plugin")
def test_a_weekly_limit_is_resumed_with_no_key_pressed_and_a_second_failure_is_told(machine):
    claude = Claude(machine, subscription=True)
    claude.settings.write_text('{"autoContinueAtUsageLimit": false, "permissions": {"defaultMode": "default"}}')
    turn_on(machine)
    machine.watch()
    terminal = claude.open(hide_tmux=True)
    limit = anthropic.usage_limit(int(time.time()) + 5)
    claude.model.script("[limit]", limit)
    claude.model.script("[resume]", limit)
    terminal.submit("[limit]")
    terminal.shows("Jarvis resumes this session")
    stage(machine, "failed")
    assert any("failed again" in item["summary"] for item in machine.inbox())
    stays(lambda: resumes(claude) == 1 and "Upgrade your plan" not in terminal.screen(), seconds=3)


def test_a_session_that_died_is_reopened_and_one_that_was_left_is_not(machine):
    claude = Claude(machine, subscription=True)
    claude.model.script("[resume]", anthropic.say("Back at it."))
    machine.watch()
    killed, left = claude.open(), claude.open()
    claude.model.script("[limit]", anthropic.usage_limit(int(time.time()) + 3600))
    for terminal in (killed, left):
        terminal.submit("[limit]")
        until(
            lambda terminal=terminal: machine.session(status="limit", pid=terminal.pid)["resets_at"], "the reset time"
        )
    session = machine.session(pid=killed.pid)["id"]
    assert machine.json("autoresume")["plans"] == []
    turn_on(machine)
    until(lambda: len(stage(machine, "waiting")) == 2, "both plans")
    os.kill(killed.pid, signal.SIGKILL)
    if not has("claude", "2.1.287"):  # its menu of upgrades is open
        left.press_until("Escape", lambda: "Enter to confirm" not in left.screen())
    left.submit("/exit")
    assert stage(machine, "cancelled")[0]["note"] == "You closed the session."

    machine.session(session, status="ended")
    machine.stop_daemon()
    move_resets_to_the_past(machine)
    machine.env |= {"ANTHROPIC_API_KEY": "metered", "CLAUDE_CONFIG_DIR": str(machine.home / "another account")}
    machine.start_daemon()
    assert stage(machine, "resumed")[0]["session"] == session
    machine.item(session=session, summary="Back at it.")
    assert "ANTHROPIC_API_KEY" not in psutil.Process(machine.session(session)["pid"]).environ()


def move_resets_to_the_past(machine):
    """As if the machine had been off through the reset."""
    with contextlib.closing(sqlite3.connect(machine.state.database)) as database, database:
        for kind, path in (("resume", "$.resets_at"), ("session", "$.session.resets_at")):
            earlier = "CAST(json_set(CAST(body AS TEXT), ?1, json_extract(CAST(body AS TEXT), ?1) - 7200) AS BLOB)"
            database.execute(f"UPDATE records SET body = {earlier} WHERE kind = ?2", (path, kind))


def test_handoff_briefs_the_other_harness(machine, codex):
    claude = Claude(machine, subscription=True)
    (machine.project / "parser.py").write_text("old = 1\n")
    machine.run("git", "add", ".")
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-qm", "First")
    edit = anthropic.shell("seq 20000 >>parser.py; touch new.py")
    claude.model.script("Fix the parser", edit, anthropic.usage_limit(int(time.time()) + 3600))
    turn_on(machine)
    machine.watch()
    claude.open("--allowedTools", "Bash").submit("Fix the parser; keep `the` $API")
    stage(machine, "waiting")

    calls = len(claude.model.requests)
    brief = machine.jarvis("handoff", "project", "--print").stdout.strip()
    assert all(
        part in brief for part in ("> Fix the parser; keep `the` $API", "It ran Bash", "+100\n", "untracked: new.py")
    )
    machine.jarvis("handoff", "project")
    until(lambda: brief in codex.model.user_texts(), "Codex to get the brief", timeout=60)
    machine.session(harness="codex", project="project", status="done")
    assert stage(machine, "cancelled")
    assert len(claude.model.requests) == calls


def plan(name="s", hit_at=0.0, resets_at=100.0):
    return Plan(session=name, harness="h", project=None, cwd=None, hit_at=hit_at, resets_at=resets_at)


def session(status, since=0.0):
    return Session(id="s", harness="h", status=status, since=since, started_at=0)


def test_a_session_that_resumed_itself_gets_nothing():
    assert next_due([plan()], ON, now=100 + 179, awake_since=0) == []
    assert next_due([plan()], ON, now=9000, awake_since=8900) == []
    assert review(plan(), session("working", 180), ON, now=280)[0] == "cancelled"


def test_the_stop_time_is_the_next_one_after_the_limit():
    def at(day, hour):
        return datetime(2026, 6, day, hour).timestamp()

    night, settings = plan(hit_at=at(1, 23), resets_at=at(2, 3)), replace(ON, stop_at="7:00")
    assert review(night, session("limit"), settings, at(2, 6)) is None
    assert review(night, session("limit"), settings, at(2, 7))[0] == "cancelled"


def test_silence_after_a_resume_is_a_failure():
    sent = replace(plan(), stage="sent", sent_at=300)
    assert review(sent, session("limit"), ON, now=400) is None
    assert review(sent, session("limit"), ON, now=500)[0] == "failed"


@given(st.lists(st.integers(0, 600), min_size=1, max_size=6), st.lists(st.integers(1, 400), max_size=30))
def test_each_plan_is_sent_once_after_its_reset_and_apart_from_the_others(resets, steps):
    plans, now = {str(n): plan(str(n), resets_at=reset) for n, reset in enumerate(resets)}, 0
    for step in [*steps, *[800] * len(resets)]:
        now += step
        for due in next_due(list(plans.values()), ON, now, awake_since=0)[:1]:
            assert due.sent_at is None
            plans[due.session] = replace(due, stage="sent", sent_at=now)
    times = sorted(each.sent_at for each in plans.values())
    assert all(each.sent_at >= each.resets_at + ON.delay_seconds for each in plans.values())
    assert all(later - earlier >= ON.stagger_seconds for earlier, later in pairwise(times))
