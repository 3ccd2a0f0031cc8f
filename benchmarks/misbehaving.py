"""Give tickets to a model that misbehaves, and print what became of them and any promise that was broken.

.venv/bin/python -m benchmarks.misbehaving [TICKETS [SEED]]

Five shifts with a quota reserve come first. With 0 tickets, only they are run.
"""

import sys
import time
from contextlib import closing

from tests.rig.machine import Machine
from tests.rig.misbehaving import Night, Quota

_RESERVE_PERCENT = 30
_SHIFTS = ((1, "never stops"), (2, "never stops"), (4, "never stops"), (4, "loops"), (4, None))
"""How many workers each has, and how they behave. With None, 30 tickets take every behaviour."""


def tickets_to_their_end(count, seed):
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
    print(f"\n{count} tickets took {time.monotonic() - began:.0f} s.")
    return broken


def shifts_with_a_reserve(seed):
    broken = []
    print("\n| A shift's workers | The model | Responses past the reserve |\n|---|---|---|")
    for workers, behaviour in _SHIFTS:
        with closing(Machine()) as machine:
            night = Night(machine, seed, cap=workers)
            machine.jarvis("fleet", "stop")
            if behaviour:
                quota = Quota(night.fleet.claude.model, used_percent=64)
                night.add(workers, behaviour, budget_usd=5)
            else:
                quota = Quota(night.fleet.claude.model, used_percent=35)
                night.add(30)
            past = night.work_to_the_reserve(quota, _RESERVE_PERCENT, timeout=900)
        print(f"| {workers} | {behaviour or 'does everything'} | {past} |", flush=True)
        if past > 1:
            broken.append(f"{workers} workers passed the reserve by {past} responses.")
    return broken


def main(count=500, seed=1):
    broken = shifts_with_a_reserve(seed)
    if count:
        print()
        broken += tickets_to_their_end(count, seed)
    print(f"\nBroken promises: {len(broken)}.", *broken, sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
