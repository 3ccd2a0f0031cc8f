"""Try the limits that the manual states, at each and just past it, through the hook, the API and the CLI.

    .venv/bin/python -m benchmarks.limits [FUNCTION...]

Each limit gets a fresh daemon. No process may take more than 1 GiB, nor a limit more than two minutes, and the daemon
must keep answering meanwhile. It needs Linux. It prints a Markdown table, and exits 1 if a limit fails.
"""

import contextlib
import json
import resource
import signal
import sqlite3
import sys
import threading
import time
import traceback
from pathlib import Path

from jarvis.core.errors import JarvisError
from tests.daemon.test_api import Browser
from tests.phone.rig import ORIGIN, Handset
from tests.rig.machine import Machine
from tests.rig.transcripts import append, lines
from tests.rig.waiting import until

MIB = 1 << 20
MEMORY_BYTES, SECONDS, STALL_SECONDS = 1024 * MIB, 120, 5
LIMITS = {}


def limit(stated):
    return lambda attempt: LIMITS.setdefault(stated, attempt)


def refusal(machine, action, **params):
    try:
        machine.client.call(action, **params)
    except JarvisError as error:
        return str(error)
    return ""


def hooks(machine, event, payloads):
    """Each through the real script."""
    script = f'while read -r line; do printf %s "$line" | "$0" claude {event}; done'
    text = "".join(json.dumps({"session_id": "s", "cwd": str(machine.project)} | each) + "\n" for each in payloads)
    machine.run("sh", "-c", script, machine.state.hook, stdin=text, timeout=SECONDS)
    if machine.daemon:
        until(lambda: not any(machine.state.spool.iterdir()), "the spool to empty")


def problems(machine):
    return str(machine.client.call("daemon.status")["problems"])


def write(machine, name, text):
    (path := machine.project / ".jarvis" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def listed(machine, what):
    return machine.client.call(f"{what}.list", project=str(machine.project))


def transcript(machine, *rows, name="s"):
    stamps = {"sessionId": name, "timestamp": "2026-11-02T12:00:00Z", "cwd": str(machine.project)}
    stamped = (stamps | {"uuid": f"{name}{number}"} | row for number, row in enumerate(rows))
    path = append(machine.home / ".claude" / "projects" / "project" / f"{name}.jsonl", lines(*stamped))
    machine.hook("claude", "SessionStart", session_id=name, transcript_path=str(path))
    return path


def user(content):
    return {"type": "user", "message": {"role": "user", "content": content}}


def output(text):
    return user([{"type": "tool_result", "tool_use_id": "t", "content": text}])


def silent_agent(machine):
    """A `claude` that never answers, so that a run stays under way."""
    (agent := machine.bin / "claude").write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo 2.1.358\nexec sleep 600\n'
    )
    agent.chmod(0o700)


@limit("A hook payload: 16 MiB")
def payload(machine):
    for name, size in (("at", 16 * MIB), ("past", 16 * MIB + 200)):
        text = json.dumps({"session_id": name, "prompt": ""})
        filled = text.replace('""', f'"{"x" * (size - len(text))}"')
        machine.run(machine.state.hook, "claude", "UserPromptSubmit", stdin=filled)
    until(lambda: "more than 16 MiB" in problems(machine), "the report")
    assert [session["id"] for session in machine.sessions()] == ["at"]


@limit("The spool: 128 MiB")
def spool(machine):
    machine.stop_daemon()
    for _ in range(300):
        machine.hook("claude", "PreToolUse", session_id="s", tool_response="x" * MIB)
    kept = [file.stat().st_size for file in machine.state.spool.iterdir()]
    assert 126 * MIB < sum(kept) <= 256 * MIB
    machine.start_daemon()
    machine.session("s", tool_calls=len(kept))
    assert "dropped" in problems(machine)


@limit("A request: 2 MiB, nested to any depth")
def request(machine):
    browser, path = Browser(machine), "/api/actions/sessions.list"
    bodies = ("{}".rjust(2 * MIB), "{}".rjust(2 * MIB + 1), "[" * MIB + "]" * MIB)
    assert [browser.send("POST", path, body, **browser.signed_in)[0] for body in bodies] == [200, 400, 400]


