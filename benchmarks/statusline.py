"""Time Jarvis's statusline against ccstatusline, and print a Markdown table.

    .venv/bin/python benchmarks/statusline.py [--runs N]

Each is run as Claude Code runs it, through `sh -c`, with its default segments, in a git repository, and with a
transcript of the usual size. It needs npm, and takes about 15 seconds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.usage import medians, row, timed
from tests.rig.history import generate
from tests.rig.machine import Machine
from tests.rig.waiting import until

CCSTATUSLINE = "ccstatusline@2.2.30"
TARGET, AT_ONCE, SLOWEST_MS = 20, 20, 50


def statusline_input(project, transcript):
    tokens = {"input_tokens": 12, "output_tokens": 300, "cache_read_input_tokens": 24_000}
    given = {
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(project),
        "model": {"id": "claude-opus-4-8", "display_name": "Opus 4.8"},
        "effort": {"level": "high"},
        "workspace": {"current_dir": str(project), "project_dir": str(project), "added_dirs": []},
        "version": "2.1.358",
        "output_style": {"name": "default"},
        "cost": {"total_cost_usd": 1.25, "total_duration_ms": 90_000, "total_api_duration_ms": 40_000},
        "context_window": {"context_window_size": 200_000, "used_percentage": 12, "current_usage": tokens},
        "rate_limits": {
            "five_hour": {"used_percentage": 42, "resets_at": int(time.time()) + 3600},
            "seven_day": {"used_percentage": 10, "resets_at": int(time.time()) + 86400},
        },
    }
    return json.dumps(given).encode()


def opens(transcript, draw):
    """A pipe takes the transcript's place: opening it to write succeeds only while somebody has it open to read."""
    aside, opened = transcript.rename(transcript.with_suffix(".aside")), False
    os.mkfifo(transcript)
    with ThreadPoolExecutor(1) as pool:
        drawing = pool.submit(draw)
        while not drawing.done():
            try:
                os.close(os.open(transcript, os.O_WRONLY | os.O_NONBLOCK))
                opened = True
            except OSError:
                time.sleep(0.001)
    aside.replace(transcript)
    return opened


def compare(machine, runs):
    subprocess.run(
        ("npm", "install", "--silent", "--ignore-scripts", "--prefix", machine.root, CCSTATUSLINE), check=True
    )
    generate(machine.home, 20, 1)
    by_size = sorted(machine.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    transcript = by_size[len(by_size) // 2]
    stdin = statusline_input(machine.project, transcript)
    machine.jarvis("setup", "--yes", "--statusline")
    machine.start_daemon()
    machine.hook("claude", "Notification", session_id="other", message="It needs your permission")

    def drawer(command):
        return lambda: timed(("sh", "-c", command), machine.home, machine.env, input=stdin, cwd=machine.project)

    ours = drawer(json.loads((machine.home / ".claude" / "settings.json").read_text())["statusLine"]["command"])
    theirs = drawer(f"exec {machine.root}/node_modules/.bin/ccstatusline")
    until(lambda: all(word in ours()[1] for word in (b"Opus", b"main", b"42%", b"1 waiting")), ours)
    assert b"Opus" in theirs()[1]

    print(f"Medians; {CCSTATUSLINE}; a transcript of {transcript.stat().st_size / 1e3:,.0f} KB.\n")
    print("| Work | Jarvis, wall / CPU ms | Against | Result | Target | Met |\n|---|---|---|---|---|---|")
    mine, peer = medians(runs, lambda: ours()[0], lambda: theirs()[0])
    ratio = f"{peer.wall / mine.wall:.0f}x ({peer.cpu / mine.cpu:.0f}x in CPU)"
    took = f"{mine.wall:.1f} / {mine.cpu:.1f}"
    row("One statusline", took, f"ccstatusline {peer}", ratio, f"{TARGET}x", peer.wall / mine.wall >= TARGET)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        slowest = statistics.median(max(pool.map(lambda _: ours()[0].wall, range(AT_ONCE))) for _ in range(9))
    row(f"The slowest of {AT_ONCE} at once", f"{slowest:.0f}", "", "", f"{SLOWEST_MS} ms", slowest < SLOWEST_MS)

    answers = ["yes" if opens(transcript, draw) else "no" for draw in (ours, theirs)]
    row("Opens the transcript", answers[0], f"ccstatusline {answers[1]}", "", "no", answers[0] == "no")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    with closing(Machine()) as scratch:
        compare(scratch, options.runs)
