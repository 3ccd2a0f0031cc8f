"""Time what the launcher adds to a run, listing TODOs, and watching a large project. Prints a Markdown table.

.venv/bin/python benchmarks/runs.py [overhead todos watching]
"""

import sys
import time
from contextlib import closing
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.sessions import medians, timed
from tests.rig import anthropic, openai
from tests.rig.machine import Machine
from tests.rig.runs import Workshop
from tests.rig.waiting import until


def overhead(machine):
    """A real model takes seconds to answer. The first row of each pair leaves that out."""
    shop = Workshop(machine)
    machine.start_daemon()
    source = shop.write("a.txt", "text")
    reads = {"claude": anthropic.tool("Read", file_path=str(source)), "codex": openai.sandboxed("cat a.txt")}
    bare = {"claude": ["claude", "-p", "WORK"], "codex": ["codex", "exec", "--sandbox", "read-only", "WORK"]}
    for name, command in bare.items():
        for label, calls, delay, rounds in (("one answer, at once", 0, 0, 9), ("five answers, a second each", 4, 1, 3)):

            def run(argv, name=name, calls=calls, delay=delay):
                agent = getattr(shop, name)
                replies = [*[reads[name]] * calls, agent.api.say("Done.")]
                agent.model.script("WORK", *(lambda _, reply=reply: time.sleep(delay) or reply for reply in replies))
                return timed(argv, machine.env, cwd=shop.project)

            theirs, ours = medians(
                rounds, lambda argv=command: run(argv), lambda lane=name: run(["jarvis", "run", "WORK", "--lane", lane])
            )
            yield (
                f"`jarvis run` on {name}: {label}",
                f"{ours:.0f} ms",
                f"{theirs:.0f} ms bare",
                f"{ours / theirs - 1:+.0%}",
            )


def todos(machine):
    shop = Workshop(machine)
    task = "- [ ] [HIGH] Task {0} of the list\n  ```agent-parameters\n  check: make test\n  ```\n  - [x] Part of {0}\n"
    for count in (10_000, 100_000):
        for file in range(10):
            shop.write(f".jarvis/todos/{file}.md", "".join(map(task.format, range(count // 20))))
        for flags in (["--json"], []):
            [took] = medians(
                3, lambda flags=flags: timed(["jarvis", "todo", "list", *flags], machine.env, cwd=shop.project)
            )
            yield f"`jarvis todo list {' '.join(flags)}`, {count:,} tasks", f"{took:.0f} ms", "", ""


def watching(machine):
    shop = Workshop(machine)
    for number in range(100_000):
        shop.write(f"src/{number // 1000}/{number // 20}/{number}.py", "pass\n")
    shop.write(".jarvis/agents/notes.md", "---\non_change: daily\n---\nHello")
    machine.start_daemon()
    daemon = psutil.Process(machine.daemon.pid)

    def at_rest():
        time.sleep(20)
        before = sum(daemon.cpu_times()[:4])
        time.sleep(60)
        return f"{(sum(daemon.cpu_times()[:4]) - before) / 60:.2%}, {daemon.memory_info().rss >> 20} MB"

    without = at_rest()
    machine.jarvis("trust")
    until(lambda: list(machine.state.root.glob("baselines/*")), timeout=300)
    yield "The daemon at rest, watching 100,000 files", at_rest(), f"{without} watching none", ""


if __name__ == "__main__":
    print("| Work | Jarvis | Beside it | Added |\n|---|---|---|---|")
    for measure in (overhead, todos, watching):
        if measure.__name__ in sys.argv or not sys.argv[1:]:
            with closing(Machine()) as scratch:
                for row in measure(scratch):
                    print(f"| {' | '.join(row)} |", flush=True)