@limit("A tool's output in the conversation: 20,000 characters")
def clipping(machine):
    transcript(machine, output("x" * 20_000), output("x" * 20_001), output("x" * 30 * MIB), user("last"))
    machine.session("s")
    texts = [each["text"] for each in machine.client.call("sessions.conversation", session="s")["messages"]]
    assert [text[20_000:] for text in texts[:2]] == ["", "\n… 1 more characters"]
    assert len(texts[2]) < 20_100


@limit("One session: 100 subagents, 100 open requests, 1,000 tasks")
def lists(machine):
    hooks(machine, "SubagentStart", ({"agent_id": f"a{n}", "agent_type": "t"} for n in range(101)))
    hooks(machine, "PostToolUse", ({"tool_name": "TaskUpdate", "tool_input": {"taskId": n}} for n in range(1001)))
    hooks(
        machine, "PermissionRequest", ({"tool_name": "B", "tool_input": {"n": n}, "agent_id": "a9"} for n in range(101))
    )
    [session] = machine.sessions()
    assert (len(session["subagents"]), len(machine.inbox()), len(session["tasks"])) == (100, 100, 1000)
    assert (session["subagents"][0]["id"], session["tasks"][0]["id"]) == ("a1", "1")


@limit("Ended sessions: 200")
def ended(machine):
    hooks(machine, "SessionStart", ({"session_id": f"s{n}"} for n in range(201)))
    hooks(machine, "SessionEnd", ({"session_id": f"s{n}"} for n in range(201)))
    machine.stop_daemon()  # it tidies at its start, and every ten minutes
    machine.start_daemon()
    until(lambda: len(machine.sessions()) == 200, "the oldest to go")


@limit("A transcript on meeting its session: the last 4 MiB")
def look_back(machine):
    for name, size in (("at", 4 * MIB - 1000), ("past", 4 * MIB), ("far", 200 * MIB)):
        transcript(machine, user("first"), output("x" * size), user("last"), name=name)
        machine.session(name, title="first" if name == "at" else "last")


@limit("The stream: the latest 20,000 events")
def events(machine):
    for number in range(20_010):
        machine.client.call("fleet.start" if number % 2 else "fleet.stop")
    last = next(machine.client.events())[0]
    assert next(machine.client.events(last - 20_000))[0] == last - 19_999
    assert next(machine.client.events(last - 20_001))[1]["type"] == "snapshot"


@limit("The audit: the latest 10,000 records")
def audit(machine):
    for number in range(10_001):
        refusal(machine, "inbox.dismiss", id=f"item-{number}")
    assert "item-1" in machine.client.call("daemon.audit", limit=10_000)[-1]["params"]
    assert "10000" in refusal(machine, "daemon.audit", limit=10_001)


@limit("Replies: 200,000 characters, and 50 queued")
def replies(machine):
    from tests.harness.test_typing import opened

    opened(machine, mode="permission")
    assert "200000" in refusal(machine, "sessions.reply", session="s", text="x" * 200_001)
    for _ in range(50):
        assert machine.client.call("sessions.reply", session="s", text="😀" * 200_000) == "queued"
    assert "50" in refusal(machine, "sessions.reply", session="s", text="one more")


@limit("A handoff's brief: 100 KB")
def brief(machine):
    machine.run("sh", "-c", "seq 2000000 >large; seq 3000 | xargs touch; git add .")
    transcript(machine, *(user(f"{number} " + "ё" * 5000) for number in range(1000)))
    machine.session("s")
    assert 20_000 < len(machine.jarvis("handoff", "s", "--print").stdout.encode()) <= 100_000


@limit("Search: a text of 1,000 characters, in a message's first 1,000,000")
def search(machine):
    transcript(machine, user("a " * 499_996 + "included" + " excluded"))
    assert len(machine.json("search", "included")) == len(machine.json("search", "a " * 500)) == 1
    assert machine.client.call("history.search", text="excluded") == []
    assert "The limit is 1,000" in machine.refused("search", "a" * 1001)


