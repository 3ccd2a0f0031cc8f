"""Time how soon a project's next workspace is ready, beside `git worktree add` and its owner's install.

    .venv/bin/python benchmarks/workspaces.py LIST [NAME...]

LIST is that of `projects.py`. Jarvis is timed from the call that adds a ticket to the start of its worker, once an
earlier ticket has merged. The owner's caches are warm. Each figure is the median of three.
"""

import shlex
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import msgspec

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.fleet import light_lane
from benchmarks.project_owner import Entry, Owner
from benchmarks.project_trial import owners_fleet
from tests.rig.machine import Machine
from tests.rig.waiting import until

_TIMES = 3


def by_hand(machine: Machine, owner: Owner, number: int) -> float:
    folder = shlex.quote(str(machine.root / f"by-hand-{number}"))
    script = f". ~/.profile; git worktree add --quiet --detach {folder} && cd {folder} && {{ {owner.entry.setup}\n}}"
    began = time.monotonic()
    subprocess.run(("bash", "-c", script), cwd=owner.checkout, env=owner.environment(), check=True, capture_output=True)
    return time.monotonic() - began


def by_jarvis(fleet, number: int) -> float:
    began = time.time()
    name = fleet.add(f"file{number} 900", check=None)
    run = until(lambda: fleet.tickets()[name]["run"], fleet.tickets, timeout=900)
    seconds = fleet.call("runs.get", id=run)["started_at"] - began
    fleet.call("fleet.pause", id=name)
    fleet.ticket(name, job=None)
    return seconds


def measure(owner: Owner) -> tuple[float, float]:
    with closing(Machine()) as machine:
        fleet = owners_fleet(machine, owner, runs=light_lane(machine))
        machine.start_daemon()
        machine.jarvis("trust")
        fleet.ticket(fleet.add("first 0", check=None), timeout=900, state="merged")
        pairs = [(by_jarvis(fleet, number), by_hand(machine, owner, number)) for number in range(_TIMES)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return ours, theirs


def main(path: Path, names: list[str]) -> None:
    print("| Project | Jarvis | By hand | Sooner |\n|---|---|---|---|")
    for entry in msgspec.json.decode(path.read_bytes(), type=list[Entry]):
        if names and entry.name not in names:
            continue
        owner = Owner(entry, path.with_suffix(""), path.parent / "home")
        with owner.reserved():
            prepared = owner.prepare()
            try:
                ours, theirs = measure(owner)
            finally:
                owner.reset(prepared)
        print(f"| {entry.name} | {ours:.2f} s | {theirs:.1f} s | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
