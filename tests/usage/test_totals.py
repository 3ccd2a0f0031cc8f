"""Totals are exact, however the history arrives."""

import random
import tempfile
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.core.home import Home
from jarvis.usage.ledger import open_ledger
from jarvis.usage.report import Query
from tests.rig.history import generate
from tests.rig.history.world import FIELDS
from tests.rig.transcripts import append, claude_row, codex_count, codex_start, lines, write_claude, write_codex


def counts(row):
    return {name: row[name] for name in FIELDS}


def refreshed(home, **query):
    """In this process, which is quick enough for hundreds of passes."""
    environment = {"HOME": str(home), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    with mock.patch.dict("os.environ", environment), open_ledger(Home(home / ".jarvis")) as ledger:
        ledger.refresh()
        return ledger.report(Query(tz="UTC", **query))


@pytest.mark.parametrize(("seed", "megabytes"), [(1, 3), (2, 40)])
def test_a_history_read_at_once(machine, usage, seed, megabytes):
    truth = generate(machine.home, megabytes, seed)
    for by in ("day", "week", "month", "block", "session", "project", "branch", "model", "harness"):
        report = usage("--by", by)
        assert counts(report["total"]) == truth["total"]
        assert {name: sum(row[name] for row in report["rows"]) for name in FIELDS} == truth["total"]
        assert sum(row["cost_usd"] for row in report["rows"]) == pytest.approx(report["total"]["cost_usd"])
        assert not report["problems"]
    for harness, expected in truth["agents"].items():
        for by in ("day", "model"):
            rows = usage("--by", by, "--harness", harness)["rows"]
            assert {row["key"]: counts(row) for row in rows} == expected[f"{by}s"]


def test_a_history_read_in_several_transactions(tmp_path, monkeypatch):
    truth = generate(tmp_path, 8, seed=3)
    monkeypatch.setattr("jarvis.usage.scan._BATCH_BYTES", 1)
    monkeypatch.setattr("jarvis.usage.scan._BATCHES_IN_FIRST_COMMIT", 1)
    assert counts(refreshed(tmp_path)["total"]) == truth["total"]


def test_a_kept_listing_misses_no_change(tmp_path, monkeypatch):
    monkeypatch.setattr("jarvis.harness.listing._SETTLED_NS", 20_000_000)
    for number, session in enumerate("aab"):
        write_claude(tmp_path, session, claude_row(f"m{number}", output=1))
        time.sleep(0.03)  # for it to settle
        assert refreshed(tmp_path)["total"]["output"] == number + 1
    monkeypatch.setattr("jarvis.harness.listing.find_transcripts", None)
    write_claude(tmp_path, "b", claude_row("last", output=1))
    assert refreshed(tmp_path)["total"]["output"] == 4


@pytest.mark.parametrize("seed", range(10, 18))
def test_a_history_that_grows_in_any_order_and_stops_mid_line(tmp_path, seed):
    whole, home, rng = tmp_path / "whole", tmp_path / "home", random.Random(seed)
    truth = generate(whole, 2, seed)
    unwritten = {path.relative_to(whole): path.read_bytes() for path in sorted(whole.rglob("*.jsonl"))}
    while unwritten:
        for name in rng.sample(list(unwritten), min(3, len(unwritten))):
            data, cut = unwritten.pop(name), rng.randrange(400_000)
            append(home / name, data[:cut])
            if data[cut:]:
                unwritten[name] = data[cut:]
        report = refreshed(home)
    assert counts(report["total"]) == truth["total"]
    assert report == refreshed(whole)


copies = st.tuples(
    st.sampled_from("ab"),
    st.sampled_from(["req_1", "req_2", None]),
    st.booleans(),
    st.integers(1, 3),
    st.sampled_from(["2026-11-01", "2026-11-02"]),
)


@settings(max_examples=80)
@given(st.lists(st.tuples(st.sampled_from("xy"), st.lists(copies, max_size=5)), min_size=1, max_size=4))
def test_the_same_copies_of_a_response_win_in_any_order(passes):
    with tempfile.TemporaryDirectory() as folder:
        for file, written in passes:
            rows = [
                claude_row(response, requestId=request, isSidechain=side, output=output, at=f"{day}T10:00:00Z")
                for response, request, side, output, day in written
            ]
            write_claude(Path(folder), file, *rows)
            report = refreshed(Path(folder))

    expected = {}
    for response in "ab":
        seen = [copy[1:] for _, written in passes for copy in written if copy[0] == response]
        main = [copy for copy in seen if not copy[1]]
        named = [[copy for copy in main if copy[0] == request] for request in ("req_1", "req_2")]
        for rivals in filter(None, named if any(named) else [main or seen]):
            *_, output, day = min(rivals, key=lambda copy: (-copy[2], copy[3]))
            expected[day] = expected.get(day, 0) + output
    assert {row["key"]: row["output"] for row in report["rows"]} == expected


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=120)
@given(st.data(), values, st.binary(max_size=20))
def test_a_damaged_row_never_costs_the_rows_after_it(data, value, noise):
    rows = [claude_row("bad", usage={"cache_creation": {}, "iterations": []}), *codex_start("t")]
    rows.append(codex_count("2026-11-02T12:00:05Z", 1, 1, rate_limits={}))
    place = data.draw(st.sampled_from(rows))
    while isinstance(place[key := data.draw(st.sampled_from(sorted(place)))], dict) and place[key]:
        if data.draw(st.booleans()):
            break
        place = place[key]
    place[key] = value
    with tempfile.TemporaryDirectory() as folder:
        home, later, damaged = Path(folder), "2026-12-25T00:00:00Z", lines(*rows) + noise + b"\n"
        append(write_claude(home, "a"), damaged + lines(claude_row("good", output=7, at=later)))
        append(write_codex(home, "a"), damaged + lines(codex_count(later, 999_999, 30)))
        assert refreshed(home, since="2026-12-25")["total"]["output"] == 37
