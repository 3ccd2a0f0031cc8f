import os
import shutil
import subprocess

from jarvis.harness.claude.requests import request_for
from jarvis.review.store import MAX_FILE_BYTES
from tests.rig.review import POEM
from tests.rig.waiting import until

ODD_NAMES = ['say "hi".txt', "a b/c\td.txt", "new\nline", "-rf", "ünï.txt", ":(glob)*", os.fsdecode(b"caf\xe9")]


def repository_state(desk):
    return {path: path.read_bytes() for path in (desk.project / ".git").rglob("*") if path.is_file()}


def test_every_kind_of_file_shows_under_its_own_name_and_git_is_left_alone(desk):
    for name in ("gone.txt", "link", "old name.txt"):
        desk.write(name, f"{name}\n" * 20)
    desk.commit()
    desk.git("clone", "-q", ".", "../copy")
    for number, name in enumerate(ODD_NAMES):
        desk.write(name, f"content {number}\ndiff --git a/x b/x\n")
    desk.write("latin.txt", b"caf\xe9\r\n")
    desk.write("image.png", b"\x89PNG\0\1")
    desk.write("package-lock.json", "{}\n")
    desk.write("debug.log", "ignored\n")
    (desk.project / "gone.txt").unlink()
    (desk.project / "link").unlink()
    (desk.project / "link").symlink_to("poem.txt")
    (desk.project / "old name.txt").rename(desk.project / "new name.txt")
    before = repository_state(desk)

    files = desk.files(scope="uncommitted")

    for number, name in enumerate(ODD_NAMES):
        file = files[os.fsencode(name).decode(errors="backslashreplace")]
        assert (file["status"], file["added"]) == ("added", 2)
        assert f"+content {number}\n" in file["patch"]
    assert (files["gone.txt"]["status"], files["gone.txt"]["removed"]) == ("deleted", 20)
    assert (files["new name.txt"]["status"], files["new name.txt"]["old_path"]) == ("renamed", "old name.txt")
    assert (files["link"]["added"], files["link"]["removed"]) == (1, 20)
    assert files["image.png"]["binary"]
    assert (files["package-lock.json"]["folded"], files["package-lock.json"]["patch"]) == (True, None)
    assert "debug.log" not in files
    assert repository_state(desk) == before

    pipeline = "jarvis diff one --uncommitted | git apply && diff -r -x .git -x debug.log . ../project"
    subprocess.run(pipeline, shell=True, check=True, cwd=desk.machine.home / "copy", env=desk.machine.env)


def test_scopes_and_turns(desk):
    desk.write("mine.txt", "The user wrote this.\n")
    with desk.turn():
        desk.write("first.txt", "1\n")
        desk.git("add", "first.txt")
        desk.git("commit", "-qm", "First")
    desk.call("send", tree=desk.call("diff")["tree"])
    with desk.turn():
        pass
    with desk.turn():
        desk.write("third.txt", "3\n")

    assert set(desk.files()) == {"mine.txt", "first.txt", "third.txt"}
    assert set(desk.files(scope="uncommitted")) == {"mine.txt", "third.txt"}
    assert set(desk.files(scope="turn", turn=1)) == {"first.txt"}
    assert set(desk.files(scope="turn")) == set(desk.files(scope="since_review")) == {"third.txt"}
    assert "There are: 1, 3" in desk.machine.refused("diff", "one", "--turn", "2")

    desk.machine.stop_daemon(kill=True)
    desk.machine.start_daemon()
    assert "+++ b/first.txt" in desk.machine.jarvis("diff", "one", "--turn", "1").stdout


def test_an_undo_keeps_later_work_and_can_be_undone(desk):
    with desk.turn():
        desk.edit("line 3 of", "LINE 3 of")
        desk.write("new/deep/file.txt", "new\n")
    with desk.turn():
        desk.edit("line 30 of", "LINE 30 of")
    both = desk.read("poem.txt")

    desk.machine.jarvis("undo", "one", "--turn", "1")
    assert desk.read("poem.txt") == POEM.replace("line 30 of", "LINE 30 of")
    assert not (desk.project / "new").exists()
    desk.machine.jarvis("undo", "one", "poem.txt")
    assert desk.read("poem.txt") == POEM
    desk.machine.jarvis("undo", "one", "--redo")
    desk.machine.jarvis("undo", "one", "--redo")
    assert (desk.read("poem.txt"), desk.read("new/deep/file.txt")) == (both, "new\n")
    assert "Nothing has been undone" in desk.machine.refused("undo", "one", "--redo")
    assert desk.git("diff", "--cached") == ""

    desk.edit("LINE 3 of", "My own line 3 of")
    assert "changed in the same place" in desk.machine.refused("undo", "one", "--turn", "1")
    assert desk.read("new/deep/file.txt") == "new\n"
    with desk.turn():
        assert "A turn is under way" in desk.machine.refused("undo", "one", "--turn", "2")


def test_an_undo_never_writes_over_a_file_that_no_snapshot_holds(desk):
    desk.write("notes.txt", "old\n")
    with desk.turn():
        (desk.project / "notes.txt").unlink()
    desk.write(".gitignore", "notes.txt\n")
    desk.write("notes.txt", "precious\n")
    assert "in the way" in desk.machine.refused("undo", "one")
    assert desk.read("notes.txt") == "precious\n"


