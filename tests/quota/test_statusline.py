"""The statusline, in the real Claude Code and under each awk."""

import json
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.agents import Claude
from tests.rig.anthropic import limit_headers
from tests.rig.waiting import until


def given(**fields):
    limits = {"five_hour": {"used_percentage": 91.6, "resets_at": time.time() + 600}, "seven_day": None}
    return {
        "session_id": "s",
        "model": {"id": "opus", "display_name": "Opus"},
        "workspace": {"added_dirs": ['/a "model": {', "/b\\"]},
        "effort": {"level": "high"},
        "cost": {"total_cost_usd": 1.5e-1, "total_api_duration_ms": 5},
        "context_window": {"used_percentage": 12},
        "rate_limits": limits,
    } | fields


def draw(machine, stdin, **options):
    command = json.loads((machine.home / ".claude" / "settings.json").read_text())["statusLine"]["command"]
    done = machine.run("sh", "-c", command, stdin=stdin if isinstance(stdin, str) else json.dumps(stdin), **options)
    assert done.stderr == ""
    return re.sub(r"\x1b\[\d+m", "", done.stdout)


@pytest.fixture
def wired(machine):
    (machine.home / ".claude").mkdir()
    machine.jarvis("setup", "--yes", "--statusline")
    return machine


@pytest.mark.parametrize("awk", [name for name in ("awk", "mawk", "original-awk") if shutil.which(name)])
def test_segments_with_no_daemon(wired, awk):
    (wired.bin / "awk").symlink_to(shutil.which(awk))
    line = "Opus · high · main · ctx 12% · $0.15 API equiv. · 5h 92%\n"
    assert draw(wired, given()) == draw(wired, json.dumps(given(), indent=2).replace("\n", "\r\n")) == line
    [gauge] = wired.json("quota")
    assert (gauge["window"], gauge["used_percent"], gauge["source"]) == ("five_hour", 91.6, "statusline")

    unknown = given(rate_limits=None, context_window={"used_percentage": None}, model={"id": "opus\x1b[2Jb"})
    assert draw(wired, json.dumps(unknown).replace("\\u001b", "\x1b"), cwd=wired.home) == "opus[2Jb · high · $0.15\n"
    assert draw(wired, "{broken") == "main\n"
    wired.state.settings.write_text('\ufeff{"statusline":\r\n{"segments": ["context", "model"]}}')
    assert draw(wired, given()) == "ctx 12% · Opus\n"


def test_another_makers_model_is_not_shown_at_claudes_prices(wired):
    assert draw(wired, given(model={"id": "glm-5"})) == "glm-5 · high · main · ctx 12% · 5h 92%\n"


def test_redrawing_an_idle_session_does_not_renew_its_reading(wired):
    first = given()
    draw(wired, first)
    [file] = wired.state.readings.iterdir()
    written = file.stat().st_mtime_ns
    draw(wired, first | {"effort": {"level": "low"}})
    assert file.stat().st_mtime_ns == written


def test_an_idle_sessions_first_drawing_never_lowers_the_quota(wired):
    resets_at = time.time() + 3600

    def used_after(session, percent, resets_at=resets_at, spent=5):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": resets_at}}
        draw(wired, given(session_id=session, rate_limits=limits, cost={"total_api_duration_ms": spent}))
        return wired.json("quota")[0]["used_percent"]

    assert used_after("busy", 82) == 82
    assert used_after("idle", 40) == 82
    assert used_after("yesterday", 95, resets_at - 86400) == 82
    assert used_after("new", 83) == 83
    assert used_after("busy", 20, spent=9) == 20  # a new response is believed, as after a change of plan
    assert used_after("next", 1, resets_at + 18000) == 1


def test_other_sessions_that_wait_are_counted_while_the_daemon_lives(wired):
    wired.start_daemon()
    for name in ("s", "other", "third"):
        wired.hook("claude", "notification", session_id=name, message="It needs your permission")
    until(lambda: draw(wired, given()).endswith("· 2 waiting\n"), "the count")
    assert wired.jarvis("count").stdout == "⏸3 ⚙0\n"
    assert wired.jarvis("count", "--format", "#[fg=red]{waiting}#{x}").stdout == "#[fg=red]3#{x}\n"
    wired.stop_daemon(kill=True)
    assert "waiting" not in draw(wired, given())
    assert wired.jarvis("count").stdout == "jarvis off\n"


def test_an_existing_statusline_keeps_working_even_without_jarvis(machine):
    claude = Claude(machine, subscription=True)
    claude.model.headers = limit_headers(int(time.time()) + 3600, 0.42)
    theirs = "printf 'mine (%s) \"$x\"' $(grep -c session_id) # it's mine"
    claude.settings.write_text(json.dumps({"statusLine": {"type": "command", "command": theirs, "padding": 1}}))
    before = claude.settings.read_bytes()
    machine.jarvis("settings", "statusline.period", "day")
    for _ in range(2):
        machine.jarvis("setup", "--yes", "--statusline")
    machine.start_daemon()
    terminal = claude.open(ready='mine (1) "$x"')
    terminal.submit("hello")
    terminal.shows("5h 42% 7d 10%")
    until(lambda: re.search(r"\$0\.\d\d today", draw(machine, given())), "today's cost")

    machine.stop_daemon()
    machine.state.root.rename(machine.root / "away")
    assert draw(machine, given()) == 'mine (1) "$x"\n'
    machine.jarvis("teardown", "--yes")
    assert claude.settings.read_bytes() == before


def test_twenty_at_once_open_no_transcript(wired):
    os.mkfifo(transcript := wired.root / "transcript.jsonl")  # whoever opens it waits for ever
    inputs = [given(session_id=f"s{number}", transcript_path=str(transcript)) for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        assert all("ctx 12%" in line for line in pool.map(lambda each: draw(wired, each, timeout=20), inputs))
