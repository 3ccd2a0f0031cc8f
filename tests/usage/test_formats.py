"""The usage of OpenCode, pi, Copilot CLI and Gemini CLI. tests/conformance has the real programs."""

import json
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.core.home import Home
from jarvis.harness.history import reader_of
from jarvis.harness.opencode.database import opened
from jarvis.harness.transcripts import find_transcripts, open_transcript
from jarvis.usage.ledger import open_ledger
from jarvis.usage.report import Query
from tests.rig.formats import MODEL, Copilot, Gemini, OpenCode, Pi, Tokens, each_writer
from tests.rig.transcripts import NOON, append, claude_row, lines, write_claude
from tests.test_fuzz import damaged

COUNTS = ("requests", "input", "cache_read", "output")
TOKENS = st.builds(Tokens, st.integers(1, 900), st.integers(0, 900), st.integers(1, 90), st.integers(0, 90))
STEPS = st.tuples(st.sampled_from(["turn", "turn", "fork", "undo", "look"]), st.integers(0, 9), TOKENS)


def living_in(home):
    return mock.patch.dict("os.environ", {"HOME": str(home)}, clear=True)


def report(home, ledger=".jarvis"):
    with living_in(home), open_ledger(Home(home / ledger)) as opened_ledger:
        opened_ledger.refresh()
        return opened_ledger.report(Query(by="session"))


def counts(home, ledger=".jarvis"):
    found = report(home, ledger)
    assert found["problems"] == []
    return {row["key"]: [row[name] for name in COUNTS] for row in found["rows"]}


def begun(kind, home):
    writer = kind(home)
    writer.start("s")
    writer.turn("s", "first", Tokens())
    return writer


@pytest.mark.parametrize(**each_writer)
@settings(max_examples=25)
@given(steps=st.lists(STEPS, max_size=12))
def test_each_request_counts_once_for_the_session_that_made_it(kind, steps):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        writer = kind(home)
        writer.start("s0")
        used = {"s0": Counter()}

        def turn(session, tokens):
            writer.turn(session, "go on", tokens)
            output = tokens.output + tokens.reasoning
            used[session].update(requests=1, input=tokens.input, cache_read=tokens.cached, output=output)

        for step, choice, tokens in steps:
            session = list(used)[choice % len(used)]
            if step == "look":
                report(home)
            elif step == "fork":
                new = f"s{len(used)}"
                writer.fork(session, new)
                used[new] = Counter()
            else:
                turn(session, tokens)
            if step == "undo":
                writer.undo(session)
                turn(session, tokens)
        expected = {session: [sums[name] for name in COUNTS] for session, sums in used.items() if sums}
        for ledger in (".jarvis", ".fresh"):
            found = counts(home, ledger)
            assert list(map(sum, zip(*found.values(), strict=True))) == list(
                map(sum, zip(*expected.values(), strict=True))
            )
            if kind is not Gemini:  # which has no forks of its own, and does not say which file is the copy
                assert found == expected


@pytest.mark.parametrize(**each_writer)
def test_requests_are_priced_and_an_unknown_record_is_reported(machine, kind):
    writer = begun(kind, machine.home)
    writer.write("s", kind.unknown)
    machine.jarvis("usage")
    writer.turn("s", "second", Tokens())
    done = machine.jarvis("usage", "--harness", kind.name, "--json")
    assert json.loads(done.stdout)["total"]["cost_usd"] == pytest.approx(2 * (600 * 5 + 400 * 0.5 + 50 * 30) / 1e6)
    assert "The total may be too low, because of records of" in done.stderr
    assert str(writer.path("s")) in done.stderr


def test_an_unknown_row_of_claude_code_with_tokens_is_reported(tmp_path):
    write_claude(tmp_path, "s", claude_row("a", output=1), claude_row("b", output=2, type="hologram"))
    assert "the unknown kind 'hologram'" in report(tmp_path)["problems"][0]


@pytest.mark.parametrize("kind", [Pi, Copilot])
def test_a_newer_format_is_reported(tmp_path, kind):
    kind(tmp_path).start("s", version=9)
    assert "newer than Jarvis" in report(tmp_path)["problems"][0]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("CREATE TABLE session_v2 (id)", "newer than Jarvis"),
        ("CREATE TABLE session_message AS SELECT 's' AS session_id, 'assistant' AS type FROM part", "newer than"),
        ("ALTER TABLE message RENAME TO messages", "no such table"),
        ("UPDATE message SET data = '{'", "Damaged lines skipped: 2"),
    ],
)
def test_a_database_that_is_not_understood_is_reported(tmp_path, change, problem):
    with begun(OpenCode, tmp_path).database() as database:
        database.execute(change)
    assert problem in report(tmp_path)["problems"][0]


