"""A machine with a heavy user's data, or a multiple of it."""

import contextlib
import time
import uuid
from pathlib import Path

import msgspec

from jarvis.assistant import memory
from jarvis.core.gate import Audit
from jarvis.core.journal import Journal
from jarvis.core.store import open_store
from jarvis.harness.model import Message
from jarvis.harness.quota import WINDOW_SECONDS, Reading
from jarvis.quota import ledger
from jarvis.runs import log
from jarvis.runs.model import Run
from jarvis.voice import dictation_store
from tests.panel.steps import ran, said
from tests.rig.fleet import Fleet
from tests.rig.formats import WRITERS, OpenCode, Tokens
from tests.rig.history import generate
from tests.rig.transcripts import append, lines
from tests.rig.waiting import until

USUAL = {
    "sessions": 30,
    "messages in one": 2000,
    "MB of history": 100,
    "turns on each of four more agents": 1000,
    "quota readings": 2000,
    "runs": 50,
    "lines in a run's log": 1000,
    "agents": 10,
    "TODOs": 200,
    "tickets": 100,
    "changed files": 20,
    "workspaces": 5,
    "review comments": 10,
    "rules": 30,
    "approvals": 500,
    "dictations": 1000,
    "exchanges with the assistant": 1000,
}
LONG, RUN = "0a0a0a0a-0000-4000-8000-000000000000", "00000000"
REVIEWED = "reviewed"
"""The name of a workspace, and of its session, whose last turn changed files."""
_TURNS_EACH = 50


def crowd(machine, times, seed):
    """Start its daemon, and return the tickets' ids."""
    size, fleet = {name: count * times for name, count in USUAL.items()}, Fleet(machine)
    generate(machine.home, size["MB of history"], seed)
    _write_other_histories(machine, size)
    _write_project(fleet, size)
    machine.state.claim()
    _write_stores(machine, size)
    machine.watch()
    machine.jarvis("trust")
    fleet.call("fleet.stop")
    fleet.call("fleet.add_todos", file=f"{machine.project}/tickets.md", repository=str(machine.project), check="true")
    _start_sessions(machine, size)
    _fill_workspaces(machine, size)
    fleet.call("rules.add", preset="reads")
    for number in range(size["rules"]):
        fleet.call("rules.add", patterns=[f"make target{number} *"])
    return list(fleet.tickets())


def open_workspace(machine, name):
    """Return the folder of a workspace, which is made if need be. No agent is started in it."""
    return Path(machine.client.call("workspaces.start", name=name, cwd=str(machine.project), here=True)["cwd"])


def change_files(folder):
    """Add lines that no earlier call has added to every source file."""
    for path in folder.glob("src/*.py"):
        path.write_text("value = 1\n" * 90 + f"value = {uuid.uuid4().int}\n" * 20)


def play_turn(machine, folder):
    place = {"session_id": REVIEWED, "cwd": str(folder)}
    machine.hook("claude", "UserPromptSubmit", prompt="Go on", **place)
    machine.session(REVIEWED, status="working")
    machine.client.call("review.diff", name=REVIEWED)  # it waits for the snapshot that opens the turn
    change_files(folder)
    machine.hook("claude", "Stop", last_assistant_message="Done.", **place)
    machine.session(REVIEWED, status="done")
    return machine.client.call("review.diff", name=REVIEWED)


def _fill_workspaces(machine, size):
    for number in range(size["workspaces"] - 1):
        open_workspace(machine, f"task{number}")
    diff = play_turn(machine, open_workspace(machine, REVIEWED))
    for file in diff["files"][: size["review comments"]]:
        machine.client.call("review.comment", name=REVIEWED, tree=diff["tree"], path=file["path"], line=95, text="Why?")


def _write_other_histories(machine, size):
    for kind in WRITERS:
        writer = kind(machine.home)
        with contextlib.ExitStack() as held:
            if kind is OpenCode:  # or its log would be folded into the database after every turn
                held.enter_context(writer.database())
            for number in range(size["turns on each of four more agents"]):
                if number % _TURNS_EACH == 0:
                    session = str(uuid.uuid4())
                    writer.start(session)
                writer.turn(session, f"Look at the handler, take {number}. " * 20, Tokens())


