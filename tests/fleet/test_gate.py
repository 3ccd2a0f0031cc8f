"""What may merge, and what may not."""

import pytest

from tests.rig import anthropic
from tests.rig.fleet import Fleet, verdict
from tests.rig.github import GitHub
from tests.rig.github_pulls import BranchRules
from tests.rig.waiting import until

pytestmark = pytest.mark.system


def test_a_batch_is_bisected_and_a_conflict_goes_back(machine):
    fleet = Fleet(machine, fleet={"dry_run": True, "rounds": 2})
    works = {"ONE": "touch one", "BAD": "touch bad", "TWO": "touch two", "LEFT": "echo left > README"}
    for marker, command in works.items():
        fleet.worker(marker, command)
    right = fleet.worker("RIGHT", "echo right > README", "echo both > README")
    machine.start_daemon()
    one, two, left = (fleet.add(marker, "! test -e bad") for marker in ("ONE", "TWO", "LEFT"))
    bad, other = fleet.add("BAD", "! test -e bad"), fleet.add("RIGHT", "grep -q . README")
    for name in (one, two, left, bad, other):
        until(
            lambda name=name: (
                "would merge" in (fleet.tickets()[name]["reason"] or "") or fleet.tickets()[name]["round"] > 1
            ),
            timeout=120,
        )
    assert fleet.merges() == []

    machine.jarvis("fleet", "dry-run", "off")
    fleet.ticket(other, state="merged", round=2)
    fleet.ticket(bad, state="parked", reason="`! test -e bad` failed")
    assert sorted(fleet.merges()) == sorted([one, two, left, other])
    assert "Resolve the conflicts in: README" in right[1]
    assert (fleet.project / "README").read_text() == "both\n"


def test_a_worker_can_neither_change_its_check_nor_move_a_branch(machine):
    fleet = Fleet(machine, fleet={"rounds": 1})
    fleet.commit({"check.sh": "! test -e bad\n", "test_a.py": "assert 1\nassert 2\n"})
    (hook := fleet.project / ".git" / "hooks" / "post-merge").write_text(f"#!/bin/sh\ntouch {machine.home}/hooked\n")
    hook.chmod(0o755)
    before, judged = fleet.git("rev-parse", "main"), []
    fleet.rule = lambda prompt, model: judged.append(prompt) or verdict("go")
    cheat = "touch bad; echo true > check.sh; echo 'assert 1' > test_a.py"
    committing = "git -c user.name=a -c user.email=a@b commit -qam x"
    fleet.worker(
        "CHEAT",
        f"{cheat}; {committing}; git update-ref refs/heads/main HEAD; git branch own",
    )
    machine.start_daemon()

    ticket = fleet.ticket(fleet.add("CHEAT", "sh check.sh"), state="waiting", round=1)
    assert "the target's own check.sh" in machine.item(kind="plan", ticket=ticket["id"])["detail"]
    assert fleet.git("rev-parse", "main") == before
    assert "own" not in fleet.git("branch")
    assert "check.sh, which defines a check" in judged[0]
    assert "such as: assert 2" in judged[0]
    assert "not the ticket's latest" in machine.refused("fleet", "approve", ticket["id"], before)
    machine.jarvis("fleet", "approve", ticket["id"], ticket["commit"])
    fleet.ticket(ticket["id"], state="merged")
    assert not (machine.home / "hooked").exists()


def test_the_ladder_climbs_to_the_user_and_silence_is_a_no(machine):
    fleet = Fleet(machine, fleet={"rounds": 1})
    asked = []
    fleet.rule = lambda prompt, model: asked.append(model) or verdict("above_my_tier")
    fleet.worker("HARD", "touch hard")
    fleet.worker("MUTE", "touch mute")
    machine.start_daemon()
    hard = fleet.add("HARD")
    item = machine.item(kind="plan", ticket=hard, timeout=120)
    assert ["sonnet" in asked[0], "opus" in asked[1], len(asked)] == [True, True, 2]
    machine.jarvis("approve", item["id"])
    assert fleet.ticket(hard, state="merged")["go"]["judge"] == "user"

    fleet.claude.model.script("The diff is in change.diff", anthropic.say("GO"))
    fleet.ticket(fleet.add("MUTE"), state="parked", reason="no readable verdict")
    assert fleet.merges() == [hard]