def test_comments_follow_their_code(desk):
    tree = desk.call("diff")["tree"]
    for line, end_line in ((10, 11), (20, 20), (30, 30)):
        desk.call("comment", tree=tree, path="poem.txt", line=line, end_line=end_line, text=f"About {line}")
    desk.edit("line 20 of the poem", "rewritten")
    desk.edit("line 30 of the poem\n", "")
    desk.write("verse.txt", f"a title\n\n{desk.read('poem.txt')}line 30 of the poem\n")
    (desk.project / "poem.txt").unlink()

    diff = desk.call("diff")
    comments = desk.call("notes", base=diff["base"], tree=diff["tree"])["comments"]
    places = [(each["path"], each["line"], each["end_line"], each["outdated"]) for each in comments]
    assert places == [("verse.txt", 12, 13, False), ("verse.txt", 22, 22, True), ("verse.txt", 42, 42, False)]

    # This session has no route for a reply.
    assert "cannot reply" in desk.machine.refused("call", "review.send", f'{{"name":"one","tree":"{diff["tree"]}"}}')
    assert desk.call("notes", base=diff["base"], tree=diff["tree"])["comments"] == comments


def test_trouble_is_named(desk):
    machine = desk.machine
    desk.write("huge.bin", b"x" * (MAX_FILE_BYTES + 1))
    machine.hook("claude", "UserPromptSubmit", session_id="two", prompt="Other work")
    machine.hook("claude", "Stop", session_id="two")
    machine.session("two", status="done")
    notes = machine.jarvis("diff", "one").stderr
    assert "shared with another session (Other work)" in notes
    assert "huge.bin" in notes
    (desk.project / "huge.bin").unlink()

    desk.git("switch", "-qc", "side")
    with desk.turn():
        desk.edit("line 1 of", "ours")
        desk.commit()
    desk.git("switch", "-q", "main")
    desk.edit("line 1 of", "theirs")
    desk.commit()
    desk.git("rebase", "main", "side", check=False)
    assert "A rebase is under way" in machine.jarvis("diff", "one").stderr
    assert "A rebase is under way" in machine.refused("undo", "one")

    machine.hook("claude", "SessionStart", session_id="outside", cwd=str(machine.bin))
    machine.session("outside")
    assert "not in a git repository" in machine.refused("diff", "outside")
    assert "No session, workspace or ticket" in machine.refused("diff", "nobody")


def test_a_file_that_changes_while_it_is_read_is_named(desk):
    desk.git("config", "filter.busy.clean", "cat; echo more >> busy.txt")
    desk.write(".git/info/attributes", "busy.txt filter=busy\n")
    desk.write("busy.txt", "start\n")
    assert "busy.txt changed while it was read" in desk.machine.jarvis("diff", "one").stderr
    assert "changed while it was read" in desk.machine.refused("undo", "one", "busy.txt")
    assert desk.read("busy.txt").startswith("start\n")


def test_a_deleted_worktree_keeps_its_turns(desk):
    machine = desk.machine
    desk.project = machine.home / "side"
    desk.git("worktree", "add", "-q", desk.project)
    machine.project, main = desk.project, machine.project
    machine.hook("claude", "CwdChanged", session_id="one", new_cwd=str(desk.project))
    with desk.turn():
        desk.write("work.txt", "Only here.\n")
    machine.project = main
    shutil.rmtree(desk.project)
    assert "was deleted" in machine.refused("diff", "one")
    assert "+Only here." in machine.jarvis("diff", "one", "--last-turn").stdout


def test_erasing_drops_the_snapshots(desk):
    with desk.turn():
        desk.write("secret.txt", "A secret.\n")
    objects = lambda: list(desk.machine.state.root.glob("snapshots/*/objects/??/*"))  # noqa: E731
    assert objects()
    desk.machine.client.call("history.erase", everything=True)
    until(lambda: not objects(), objects)
    assert desk.call("diff")["turns"] == []


def test_an_edit_request_has_its_true_line_numbers(tmp_path):
    path = tmp_path / "poem.txt"
    path.write_text(POEM)
    edit = {"file_path": str(path), "old_string": "13 of", "new_string": "thirteen of"}
    lines = request_for("key", "Edit", edit, [], None, None).detail.split("\n")
    assert lines[2:4] == ["@@ -10,7 +10,7 @@", " line 10 of the poem"]
    assert lines[6:8] == ["-line 13 of the poem", "+line thirteen of the poem"]
    assert len(lines) == 11
    path.unlink()
    assert request_for("key", "Edit", edit, [], None, None).detail.split("\n")[2:] == ["@@", "-13 of", "+thirteen of"]


def test_a_repository_of_dotfiles_shows_nothing_untracked(running):
    running.project = running.home
    running.run("git", "init", "-q")
    for name in (".profile", "private.key"):
        (running.home / name).write_text("A line.\n")
    running.run("git", "add", ".profile")
    running.hook("claude", "SessionStart", session_id="one")
    running.session("one")
    assert [file["path"] for file in running.json("diff", "one")["files"]] == [".profile"]


def test_an_empty_git_folder_is_no_repository(running):
    folder = running.root / "outside"
    (folder / ".git").mkdir(parents=True)
    running.hook("claude", "SessionStart", session_id="outside", cwd=str(folder))
    running.session("outside")
    assert "is not in a git repository" in running.refused("diff", "outside")