def _write_project(fleet, size):
    for number in range(size["agents"]):
        fleet.write(f".jarvis/agents/agent{number}.md", f"---\ndescription: Agent {number}\n---\nReview the code.\n")
    fleet.write(".jarvis/todos/all.md", "".join(f"- [ ] Chore {number}\n" for number in range(size["TODOs"])))
    fleet.write("tickets.md", "".join(f"- [ ] Ticket {number}\n" for number in range(size["tickets"])))
    fleet.commit({f"src/file{number}.py": "value = 1\n" * 100 for number in range(size["changed files"])})
    for number in range(size["changed files"]):
        fleet.write(f"src/file{number}.py", "value = 1\n" * 90 + "value = 2\n" * 20)


def _write_stores(machine, size):
    home, now = machine.state, time.time()
    steps = [(window, now - 300 * age) for age in range(size["quota readings"] // 2) for window in WINDOW_SECONDS]
    readings = [(window, at, WINDOW_SECONDS[window], at % WINDOW_SECONDS[window]) for window, at in steps]
    ledger.append(
        home,
        [Reading("claude", "~/.claude", w, 70 * gone / n, at - gone + n, at, "stream") for w, at, n, gone in readings],
    )

    journal, path = Journal(home.database), machine.root / "run.jsonl"
    written = path.write_bytes(log.line_of(Message(role="assistant", text="A step.")) * size["lines in a run's log"])
    common = {"kind": "prompt", "subject": "", "project": str(machine.project), "trigger": "hand", "lane": "claude"}
    common |= {"harness": "claude", "billing": "api", "model": None, "log": str(path), "log_size": written}
    for number in range(size["runs"]):
        times = {"started_at": now - 3600 * number - 60, "ended_at": now - 3600 * number}
        ending = {"status": "finished", "outcome": "success", "cost_usd": 0.1}
        run = msgspec.convert({"id": f"{number:08x}", "name": f"Run {number}"} | common | times | ending, Run)
        journal.put("run", run.id, run)
    for number in range(size["approvals"]):
        command = ("git log -{0}", "npm run job{1} -- --seed {0}", "grep -rn word{0} src | head")[number % 3]
        about = {"text": command.format(number, number % 40), "ran_in": str(machine.project)}
        approval = {"at": now, "action": "inbox.approve", "params": "{}", "outcome": "ok", "about": about}
        journal.audit(msgspec.convert(approval | {"caller": {"role": "user", "via": "socket"}}, Audit))
    journal.commit()
    journal.close()

    (home.root / "private").mkdir(exist_ok=True)
    for name, module, count, insert in (
        (
            "voice.db",
            dictation_store,
            "dictations",
            "dictations VALUES (NULL, ?1, ?2, ?2, 5, 'model', NULL, 'kept', NULL, NULL)",
        ),
        (
            "private/assistant.db",
            memory,
            "exchanges with the assistant",
            "exchanges VALUES (?1, ?1, NULL, ?2, ?2, 'ask', 0, 0, '')",
        ),
    ):
        store = open_store(home.root / name, module.MIGRATIONS)
        rows = ((now - 600 * number, f"Look at the login page, take {number}") for number in range(size[count]))
        store.executemany(f"INSERT INTO {insert}", rows)
        store.close()


def _start_sessions(machine, size):
    for number in range(size["sessions"] - 1):
        machine.hook("claude", "UserPromptSubmit", session_id=f"s{number}", prompt=f"Task number {number}")
        if number % 3 == 0:
            machine.hook("claude", "Stop", session_id=f"s{number}", last_assistant_message="That is done.")
    path = machine.home / ".claude/projects/project" / f"{LONG}.jsonl"
    steps = range(size["messages in one"] // 3)
    rows = (row for n in steps for row in (said(f"Step **{n}**."), *ran(f"c{n}", f"make {n}", "ok\n" * 20)))
    place = {"sessionId": LONG, "cwd": str(machine.project), "timestamp": time.strftime("%FT%TZ", time.gmtime())}
    append(path, lines(*(row | place for row in rows)))
    machine.hook("claude", "SessionStart", session_id=LONG, transcript_path=str(path))
    until(lambda: len(machine.sessions()) >= size["sessions"], "every session")
