"""Reviewing tickets: the evidence, the user's own approval, rivals, taking over and reverting."""

import threading

import pytest

from jarvis.fleet.judging.guarded import weakened_tests
from jarvis.fleet.steering.evidence import JudgeFinding, located
from tests.fleet.tickets import verified, worked
from tests.rig import anthropic, openai
from tests.rig.fleet import Fleet, prompt_of, verdict
from tests.rig.github import GitHub
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

SUITE = 'for each in tests/*; do sh "$each" || exit; done'


@pytest.mark.parametrize(
    ("change", "target_test", "fail_without_source"),
    [
        ("echo new > code; echo 'grep -q new code' > tests/new", "true", True),
        ("echo new > code; echo 'test -e code' > tests/new", "true", False),
        ("echo new > code; rm tests/old; echo true > 'tests/a \"b\"'", "true", False),
        ("echo new > code", "true", None),
        ("echo more > README.md; echo true > tests/new", "true", None),
        ("echo new > code; echo true > tests/new", "grep -q new code", None),
    ],
)
def test_new_tests_are_run_without_the_source_changes(machine, change, target_test, fail_without_source):
    fleet = Fleet(machine)
    fleet.commit({"code": "old\n", "tests/old": f"{target_test}\n"})
    result = verified(fleet, worked(fleet, change, check=SUITE))
    assert result.is_sound
    assert (result.new_tests and result.new_tests.fail_without_source) == fail_without_source


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("src/a b.py:12: It leaks.", JudgeFinding("It leaks.", "src/a b.py", 12)),
        ("`./src/a b.py:3-5` It leaks.", JudgeFinding("It leaks.", "src/a b.py", 3)),
        ("other.py:12: It leaks.", JudgeFinding("other.py:12: It leaks.")),
        ("It fails at 12:30.", JudgeFinding("It fails at 12:30.")),
    ],
)
def test_a_finding_is_placed_only_in_a_changed_file(finding, expected):
    assert located(finding, ("src/a b.py",)) == expected


def test_a_weakened_test_is_named_whatever_its_name_holds():
    diff = "diff --git a/tests/x b/y.py b/tests/x b/y.py\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-assert x\n"
    assert weakened_tests(diff) == ["It deletes the test file tests/x b/y.py."]


def test_a_ticket_waits_for_review_with_its_evidence_and_is_then_merged_and_reverted(machine):
    fleet = Fleet(machine)
    fleet.commit({"code": "old\n", "tests/old": "true\n"})
    fleet.worker("WORK", "echo rough > code", "echo new > code; echo true > tests/new")
    judged = []

    def rule(prompt, _):
        judged.append(prompt)
        return verdict("no_go", "Rough.") if "+rough" in prompt else verdict("go", "code:1: It is short.")

    fleet.rule = rule
    before = fleet.git("rev-parse", "main")
    machine.jarvis("fleet", "stop")
    name = machine.json("fleet", "add", "WORK", "--check", SUITE, "--review")["id"]
    assert "does not wait for your verdict" in machine.refused("fleet", "approve", name)
    machine.jarvis("fleet", "start")
    ticket = fleet.ticket(name, state="waiting")
    assert fleet.git("rev-parse", "main") == before
    assert "prove nothing" in judged[1]
    assert "prove nothing" in machine.item(kind="plan", ticket=name)["detail"]

    evidence = fleet.call("fleet.evidence", repository=str(fleet.project), base=before, tree=ticket["commit"])
    assert (evidence["checked"]["passed"], evidence["checked_with_target"]) == (True, False)
    assert evidence["findings"] == [{"text": "It is short.", "path": "code", "line": 1}]
    assert fleet.call("fleet.evidence", repository=str(fleet.project), base=before, tree=before)["checked"] is None
    assert f"Next: jarvis fleet approve {name}" in machine.jarvis("show", name).stdout
    assert "It is done." in machine.jarvis("conversation", name).stdout
    assert "It is done." in machine.jarvis("export", name).stdout
    assert fleet.call("runs.get", id=name)["kind"] == "judge"

    assert "nothing to revert" in machine.refused("fleet", "revert", name)
    machine.jarvis("fleet", "approve", name)
    merged = fleet.ticket(name, state="merged")
    steps = [(each["attempt"], each["kind"], each["passed"]) for each in fleet.call("fleet.get", id=name)["timeline"]]
    first = [(1, "work", None), (1, "check", True), (1, "verdict", False)]
    second = [(2, "work", None), (2, "check", True), (2, "verdict", True), (2, "verdict", True), (2, "merge", True)]
    assert steps == first + second

    fleet.commit({"code": "changed since\n"})
    assert "same lines of code" in machine.refused("fleet", "revert", name)
    fleet.commit({"code": "new\n", "other": "kept\n"})
    runs, tip = len(fleet.call("runs.list")), fleet.git("rev-parse", "main")
    assert "Reverted on main" in machine.jarvis("fleet", "revert", name, timeout=120).stdout
    assert fleet.git("rev-parse", "main^@") == tip
    assert fleet.git("diff", "--name-only", before, "main") == "other"
    assert f"This reverts commit {merged['merged_as']}." in fleet.git("log", "-1", "--format=%B")
    assert len(fleet.call("runs.list")) == runs
    assert "nothing to revert" in machine.refused("fleet", "revert", name)


