from pathlib import Path

import pytest

from jarvis.harness.startup import Dialog, read_dialog
from tests.rig.fleet import Yard
from tests.rig.waiting import until


def states(machine):
    return {row["workspace"]["name"]: row["state"] for row in machine.json("workspace", "list")}


def prepare(machine, name):
    """Make a workspace as `jarvis start` does in a terminal, without running its agent."""
    return Path(machine.client.call("workspaces.start", name=name, cwd=str(machine.project), here=True)["cwd"])


def test_a_workspace_is_ready_and_archiving_it_loses_nothing(machine):
    yard = Yard(machine, {"check": "true", "setup": "echo $PORT > port.txt"})
    yard.commit({".gitignore": "*.local\n"})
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
    assert yard.git("branch", "--format=%(refname:short)").split() == ["login", "main"]
    assert yard.git("diff", "--name-only", "main", "login") == "login.py"
    assert Path(told.split()[-1].rstrip("."), "notes.local").read_text() == "Mine.\n"
    assert "+print('in')" in machine.jarvis("diff", "login").stdout
    assert (prepare(machine, "login") / "login.py").exists()
    yard.git("fsck", "--strict")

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
    Yard(machine)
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
