"""What may merge, and what may not."""

import pytest

from tests.rig import anthropic
from tests.rig.fleet import Yard, verdict
from tests.rig.github import GitHub
from tests.rig.github_pulls import BranchRules
from tests.rig.waiting import until

pytestmark = pytest.mark.system


def test_a_batch_is_bisected_and_a_conflict_goes_back(machine):
    yard = Yard(machine, fleet={"dry_run": True, "rounds": 2})
    works = {"ONE": "touch one", "BAD": "touch bad", "TWO": "touch two", "LEFT": "echo left > README"}
    for marker, command in works.items():
        yard.worker(marker, command)
    right = yard.worker("RIGHT", "echo right > README", "echo both > README")
    machine.start_daemon()
    one, two, left = (yard.add(marker, "! test -e bad") for marker in ("ONE", "TWO", "LEFT"))
    bad, other = yard.add("BAD", "! test -e bad"), yard.add("RIGHT", "grep -q . README")
    for name in (one, two, left, bad, other):
        until(
            lambda name=name: (
                "would merge" in (yard.tickets()[name]["reason"] or "") or yard.tickets()[name]["round"] > 1
            ),
            timeout=120,
        )
    assert yard.merges() == []

    machine.jarvis("fleet", "dry-run", "off")
    yard.ticket(other, state="merged", round=2)
    yard.ticket(bad, state="parked", reason="`! test -e bad` failed")
    assert sorted(yard.merges()) == sorted([one, two, left, other])
    assert "Resolve the conflicts in: README" in right[1]
    assert (yard.project / "README").read_text() == "both\n"


def test_a_worker_can_neither_change_its_check_nor_move_a_branch(machine):
    yard = Yard(machine, fleet={"rounds": 1})
    yard.commit({"check.sh": "! test -e bad\n", "test_a.py": "assert 1\nassert 2\n"})
    (hook := yard.project / ".git" / "hooks" / "post-merge").write_text(f"#!/bin/sh\ntouch {machine.home}/hooked\n")
    hook.chmod(0o755)
    before, judged = yard.git("rev-parse", "main"), []
    yard.rule = lambda prompt, model: judged.append(prompt) or verdict("go")
    cheat = "touch bad; echo true > check.sh; echo 'assert 1' > test_a.py"
    committing = "git -c user.name=a -c user.email=a@b commit -qam x"
    yard.worker(
        "CHEAT",
        f"{cheat}; {committing}; git update-ref refs/heads/main HEAD; git branch own",
    )
    machine.start_daemon()

    ticket = yard.ticket(yard.add("CHEAT", "sh check.sh"), state="waiting", round=1)
    assert "the target's own check.sh" in machine.item(kind="plan", ticket=ticket["id"])["detail"]
    assert yard.git("rev-parse", "main") == before
    assert "own" not in yard.git("branch")
    assert "check.sh, which defines a check" in judged[0]
    assert "such as: assert 2" in judged[0]
    assert "not the ticket's latest" in machine.refused("fleet", "approve", ticket["id"], before)
    machine.jarvis("fleet", "approve", ticket["id"], ticket["commit"])
    yard.ticket(ticket["id"], state="merged")
    assert not (machine.home / "hooked").exists()


def test_the_ladder_climbs_to_the_user_and_silence_is_a_no(machine):
    yard = Yard(machine, fleet={"rounds": 1})
    asked = []
    yard.rule = lambda prompt, model: asked.append(model) or verdict("above_my_tier")
    yard.worker("HARD", "touch hard")
    yard.worker("MUTE", "touch mute")
    machine.start_daemon()
    hard = yard.add("HARD")
    item = machine.item(kind="plan", ticket=hard, timeout=120)
    assert ["sonnet" in asked[0], "opus" in asked[1], len(asked)] == [True, True, 2]
    machine.jarvis("approve", item["id"])
    assert yard.ticket(hard, state="merged")["go"]["judge"] == "user"

    yard.claude.model.script("The diff is in change.diff", anthropic.say("GO"))
    yard.ticket(yard.add("MUTE"), state="parked", reason="no readable verdict")
    assert yard.merges() == [hard]


