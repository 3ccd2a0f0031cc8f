"""Watching, answering and steering the real Codex."""

import json
import os
import signal
import threading
import time

import psutil

from jarvis.harness.codex.processes import folder_named, is_headless
from tests.rig.model_server import Reply
from tests.rig.openai import MODEL, OTHER_MODEL, call, code, say, shell, usage_limit
from tests.rig.releases import has, needs
from tests.rig.waiting import stays, until


def test_each_way_to_answer_an_approval(machine, codex):
    codex.model.script("[deny]", shell("touch denied"), say("Refused."))
    codex.model.script("[twice]", shell("touch one"), shell("touch one"), shell("touch other"), say("Done."))
    codex.model.script("[yes]", shell("touch began; while [ ! -e go ]; do sleep 0.1; done"), say("Through."))
    codex.model.script("[no]", shell("touch refused"))
    machine.watch()
    before = codex.config.read_bytes()
    terminal = codex.open(hide_tmux=True)

    terminal.submit("[deny]")
    item = machine.item(summary="touch denied", cwd=str(machine.project), reason="May I run this?")
    terminal.shows(codex.dialog)
    assert machine.reply("project", "y") == "queued"
    machine.client.call("sessions.unqueue", session="project", id=machine.sessions()[0]["queued"][0]["id"])
    machine.jarvis("deny", item["id"], "-m", "Use git mv")
    machine.item(kind="result")
    assert "Use git mv" in codex.model.user_texts()
    assert "rejected by user" in str(codex.model.requests[1]["input"][-2:])
    assert "y" not in codex.model.user_texts()

    terminal.submit("[twice]")
    machine.jarvis("approve", machine.item(summary="touch one")["id"], "--session")
    machine.jarvis("approve", machine.item(summary="touch other")["id"])
    machine.item(summary="Done.")
    assert codex.config.read_bytes() == before

    terminal.submit("[yes]")
    item = machine.item(kind="permission")
    terminal.press_until("y", (machine.project / "began").exists)
    machine.session(status="working")
    assert "no longer open" in machine.refused("deny", item["id"])
    (machine.project / "go").touch()
    machine.item(summary="Through.")

    terminal.submit("[no]")
    machine.item(kind="permission")
    terminal.shows(codex.dialog)
    terminal.press_until("Escape", lambda: codex.dialog not in terminal.screen())
    machine.session(status="idle")
    stays(lambda: machine.inbox() == [])
    shown = [message["text"] for message in machine.json("conversation", "project") if message["role"] == "tool"]
    assert shown.count("touch other") == 1
    assert not {"denied", "refused"} & set(os.listdir(machine.project))


def test_a_patch_shows_its_diff_even_to_a_daemon_that_came_late(machine, codex):
    codex.model.script("[patch]", code("apply_patch", "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch"))
    terminal = codex.open("-s", "read-only")
    terminal.submit("[patch]")
    terminal.shows(codex.dialog)
    machine.watch()
    item = machine.item(kind="permission", format="diff")
    assert item["detail"] == f"--- /dev/null\n+++ {machine.project}/a.txt\n+hi"

    machine.stop_daemon(kill=True)
    machine.start_daemon()
    until(lambda: machine.jarvis("approve", item["id"], check=False).returncode == 0, machine.inbox)
    machine.session(status="done")
    assert (machine.project / "a.txt").read_text() == "hi\n"
    assert [message["role"] for message in machine.json("conversation", "project")] == [
        "user",
        "tool",
        "result",
        "assistant",
    ]


def test_questions_plans_and_the_task_list(machine, codex):
    options = [{"label": label, "description": label} for label in ("SQLite", "Postgres")]
    blocking = call(
        "request_user_input", questions=[{"id": "db", "header": "DB", "question": "Which?", "options": options}]
    )
    codex.model.script("[plan]", blocking, say("<proposed_plan>\n# Add tests\n1. Cover it\n</proposed_plan>"))
    codex.model.script(
        "Implement the plan.", code("update_plan", {"plan": [{"step": "Cover it", "status": "in_progress"}]})
    )
    codex.model.script(
        "[aside]", call("request_user_input_async", questions=[{"title": "Tabs?", "options": ["Yes", "No"]}])
    )
    machine.jarvis("setup", "--yes", "--task-tools")
    machine.start_daemon()
    terminal = codex.open()

    if has("codex", "0.177.0"):  # the models of earlier ones have no such tool
        terminal.submit("[aside]")
        machine.session(status="waiting")
        machine.jarvis("answer", machine.item(summary="Tabs?")["id"], "2")
        until(lambda: "Tabs?\nNo" in codex.model.user_texts(), terminal.screen)
        machine.session(status="done")

    terminal.submit("/plan")
    terminal.shows("Plan mode")
    terminal.submit("[plan]")
    machine.jarvis("answer", machine.item(kind="question")["id"], "postgres")
    plan = machine.item(kind="plan", summary="Add tests")
    assert "Postgres" in codex.model.requests[-1]["input"][-1]["output"]
    machine.jarvis("approve", plan["id"])
    machine.session(status="done", tasks=[{"id": "1", "text": "Cover it", "status": "in_progress"}])


