"""Time the merge queue, the refilling of a slot, the inbox under a full fleet, and more machines, as a Markdown table.

    .venv/bin/python benchmarks/fleet.py [queue slots machines]

`queue` takes about ten minutes, most of it for merging one ticket at a time. `machines` needs root, on Linux.
"""

import itertools
import json
import queue
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.sessions import follow
from tests.rig.cluster import Cluster
from tests.rig.fleet import Fleet
from tests.rig.machine import Machine
from tests.rig.runs import Workshop
from tests.rig.waiting import until

# A light worker and judge, which speaks Claude Code's protocol. A ticket's text is "FILE SECONDS".
LIGHT_AGENT = r"""#!/bin/sh
read -r _
echo '{"type": "control_response", "response": {"request_id": "start"}}'
read -r prompt
case $prompt in *change.diff*) ;; *)
  set -- $(printf %s "$prompt" | sed 's/.*## Ticket [0-9a-f]*\\n\\n\([a-z0-9]* [0-9.]*\).*/\1/')
  touch "$1"; sleep "$2" ;;
esac
echo '{"type": "result", "result": "Done.", "structured_output": {"ruling": "go", "findings": [], "evidence": ""}}'
"""


def light_lane(machine):
    (agent := machine.bin / "light").write_text(LIGHT_AGENT)
    agent.chmod(0o755)
    return {"lane": "light", "lanes": {"light": {"harness": "claude", "command": ["light"]}}}


def light_fleet(machine, start=Machine.start_daemon, **settings):
    fleet = Fleet(
        machine, runs=light_lane(machine), fleet={"judges": [{"calls_per_hour": 10_000}], "rounds": 1} | settings
    )
    start(machine)
    return fleet


def landing_seconds(batch, bad):
    """The tickets are held ready by a bisection of the user's that is under way.

    The bad one fails only together with the first, or it would never reach the queue.
    """
    with closing(Machine()) as machine:
        fleet = light_fleet(machine, batch=batch)
        held = fleet.write(".git/BISECT_START", "main")
        for number in range(20):
            fleet.add("bad 0" if bad and number == 12 else f"file{number} 0", "sleep 10; ! test -e bad -a -e file0")
        until(lambda: fleet.call("fleet.status")["states"] == {"ready": 20}, fleet.tickets, timeout=300)
        held.unlink()
        began = time.monotonic()
        until(lambda: fleet.call("fleet.status")["states"].keys() <= {"merged", "parked"}, timeout=600)
        assert len(fleet.merges()) == 20 - bad
        return time.monotonic() - began


def merge_queue():
    for label, bad in (("20 ready tickets, a 10 s check", False), ("The same, one of them bad", True)):
        ours, serial = landing_seconds(50, bad), landing_seconds(1, bad)
        yield label, f"{ours:.0f} s", f"{serial:.0f} s one at a time", f"{serial / ours:.1f}x"


def inbox_milliseconds(machine, events, label):
    delays = []
    for number in range(200):
        began, session = time.perf_counter(), f"{label}-{number}"
        payload = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": "ls"}}
        machine.run(machine.state.hook, "claude", "PermissionRequest", stdin=json.dumps(payload | {"agent_id": "a"}))
        while (heard := events.get(timeout=30))[1].get("item", {}).get("session") != session:
            pass
        delays.append((heard[0] - began) * 1000)
        machine.hook("claude", "SessionEnd", session_id=session)  # or the later measure would have a fuller inbox
        until(lambda: not any(item["session"] == session for item in machine.inbox()))  # noqa: B023
    return f"p50 {statistics.median(delays):.1f} ms, p95 {statistics.quantiles(delays, n=20)[-1]:.1f} ms"


def slots():
    with closing(Machine()) as machine:
        fleet = light_fleet(machine, cap=1)
        for number in range(12):
            fleet.add(f"file{number} 0.5")
        until(lambda: fleet.call("fleet.status")["states"] == {"merged": 12}, timeout=300)
        runs = [run for run in reversed(fleet.call("runs.list")) if run["kind"] == "worker"]
        gaps = [after["started_at"] - before["ended_at"] for before, after in itertools.pairwise(runs)]
        yield (
            "From one worker's end to the next one's start",
            f"median {statistics.median(gaps):.2f} s, most {max(gaps):.2f} s",
            "",
            "",
        )

        events = queue.Queue()
        follow(machine, lambda _, event: events.put((time.perf_counter(), event)))
        quiet = inbox_milliseconds(machine, events, "quiet")
        machine.jarvis("fleet", "cap", "50")
        for number in range(1050):
            fleet.add(f"more{number} 900")
        until(lambda: sum(run["status"] == "running" for run in fleet.call("runs.list")) == 50, timeout=300)
        time.sleep(10)
        yield (
            "Hook to inbox: 50 workers, 1,000 queued",
            inbox_milliseconds(machine, events, "busy"),
            f"{quiet} with none",
            "",
        )


def tickets_a_minute(hosts, cap=2, waves=3, seconds=20):
    """From the first start to the last merge. The host that holds the tickets is one of them, and also judges."""
    with closing(Machine()) as machine:
        cluster = Cluster(machine)
        fleet = light_fleet(machine, cluster.start_daemon, cap=cap, database_url=cluster.url)
        for host in [cluster.add_host() for _ in range(hosts - 1)]:
            Workshop(host, runs=light_lane(host))
            cluster.start_daemon(host)
            host.jarvis("fleet", "worker", cluster.url, timeout=120)
        fleet.ticket(fleet.add("warm 0"), state="merged")
        until(lambda: len(fleet.call("fleet.machines")["others"] or ()) == hosts - 1)
        began, count = time.monotonic(), hosts * cap * waves
        for number in range(count):
            fleet.add(f"file{number} {seconds}")
        until(lambda: fleet.call("fleet.status")["states"] == {"merged": count + 1}, fleet.tickets, timeout=300)
        return count * 60 / (time.monotonic() - began)


def machines():
    three, one = tickets_a_minute(3), tickets_a_minute(1)
    label = "Three hosts, two workers each, that wait 20 s on the model"
    yield label, f"{three:.1f} tickets a minute", f"{one:.1f} on one host", f"{three / one:.2f}x"


if __name__ == "__main__":
    print("| Work | Jarvis | Beside it | Sooner |\n|---|---|---|---|")
    for name, measure in {"queue": merge_queue, "slots": slots, "machines": machines}.items():
        for row in measure() if name in sys.argv or not sys.argv[1:] else ():
            print(f"| {' | '.join(row)} |", flush=True)
