"""The rules for each harness's transcripts, one awkward case at a time."""

import json
import shutil

import pytest

from tests.rig.transcripts import append, claude_row, codex_count, codex_row, codex_start, write_claude, write_codex


def at(seconds):
    return f"2026-11-02T12:{seconds // 60:02.0f}:{seconds % 60:06.3f}Z"


def test_a_later_and_larger_copy_wins_and_decides_the_day(machine, outputs):
    for output, when in ((9, "2026-11-01T23:59:58Z"), (9, "2026-11-01T23:59:59Z"), (159, "2026-11-02T00:00:01Z")):
        write_claude(machine.home, "a", claude_row("m", output=output, at=when))
        assert outputs() == {"2026-11-01" if output == 9 else "2026-11-02": output}


def test_a_copied_request_stays_with_the_session_that_made_it(machine, outputs):
    write_claude(machine.home, "z", claude_row("m", output=5))
    write_claude(machine.home, "a", *(claude_row(name, output=5, sessionId="fork") for name in ("m", "n", "o")))
    assert outputs("--by", "session") == {"first": 5, "fork": 10}


def test_a_gateway_may_give_every_response_the_same_id(machine, usage):
    """Comparing each pair of these would outlast the command's timeout."""
    rows = [claude_row("same", output=1, requestId=f"r{number % 20_000}") for number in range(40_000)]
    write_claude(machine.home, "a", claude_row("same", output=7, requestId=None), *rows)
    assert usage()["total"].items() >= {"requests": 20_000, "output": 20_000}.items()


def test_advice_is_a_request_to_its_own_model(machine, outputs):
    steps = [{"type": "message", "output_tokens": 10}, {"type": "advisor_message", "model": "x", "output_tokens": 3}]
    row = claude_row("m", output=10, usage={"iterations": steps})
    write_claude(machine.home, "a", row, row)
    write_claude(machine.home, "b", row)
    assert outputs("--by", "model") == {"claude-opus-4-8": 10, "x": 3}


def test_rows_count_whatever_their_spelling(machine, usage):
    cut_emoji, null_id = claude_row("a", output=1), claude_row("b", output=2, usage={"input_tokens": None})
    cut_emoji["message"]["content"] = [{"type": "text", "text": "\ud83d"}]
    null_id["message"]["content"] = [{"type": "tool_use", "input": {"id": None, "type": "user"}}]
    path = append(write_claude(machine.home, "a"), b"\xef\xbb\xbf")
    write_claude(machine.home, "a", cut_emoji, null_id, {"type": "assistant"} | claude_row("c", output=4))
    append(path, json.dumps(claude_row("d", output=8), sort_keys=True).encode() + b"\r\n\n")
    report = usage()
    assert (report["total"]["output"], report["problems"]) == (15, [])


def test_damaged_lines_are_skipped_and_named(machine):
    path = append(write_claude(machine.home, "a", claude_row("a", output=-1)), b"{oops\n")
    write_claude(machine.home, "a", claude_row("b", output=1, at="9999-12-31T23:59:59Z"), claude_row("c", output=4))
    done = machine.jarvis("usage", "--json")
    assert json.loads(done.stdout)["total"]["output"] == 4
    assert f"Damaged lines skipped: 3, in {path}" in done.stderr


def test_old_counters_repeat_reset_and_change_model(machine, outputs):
    write_codex(machine.home, "a", *codex_start("a"), codex_count(at(5), 100, 100), codex_count(at(6), 100, 100))
    write_codex(machine.home, "a", codex_row("turn_context", at(7), model="gpt-5.4"))
    assert outputs("--by", "model") == {"gpt-5.5": 100}
    write_codex(machine.home, "a", codex_count(at(8), 100, 100), codex_count(at(9), 130, None))
    write_codex(machine.home, "a", codex_count(at(10), 7, None), codex_count(at(11), 100, 93))
    write_codex(machine.home, "unrelated", *codex_start("b"), codex_count(at(5), 100, 100))
    assert outputs("--by", "model") == {"gpt-5.5": 200, "gpt-5.4": 130}


FAMILY = {
    "parent": [*codex_start("parent"), codex_count(at(5), 100, 100), codex_count(at(300), 150, 50)],
    "fork": [
        *codex_start("fork", at(60), forked_from_id="parent"),
        codex_count(at(63), 100, 100),  # too slow to be taken for a replay without the parent
        codex_count(at(70), 150, 50),
    ],
    "child": [
        *codex_start("child", at(120), source={"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}),
        codex_count(at(120.5), 20, 20),  # too quick to be taken for its own without the parent
    ],
}


@pytest.mark.parametrize("order", [("parent", "fork", "child"), ("child", "fork", "parent")])
def test_a_forks_replay_counts_once_whichever_file_comes_first(machine, outputs, order):
    for name in order:
        shutil.rmtree(machine.home / ".codex", ignore_errors=True)
        write_codex(machine.home, name, *FAMILY[name])
        found = outputs("--by", "session")
    assert found == {"parent": 170, "fork": 50}


def test_without_its_parent_a_forks_opening_burst_is_the_replay(machine, outputs):
    replay = codex_count(at(5), 60, 60), codex_count(at(60.01), 100, 40)
    write_codex(
        machine.home, "a", *codex_start("a", at(60), forked_from_id="gone"), *replay, codex_count(at(70), 150, 50)
    )
    assert outputs("--by", "session") == {"a": 50}


def test_a_new_fork_that_repeats_its_parents_total_has_used_nothing(machine, outputs):
    start = codex_start("a", forked_from_id="gone", history_mode="paginated")
    tokens = {"input_tokens": 100, "cached_input_tokens": 30, "cache_write_input_tokens": 20, "output_tokens": 5}
    record = codex_row("token_usage_record", at(20), response_id="r", model="gpt-6-sol", usage=tokens)
    write_codex(machine.home, "a", *start, codex_count(at(10), 900, 90), record, codex_count(at(20), 905, 5))
    (row,) = machine.json("usage", "--by", "model")["rows"]
    assert row.items() >= {"key": "gpt-6-sol", "input": 50, "cache_read": 30, "cache_write_5m": 20, "output": 5}.items()
