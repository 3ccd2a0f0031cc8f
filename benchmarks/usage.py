"""Time `jarvis usage` against ccusage and agentsview, on made-up histories, and print a Markdown table.

    .venv/bin/python benchmarks/usage.py [--seed N] [--runs N] [--huge]

Whole commands take turns, with the files in the page cache. It needs npm, and 2.5 GB in the temporary folder (11 GB
with --huge). Every report of Jarvis's is checked against the history's true totals. Both peers run as native binaries.
agentsview answers from its running server, whose CPU time is not counted.
"""

import argparse
import contextlib
import json
import os
import platform
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.agentsview import AGENTSVIEW, agentsview_serving
from tests.rig.history import generate
from tests.rig.transcripts import claude_row

CCUSAGE = "ccusage@20.0.24"
JARVIS = Path(sys.executable).with_name("jarvis")
REPORT = (JARVIS, "usage", "--by", "day", "--tz", "UTC", "--json")
AGENTSVIEW_REPORT = ("usage", "daily", "--all", "--json", "--no-sync", "--timezone", "UTC")


class Timing(NamedTuple):
    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:,.0f} / {self.cpu:,.0f}"


class Bench:
    """One history, and the commands to time on it."""

    def __init__(self, home, megabytes, seed, ccusage):
        self.home = home
        self.truth = generate(home, megabytes, seed)["total"]
        self.ccusage_command = (ccusage, "daily", "--json", "--offline", "-z", "UTC")
        self.growing = max(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
        os.sync()

    def ccusage(self):
        return timed(self.ccusage_command, self.home)[0]

    def agentsview(self, binary, env):
        timing, output = timed((binary, *AGENTSVIEW_REPORT), self.home, env)
        assert json.loads(output)["totals"]["outputTokens"] > 0.99 * self.truth["output"]
        return timing

    def version(self):
        return timed((JARVIS, "--version"), self.home)[0]

    def indexed(self):
        timing, output = timed(REPORT, self.home)
        total = json.loads(output)["total"]
        assert {name: total[name] for name in self.truth} == self.truth, f"{total} is not {self.truth}"
        return timing

    def first(self):
        self.forget()
        return self.indexed()

    def first_on_one_core(self):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            return self.first()
        finally:
            os.sched_setaffinity(0, cores)

    def grown(self):
        with self.growing.open("a") as file:
            file.write("\n" + json.dumps(claude_row(f"msg_{self.truth['requests']}", output=100)) + "\n")
        self.truth["requests"] += 1
        self.truth["output"] += 100
        return self.indexed()

    def forget(self):
        shutil.rmtree(self.home / ".jarvis", ignore_errors=True)

    def peak_megabytes(self, command):
        """Resident memory, summed over all its processes. Pages that they share count once for each."""
        process = psutil.Popen(command, env={"HOME": str(self.home)}, stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            time.sleep(0.005)
        return peak / 1e6

    def first_peak_megabytes(self):
        self.forget()
        return self.peak_megabytes(REPORT)


def timed(command, home, env=None, **options):
    """Output goes to a file: a pipe would add its reader's time, and ripgrep stops early for /dev/null."""
    with tempfile.TemporaryFile() as output:
        before, started = _children_cpu(), time.perf_counter()
        status = subprocess.run(command, env=env or {"HOME": str(home)}, stdout=output, **options).returncode
        wall, cpu = time.perf_counter() - started, _children_cpu() - before
        assert status == 0, f"{command} exited {status}"
        output.seek(0)
        return Timing(wall * 1000, cpu * 1000), output.read()


def _children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def medians(runs, *commands):
    """The first round only warms the caches."""
    rounds = [[command() for command in commands] for _ in range(runs + 1)][1:]
    return [Timing(*map(statistics.median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)]


def row(work, ours, theirs, result, target, met):
    print(f"| {work} | {ours} | {theirs} | {result} | {target} | {'yes' if met else '**no**'} |", flush=True)


def faster(work, ours, theirs, target, peer="ccusage"):
    ratio = theirs.wall / ours.wall
    row(work, ours, f"{peer} {theirs}", f"{ratio:.2f}x", f"{target}x", ratio >= target)


def install_ccusage(folder):
    subprocess.run(("npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, CCUSAGE), check=True)
    (binary,) = folder.glob("node_modules/@ccusage/ccusage-*/bin/ccusage")
    binary.chmod(0o755)
    return binary


def compare(folder, seed, runs, huge):
    ccusage = install_ccusage(folder)
    print("| Work | Jarvis, wall / CPU ms | Against | Result | Target | Met |\n|---|---|---|---|---|---|")

    large = Bench(folder / "large", 1000, seed, ccusage)
    theirs, first, grown = medians(runs, large.ccusage, large.first, large.grown)
    faster("Report on 1 GB, after a file has grown", grown, theirs, 10)
    faster("First report on 1 GB", first, theirs, 2)
    if hasattr(os, "sched_setaffinity"):
        timings = medians(runs, large.first, large.first_on_one_core)
        faster("First report on 1 GB, on all cores", *timings, 1, "one core")
    memory, limit = large.first_peak_megabytes(), large.peak_megabytes(large.ccusage_command)
    row(
        "Its peak memory",
        f"{memory:.0f} MB",
        f"ccusage {limit:.0f} MB",
        f"{memory / limit:.0%}",
        "less",
        memory < limit,
    )
    with agentsview_serving(folder / "agentsview", large.home) as peer:
        timings = medians(2 * runs, large.indexed, lambda: large.agentsview(*peer))
    faster("Report on 1 GB, indexed", *timings, 5, "agentsview")
    shutil.rmtree(large.home)

    medium = Bench(folder / "medium", 100, seed, ccusage)
    faster("Report on 100 MB, indexed", *medians(3 * runs, medium.indexed, medium.ccusage), 2)

    small = Bench(folder / "small", 10, seed, ccusage)
    ours, bare = medians(5 * runs, small.indexed, small.version)
    extra = ours.wall - bare.wall
    row("Report on 10 MB, indexed", ours, f"`jarvis --version` {bare}", f"{extra:+.1f} ms", "+20 ms", extra <= 20)

    if huge:
        bench = Bench(folder / "huge", 10_000, seed, ccusage)
        (ours,) = medians(3, bench.first)
        growth, peak = ours.cpu / first.cpu, bench.first_peak_megabytes()
        row("First report on 10 GB", ours, f"1 GB {first}", f"{growth:.1f}x CPU", "linear (11x)", growth <= 11)
        flat = peak <= 1.25 * memory
        row("Its peak memory", f"{peak:.0f} MB", f"1 GB {memory:.0f} MB", f"{peak / memory:.0%}", "flat (125%)", flat)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="a new one unless given")
    parser.add_argument("--runs", type=int, default=7, help="rounds on 1 GB; smaller histories get more")
    parser.add_argument("--huge", action="store_true", help="also read 10 GB")
    options = parser.parse_args()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"Medians; seed {options.seed}; {CCUSAGE}; {AGENTSVIEW}; {machine}.\n")
    with tempfile.TemporaryDirectory(prefix="jarvis-usage-") as folder:
        compare(Path(folder), options.seed, options.runs, options.huge)


if __name__ == "__main__":
    main()