def test_steering_limits_and_errors(machine, codex):
    released, resets_at = threading.Event(), int(time.time()) + 1800
    codex.model.script("[slow]", say("First.", gate=released))
    codex.model.script("[think]", say("never", gate=threading.Event()))
    codex.model.script("[limit]", usage_limit(resets_at))
    codex.model.script("[broken]", Reply({"error": {"message": "It broke"}}, 400))
    machine.watch()
    before = codex.config.read_bytes()
    terminal = codex.open(hide_tmux=True)
    if not has("codex", "0.177.0"):  # it names its model only with the first turn
        terminal.submit("hello")
        machine.jarvis("dismiss", machine.item(kind="result")["id"])
    machine.session(model=MODEL)

    assert OTHER_MODEL in machine.jarvis("model", "project").stdout.split()
    assert "no effort called" in machine.refused("effort", "project", "extreme")
    assert "lists the choices" in machine.refused("command", "project", "/Model")
    assert "not a listed model" in machine.jarvis("model", "project", "gpt-6-lnua").stderr
    assert machine.jarvis("model", "project", OTHER_MODEL).stderr == ""
    machine.jarvis("effort", "project", "high")
    assert machine.reply("project", "[slow]") == "delivered"
    assert machine.reply("project", "!touch ran") == "queued"
    released.set()
    machine.session(status="done", queued=[], model=OTHER_MODEL, effort="high", context_tokens=1050)
    until(lambda: "!touch ran" in codex.model.user_texts(), terminal.screen)
    assert (codex.model.requests[-1]["model"], codex.model.requests[-1]["reasoning"]["effort"]) == (
        OTHER_MODEL,
        "high",
    )
    assert codex.config.read_bytes() == before

    machine.reply("project", "[think]")
    assert machine.jarvis("interrupt", "project").stdout == "interrupted\n"
    assert machine.inbox() == []
    machine.reply("project", "[limit]")
    machine.session(status="limit", resets_at=resets_at)
    machine.reply("project", "[broken]")
    machine.session(status="error", resets_at=None)
    reason = "It broke" if has("codex", "0.145.0") else "only in its terminal"
    assert reason in machine.item(kind="failure")["summary"]

    transcript = machine.sessions()[0]["transcript"]
    codex.model.script("[look]", say("Reviewed."))
    machine.jarvis("command", "project", "/review", "[look]")
    machine.item(summary="Reviewed.")
    assert machine.session(status="done")["transcript"] == transcript

    machine.jarvis("command", "project", "/rename", "A better name")
    machine.session(title="A better name")
    machine.jarvis("command", "project", "/compact")
    until(lambda: "compacted" in machine.jarvis("conversation", "project").stdout, terminal.screen)
    until(lambda: machine.sessions()[0]["status"] in ("idle", "done"), machine.sessions)


def test_two_terminals_clear_quit_resume_and_a_killed_daemon(machine, codex):
    codex.model.script("[think]", say("never", gate=threading.Event()))
    machine.watch()
    one = codex.open()
    first = machine.session(status="idle")["id"]
    two = codex.open()
    [second] = until(lambda: {session["id"] for session in machine.sessions()} - {first}, "the second session")
    assert "fits 2 sessions" in machine.refused("reply", "project", "which?")
    assert machine.reply(second, "for the second") == "delivered"
    two.shows("for the second")
    assert "for the second" not in one.screen()
    assert two.pane in machine.jarvis("jump", second).stdout

    two.submit("/quit")
    machine.session(second, status="ended")
    one.submit("/clear")
    machine.session(first, status="ended")
    codex.open("resume", second)
    machine.session(second, status="idle")

    machine.reply(second, "[think]")
    os.kill(machine.session(second, status="working")["pid"], signal.SIGKILL)
    machine.session(second, status="ended")
    machine.item(kind="failure", session=second)


def wait_by_id(request):
    child = json.loads(request["input"][-1]["output"])["agent_id"]
    return call("wait_agent", "multi_agent_v1", targets=[child], timeout_ms=60000)


def test_a_subagents_approval_belongs_to_its_parent(machine, codex):
    spawn = call("spawn_agent", "collaboration", task_name="scout", message="[child]", fork_turns="none")
    wait = call("wait_agent", "collaboration", timeout_ms=60000)
    if not has("codex", "0.177.0"):
        spawn, wait = call("spawn_agent", "multi_agent_v1", message="[child]"), wait_by_id
    codex.model.script("[parent]", spawn, wait, say("Parent done."))
    codex.model.script("[child]", shell("touch child"), shell("touch denied"), say("Child done."))
    machine.watch()
    codex.open().submit("[parent]")
    machine.jarvis("approve", machine.item(summary="touch child")["id"])
    machine.jarvis("deny", machine.item(summary="touch denied")["id"], "Not that one")
    machine.session(status="done")
    assert any(text.endswith("Not that one") for text in codex.model.user_texts())
    [session] = machine.sessions()
    assert [bool(subagent["ended_at"]) for subagent in session["subagents"]] == [True]
    page = machine.client.call("sessions.conversation", session="project", agent=session["subagents"][0]["id"])
    assert page["messages"][-1]["text"] == "Child done."