@pytest.mark.system
def test_a_revert_that_breaks_the_projects_check_is_not_merged_and_calls_no_model(machine):
    fleet = Fleet(machine, {"check": "test ! -e user || test -e made", "review": True})
    fleet.worker("WORK", "touch made")
    machine.start_daemon()
    name = fleet.add("WORK")
    fleet.ticket(name, state="waiting")
    machine.jarvis("approve", machine.item(kind="plan", ticket=name)["id"])
    fleet.ticket(name, state="merged")
    fleet.commit({"user": ""})
    assert "was not merged" in machine.refused("fleet", "revert", name, timeout=120)
    assert (fleet.project / "made").exists()
    assert len(fleet.call("runs.list")) == 2


@pytest.mark.system
def test_one_ticket_goes_to_two_lanes_and_the_one_that_is_picked_merges(machine):
    fleet = Fleet(machine)
    fleet.worker("WORK", "echo claude > made")
    fleet.codex.model.script("WORK", openai.sandboxed("echo codex > made"), openai.say("Done."))
    added = machine.jarvis("fleet", "add", "WORK", "--check", "test -e made", "--lane", "claude", "--lane", "codex")
    first, second = added.stdout.split()
    for name in (first, second):
        fleet.ticket(name, state="waiting")
    rows = [line.split() for line in machine.jarvis("fleet", "show", first).stdout.splitlines()]
    assert [second, "codex", "waiting", "1", "passed", "approved"] in [row[:6] for row in rows]
    machine.jarvis("fleet", "approve", second)
    fleet.ticket(second, state="merged")
    loser = fleet.ticket(first, state="cancelled", reason=f"You picked {second}")
    assert (fleet.project / "made").read_text() == "codex\n"
    assert fleet.git("show", f"{loser['branch']}:made") == "claude"


@pytest.mark.system
@pytest.mark.parametrize("lane", ["claude", "codex"])
def test_a_ticket_is_taken_over_in_its_workers_conversation_and_handed_back(machine, lane):
    fleet = Fleet(machine)
    api, model = (anthropic, fleet.claude.model) if lane == "claude" else (openai, fleet.codex.model)
    shell = anthropic.shell if lane == "claude" else openai.sandboxed
    machine.on_close.callback((never := threading.Event()).set)
    model.script("WORK", shell("touch begun"), api.say("Done.", never))
    model.script("MYSELF", api.say("At your service."))
    model.script("Keep my changes", shell("test -e mine && touch finished"), api.say("Done."))
    machine.watch()
    name = fleet.add("WORK", "test -e finished", lane=lane)
    until(lambda: len(model.requests) == 2, timeout=90)

    terminal = Terminal(machine, "sh", "-c", f"jarvis fleet take-over {name}; sleep 600")
    ticket = fleet.ticket(name, taken_over=True, job=None, files=["begun"])
    if lane == "codex":
        terminal.shows("Unarchive and resume", timeout=90)
        terminal.press_until("Enter", lambda: "Unarchive and resume" not in terminal.screen())
    terminal.shows("touch begun" if lane == "codex" else "for agents", timeout=90)
    terminal.submit("MYSELF")
    terminal.shows("At your service.")
    assert "touch begun" in prompt_of(next(each for each in model.requests if "MYSELF" in prompt_of(each)))
    machine.session(status="done")

    machine.run("touch", "mine", cwd=ticket["worktree"])
    machine.jarvis("fleet", "continue", name)
    fleet.ticket(name, state="merged", files=["begun", "finished", "mine"])


@pytest.mark.system
def test_a_pull_requests_checks_and_comments_are_shown(machine):
    fleet = Fleet(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 600})
    hub = GitHub(machine, fleet.git)
    fleet.worker("WORK", "touch made")
    machine.start_daemon()
    ticket = fleet.ticket(fleet.add("WORK"), state="review", reason="waits for checks")
    hub.checks.workflow(ticket["pushed"], "success")
    hub.pulls[0].comments += [
        {"user": None, "created_at": "2030-01-02T00:00:00Z", "body": "Why?", "path": "made", "line": 1},
        {"user": {"login": "owner"}, "created_at": "2030-01-01T00:00:00Z", "body": "Nice \x1b[2J."},
    ]
    shown = machine.jarvis("fleet", "show", ticket["id"]).stdout
    assert "\npassed         ci" in shown
    assert shown.index("owner Nice") < shown.index("ghost on made:1 Why?")
    assert "\x1b" not in shown


@pytest.mark.system
def test_a_goals_budget_holds_its_tickets_until_the_user_gives_one_its_own(machine):
    fleet = Fleet(machine, {"check": "true"})
    model = fleet.claude.model
    model.script(
        "You are the chief", anthropic.tool("mcp__jarvis__fleet_add", text="COSTLY"), anthropic.say("Planned.")
    )
    model.script("COSTLY", *[anthropic.shell(f"touch step{number}") for number in range(30)], anthropic.say("Done."))
    machine.jarvis("run", "Hello")
    each = fleet.call("runs.list")[0]["cost_usd"]
    machine.jarvis("chief", "A goal", "--budget", str(each * 8))
    [name] = until(fleet.tickets, timeout=60)
    assert fleet.ticket(name, state="parked", job=None)["cost_usd"] < each * 9
    until(lambda: fleet.call("chief.list")[0]["state"] == "stopped")
    machine.jarvis("fleet", "retry", name)
    fleet.ticket(name, state="parked", reason="Its goal has used its budget")
    machine.jarvis("fleet", "retry", name, "--budget", "5")
    fleet.ticket(name, state="merged")