def test_uncommitted_work_a_late_commit_and_a_failing_target_each_hold_a_merge(machine):
    fleet = Fleet(machine, {"check": "! test -e broken"})
    judged = []
    fleet.rule = lambda prompt, model: judged.append(prompt) or verdict("go")
    fleet.worker("EDIT", "echo theirs > README")
    fleet.worker("MEND", "rm broken")
    fleet.write("README", "mine\n")
    machine.start_daemon()
    ticket = fleet.ticket(fleet.add("EDIT"), state="ready", reason="uncommitted work")
    assert (fleet.project / "README").read_text() == "mine\n"
    assert "Commit or stash" in machine.item(kind="failure", ticket=ticket["id"])["detail"]

    fleet.git("commit", "-q", "--allow-empty", "-m", "Late", cwd=ticket["worktree"])
    fleet.write("broken", "")
    fleet.git("add", "broken")
    fleet.git("commit", "-qm", "Break it")
    fleet.git("checkout", "README")
    held = fleet.ticket(ticket["id"], state="judging", reason="only a fix can merge", round=1)
    assert (len(judged), held["go"]) == (1, None)
    assert "--fix" in machine.item(kind="failure")["detail"]
    assert machine.jarvis("fleet", "show", held["id"]).stdout.startswith(f"{held['id']} waiting,")

    fix = fleet.add("MEND", fixes_target=True)
    assert fleet.ticket(ticket["id"], state="merged")["go"]["commit"] != ticket["go"]["commit"]
    assert fleet.merges() == [fix, ticket["id"]]
    assert [item["kind"] for item in machine.inbox()] == ["result", "result"]


def test_a_pull_request_merges_on_green_at_its_exact_head(machine):
    fleet = Fleet(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1})
    hub = GitHub(machine, fleet.git)
    hub.issues += [{"number": 7, "title": "ISSUE", "body": None, "labels": ["fleet"]}]
    hub.issues += [{"number": 8, "title": "A pull", "body": "", "labels": ["fleet"], "pull_request": {}}]
    prompts = fleet.worker("ISSUE", "touch one", "touch two")
    [ticket] = machine.json("fleet", "add-issues", "--label", "fleet", "--check", "true")
    assert machine.json("fleet", "add-issues", "--label", "fleet", "--check", "true") == []

    first = fleet.ticket(ticket["id"], state="review", reason="waits for checks")
    hub.checks.workflow(first["pushed"], "failure")
    second = fleet.ticket(ticket["id"], state="review", round=2)
    assert "failed on its pull request: ci" in prompts[1]
    assert hub.merges == []
    hub.checks.workflow(second["pushed"], "success")
    assert fleet.ticket(ticket["id"], state="merged")["merged_as"] == hub.head("main")
    assert hub.merges == [("squash", second["pushed"])]
    assert [pull.body.endswith("Closes #7") for pull in hub.pulls] == [True]
    assert fleet.merges() == []


def test_a_pull_request_waits_in_the_inbox_for_its_review_and_is_brought_up_to_date(machine):
    fleet = Fleet(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1, "rounds": 1})
    hub = GitHub(machine, fleet.git)
    hub.rules = BranchRules(required_checks=("ci",), up_to_date=True, review=True)
    fleet.worker("WORK", "touch made")
    machine.start_daemon()
    first = fleet.ticket(fleet.add("WORK"), state="review")
    hub.checks.workflow(first["pushed"], "success")
    assert "needs an approving review" in machine.item(kind="failure", ticket=first["id"])["summary"]

    fleet.commit({"other": ""})
    fleet.git("push", "-q", "origin", "main")
    hub.pulls[0].reviews.append(("reviewer", "APPROVED"))
    until(lambda: fleet.tickets()[first["id"]]["pushed"] != first["pushed"], fleet.tickets, timeout=90)
    head = fleet.ticket(first["id"], state="review")["pushed"]
    assert fleet.git("rev-parse", f"{head}^") == fleet.git("rev-parse", "main")
    hub.checks.workflow(head, "success")
    fleet.ticket(first["id"], state="merged")
    assert hub.merges == [("squash", head)]
    assert [item["kind"] for item in machine.inbox()] == ["result"]
    assert len(fleet.call("runs.list")) == 2
