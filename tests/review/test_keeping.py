"""What undo and archive must not lose, though git does not see it or has let it go."""

import os
import shutil
import time
from pathlib import Path

import pytest

from tests.review.test_diff import ODD_NAMES
from tests.review.test_workspaces import prepare
from tests.rig.fleet import Fleet
from tests.rig.review import POEM


def test_undoing_a_turn_that_stopped_ignoring_a_file_leaves_that_file(desk):
    desk.write("old/precious.log", "Years of notes.\n")
    with desk.turn():
        desk.call("diff")  # the turn's first snapshot is taken
        desk.write(".gitignore", "*.tmp\n")
        desk.write("new.txt", "new\n")
    desk.machine.jarvis("undo", "one")
    assert (desk.read(".gitignore"), desk.read("old/precious.log")) == ("*.log\n", "Years of notes.\n")
    assert not (desk.project / "new.txt").exists()
    desk.machine.jarvis("undo", "one", "--redo")
    assert (desk.read(".gitignore"), desk.read("new.txt")) == ("*.tmp\n", "new\n")


@pytest.mark.parametrize("hidden_by", ["--assume-unchanged", "--skip-worktree", "a filter"])
def test_an_undo_never_writes_over_what_git_does_not_see(desk, hidden_by):
    with desk.turn():
        desk.edit("line 3 of", "LINE 3 of")
        desk.commit()
    if hidden_by == "a filter":  # as one strips a notebook's outputs
        desk.git("config", "filter.strip.clean", "grep -v Mine")
        desk.write(".git/info/attributes", "poem.txt filter=strip\n")
    else:
        desk.git("update-index", hidden_by, "poem.txt")
    desk.edit("line 30 of", "Mine\nline 30 of")
    assert "that git does not see" in desk.machine.refused("undo", "one")
    assert "Mine" in desk.read("poem.txt")


def test_an_undo_keeps_line_ends_links_and_private_modes(desk):
    poem = desk.project / "poem.txt"
    link = desk.project / "link"
    desk.write(".gitattributes", "*.txt text=auto\n")
    desk.write("poem.txt", POEM.replace("\n", "\r\n"))
    poem.chmod(0o600)
    link.symlink_to("poem.txt")
    before = poem.read_bytes()
    with desk.turn():
        desk.write("poem.txt", before.replace(b"line 3 of", b"LINE 3 of"))
        poem.chmod(0o700)
        link.unlink()
        link.symlink_to("nowhere")
    desk.machine.jarvis("undo", "one")
    assert (poem.read_bytes(), poem.stat().st_mode & 0o777, os.readlink(link)) == (before, 0o600, "poem.txt")


def test_a_redo_outlives_the_users_gc(desk):
    with desk.turn():
        desk.edit("line 3 of", "LINE 3 of")
        desk.git("add", "--all")
    desk.machine.jarvis("undo", "one")
    desk.git("reset", "--quiet")
    desk.git("gc", "--quiet", "--prune=now")
    desk.machine.jarvis("undo", "one", "--redo")
    assert "LINE 3 of" in desk.read("poem.txt")


def test_an_undo_whose_filter_fails_writes_nothing(desk):
    with desk.turn():
        desk.edit("line 3 of", "LINE 3 of")
        desk.write("new.txt", "new\n")
    for setting, value in (("clean", "cat"), ("smudge", "grep -z LINE | tr -d '\\0' | grep ."), ("required", "true")):
        desk.git("config", f"filter.large.{setting}", value)  # as Git LFS fails on a version that it cannot fetch
    desk.write(".git/info/attributes", "poem.txt filter=large\n")
    told = desk.machine.refused("undo", "one")
    assert ("LINE 3 of" in desk.read("poem.txt"), desk.read("new.txt")) == (True, "new\n")
    assert "Nothing was undone" in told
    assert "Nothing has been undone" in desk.machine.refused("undo", "one", "--redo")


