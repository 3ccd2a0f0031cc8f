"""Soak the daemon with simulated sessions while it is killed, its disk fills, its clock jumps and its clients stall.

    .venv/bin/python -m benchmarks.soak [--minutes 60] [--sessions 200]

It needs Linux, root (for a small file system of its own) and libfaketime, which moves the daemon's clock alone. Files
keep their true times, which is harder on the daemon than a jump of the whole machine. The middle two thirds have no
kills, so that a leak can show. It prints a Markdown table, and exits 1 if a check fails.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import threading
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.sessions import follow
from jarvis.core.errors import JarvisError
from jarvis.harness.claude.transcripts import folder_name
from tests.rig.machine import Machine
from tests.rig.transcripts import append, claude_row, lines
from tests.rig.waiting import until

STEP_SECONDS = 10  # between one session's steps, on average
CALM = (1 / 6, 5 / 6)
JUMPS = (3600, -3600, 3 * 86400, -3 * 86400, 90, -90)
HOOK_SECONDS = 1
ANSWER_SECONDS = 30
GROWTH_BYTES = 3e6
TOOL_HOOKS = ("none", "none", "with ids", "without ids")  # as in today's releases, older ones and the oldest


class Agent:
    """One session as Claude Code leaves it: a process that runs the hook, a registry entry and a transcript."""

    def __init__(self, soak):
        self.soak, self.machine, self.id = soak, soak.machine, str(uuid.uuid4())
        self.status, self.calls, self.doubtful_calls, self.began = "idle", 0, 0, time.time()
        self.tool_hooks = random.choice(TOOL_HOOKS)
        self.has_reported = False  # until a hook gets through, its calls could pass for a resumed session's history
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self.shell = subprocess.Popen(["claude"], executable="/bin/sh", env=self.machine.env, **pipes)
        folder = folder_name(str(self.machine.project))  # where the daemon looks if no hook has got through
        self.transcript = self.machine.home / ".claude" / "projects" / folder / f"{self.id}.jsonl"
        self.entry = self.machine.home / ".claude" / "sessions" / f"{self.shell.pid}.json"

    def life(self):
        """Yields wherever the session may stand still."""
        self.register("idle")
        self.hook("SessionStart", source="startup")
        yield
        while random.random() > 0.2:
            yield from self.turn()
        if random.random() < 0.8:
            self.hook("SessionEnd", reason="prompt_input_exit")
            self.entry.unlink()
        self.shell.kill()
        self.shell.communicate()
        self.status = "ended"

    def turn(self):
        self.hook("UserPromptSubmit", prompt=(prompt := f"Look into case {uuid.uuid4()}"))
        self.write(type="user", message={"role": "user", "content": prompt})
        self.register("busy")
        self.status = "working"
        yield
        while random.random() > 0.2:
            yield from self.call_tool()
        if random.random() < 0.1:
            self.write(type="user", message={"role": "user", "content": "[Request interrupted by user]"})
            self.status = "idle"
        else:
            self.respond({"type": "text", "text": (answer := f"Finished {uuid.uuid4()}.")}, "end_turn")
            self.hook("Stop", last_assistant_message=answer)
            self.status = "done"
        self.register("idle")
        yield

    def call_tool(self):
        name = f"toolu_{uuid.uuid4().hex}"
        given = {"command": f"make {uuid.uuid4()}"}
        call = {"tool_name": "Bash", "tool_input": given}
        hooked = dict(call)
        if self.tool_hooks == "with ids":
            hooked["tool_use_id"] = name
        self.respond({"type": "tool_use", "id": name, "name": "Bash", "input": given}, "tool_use")
        is_known = self.has_reported
        printed = ""
        if self.tool_hooks != "none":
            printed = self.hook("PreToolUse", **hooked)
        was_dropped = printed is None and self.tool_hooks == "with ids"  # only these are counted by their hooks
        if was_dropped or not is_known:
            self.doubtful_calls += 1
        else:
            self.calls += 1
        if random.random() < 0.1:
            self.register("waiting")
            if "allow" in (self.hook("PermissionRequest", **call) or ""):
                self.soak.allowed.append(given["command"])
            self.register("busy")
        yield
        output = "a line of the tool's output\n" * random.randrange(150)
        if self.tool_hooks != "none":
            self.hook("PostToolUse", **hooked, tool_response=output)
        self.write(type="user", message={"content": [{"type": "tool_result", "tool_use_id": name, "content": output}]})

    def hook(self, event, **fields):
        """What the hook printed. None if that was nothing and the disk was full, when it may drop the event."""
        common = {"session_id": self.id, "cwd": str(self.machine.project), "transcript_path": str(self.transcript)}
        (payload := self.machine.root / "tmp" / self.id).write_text(json.dumps(common | fields))
        began = time.monotonic()
        self.shell.stdin.write(f'{self.machine.state.hook} claude {event} --from-agent <{payload} 2>&1; echo "=$?"\n')
        printed = "".join(itertools.takewhile(lambda line: line != "=0\n", self.shell.stdout))
        (self.soak.waits if event == "PermissionRequest" else self.soak.hooks).append(time.monotonic() - began)
        payload.unlink()
        assert not printed or event == "PermissionRequest", printed
        if not printed and began < self.soak.full_until:
            return None
        self.has_reported = True
        return printed

    def register(self, status):
        entry = {"pid": self.shell.pid, "sessionId": self.id, "cwd": str(self.machine.project), "status": status}
        self.entry.write_text(json.dumps(entry | {"startedAt": self.began * 1e3, "statusUpdatedAt": time.time() * 1e3}))

    def respond(self, block, stop_reason):
        row = claude_row(f"msg_{uuid.uuid4().hex}", fresh=10, output=100)
        self.write(**row | {"message": row["message"] | {"content": [block], "stop_reason": stop_reason}})

    def write(self, **row):
        stamps = {"timestamp": datetime.now(UTC).isoformat(), "sessionId": self.id, "cwd": str(self.machine.project)}
        append(self.transcript, lines(row | stamps | {"uuid": str(uuid.uuid4())}))


class Soak:
    def __init__(self, machine):
        self.machine, self.clock = machine, machine.root / "clock"
        self.agents, self.hooks, self.waits, self.allowed, self.approved = [], [], [], [], []
        self.positions, self.streamed, self.memory, self.wrong = [], {}, [], []
        self.faults, self.compared, self.full_until = collections.Counter(), 0, 0
        self.going, self.stepping = threading.Event(), set()

    def prepare(self, sessions):
        machine, root = self.machine, self.machine.state.root
        (machine.home / ".claude" / "sessions").mkdir(parents=True)
        root.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m,mode=700", "tmpfs", root], check=True)
        machine.on_close.callback(subprocess.run, ["umount", "-l", root], check=True)
        self.set_clock(0)
        self.start_daemon()
        follow(machine, self.hear)
        self.going.set()
        for work in (self.answer, self.weigh, *[self.seat] * sessions):
            threading.Thread(target=work, daemon=True).start()

    def start_daemon(self):
        usual = self.machine.env
        faked = {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self.clock),
            **dict.fromkeys(("FAKETIME_CACHE_DURATION", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"), "1"),
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }
        self.machine.daemon = subprocess.Popen([self.machine.bin / "jarvis", "daemon", "--quiet"], env=usual | faked)
        began = time.monotonic()
        until(self.answers, "the daemon to start")
        print(f"The daemon started in {time.monotonic() - began:.1f} s.", file=sys.stderr)

    def answers(self):
        with contextlib.suppress(JarvisError):  # on a busy machine it listens long before it is ready
            return self.machine.client.is_running()
        return False

    def seat(self):
        """One session after another."""
        while True:
            agent = Agent(self)
            life = agent.life()
            while agent.status != "ended":
                time.sleep(random.expovariate(1 / STEP_SECONDS))
                self.stepping.add(agent)
                while not self.going.is_set():
                    self.stepping.discard(agent)
                    self.going.wait()
                    time.sleep(random.uniform(0, STEP_SECONDS))
                    self.stepping.add(agent)
                if agent not in self.agents:
                    self.agents.append(agent)
                next(life, None)
                self.stepping.discard(agent)

    def answer(self):
        """The user, who approves each request and reads most results."""
        while True:
            time.sleep(2)
            with contextlib.suppress(JarvisError, ConnectionError):
                for item in self.machine.inbox():
                    with contextlib.suppress(JarvisError):
                        if "approve" in item["choices"]:
                            self.machine.client.call("inbox.approve", id=item["id"])
                            self.approved.append(item["summary"])
                        elif "dismiss" in item["choices"] and random.random() < 0.05:
                            self.machine.client.call("inbox.dismiss", id=item["id"])

    def hear(self, position, event):
        self.positions.append(position)
        for session in event.get("sessions", [event["session"]] if event["type"] == "session.changed" else []):
            self.streamed[session["id"]] = session["tool_calls"]

    def weigh(self):
        while True:
            time.sleep(2)
            with contextlib.suppress(psutil.Error, AttributeError):
                daemon = psutil.Process(self.machine.daemon.pid)
                sizes = [process.memory_info().rss for process in (daemon, *daemon.children(recursive=True))]
                self.memory.append((time.monotonic(), sizes[0], sum(sizes)))

    def kill(self):
        self.machine.stop_daemon(kill=True)
        time.sleep(random.uniform(0, 3))
        self.start_daemon()
        self.faults["kills"] += 1

    def fill(self, *, kill):
        filler, self.full_until = self.machine.state.root / "filler", float("inf")
        with filler.open("wb", buffering=0) as file:
            for _ in range(60):  # what the daemon frees is taken again
                with contextlib.suppress(OSError):
                    while file.write(bytes(1 << 20)):
                        pass
                time.sleep(0.1)
        if kill:  # with changes that it could not save
            self.machine.stop_daemon(kill=True)
            self.faults["kills"] += 1
        filler.unlink()
        self.full_until = time.monotonic()
        if kill:
            self.start_daemon()
        self.faults["full disks"] += 1

    def set_clock(self, seconds):
        (draft := self.clock.with_suffix(".new")).write_text(f"{seconds:+d}\n")
        draft.replace(self.clock)

    def jump(self):
        self.set_clock(JUMPS[self.faults["clock jumps"] // 2 % len(JUMPS)])
        time.sleep(10)
        self.set_clock(0)
        self.faults["clock jumps"] += 2

    @contextlib.contextmanager
    def stalled_clients(self):
        with contextlib.ExitStack() as clients:
            for _ in range(5):
                client = clients.enter_context(socket.socket(socket.AF_UNIX))
                client.connect(str(self.machine.state.socket))
                client.sendall(b"GET /api/events HTTP/1.0\r\n\r\n")
                self.faults["stalled clients"] += 1
            yield

    def compare_statuses(self):
        """Stop every session where it is. Each status must be right within five seconds."""
        self.going.clear()
        until(lambda: not self.stepping, "the sessions to stand still", 2 * ANSWER_SECONDS)

        def wrong():
            shown = {session["id"]: session["status"] for session in self.machine.sessions()}
            found = ((agent.id, agent.status, shown.get(agent.id, "ended")) for agent in self.agents)
            return [row for row in found if row[1] != row[2]]

        deadline = time.monotonic() + 5
        while (found := wrong()) and time.monotonic() < deadline:
            time.sleep(0.5)
        self.wrong += found
        self.compared += sum(agent.status != "ended" for agent in self.agents)
        return found

    def run(self, seconds):
        began, calm = time.monotonic(), []
        while (share := (time.monotonic() - began) / seconds) < 1:
            stormy = not CALM[0] < share < CALM[1]
            calm += [] if stormy else [time.monotonic()]
            faults = [lambda stormy=stormy: self.fill(kill=stormy and random.random() < 0.5), self.jump]
            faults += [self.kill] * 2 * stormy
            self.going.set()
            with self.stalled_clients():
                for fault in random.sample(faults, len(faults)):
                    time.sleep(seconds / (300 if stormy else 60))
                    fault()
                time.sleep(2)
                wrong = self.compare_statuses()
            calm += [] if stormy else [time.monotonic()]
            memory = "{1:,} B, with children {2:,}".format(*self.memory[-1])
            print(f"{share:.0%}: {len(self.hooks)} hooks, daemon {memory}, wrong: {wrong}", file=sys.stderr)
        return [sizes for at, *sizes in self.memory if calm and calm[0] < at < calm[-1]]

    def verdicts(self, calm):
        """Yields (check, result, passed)."""
        machine, faults = self.machine, ", ".join(f"{count} {name}" for name, count in self.faults.items())
        yield "Load", f"{len(self.agents)} sessions, {len(self.hooks) + len(self.waits)} hooks; {faults}", True

        quarters = [calm[len(calm) * number // 4 : len(calm) * (number + 1) // 4] for number in range(4)]
        for column, name in enumerate(("Daemon's memory", "All processes' memory")):
            medians = [statistics.median(row[column] for row in quarter) for quarter in quarters]
            shown, peak = ", ".join(f"{size / 1e6:.1f}" for size in medians), max(row[column] for row in calm) / 1e6
            flat = medians[3] - medians[1] < GROWTH_BYTES  # the first quarter fills the caches
            yield f"{name}, by quarter of the time without kills", f"{shown} MB; peak {peak:.0f}", flat

        until(lambda: self.positions[-1] == next(machine.client.events())[0], "the client to catch up")
        whole = self.positions == list(range(self.positions[0], self.positions[-1] + 1))
        yield "The stream, across restarts", f"{len(self.positions)} events", whole

        self.kill()
        stored = self.streamed | {session["id"]: session["tool_calls"] for session in machine.sessions()}
        lost = sum(max(agent.calls - stored.get(agent.id, 0), 0) for agent in self.agents)
        twice = sum(max(stored.get(agent.id, 0) - agent.calls - agent.doubtful_calls, 0) for agent in self.agents)
        for agent in self.agents:
            counted = stored.get(agent.id, 0)
            if not agent.calls <= counted <= agent.calls + agent.doubtful_calls:
                print(f"{agent.id}: {counted} of {agent.calls} calls; tool hooks: {agent.tool_hooks}", file=sys.stderr)
        sure, doubtful = (sum(getattr(agent, name) for agent in self.agents) for name in ("calls", "doubtful_calls"))
        result = f"{lost} of {sure} lost, {twice} applied twice; {doubtful} more hung on a hook sent to a full disk"
        yield "Tool calls", result, not lost and not twice

        unheard = [summary for summary in self.approved if not any(command in summary for command in self.allowed)]
        unasked = len(self.allowed) - len(self.approved)  # a kill can cut off the answer to an approval
        result = f"{len(self.approved)} of {len(self.waits)} approved, {len(unheard)} of them unheard by the hook"
        once = len(set(self.approved)) == len(self.approved) > 0 and unasked <= self.faults["kills"]
        yield "Requests", f"{result}; longest wait {max(self.waits):.1f} s", once and not unheard

        self.compare_statuses()
        yield "Statuses, after each round of faults", f"{len(self.wrong)} of {self.compared} wrong", not self.wrong

        p99, longest = statistics.quantiles(self.hooks, n=100)[98], max(self.hooks)
        prompt = longest < HOOK_SECONDS and max(self.waits) < ANSWER_SECONDS
        yield "A hook's time", f"p99 {p99 * 1e3:.0f} ms, longest {longest * 1e3:.0f} ms", prompt

        checks = {}
        for path in sorted(machine.state.root.glob("*.db")):
            with contextlib.closing(sqlite3.connect(path)) as database:
                checks[path.name] = database.execute("PRAGMA integrity_check").fetchone()[0]
        yield "Databases", ", ".join(f"{n} {found}" for n, found in checks.items()), set(checks.values()) == {"ok"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--sessions", type=int, default=200)
    options, failed = parser.parse_args(), False
    with contextlib.closing(Machine()) as machine, contextlib.ExitStack() as ending:
        # So that the daemon runs the same source as this script.
        machine.env["PYTHONPATH"] = os.pathsep.join(sys.path)
        soak = Soak(machine)
        ending.callback(soak.going.clear)
        soak.prepare(options.sessions)
        calm = soak.run(options.minutes * 60)
        print("| Check | Result | Passed |\n|---|---|---|")
        for check, result, passed in soak.verdicts(calm):
            print(f"| {check} | {result} | {'yes' if passed else 'NO'} |", flush=True)
            failed |= not passed
        log = "".join(path.read_text() for path in machine.state.root.glob("daemon.log*"))
        for message, count in collections.Counter(line[24:] for line in log.splitlines()).most_common(20):
            print(f"Logged {count} times: {message}", file=sys.stderr)
        print(f"| Faults in the daemon's log | {log.count('Traceback')} | {'NO' if 'Traceback' in log else 'yes'} |")
    return failed or "Traceback" in log


if __name__ == "__main__":
    sys.exit(main())
