"""Excluding and erasing."""

import contextlib
import os
import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.rig.conversations import said
from tests.rig.transcripts import NOON, codex_row, codex_start, write_codex

SECRET = "zyzzyvaquagga"


def on_disk(machine):
    """A snapshot's scratch files come and go meanwhile, and `rglob` fails on a folder that has gone."""
    for folder, _, names in os.walk(machine.state.root):
        for name in names:
            path = Path(folder, name)
            with contextlib.suppress(FileNotFoundError):
                if path.is_file() and SECRET.encode() in path.read_bytes():
                    return True
    return False


def test_an_excluded_project_goes_and_stays_out_even_of_a_new_index(machine, write, found):
    write("private", said(SECRET, cwd="/home/dev/diary"), {"type": "ai-title", "aiTitle": SECRET})
    write("public", "alpha")
    assert found(SECRET) == ["private"]
    assert on_disk(machine)
    assert "No session belongs to 'dairy'" in machine.jarvis("search-index", "exclude", "dairy").stderr
    done = machine.jarvis("search-index", "exclude", "diary")
    assert ("Excluded: dairy, diary" in done.stdout, done.stderr) == (True, "")
    write("later", said(SECRET, cwd="/home/dev/diary"))
    write("agent-1", said(SECRET, cwd="/tmp/worktree"), folder="project/later/subagents")
    assert (found(SECRET), found("alpha"), on_disk(machine)) == ([], ["public"], False)
    (machine.state.root / "search.db").unlink()
    assert (found(SECRET), [each["session"] for each in machine.json("history")]) == ([], ["public"])
    assert "not excluded" in machine.refused("search-index", "include", "api")
    machine.jarvis("search-index", "include", "diary")
    assert found(SECRET) == ["later", "private"]


def test_erased_text_leaves_the_disk_and_returns_only_when_asked(machine, write, found):
    first = said(SECRET)
    path = write("one", first, {"type": "ai-title", "aiTitle": SECRET})
    write("fork", first)
    write("other", "alpha")
    assert found("alpha")
    with contextlib.closing(sqlite3.connect(machine.state.root / "search.db")) as other_program:
        other_program.execute("SELECT * FROM facts").fetchall()  # which keeps the write-ahead log from being deleted
        write("one", f"more {SECRET}")
        assert found(SECRET, "more") == ["one"]
        machine.jarvis("search-index", "erase", "--session", "one", "--yes")
        assert not on_disk(machine)
    path.rename(path.parent.parent / path.name)
    write("new-fork", first, said("bravo", at=datetime.now(UTC).isoformat()))
    assert (found(SECRET), found("alpha"), found("bravo"), on_disk(machine)) == ([], ["other"], ["new-fork"], False)
    machine.jarvis("search-index", "restore")
    assert found(SECRET, "more") == ["one"]
    assert "Say what to erase" in machine.refused("search-index", "erase", "--yes")
    machine.refused("search-index", "erase", "--all", stdin="n\n")
    assert found("alpha")
    machine.jarvis("search-index", "erase", "--all", "--yes")
    assert (found("alpha"), on_disk(machine)) == ([], False)


def test_a_later_fork_in_codexs_older_format_does_not_bring_erased_text_back(machine, found):
    def typed(text, at):
        return codex_row("event_msg", at, type="user_message", message=text)

    write_codex(machine.home, "parent", *codex_start("parent"), typed(SECRET, NOON))
    assert found(SECRET) == ["parent"]
    machine.jarvis("search-index", "erase", "--session", "parent", "--yes")
    forked, copied, later = ((datetime.now(UTC) + timedelta(seconds=after)).isoformat() for after in (1, 2, 30))
    replay = *codex_start("parent", copied), typed(SECRET, copied)
    write_codex(machine.home, "fork", *codex_start("fork", forked, forked_from_id="parent"), *replay)
    write_codex(machine.home, "fork", typed("bravo", later))
    assert (found(SECRET), found("bravo"), on_disk(machine)) == ([], ["fork"], False)


def test_a_subagent_that_is_read_before_its_excluded_parent_stays_out(machine, found):
    machine.jarvis("search-index", "exclude", "cli")
    start = codex_row("session_meta", NOON, id="child", cwd="/tmp/worktree", parent_thread_id="parent")
    os.utime(
        write_codex(machine.home, "child", start, codex_row("event_msg", NOON, type="agent_message", message=SECRET)),
        (1, 1),
    )
    write_codex(machine.home, "parent", *codex_start("parent"))
    assert (found(SECRET), on_disk(machine)) == ([], False)


def test_damaged_rules_index_nothing(machine, write):
    machine.jarvis("search-index", "exclude", "/home/dev")
    write("one", SECRET)
    rules = machine.state.root / "search-rules.json"
    rules.write_text(rules.read_text()[:-5])
    assert "search-rules.json, line" in machine.refused("search", SECRET)
    assert not on_disk(machine)


@pytest.mark.system
def test_a_full_disk_is_named_and_the_index_recovers(machine, write, found):
    machine.state.root.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", machine.state.root], capture_output=True
    ).returncode:
        pytest.skip("mounting a file system needs Linux and root")
    machine.on_close.callback(subprocess.run, ["umount", "-l", machine.state.root], check=True)
    write("one", "alpha")
    assert found("alpha")
    filler = machine.state.root / "filler"
    filler.write_bytes(bytes(3_800_000))
    write("two", "bravo " * 150_000)
    assert "disk is full" in machine.refused("search", "bravo")
    filler.unlink()
    assert (found("alpha"), found("bravo")) == (["one"], ["two"])