def test_the_first_commit_of_a_new_repository_is_part_of_the_work(desk):
    machine = desk.machine
    machine.project = desk.project = machine.home / "fresh"
    desk.write("first.txt", "first\n")
    desk.git("init", "-q", "-b", "main")
    machine.hook("claude", "UserPromptSubmit", session_id="new", prompt="Begin")
    machine.session("new", status="working")
    assert "+first" in machine.jarvis("diff", "new").stdout
    desk.commit()
    machine.hook("claude", "Stop", session_id="new")
    machine.session("new", status="done")
    assert "+first" in machine.jarvis("diff", "new").stdout


def test_an_undo_takes_any_file_name_and_a_file_that_became_a_folder(desk):
    for name in ODD_NAMES:
        desk.write(name, "old\r\n")
    with desk.turn():
        desk.call("diff")
        for name in ODD_NAMES:
            desk.write(name, "new\r\n")
        (desk.project / "poem.txt").unlink()
        desk.write("poem.txt/inner.txt", "new\n")
        desk.write(".gitignore", "*.tmp\n")
    desk.machine.jarvis("undo", "one")
    assert {(desk.project / name).read_bytes() for name in ODD_NAMES} == {b"old\r\n"}
    assert desk.read("poem.txt") == POEM
    desk.machine.jarvis("undo", "one", "--redo")
    assert {desk.read(name) for name in (*ODD_NAMES, "poem.txt/inner.txt")} == {"new\n"}


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_an_undo_writes_a_large_file_and_not_its_pointer(desk):
    (desk.machine.bin / "git-lfs").symlink_to(shutil.which("git-lfs"))
    desk.git("lfs", "install")
    desk.git("lfs", "track", "*.big")
    desk.write("a.big", "old\n")
    desk.commit()
    with desk.turn():
        desk.write("a.big", "newer\n")
    desk.machine.jarvis("undo", "one")
    assert desk.read("a.big") == "old\n"
    desk.machine.jarvis("undo", "one", "--redo")
    assert desk.read("a.big") == "newer\n"


def test_archiving_keeps_ignored_and_hidden_edits(machine):
    fleet = Fleet(machine, {"check": "true", "setup": "mkdir data; echo made | tee data/seed .env same.local"})
    fleet.commit({".gitignore": ".env*\ndata/\n*.local\n", "settings.ini": "shared\n"})
    machine.start_daemon()
    folder = prepare(machine, "login")
    time.sleep(0.02)  # a file's time is only as fine as the kernel's tick
    own = (".env", ".env.test", "data/results.csv", os.fsdecode(b"caf\xe9.local"))
    for name in (*own, "settings.ini"):
        (folder / name).write_text("Mine.\n")

    machine.run("git", "-C", folder, "update-index", "--skip-worktree", "settings.ini")
    assert "settings.ini" in machine.refused("workspace", "archive", "login")
    machine.run("git", "-C", folder, "update-index", "--no-skip-worktree", "settings.ini")
    kept = Path(machine.jarvis("workspace", "archive", "login").stdout.split()[-1].rstrip("."))
    assert [(kept / name).read_text() for name in own] == ["Mine.\n"] * 4
    assert not (kept / "same.local").exists()


def test_an_edit_in_a_submodule_is_named_and_stops_a_ship(machine):
    fleet = Fleet(machine, {"check": "true"})
    fleet.commit({"poem.txt": POEM})
    fleet.git("-c", "protocol.file.allow=always", "submodule", "add", str(fleet.project), "inner")
    fleet.commit({"more.txt": "more\n"})
    machine.start_daemon()
    folder = prepare(machine, "login")
    assert machine.jarvis("diff", "login").stderr == ""
    (folder / "inner/poem.txt").write_text("Mine.\n")
    assert "inner/poem.txt" in machine.jarvis("diff", "login").stderr
    assert "inner/poem.txt" in machine.refused("ship", "login")
    assert "inner/poem.txt" in machine.refused("workspace", "archive", "login")
