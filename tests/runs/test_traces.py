"""What a run leaves in the user's repository, and among the user's own conversations."""

import threading

import psutil
import pytest

from jarvis.core.processes import find_process
from tests.rig import anthropic, openai
from tests.rig.releases import has, needs_sandbox
from tests.rig.waiting import until

SANDBOXED = [pytest.param(name, marks=needs_sandbox(name)) for name in ("claude", "codex")]
WAIT = "touch began; while ! test -e began.over; do sleep 0.1; done"


@needs_sandbox("codex")
@pytest.mark.parametrize("outcome", ["success", "cancelled"])
def test_codex_resumes_the_users_own_conversation_after_a_run(machine, shop, outcome):
    gate = threading.Event()
    shop.codex.model.script("MINE", openai.say("Your own answer."))
    shop.codex.model.script("RUN", openai.say("Done.", gate))
    machine.run("codex", "exec", "MINE")
    machine.start_daemon()
    run = shop.start("RUN", lane="codex")
    until(lambda: "RUN" in shop.codex.model.user_texts(), timeout=60)
    if outcome == "cancelled":
        machine.jarvis("runs", "cancel", run)
    gate.set()
    shop.run(run, outcome=outcome)

    shop.codex.open(shop.codex.alone, "resume", "--last", "--include-non-interactive").shows("Your own answer.")
    assert machine.json("usage")["total"]["requests"] == {"success": 2, "cancelled": 1}[outcome]


@pytest.mark.skipif(not has("codex", "0.177.0"), reason="older releases cannot hide a thread that is under way")
@pytest.mark.parametrize("supervisor", ["running", "killed"])
def test_codex_resumes_the_users_own_conversation_before_a_run_is_put_away(machine, shop, supervisor):
    gate = threading.Event()
    machine.on_close.callback(gate.set)
    shop.codex.model.script("MINE", openai.say("Your own answer."))
    shop.codex.model.script("RUN", openai.say("Done.", gate))
    machine.run("codex", "exec", "MINE")
    machine.start_daemon()
    run = shop.start("RUN", lane="codex")
    until(lambda: "RUN" in shop.codex.model.user_texts(), timeout=60)
    if supervisor == "killed":
        next(each for each in shop.processes(run) if "jarvis.runs.supervisor" in each.cmdline()).kill()
        shop.run(run, outcome="lost")

    shop.codex.open(shop.codex.alone, "resume", "--last", "--include-non-interactive").shows("Your own answer.")


@needs_sandbox("codex")
def test_a_codex_run_is_one_session_in_usage_and_history(machine, shop):
    machine.start_daemon()
    run = shop.run(shop.start("Find the heron", lane="codex"), outcome="success")
    assert [row["key"] for row in machine.json("usage", "--by", "session")["rows"]] == [run["session"]]
    assert [hit["session"] for hit in machine.json("search", "heron")] == [run["session"]]
    assert [(row["session"], row["title"]) for row in machine.json("history")] == [(run["session"], "Find the heron")]


def test_claude_continues_the_users_own_conversation_after_a_run(machine, shop):
    shop.claude.model.script("[mine]", anthropic.say("Your own answer."))
    terminal = shop.claude.open()
    terminal.submit("[mine]")
    terminal.shows("Your own answer.")
    terminal.submit("/exit")
    until(lambda: not find_process(terminal.pid), terminal.screen)  # tmux may be slow to reap it
    machine.jarvis("run", "Hello")
    shop.claude.open("--continue", ready="Your own answer.")


@pytest.mark.parametrize("outcome", ["success", "lost"])
@pytest.mark.parametrize("name", SANDBOXED)
def test_git_shows_no_stand_in_and_the_checkout_is_left_as_it_was(machine, shop, name, outcome):
    shell = {"claude": anthropic.shell, "codex": openai.sandboxed}[name]
    getattr(shop, name).model.script("WORK", shell(WAIT))
    exclude = shop.write(".git/info/exclude", "began*")
    before = set(shop.project.rglob("*"))
    machine.start_daemon()
    run = shop.start("WORK", lane=name, tools=["Bash"])
    until((shop.project / "began").exists, timeout=60)
    assert machine.run("git", "status", "--short").stdout == ""

    if outcome == "lost":
        next(each for each in shop.processes(run) if "jarvis.runs.supervisor" in each.cmdline()).kill()
    else:
        shop.write("began.over", "")
    shop.run(run, outcome=outcome)
    assert exclude.read_text() == "began*"
    assert {path.name for path in set(shop.project.rglob("*")) - before} <= {"began", "began.over"}


def test_a_worker_leaves_nothing_in_the_users_checkout(machine, worker):
    worker.check_out()
    before = set(machine.project.rglob("*"))
    assert worker.run(worker.shell("true")).outcome == "success"
    assert set(machine.project.rglob("*")) == before


@needs_sandbox("claude")
@pytest.mark.skipif(not psutil.LINUX, reason="only bubblewrap needs stand-ins")
def test_the_last_run_in_a_repository_clears_up_for_those_before_it(machine, shop):
    shop.claude.model.script("[first]", anthropic.shell(WAIT.replace("began", "first")))
    shop.claude.model.script("[second]", anthropic.shell(WAIT.replace("began", "second")))
    before = set(shop.project.rglob("*"))
    machine.start_daemon()
    runs = {}
    for name in ("first", "second"):
        runs[name] = shop.start(f"[{name}]", tools=["Bash"])
        until((shop.project / name).exists, timeout=60)

    shop.write("first.over", "")
    shop.run(runs["first"], outcome="success")
    assert (shop.project / ".git/config.worktree").exists()
    assert set(machine.run("git", "status", "--short").stdout.split()) == {"??", "first", "first.over", "second"}
    shop.write("second.over", "")
    shop.run(runs["second"], outcome="success")
    assert {path.stem for path in set(shop.project.rglob("*")) - before} == {"first", "second"}
