"""How many of the shell calls in Claude Code transcripts the presets would allow, and how long a decision takes.

    python -m benchmarks.rules FOLDER [--list]

Each call is decided in an empty, trusted repository, which stands in for the folder that its session began in.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from jarvis.rules.book import Rule, RuleBook
from jarvis.rules.deciding import decide
from jarvis.rules.requests import command_parts, place_of

PRESETS = RuleBook(tuple(Rule(id=name, decision="allow", pattern=name, preset=True) for name in ("reads", "checks")))


def shell_calls(folder):
    """Return each Bash call once, as its session's first folder, its own folder and its command."""
    calls = {}
    for path in sorted(Path(folder).rglob("*.jsonl")):
        first = None
        for line in path.read_bytes().splitlines():
            try:
                record = json.loads(line)
                first = first or record["cwd"]
                for block in record["message"]["content"]:
                    if block["type"] == "tool_use" and block["name"] == "Bash":
                        calls[block["id"]] = (first, record["cwd"], block["input"]["command"])
            except (ValueError, KeyError, TypeError):
                continue
    return list(calls.values())


def main():
    counts = Counter()
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        project = os.path.realpath(scratch)
        subprocess.run(["git", "init", "-q", project], check=True)
        for first, cwd, written in shell_calls(sys.argv[1]):
            command = written.replace(first, project)
            began = time.perf_counter()
            parts = command_parts(command, place_of(project, cwd.replace(first, project)))
            decided = decide(command, parts, PRESETS, project, trusted=True)
            seconds.append(time.perf_counter() - began)
            counts[decided.decision, decided.risk] += 1
            if "--list" in sys.argv:
                print(json.dumps([decided.decision, decided.risk, command.replace(project, "."), decided.reason]))
    for (decision, risk), count in sorted(counts.items()):
        print(f"{decision} {risk}: {count} ({count / len(seconds):.1%})", file=sys.stderr)
    slow = statistics.quantiles(seconds, n=100)[98]
    print(f"median {statistics.median(seconds) * 1000:.2f} ms, 99th percentile {slow * 1000:.2f} ms", file=sys.stderr)


if __name__ == "__main__":
    main()
