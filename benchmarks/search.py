"""Time `jarvis search` against ripgrep and agentsview over the same made-up history, and print a Markdown table.

    .venv/bin/python benchmarks/search.py [--seed N] [--runs N] [--megabytes N]

Whole commands take turns, with the files in the page cache. It needs `rg`, and 2.5 GB in the temporary folder.
ripgrep runs as `rg -iF WORD`, since Jarvis ignores case too, and its output goes to a file. It prints every
matching line, where Jarvis prints the newest 20 sessions; `rg -l`, which only names the files, is timed as well.
agentsview answers from its running server, whose CPU time is not counted. It finds a new message once its watcher has
run, or at once after `session sync`, so both a search alone and the two commands together are timed.
"""

import argparse
import functools
import json
import os
import platform
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.agentsview import AGENTSVIEW, agentsview_serving
from benchmarks.usage import JARVIS, Timing, medians, timed
from tests.rig.conversations import said
from tests.rig.history import generate
from tests.rig.transcripts import append, lines

TARGET = 2
EVERY_SESSION = ("--include-one-shot", "--include-automated", "--include-children")


def compare(home, seed, runs, megabytes):
    generate(home, megabytes, seed)
    rng = random.Random(seed)
    rare, common = "".join(rng.choices("bcdfgkmnpqvwxz", k=9)), rng.choice(("return", "handler", "config", "session"))
    planted = rng.sample(sorted(home.glob(".claude/projects/*/*.jsonl")), 3)
    for number, path in enumerate(planted):
        append(path, b"\n" + lines(said(f"the {rare} is number {number}")))
    os.sync()

    def jarvis(word, expected):
        timing, output = timed((JARVIS, "search", word, "--json"), home)
        assert len(json.loads(output)) == expected, output
        return timing

    def ripgrep(*arguments):
        return timed((shutil.which("rg"), *arguments, home / ".claude", home / ".codex"), home)[0]

    def grown():
        append(planted[0], lines(said("one more message")))
        return jarvis(rare, len(planted))

    def index():
        shutil.rmtree(home / ".jarvis", ignore_errors=True)
        return jarvis(rare, len(planted))

    def size():
        return f"{(home / '.jarvis/search.db').stat().st_size / 1e6:.0f} MB"

    def agentsview(word, expected):
        timing, output = timed(
            (binary, "session", "search", word, "--fts", "--json", "--limit=20", *EVERY_SESSION), home, env
        )
        assert len(json.loads(output)["matches"]) == expected, output
        return timing

    def agentsview_grown():
        syncing, _ = timed((binary, "session", "sync", planted[0]), home, env)
        searching = agentsview(rare, len(planted))
        return Timing(syncing.wall + searching.wall, syncing.cpu + searching.cpu)

    def rows(work, ours, peers):
        mine, *others = medians(runs, ours, *peers.values())
        for peer, theirs in zip(peers, others, strict=True):
            ratio = theirs.wall / mine.wall
            print(f"| {work} | {mine} | {peer} {theirs} | {ratio:.2f}x | {'yes' if ratio >= TARGET else '**no**'} |")

    def peers(word, expected, *flags):
        found = {f"`rg {flag}`": functools.partial(ripgrep, flag, word) for flag in flags}
        return found | {"agentsview": functools.partial(agentsview, word, expected)}

    (first,) = medians(1, index)
    print(f"| Search | Jarvis, wall / CPU ms | Against | Result | {TARGET}x met |\n|---|---|---|---|---|")
    with agentsview_serving(home / "agentsview", home) as (binary, env):
        rows("A rare word", lambda: jarvis(rare, len(planted)), peers(rare, len(planted), "-iF", "-F"))
        rows("A common word", lambda: jarvis(common, 20), peers(common, 20, "-iF", "-iFl"))
        syncing = {"agentsview with `session sync`": agentsview_grown}
        rows("A rare word, after a file has grown", grown, syncing | peers(rare, len(planted), "-iF"))
    print(f"\n| Index | First search, wall / CPU ms | Size |\n|---|---|---|\n| Default | {first} | {size()} |")
    shutil.rmtree(home / ".jarvis")
    timed((JARVIS, "settings", "search_tool_output", "true"), home)
    print(f"| With tool output | {jarvis(rare, len(planted))} | {size()} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="a new one unless given")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    if not shutil.which("rg"):
        sys.exit("ripgrep is not installed.")
    version = subprocess.run(("rg", "--version"), capture_output=True, text=True, check=True).stdout.splitlines()[0]
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"Medians; {options.megabytes} MB; seed {options.seed}; {version}; {AGENTSVIEW}; {machine}.\n")
    with tempfile.TemporaryDirectory(prefix="jarvis-search-") as folder:
        compare(Path(folder), options.seed, options.runs, options.megabytes)


if __name__ == "__main__":
    main()
