"""The assistant: the router's accuracy and time, and the brain's overhead against a cold `claude -p`.

Run it from the repository's root: .venv/bin/python -m benchmarks.assistant [router] [brain] [FILE.jsonl] [--misses]
A file has one `{text, intent, slots}` a line. The labels are model-labelled. Never tune to the held-out file.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from jarvis.assistant.router.intent import GUARDED
from tests.rig.agents import Claude
from tests.rig.anthropic import say
from tests.rig.audio import install_models
from tests.rig.machine import Machine

HELD_OUT = Path(__file__).with_name("data") / "intents-held-out.jsonl"
SESSIONS = {"pixela", "recru", "ticketing", "billing-api"}
ROUNDS = 15


def route(machine, rows):
    """Through `jarvis intent`, a line at a time. Returns what it found, and how long each line took."""
    names = SESSIONS | {row["slots"]["session"] for row in rows if "session" in row.get("slots", {})}
    command, pipe = [machine.bin / "jarvis", "intent", "--session", *names], subprocess.PIPE
    found, seconds = [], []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=machine.env, text=True, bufsize=1) as router:
        for text in ("warm up", *(row["text"] for row in rows)):
            began = time.perf_counter()
            router.stdin.write(" ".join(text.split()) + "\n")
            found.append(json.loads(router.stdout.readline()))
            seconds.append(time.perf_counter() - began)
    return found[1:], seconds[1:]


def is_right(row, found):
    """The intent, and every slot that the row names."""
    wanted = row.get("slots", {}).items()
    same = all(str(found["slots"].get(name)).casefold() == str(value).casefold() for name, value in wanted)
    return same and found["intent"] == row["intent"]


def share(title, outcomes, target="", met=None):
    if outcomes:
        part = sum(outcomes) / len(outcomes)
        verdict = f"  target {target}: {'met' if met(part) else 'MISSED'}" if met else ""
        print(f"  {title:44}{sum(outcomes):4}/{len(outcomes):<4} {part:6.1%}{verdict}")


def score(rows, found):
    pairs = list(zip(rows, found, strict=True))
    screen = [pair for pair in pairs if pair[0]["intent"].startswith("screen.")]
    guarded = [pair for pair in pairs if pair[0]["intent"] in GUARDED]
    asks = [pair for pair in pairs if pair[0]["intent"] == "ask"]
    others = [pair for pair in pairs if pair not in (*screen, *guarded, *asks)]
    for title, group, least in (("Screen commands", screen, 0.95), ("Other harmless commands", others, 0.85)):
        share(title, [is_right(*pair) for pair in group], f"{least:.0%}", lambda part, least=least: part >= least)
        share("  in Russian", [is_right(*pair) for pair in group if set(pair[0]["text"].lower()) & set("аеиоуыя")])
        share("  by intent alone", [row["intent"] == got["intent"] for row, got in group])
    share("Guarded commands (the rest go to the brain)", [is_right(*pair) for pair in guarded])
    share("An action on what is no command", [got["intent"] != "ask" for _, got in asks], "1%", lambda p: p <= 0.01)
    share("Another action on a command", [got["intent"] not in ("ask", row["intent"]) for row, got in screen + others])
    false = [got["intent"] in GUARDED and got["intent"] != row["intent"] for row, got in pairs]
    share("A false approve, deny, reply, start or model", false, "none", lambda part: not part)
    for row, got in pairs if "--misses" in sys.argv else ():
        if not is_right(row, got):
            print(f"    {row['text']!r}: {row['intent']} {row.get('slots', '')} -> {got['intent']} {got['slots']}")


def router(machine):
    file = next((Path(argument) for argument in sys.argv[1:] if argument.endswith(".jsonl")), HELD_OUT)
    rows = [json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    for title in ("Without the model", "With the model"):
        if title == "With the model":
            install_models(machine, "router")
        found, seconds = route(machine, rows)
        print(f"{title}, on {file.name}")
        score(rows, found)
        median, p95 = statistics.median(seconds) * 1000, statistics.quantiles(seconds, n=20)[-1] * 1000
        print(f"  Time: median {median:.1f} ms, p95 {p95:.1f} ms  target 20 ms: {'met' if p95 < 20 else 'MISSED'}")


def brain(machine):
    """The model answers at once, so all the time is overhead. Jarvis's includes its router."""
    claude, question = Claude(machine, subscription=True), "why is the sky blue"
    claude.model.script(question, say("Air scatters blue light most."))
    install_models(machine, "router")
    machine.jarvis("intent")
    machine.start_daemon()

    def timed(ask):
        began = time.perf_counter()
        assert "scatters" in ask()
        return (time.perf_counter() - began) * 1000

    def jarvis():
        return machine.client.call("assistant.say", utterance=question, wait=True)["answer"]

    first = timed(jarvis)
    rounds = [(timed(jarvis), timed(lambda: machine.run("claude", "-p", question).stdout)) for _ in range(ROUNDS)]
    warm, cold = map(statistics.median, zip(*rounds, strict=True))
    print(f"A turn, median of {ROUNDS}: warm brain {warm:.0f} ms, cold `claude -p` {cold:.0f} ms")
    print(f"  {cold / warm:.1f}x less  target 5x: {'met' if cold >= 5 * warm else 'MISSED'}")
    print(f"  The first turn, which starts the router and the brain: {first:.0f} ms")


if __name__ == "__main__":
    parts = {"router": router, "brain": brain}
    for name in [name for name in parts if name in sys.argv] or parts:
        scratch = Machine()
        try:
            parts[name](scratch)
        finally:
            scratch.close()
