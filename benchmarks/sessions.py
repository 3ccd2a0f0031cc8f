"""Time the hook, the event stream, `jarvis sessions` and the daemon at rest, and print a Markdown table.

    .venv/bin/python benchmarks/sessions.py [hook turn latency fifty six soak]

It needs what `make test` installs, curl, and about 10 GB of memory for 50 real sessions. `fifty` and `soak` take about
three minutes each.
"""

import itertools
import json
import os
import queue
import random
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import usage
from jarvis.core.errors import JarvisError
from jarvis.core.processes import find_process
from tests.conformance import drivers, steps
from tests.rig import openai
from tests.rig.agents import Claude, Codex
from tests.rig.anthropic import say, shell, tool
from tests.rig.machine import Machine
from tests.rig.waiting import until

TURN_CALLS = 60
TURN_ROUNDS = 9
# The usual way to write such a hook: post the payload to the daemon's socket.
CURL_HOOK = """#!/bin/sh
curl -s -m 2 --unix-socket "{socket}" -H Expect: --data-binary @- http://localhost/ >/dev/null 2>&1
exit 0
"""


def timed(argv, env, stdin=b"", cwd=None):
    began = time.perf_counter()
    subprocess.run(
        argv, input=stdin, env=env, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    return (time.perf_counter() - began) * 1000


def medians(runs, *works):
    """The works take turns, so that a busy moment falls on all of them."""
    return [
        statistics.median(column) for column in zip(*([work() for work in works] for _ in range(runs)), strict=True)
    ]


def payload(session, size=2000, **fields):
    return json.dumps({"session_id": session, "tool_name": "Read", "tool_response": "x" * size, **fields}).encode()


def follow(machine, deliver):
    """Call `deliver` with each event and its position, across restarts of the daemon."""

    def run():
        position = None
        while machine.root.exists():
            try:
                for position, event in machine.client.events(position):  # noqa: B020
                    deliver(position, event)
            except (JarvisError, ConnectionError):
                time.sleep(0.05)

    threading.Thread(target=run, daemon=True).start()


def hook(machine):
    machine.start_daemon()
    peer = machine.root / "curl-hook"
    peer.write_text(CURL_HOOK.format(socket=machine.state.socket))
    peer.chmod(0o755)
    for label, size in (("2 KB", 2000), ("1 MB", 1_000_000)):
        data = payload("s", size)
        ours, theirs = medians(
            300,
            lambda data=data: timed((machine.state.hook, "claude", "PostToolUse"), machine.env, data),
            lambda data=data: timed((peer,), machine.env, data),
        )
        yield f"One hook call, {label}", f"{ours:.1f} ms", f"sh + curl: {theirs:.1f} ms", f"{theirs / ours:.1f}x"


def turn(machine):
    """Turns of reads, edits and commands in the terminal, timed at the model from each call to the next."""
    with closing(Machine()) as bare:
        claudes = [Claude(machine), Claude(bare)]
        codexes = [Codex(machine), Codex(bare)]
        machine.watch()
        for label, agents, work in (("Claude Code", claudes, claude_turn), ("Codex", codexes, codex_turn)):
            rounds = [[work(agent) for agent in agents] for _ in range(TURN_ROUNDS)]
            watched, alone = (typical_call(turns) for turns in zip(*rounds, strict=True))
            yield (
                f"A tool call of {label}",
                f"{watched:.1f} ms",
                f"no Jarvis: {alone:.1f} ms",
                f"{watched - alone:+.1f} ms",
            )
    until(lambda: {session["tool_calls"] for session in machine.sessions()} - {0} == {TURN_CALLS}, machine.sessions)


def typical_call(turns):
    """Each call of the turn has its median over the rounds. Whole turns differ by more than Jarvis adds."""
    return statistics.mean(statistics.median(call) for call in zip(*turns, strict=True))


def claude_turn(claude):
    calls = []
    for number in range(TURN_CALLS // 3):
        path = claude.machine.project / f"{number}.txt"
        path.write_text("text\n")
        calls.append(tool("Read", file_path=str(path)))
        calls.append(tool("Edit", file_path=str(path), old_string="text", new_string="words"))
        calls.append(shell(f"cat {number}.txt"))
    return timed_turn(claude, calls, "--permission-mode", "acceptEdits")


def codex_turn(codex):
    return timed_turn(codex, [openai.sandboxed(f"echo {number}") for number in range(TURN_CALLS)])


def timed_turn(agent, calls, *arguments):
    prompt = f"[turn {time.monotonic_ns()}]"
    times = []

    def noting(reply):
        return lambda _: times.append(time.perf_counter()) or reply

    agent.model.script(prompt, *map(noting, (*calls, agent.api.say("Through."))))
    terminal = agent.open(*arguments)
    terminal.submit(prompt)
    until(lambda: len(times) > len(calls), "the turn to end", 120)
    terminal.shows("Through.")
    pid = terminal.pid
    os.kill(pid, signal.SIGTERM)
    until(lambda: not find_process(pid), "the agent to exit")
    return [(end - start) * 1000 for start, end in itertools.pairwise(times)]


def latency(machine):
    claude, arrivals = Claude(machine), queue.Queue()
    machine.watch()
    follow(machine, lambda _, event: arrivals.put((time.perf_counter(), event)))
    arrivals.get()
    delays = []
    for number in range(1000):
        began = time.perf_counter()
        timed(
            (machine.state.hook, "claude", "PostToolUse"),
            machine.env,
            payload(f"s{number % 50}", tool_use_id=str(number)),
        )
        delays.append((arrivals.get()[0] - began) * 1000)
        time.sleep(0.005)
    p50, p95 = (statistics.quantiles(delays, n=20)[index] for index in (9, 18))
    yield "Hook start to an event-stream client", f"p50 {p50:.1f} ms, p95 {p95:.1f} ms", "", ""

    terminal, delays = claude.open(), []
    for number in range(10):
        asked = shell(f"touch {number}")
        claude.model.script(
            f"[{number}]", lambda _, asked=asked: delays.append(time.perf_counter()) or asked, say("ok")
        )
        terminal.submit(f"[{number}]")
        while (arrival := arrivals.get())[1].get("item", {}).get("kind") != "permission":
            pass
        delays[-1] = (arrival[0] - delays[-1]) * 1000
        machine.jarvis("approve", arrival[1]["item"]["id"])
        machine.session(status="done")
    yield "The model asks for a tool, to the permission in the inbox", f"{statistics.median(delays):.0f} ms", "", ""


def at_rest(machine):
    time.sleep(70)  # for the sessions' own idle notices to pass
    daemon = psutil.Process(machine.daemon.pid)
    cpu, written = sum(daemon.cpu_times()[:4]), daemon.io_counters().write_bytes
    time.sleep(60)
    share = (sum(daemon.cpu_times()[:4]) - cpu) / 60
    memory = sum(process.memory_info().rss for process in (daemon, *daemon.children(recursive=True)))
    written = daemon.io_counters().write_bytes - written
    return f"{memory / 1e6:.0f} MB, {share:.2%} of a core, {written} B written"


def six(machine):
    agents = [driver(machine) for driver in drivers.BUILT_IN]
    machine.watch()
    for agent in agents:
        for number in range(2):
            steps.finish_turn(machine, agent, agent.open(), f"{agent.name}-{number}")
    yield "Daemon at rest, two real sessions on each of six harnesses", at_rest(machine), "", ""


def fifty(machine):
    claude = Claude(machine)
    machine.watch()
    for _ in range(50):
        claude.open().submit("hello")
    until(lambda: [session["status"] for session in machine.sessions()] == ["done"] * 50, machine.sessions, 120)
    assert len(json.loads(machine.run("claude", "agents", "--json").stdout)) == 50
    yield "Daemon at rest, 50 real sessions", at_rest(machine), "", ""

    commands = (("jarvis", "sessions"), ("jarvis", "sessions", "--json"), ("claude", "agents", "--json"))
    works = (lambda argv=argv: usage.timed(argv, machine.home, machine.env)[0] for argv in commands)
    *ours, theirs = usage.medians(30, *works)
    for argv, took in zip(commands, ours, strict=False):
        work, peer = f"`{' '.join(argv)}`, 50 real sessions, wall / CPU", f"`claude agents --json`: {theirs} ms"
        yield work, f"{took} ms", peer, f"{theirs.wall / took.wall:.1f}x ({theirs.cpu / took.cpu:.1f}x in CPU)"


def soak(machine):
    """Events carry no id here, so only the spool's own bookkeeping can keep one from counting twice."""
    sessions, each, senders, positions = 500, 200, 4, []
    machine.start_daemon()
    follow(machine, lambda position, _: positions.append(position))
    script = f"""for round in $(seq {each}); do for n in $(seq "$1" {senders} {sessions}); do
        echo '{{"session_id": "s'$n'", "tool_name": "Read"}}' | "$0" claude PreToolUse; done; done"""
    began, kills = time.perf_counter(), 0
    running = [
        subprocess.Popen(["sh", "-c", script, machine.state.hook, str(n + 1)], env=machine.env) for n in range(senders)
    ]
    while any(sender.poll() is None for sender in running):
        time.sleep(random.uniform(2, 8))
        machine.stop_daemon(kill=True)
        machine.start_daemon()
        kills += 1
    until(lambda: not os.listdir(machine.state.spool), "the spool to empty")
    took, counts = time.perf_counter() - began, [session["tool_calls"] for session in machine.sessions()]
    lost, twice = sessions * each - sum(min(c, each) for c in counts), sum(max(c - each, 0) for c in counts)
    until(lambda: positions[-1] == next(machine.client.events())[0], "the client to catch up")
    stream = "whole" if positions == list(range(positions[0], positions[-1] + 1)) else "BROKEN"
    memory = psutil.Process(machine.daemon.pid).memory_info().rss / 1e6
    outcome = f"{lost} lost, {twice} applied twice, stream {stream}; {took:.0f} s, {memory:.0f} MB"
    yield f"500 sessions, 100,000 events, {kills} kills", outcome, "", ""


if __name__ == "__main__":
    print("| Work | Jarvis | Peer | Ratio |\n|---|---|---|---|")
    for benchmark in (hook, turn, latency, fifty, six, soak):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with closing(Machine()) as scratch:
                for row in benchmark(scratch):
                    print(f"| {' | '.join(row)} |", flush=True)
