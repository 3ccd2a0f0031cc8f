"""Give tickets to a model that misbehaves, and print what became of them and any promise that was broken.

.venv/bin/python -m benchmarks.misbehaving [TICKETS [SEED]]
"""

import sys
import time
from contextlib import closing

from tests.rig.machine import Machine
from tests.rig.misbehaving import Night


def main(count=500, seed=1):
    began = time.monotonic()
    with closing(Machine()) as machine:
        night = Night(machine, seed)
        night.add(count)
        tickets = night.wait(timeout=count * 60)
        print("| The model | Its ticket | Tickets |\n|---|---|---|")
        for (behaviour, state), number in sorted(night.outcomes(tickets).items()):
            print(f"| {behaviour} | {state} | {number} |")
        broken = night.broken_promises(tickets)
        print(f"\nAt rest after {time.monotonic() - began:.0f} s, with {len(broken)} broken promises.", flush=True)
        broken += night.follow_advice(timeout=count * 60)
    print(
        f"\n{count} tickets took {time.monotonic() - began:.0f} s. Broken promises: {len(broken)}.", *broken, sep="\n"
    )
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