@pytest.mark.parametrize("statement", ["SELECT value FROM credential", "DELETE FROM part", "ATTACH ':memory:' AS a"])
def test_only_opencodes_conversations_can_be_read_and_nothing_is_written(tmp_path, statement):
    path = begun(OpenCode, tmp_path).path()
    before = path.read_bytes()
    with pytest.raises(OSError, match=r"prohibited|not authorized"), opened(str(path)) as database:
        database.execute(statement)
    assert counts(tmp_path) == {"s": [1, 600, 400, 50]}
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_opencodes_rows_are_followed_while_it_has_the_database_open(tmp_path):
    writer = begun(OpenCode, tmp_path)
    writer.start("child", parent="s")
    writer.turn("child", "look", Tokens())
    with writer.database() as database:
        assert counts(tmp_path) == {"s": [2, 1200, 800, 100]}
        database.execute(
            """UPDATE message SET time_updated = time_updated + 1, data = json_set(data, '$.tokens.output', 130,
            '$.tokens.total', 1150) WHERE session_id = 's' AND data LIKE '%assistant%'"""
        )
        database.commit()
        assert counts(tmp_path) == {"s": [2, 1200, 800, 200]}
        database.execute("DELETE FROM session")
        database.commit()
        assert counts(tmp_path) == {"s": [2, 1200, 800, 200]}


@pytest.mark.parametrize("later", [(5, 5000), (3, 3000)], ids=["running on", "from zero"])
def test_an_older_copilot_counts_by_its_totals_at_each_exit(tmp_path, later):
    writer = Copilot(tmp_path)

    def exit_with(requests, tokens):
        metrics = {"requests": {"count": requests}, "usage": {"inputTokens": tokens, "outputTokens": requests}}
        writer.write("s", writer.event("session.shutdown", modelMetrics={MODEL: metrics}))

    writer.start("s")
    writer.write("s", *(writer.event("assistant.message") for _ in range(2)))
    assert "only when it exits" in report(tmp_path)["problems"][0]
    exit_with(2, 2000)
    assert counts(tmp_path) == {"s": [2, 2000, 0, 2]}
    writer.write("s", writer.event("session.resume"), *(writer.event("assistant.message") for _ in range(3)))
    exit_with(*later)
    assert counts(tmp_path) == {"s": [5, 5000, 0, 5]}


def test_an_older_gemini_session_counts_once_when_it_is_resumed(tmp_path):
    writer = begun(Gemini, tmp_path)
    head, asked, *_, answer = writer.rows["s"]
    path = writer.path("s")
    path.unlink()
    path.with_suffix(".json").write_text(json.dumps(head | {"messages": [asked, answer]}, indent=2))
    assert counts(tmp_path) == {"s": [1, 600, 400, 50]}
    writer.write("s", head, asked, answer)
    writer.turn("s", "second", Tokens())
    assert counts(tmp_path) == {"s": [2, 1200, 800, 100]}


def test_a_receipt_gives_way_to_the_agents_own_transcript(machine):
    begun(Gemini, machine.home)
    machine.jarvis("usage")
    receipt = {"at": NOON, "cwd": "/", "billing": "api", "model": MODEL, "input": 7, "output": 1, "cost_usd": None}
    receipts = (receipt | {"id": session, "session": session} for session in ("s", "other"))
    append(machine.state.receipts / "acp.jsonl", lines(*receipts))
    assert counts(machine.home) == {"s": [1, 600, 400, 50], "other": [1, 7, 0, 1]}


@pytest.mark.parametrize(**each_writer)
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_record_harms_no_other_session(kind, data):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        writer = begun(kind, home)
        if kind is OpenCode:
            with writer.database() as database:
                table = data.draw(st.sampled_from(["message", "part"]))
                name, row = data.draw(st.sampled_from(database.execute(f"SELECT id, data FROM {table}").fetchall()))
                text = data.draw(damaged(json.loads(row))).encode(errors="surrogatepass")
                database.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (text, name))
        else:
            rows = [lines(row) for row in writer.rows["s"]]
            index = data.draw(st.integers(0, len(rows) - 1))
            text = data.draw(damaged(writer.rows["s"][index])).replace("\n", "")
            rows[index] = f"{text}\n".encode(errors="surrogatepass")
            writer.path("s").write_bytes(b"".join(rows))
        writer.start("whole")
        writer.turn("whole", "second", Tokens())
        assert {row["key"]: row["output"] for row in report(home)["rows"]}["whole"] == 50
        with living_in(home):
            for transcript in find_transcripts(pytest.fail):
                with open_transcript(transcript.path, kind.name) as file:
                    list(reader_of(kind.name, transcript.path, details=True).read(file))