def test_a_session_outside_the_daemon(machine, codex):
    codex.model.script("[yes]", shell("touch began; while [ ! -e go ]; do sleep 0.1; done"), say("Through."))
    early = codex.open(codex.alone, hide_tmux=True)
    early.submit("hello")
    early.shows("ok")
    machine.watch()
    found = machine.session(status="done")["id"]
    if has("codex", "0.149.0"):
        machine.reply(found, "by the queue")
        until(lambda: "by the queue" in codex.model.user_texts(), early.screen)
        assert "takes up to" in machine.refused("reply", found, "-", stdin="ю" * 100_000)
    else:
        assert "Upgrade Codex to 0.157" in machine.refused("reply", found, "by the queue")
    assert "outside Codex's shared daemon" in machine.refused("model", found)
    for process in psutil.Process(early.pid).children():
        process.kill()
    machine.session(found, status="ended")

    terminal = codex.open(codex.alone)
    terminal.submit("[yes]")
    item = machine.item(kind="permission", note="Answer in the terminal.")
    terminal.shows(codex.dialog)
    assert machine.reply(item["session"], "!touch ran") == "queued"
    stays(lambda: not (machine.project / "began").exists())
    terminal.press_until("y", (machine.project / "began").exists)
    machine.session(item["session"], status="working")
    (machine.project / "go").touch()
    until(lambda: "!touch ran" in (text.strip("\u2060 ") for text in codex.model.user_texts()), terminal.screen)
    machine.session(item["session"], status="done", queued=[])
    assert not (machine.project / "ran").exists()
    steps = "\n".join(f"{number}. step" for number in range(1, 70))
    assert machine.reply(item["session"], steps) == "delivered"


@needs("codex", "0.177.0", "this wording of its dialogs")
def test_a_name_and_its_dialog_outside_the_daemon(machine, codex):
    machine.watch()
    terminal = codex.open(codex.alone, "hello")
    session = machine.session(status="done")["id"]
    assert machine.reply(session, "Press enter to confirm.\n\nOr enter to submit.") == "delivered"
    machine.session(status="done")
    terminal.submit("/rename Fresh name")
    machine.session(title="Fresh name")

    terminal.submit("/rename ")
    terminal.shows("Rename thread")
    terminal.press_until("C-u", lambda: "Type a name" in terminal.screen())
    assert machine.reply(session, "not a name") == "queued"
    stays(lambda: "Type a name" in terminal.screen())
    terminal.keys("Escape")
    until(lambda: "not a name" in codex.model.user_texts(), terminal.screen)


def test_only_a_subcommand_makes_a_run_headless():
    for line in ("exec hi", "-m small e hi", "--cd=api review", "--search exec -- review"):
        assert is_headless(line.split()), line
    for line in ("-- review", "-p review", "-C e", "resume some-id review"):
        assert not is_headless(line.split()), line


def test_each_spelling_of_a_terminals_folder():
    lines = ("-C api", "-Capi", "--cd api", "--search --cd=api hi", "-- -Capi")
    assert [folder_named(line.split()) for line in lines] == ["api", "api", "api", "api", ""]


def test_a_headless_run_is_listed_and_raises_nothing(machine, codex):
    released = threading.Event()
    codex.model.script("[slow]", say("Done.", gate=released))
    machine.watch()
    run = threading.Thread(target=machine.run, args=("codex", "exec", "[slow]"))
    run.start()
    machine.session(status="working", headless=True)
    released.set()
    run.join()
    machine.session(status="ended")
    assert machine.inbox() == []


def test_a_calls_hook_that_comes_after_its_turn_does_not_start_another(machine, codex):
    codex.model.script("[go]", shell("true"), say("Through."))
    machine.watch()
    hooks = json.loads((codex.home / "hooks.json").read_text())["hooks"]
    in_background = {event for event, [group] in hooks.items() if group["hooks"][0].get("async")}
    assert in_background == ({"PreToolUse", "PostToolUse"} if has("codex", "0.148.0") else set())
    codex.open().submit("[go]")
    machine.jarvis("approve", machine.item(kind="permission")["id"])
    name = machine.session(status="done", tool_calls=1)["id"]

    machine.hook("codex", "PreToolUse", session_id=name, tool_name="Bash", tool_use_id="late")
    assert machine.session(name, tool_calls=2)["status"] == "done"


def test_the_first_call_of_a_turn_stays_its_activity(machine, codex):
    codex.model.script("[go]", shell("sleep 60"))
    machine.watch()
    codex.open().submit("[go]")
    machine.session(activity="Bash: sleep 60")
    stays(lambda: machine.session()["activity"] == "Bash: sleep 60", seconds=2)
