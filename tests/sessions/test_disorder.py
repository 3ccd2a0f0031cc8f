"""Statuses when the news comes out of order, or the clock does not agree with it."""

import json
import queue
import threading
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from websockets.sync.server import unix_serve

from jarvis.harness import observations as seen
from jarvis.harness.codex.terminals import Terminals
from tests.rig.transcripts import append, codex_row, lines

INTERRUPT = "[Request interrupted by user]"


def stamp(offset=0):
    return datetime.fromtimestamp(time.time() + offset, UTC).isoformat()


def user_row(harness, text, at):
    if harness == "claude":
        return {"type": "user", "timestamp": at, "message": {"content": text}}
    return codex_row("event_msg", at, type="turn_aborted" if text == INTERRUPT else "task_started")


def after_reading(machine, harness, *rows):
    path = machine.home / "transcript.jsonl"
    machine.hook(harness, "UserPromptSubmit", session_id="s", prompt="go", transcript_path=str(path))
    machine.session("s", status="working")
    append(path, lines(*(user_row(harness, text, stamp(offset)) for text, offset in rows)))
    return machine.session("s", transcript_size=path.stat().st_size)["status"]


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_records_stamped_ahead_of_the_clock_keep_their_order(running, harness):
    assert after_reading(running, harness, (INTERRUPT, 3600), ("again", 3601)) == "working"


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_record_from_before_the_clock_was_set_back_is_not_the_newest(running, harness):
    assert after_reading(running, harness, (INTERRUPT, 3600), ("again", 0)) == "working"


def test_a_last_record_with_no_stamp_does_not_make_the_others_old(running):
    path = running.home / "transcript.jsonl"
    running.hook("claude", "UserPromptSubmit", session_id="s", prompt="go", transcript_path=str(path))
    running.session("s", status="working")
    append(path, lines(user_row("claude", INTERRUPT, stamp(60)), {"type": "last-prompt", "lastPrompt": "go"}))
    assert running.session("s", transcript_size=path.stat().st_size)["status"] == "idle"


@pytest.fixture
def slow_codex(machine):
    """Stands in for Codex's daemon, since the real one cannot be held between a turn's last record and its `idle`."""
    thread = {"id": "t", "cwd": str(machine.project), "path": str(machine.home / "rollout.jsonl"), "ephemeral": False}
    thread |= {"createdAt": int(time.time()) - 60, "status": {"type": "active", "activeFlags": []}}
    clients = queue.Queue()

    def serve(client):
        for message in map(json.loads, client):
            if "id" in message:
                client.send(json.dumps({"id": message["id"], "result": {"data": [], "thread": thread}}))
            if message["method"] == "thread/loaded/list":
                clients.put(client)

    (folder := machine.home / ".codex" / "app-server-control").mkdir(parents=True)
    with unix_serve(serve, str(folder / "app-server-control.sock")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        machine.start_daemon()
        yield clients.get(timeout=30)
        machine.stop_daemon()


@pytest.mark.parametrize(("recorded_first", "dated"), [(True, True), (False, True), (True, False)])
def test_a_codex_turn_that_is_over_before_jarvis_looks_keeps_its_result(machine, slow_codex, recorded_first, dated):
    def tell(method, ago=0, **params):
        when = {"emittedAtMs": (time.time() - ago) * 1000} if dated else {}
        slow_codex.send(json.dumps({"method": method, "params": {"threadId": "t", **params}} | when))

    def wait_until_heard(title):
        tell("thread/name/updated", threadName=title)
        return machine.session("t", title=title)["status"]

    turn = lines(
        codex_row("event_msg", stamp(-2), type="task_started"),
        codex_row("event_msg", stamp(-1), type="task_complete", last_agent_message="Done."),
    )
    append(machine.home / "rollout.jsonl", turn * recorded_first)
    tell("thread/status/changed", 2, status={"type": "active", "activeFlags": []})
    assert wait_until_heard("first") == ("done" if recorded_first else "working")
    append(machine.home / "rollout.jsonl", turn * (not recorded_first))
    tell("thread/status/changed", status={"type": "idle"})
    assert wait_until_heard("second") == "done"
    assert [item["summary"] for item in machine.inbox()] == ["Done."]


@pytest.mark.parametrize(("status", "news"), [("ended", [seen.Started]), ("working", [])])
def test_a_resumed_codex_terminal_that_is_found_late_does_not_end_its_turn(status, news):
    session, running = SimpleNamespace(status="idle", cwd="/api"), {1: SimpleNamespace(pid=1, arguments=[])}
    programs = SimpleNamespace(scan=running.values, terminals_in=lambda _: running)
    terminals = Terminals(SimpleNamespace(session=lambda _: session), programs)
    list(terminals.opened("t", "/api", just_now=False))
    running.clear()
    assert list(map(type, terminals.check())) == [seen.Ended]
    session.status, running[2] = status, SimpleNamespace(pid=2, arguments=["resume", "t", "go on"])
    assert list(map(type, terminals.check())) == news
    assert terminals.sole("t") == 2