@limit("An agent's file: 8 MiB")
def agent_size(machine):
    shapes = {"prose": "Go. ", "blank": "\n", "rules": "---\n", "list": "- a\n", "heads": "#", "braces": "{{ "}
    for name, piece in shapes.items():
        write(machine, f"agents/{name}.md", (piece * (8 * MIB // len(piece)))[: 8 * MIB - 3] + "\nGo")
    write(machine, "agents/past.md", "x" * (8 * MIB + 1))
    found = listed(machine, "agents")
    assert len(found["agents"]) == len(shapes)
    assert ["8 MiB" in each["message"] for each in found["broken"]] == [True]


@limit("Front matter: 100,000 characters, nested to any depth")
def front_matter(machine):
    shapes = {
        "at": "name: a" + " " * 99_991 + "b\n",
        "past": "a: " + "b" * 99_997 + "\n",
        "deep": f"a: {'[' * 99_000}\n",
    }
    for name, settings in shapes.items():
        write(machine, f"agents/{name}.md", f"---\n{settings}---\nGo")
    assert [Path(each["file"]).stem for each in listed(machine, "agents")["broken"]] == ["deep", "past"]


@limit("A folder of agents: 2,000 files")
def agent_count(machine):
    for number in range(2000):
        write(machine, f"agents/{number}.md", "---\ntools: Read\nschedule: daily\n---\nGo")
    assert len(listed(machine, "agents")["agents"]) == 2000
    write(machine, "agents/more.md", "Go")
    assert "more than 2,000 files" in machine.refused("agent", "list")


@limit("A task list: 8 MiB, nested 32 deep")
def tasks(machine):
    for name, depth in (("at", 32), ("past", 33)):
        write(machine, f"todos/{name}.md", "".join(f"{'  ' * level}- [ ] Task\n" for level in range(depth)))
    write(machine, "todos/large.md", "".join(f"- [ ] Task {n} ".ljust(127, "x") + "\n" for n in range(8 * MIB // 128)))
    write(machine, "todos/wide.md", "- [ ] A" + " " * (8 * MIB - 8) + "b")
    found = listed(machine, "todos")
    assert len(found["todos"]) == 2 + 8 * MIB // 128
    assert ["nested more than 32" in each["message"] for each in found["broken"]] == [True]


@limit("Builds: 4 deep, and 100 steps")
def builds(machine):
    silent_agent(machine)
    folder = machine.state.root / "primitives"
    folder.mkdir()
    (folder / "deep1.md").write_text("Go")
    for depth in range(2, 6):
        (folder / f"deep{depth}.md").write_text(f"---\nsteps:\n- build: deep{depth - 1}\n---\nGo")
    for count in (100, 101):
        (folder / f"long{count}.md").write_text("---\nsteps:\n" + "- prompt: Go\n" * count + "---\nGo")
    found = [refusal(machine, "builds.start", primitive=name) for name in ("deep4", "long100", "deep5", "long101")]
    assert found[:2] == ["", ""], found
    assert "more than 4 deep" in found[2]
    assert "more than 100 steps" in found[3]


@limit("Runs under way: 128")
def runs(machine):
    silent_agent(machine)
    for _ in range(128):
        machine.client.call("runs.start", prompt="Go", cwd=str(machine.project))
    assert "runs.at_once" in refusal(machine, "runs.start", prompt="Go", cwd=str(machine.project))


@limit("Open tickets: 10,000")
def tickets(machine):
    silent_agent(machine)
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "--allow-empty", "-mFirst")
    write(machine, "todos/all.md", "---\ncheck: make\n---\n" + "".join(f"- [ ] Task {n}\n" for n in range(10_000)))
    machine.jarvis("trust")
    machine.jarvis("fleet", "stop")
    assert len(machine.client.call("fleet.add_todos", repository=str(machine.project))) == 10_000
    assert "At most 10,000" in machine.refused("fleet", "add", "More", "--check", "true")
    assert len(machine.json("fleet", "list")) == 10_000


@limit("The assistant: an utterance of 20,000 characters, and 200 notes")
def assistant(machine):
    for text in ("tell api " + "a " * 495, "a " * 10_000):
        machine.client.call("assistant.say", utterance=text)
    assert "20000" in refusal(machine, "assistant.say", utterance="a" * 20_001)
    for number in range(200):
        machine.client.call("assistant.remember", memory=f"Note {number}")
    assert "200 notes" in refusal(machine, "assistant.remember", memory="One more")


@limit("The assistant's memory: the latest 10,000 exchanges")
def exchanges(machine):
    machine.client.call("assistant.history")
    with contextlib.closing(sqlite3.connect(machine.state.root / "private" / "assistant.db")) as store, store:
        store.executemany(
            "INSERT INTO exchanges VALUES (?1, ?1, NULL, '', '', '', 0, 0, '')", ([n] for n in range(10_000))
        )
    machine.client.call("assistant.say", utterance="what time is it", wait=True)
    assert machine.client.call("assistant.history", limit=1)["exchanges"][0]["heard"] == "what time is it"
    assert machine.client.call("assistant.forget", everything=True) == 10_000


@limit("An alert's text: 200 characters")
def alert(machine):
    call = {"tool_name": "Bash", "tool_input": {"command": "make " * MIB}}
    machine.hook("claude", "PermissionRequest", session_id="s", agent_id="a", **call)  # a subagent's hook does not wait
    [raised] = until(lambda: machine.client.call("alerts.state")["alerts"], "the alert")
    assert 190 < len(raised["body"]) <= 200
    assert machine.inbox()[0]["detail"].count("make") == MIB


@limit("Images in orbit: eight, of 5 MiB")
def orbit(machine):
    (image := machine.root / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n".ljust(5 * MIB))
    assert [len(machine.client.call("screen.orbit", add=str(image))["orbit"]) for _ in range(9)][-2:] == [8, 8]
    append(image, b" ")
    assert "5 MiB" in refusal(machine, "screen.orbit", add=str(image))


@limit("A text to say: 5,000 characters, and 100 waiting")
def speech(machine):
    assert "5000" in refusal(machine, "voice.say", text="a" * 5001)
    machine.client.call("voice.talking", seconds=30)  # speech waits for the user
    for _ in range(100):
        assert machine.client.call("voice.say", text="Yes. " * 1000)["outcome"] == "queued"
    assert "100 lines" in refusal(machine, "voice.say", text="More.")


@limit("Paired devices: 20, with five guesses at each code")
def devices(machine):
    machine.client.call("settings.set", key="phone.origin", value=ORIGIN)
    phone = Handset(machine)
    for guesses, status in ((5, 403), *[(4, 200)] * 20):
        code = machine.client.call("phone.pair")["code"]
        assert [phone.pair("Phone", each).status for each in (*["wrong"] * guesses, code)][-1] == status
    assert "At most 20" in refusal(machine, "phone.pair")


def watch(machine, over, seen):
    """The daemon's longest silence, and its peak memory."""
    while not over.wait(0.1):
        with contextlib.suppress(AttributeError, OSError, IndexError):
            status = Path(f"/proc/{machine.daemon.pid}/status").read_text()
            seen["bytes"] = max(seen["bytes"], int(status.split("VmHWM:")[1].split()[0]) * 1024)
        began = time.monotonic()
        with contextlib.suppress(JarvisError):
            machine.client.call("daemon.status")
        seen["silence"] = max(seen["silence"], time.monotonic() - began)


def try_limit(attempt):
    over, seen, began, fault = threading.Event(), {"bytes": 0, "silence": 0}, time.monotonic(), ""
    try:
        with contextlib.closing(Machine()) as machine, contextlib.ExitStack() as stack:
            machine.start_daemon()
            (watcher := threading.Thread(target=watch, args=(machine, over, seen))).start()
            stack.callback(signal.alarm, 0)
            stack.callback(watcher.join)
            stack.callback(over.set)
            signal.alarm(SECONDS)
            attempt(machine)
            assert machine.client.is_running()
        assert seen["silence"] < STALL_SECONDS, "the daemon stalled"
    except Exception:
        print(fault := traceback.format_exc()[-2000:], file=sys.stderr)
    return f"{time.monotonic() - began:.1f} s | {seen['bytes'] / 1e6:.0f} MB | {seen['silence']:.2f} s", not fault


def out_of_time(*_):
    raise RuntimeError(f"It took more than {SECONDS} s.")


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGALRM, out_of_time)
    print("| Limit | Time | The daemon's peak | Its longest silence | Passed |\n|---|---|---|---|---|")
    failed = False
    for stated, attempt in LIMITS.items():
        if not sys.argv[1:] or attempt.__name__ in sys.argv[1:]:
            figures, passed = try_limit(attempt)
            print(f"| {stated} | {figures} | {'yes' if passed else 'NO'} |", flush=True)
            failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
