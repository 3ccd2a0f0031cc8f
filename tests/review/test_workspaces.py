import shutil
from pathlib import Path

import pytest

from jarvis.harness.startup import Dialog, read_dialog
from tests.rig.fleet import Fleet
from tests.rig.github import GitHub
from tests.rig.waiting import until


def states(machine):
    return {row["workspace"]["name"]: row["state"] for row in machine.json("workspace", "list")}


def prepare(machine, name):
    """Make a workspace as `jarvis start` does in a terminal, without running its agent."""
    return Path(machine.client.call("workspaces.start", name=name, cwd=str(machine.project), here=True)["cwd"])


def test_a_workspace_is_ready_and_archiving_it_loses_nothing(machine):
    fleet = Fleet(machine, {"check": "true", "setup": "echo $PORT > port.txt"})
    fleet.commit({".gitignore": "*.local\n"})
    machine.start_daemon()
    folder = prepare(machine, "login")
    assert (folder / "port.txt").read_text() != (prepare(machine, "spare") / "port.txt").read_text()
    assert machine.jarvis("diff", "login").stdout == ""

    (folder / "login.py").write_text("print('in')\n")
    (folder / "notes.local").write_text("Mine.\n")
    assert states(machine) == {"login": "uncommitted", "spare": "clean"}
    told = machine.jarvis("workspace", "archive", "login").stdout
    machine.jarvis("workspace", "archive", "spare")

    assert not folder.exists()
    assert states(machine) == {"login": "archived"}
    assert fleet.git("branch", "--format=%(refname:short)").split() == ["login", "main"]
    assert fleet.git("diff", "--name-only", "main", "login") == "login.py"
    assert Path(told.split()[-1].rstrip("."), "notes.local").read_text() == "Mine.\n"
    assert "+print('in')" in machine.jarvis("diff", "login").stdout
    assert (prepare(machine, "login") / "login.py").exists()
    fleet.git("fsck", "--strict")

    for name, reason in (("../up", "letters, digits"), ("main", "has a branch"), ("project", "names the project")):
        assert reason in machine.refused("start", "--worktree", name)
    assert "not in a git repository" in machine.refused("start", machine.bin, "--worktree", "lost")


def test_a_dialog_is_read_from_the_screen():
    border = "\u2500" * 40
    screen = (
        f"$ claude\n{border}\n Trust this folder?\n\n   1. No\n \u276f 2. Yes\n      for good\n\n enter to confirm\n"
    )
    assert read_dialog(screen) == Dialog("Trust this folder?", ("No", "Yes"), 1)
    assert read_dialog("\u276f Try something\n  ? for shortcuts") is None


@pytest.mark.system
@pytest.mark.parametrize(("harness", "option"), [("claude", "Yes, I trust"), ("codex", "Trust and continue")])
def test_a_dialog_at_the_start_is_answered_from_the_inbox(machine, harness, option):
    Fleet(machine)
    machine.watch()
    strange = machine.repository("strange")
    machine.jarvis("start", strange, "--harness", harness, "--detach")
    item = machine.item(kind="question", project="strange", timeout=90)
    assert "Trust this folder?" in item["summary"]
    assert "one of these" in machine.refused("answer", item["id"], "Maybe")
    labels = [each["label"] for each in item["questions"][0]["options"]]
    machine.jarvis("answer", item["id"], next(label for label in labels if label.startswith(option)))
    machine.session(project="strange", status="idle", timeout=90)
    until(lambda: not machine.inbox(), machine.inbox)


def test_comments_and_commits_outlive_a_rebase_and_a_deleted_workspace(machine):
    fleet = Fleet(machine, {"check": "true"})
    machine.start_daemon()
    folder = prepare(machine, "login")
    (folder / "login.py").write_text("ours\n")
    fleet.git("add", "--all", cwd=folder)
    fleet.git("commit", "-qm", "Log in", cwd=folder)
    diff = machine.json("diff", "login")
    machine.client.call("review.comment", name="login", tree=diff["tree"], path="login.py", line=1, text="Why?")

    fleet.commit({"login.py": "theirs\n"})
    fleet.git("rebase", "main", cwd=folder, check=False)
    for command in (("ship", "login"), ("workspace", "archive", "login")):
        assert "A rebase is under way" in machine.refused(*command)

    shutil.rmtree(folder)
    assert states(machine) == {"login": "missing"}
    shown = machine.jarvis("diff", "login")
    assert ("+ours" in shown.stdout, "The worktree is gone" in shown.stderr) == (True, True)
    assert "was deleted" in machine.refused("ship", "login")
    assert (prepare(machine, "login") / "login.py").read_text() == "ours\n"
    notes = machine.client.call("review.notes", name="login", base=diff["base"], tree=diff["tree"])
    assert [comment["text"] for comment in notes["comments"]] == ["Why?"]


@pytest.mark.system
def test_a_pull_request_carries_no_unpushed_commit_that_the_diff_did_not_show(machine):
    fleet = Fleet(machine, {"check": "true", "merge": "pull-request"})
    hub = GitHub(machine, fleet.git)
    fleet.git("fetch", "-q", "origin")
    fleet.commit({"private.txt": "Not pushed.\n"})
    machine.start_daemon()
    (prepare(machine, "login") / "login.py").write_text("print('in')\n")
    shown = [file["path"] for file in machine.json("diff", "login")["files"]]
    assert "Push main first" in machine.refused("ship", "login")
    fleet.git("push", "-q", "origin", "main")
    pushed = fleet.ticket(machine.json("ship", "login")["id"], state="review")["pushed"]
    assert fleet.git("diff", "--name-only", "main", pushed, cwd=hub.remote).split() == shown