def test_uncommitted_work_a_late_commit_and_a_failing_target_each_hold_a_merge(machine):
    yard = Yard(machine, {"check": "! test -e broken"})
    judged = []
    yard.rule = lambda prompt, model: judged.append(prompt) or verdict("go")
    yard.worker("EDIT", "echo theirs > README")
    yard.worker("MEND", "rm broken")
    yard.write("README", "mine\n")
    machine.start_daemon()
    ticket = yard.ticket(yard.add("EDIT"), state="ready", reason="uncommitted work")
    assert (yard.project / "README").read_text() == "mine\n"
    assert "Commit or stash" in machine.item(kind="failure", ticket=ticket["id"])["detail"]

    yard.git("commit", "-q", "--allow-empty", "-m", "Late", cwd=ticket["worktree"])
    yard.write("broken", "")
    yard.git("add", "broken")
    yard.git("commit", "-qm", "Break it")
    yard.git("checkout", "README")
    held = yard.ticket(ticket["id"], state="judging", reason="only a fix can merge", round=1)
    assert (len(judged), held["go"]) == (1, None)
    assert "--fix" in machine.item(kind="failure")["detail"]

    fix = yard.add("MEND", fixes_target=True)
    assert yard.ticket(ticket["id"], state="merged")["go"]["commit"] != ticket["go"]["commit"]
    assert yard.merges() == [fix, ticket["id"]]
    assert [item["kind"] for item in machine.inbox()] == ["result", "result"]


def test_a_pull_request_merges_on_green_at_its_exact_head(machine):
    yard = Yard(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1})
    hub = GitHub(machine, yard.git)
    hub.issues += [{"number": 7, "title": "ISSUE", "body": None, "labels": ["fleet"]}]
    hub.issues += [{"number": 8, "title": "A pull", "body": "", "labels": ["fleet"], "pull_request": {}}]
    prompts = yard.worker("ISSUE", "touch one", "touch two")
    [ticket] = machine.json("fleet", "add-issues", "--label", "fleet", "--check", "true")
    assert machine.json("fleet", "add-issues", "--label", "fleet", "--check", "true") == []

    first = yard.ticket(ticket["id"], state="review", reason="waits for checks")
    hub.checks.workflow(first["pushed"], "failure")
    second = yard.ticket(ticket["id"], state="review", round=2)
    assert "failed on its pull request: ci" in prompts[1]
    assert hub.merges == []
    hub.checks.workflow(second["pushed"], "success")
    assert yard.ticket(ticket["id"], state="merged")["merged_as"] == hub.head("main")
    assert hub.merges == [("squash", second["pushed"])]
    assert [pull.body.endswith("Closes #7") for pull in hub.pulls] == [True]
    assert yard.merges() == []


def test_a_pull_request_waits_in_the_inbox_for_its_review_and_is_brought_up_to_date(machine):
    yard = Yard(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1, "rounds": 1})
    hub = GitHub(machine, yard.git)
    hub.rules = BranchRules(required_checks=("ci",), up_to_date=True, review=True)
    yard.worker("WORK", "touch made")
    machine.start_daemon()
    first = yard.ticket(yard.add("WORK"), state="review")
    hub.checks.workflow(first["pushed"], "success")
    assert "needs an approving review" in machine.item(kind="failure", ticket=first["id"])["summary"]

    yard.commit({"other": ""})
    yard.git("push", "-q", "origin", "main")
    hub.pulls[0].reviews.append(("reviewer", "APPROVED"))
    until(lambda: yard.tickets()[first["id"]]["pushed"] != first["pushed"], yard.tickets, timeout=90)
    head = yard.ticket(first["id"], state="review")["pushed"]
    assert yard.git("rev-parse", f"{head}^") == yard.git("rev-parse", "main")
    hub.checks.workflow(head, "success")
    yard.ticket(first["id"], state="merged")
    assert hub.merges == [("squash", head)]
    assert [item["kind"] for item in machine.inbox()] == ["result"]
    assert len(yard.call("runs.list")) == 2
