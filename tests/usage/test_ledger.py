"""The ledger outlives the transcripts, and whatever happens to them or to Jarvis."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from tests.rig.history import generate
from tests.rig.terminal import Terminal
from tests.rig.transcripts import append, claude_row, codex_count, codex_start, lines, write_claude, write_codex
from tests.rig.waiting import until

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_TRACE_OPENS = """
import sys
from jarvis.cli.main import main
def trace(event, args):
    if event == "open" and ".jsonl" in str(args[0]) and args[1] is not None:  # `os.open` within `open` has no mode
        print(args[0], file=sys.stderr)
sys.addaudithook(trace)
main()
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough for several worker processes."""
    home = tmp_path_factory.mktemp("history")
    yield home, generate(home, 60, seed=5)["total"]
    shutil.rmtree(home)


@pytest.fixture
def truth(machine, large):
    home, total = large
    machine.env |= {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")}
    return total.items()


def start_report(machine):
    return psutil.Popen([machine.bin / "jarvis", "usage", "--json"], env=machine.env, stdout=subprocess.PIPE)


def test_usage_survives_archiving_compression_and_deletion(machine, usage):
    generate(machine.home, 2, seed=3)
    before, codex = usage(), machine.home / ".codex"
    (codex / "sessions").rename(codex / "archived_sessions")
    assert usage() == before
    for path in list(codex.rglob("*.jsonl")):
        path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
        path.unlink()
    assert usage() == before
    shutil.rmtree(machine.state.root)
    assert usage() == before
    shutil.rmtree(codex)
    shutil.rmtree(machine.home / ".claude")
    assert usage() == before


def test_truncated_and_rewritten_files_add_only_what_is_new(machine, outputs):
    def rewrite(*sizes):
        stat = path.stat()
        path.write_bytes(lines(*(claude_row(f"m{size}", output=size) for size in sizes)))
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        return sum(outputs().values())

    path = write_claude(machine.home, "a")
    assert rewrite(1, 2) == 3
    assert rewrite(1) == 3
    assert rewrite(4) == 7
    assert rewrite(8, 2, 1) == 15


def test_only_changed_files_are_opened_and_an_idle_report_writes_nothing(machine):
    def opened():
        return machine.run(sys.executable, "-c", _TRACE_OPENS, "usage").stderr.split()

    generate(machine.home, 1, seed=4)
    assert len(opened()) == len(list(machine.home.rglob("*.jsonl")))
    written = (machine.state.root / "usage.db").stat().st_mtime_ns
    assert opened() == []
    assert (machine.state.root / "usage.db").stat().st_mtime_ns == written
    path = write_claude(machine.home, "new", claude_row("m"))
    assert opened() == [str(path)]


def test_a_cut_off_archive_is_named_and_read_once_whole(machine, usage):
    packed = zstd.compress(lines(*codex_start("a"), codex_count("2026-11-02T12:00:09Z", 5, 5)))
    path = append(machine.home / ".codex" / "sessions" / "rollout-a.jsonl.zst", packed[:-4])
    write_codex(machine.home, "b", *codex_start("b"), codex_count("2026-11-02T12:00:09Z", 1, 1))
    report = usage()
    assert report["total"]["output"] == 1
    assert str(path) in report["problems"][0]
    append(path, packed[-4:])
    assert usage()["total"]["output"] == 6


def test_links_are_followed_and_loops_and_pipes_are_not(machine, outputs):
    projects = write_claude(machine.home, "a", claude_row("a", output=1)).parent.parent
    append(machine.root / "elsewhere" / "b.jsonl", lines(claude_row("b", output=2)))
    for name, target in {"linked": machine.root / "elsewhere", "loop": projects, "again": projects}.items():
        (projects / name).symlink_to(target)
    os.mkfifo(projects / "pipe.jsonl")
    assert outputs() == {"2026-11-02": 3}


def test_several_first_reports_at_once(machine, truth):
    for report in [start_report(machine) for _ in range(4)]:
        assert json.loads(report.communicate()[0])["total"].items() >= truth


def test_a_scan_that_is_killed_leaves_no_workers_and_no_error(machine, usage, truth):
    with start_report(machine) as report:
        workers = []
        while not workers and report.poll() is None:
            workers = report.children()
        report.kill()
    assert workers
    until(lambda: not any(map(_alive, workers)), "the workers to stop")
    assert usage()["total"].items() >= truth


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_ledger_that_cannot_grow_says_so_and_catches_up_later(machine, usage, truth):
    done = machine.run("sh", "-c", "ulimit -f 300; exec jarvis usage", check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot use {machine.state.root}/usage.db: ")
    assert usage()["total"].items() >= truth


def test_a_damaged_ledger_is_kept_and_built_again(machine, usage, truth):
    machine.jarvis("usage")
    path = machine.state.root / "usage.db"
    path.write_text("not a database" * 100)
    assert f"{path} was damaged" in machine.jarvis("usage").stderr
    assert usage()["total"].items() >= truth
    (kept,) = machine.state.root.glob("damaged-*-usage.db")
    assert kept.read_text() == "not a database" * 100


def test_a_first_scan_shows_progress_in_a_terminal_only(machine, truth):
    assert machine.jarvis("usage").stderr == ""
    shutil.rmtree(machine.state.root)
    terminal = Terminal(machine, "sh", "-c", "read go; jarvis usage --by harness; read stop")
    terminal.tmux("pipe-pane", "-t", terminal.pane, f"cat > {machine.root}/shown")
    terminal.keys("Enter")
    terminal.shows("Total")
    until(lambda: "Reading history: " in (machine.root / "shown").read_text(), "the progress line")
    assert "Reading history" not in terminal.screen()


def test_the_daemon_keeps_usage_unasked_and_reports_it(machine):
    def kept():
        with closing(sqlite3.connect(machine.state.root / "usage.db")) as ledger:
            return (
                ledger.execute("PRAGMA user_version").fetchone()[0]
                and ledger.execute("SELECT 1 FROM totals").fetchone()
            )

    machine.jarvis("usage")
    path = write_claude(machine.home, "a", claude_row("a", output=5))
    machine.start_daemon()
    until(kept, "the daemon to refresh the ledger")
    path.unlink()
    write_claude(machine.home, "b", claude_row("b", output=2))
    report = machine.client.call("usage.report", by="session", tz="UTC", harness="claude")
    assert report["total"]["output"] == 7
    assert report == machine.json("usage", "--by", "session")
    assert "'Mars' is not a time zone" in machine.refused("call", "usage.report", '{"tz": "Mars"}')
