"""Repositories as people keep them, with real git."""

import asyncio
import os
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.settings import Settings
from jarvis.fleet.judging import checks
from jarvis.fleet.judging.guarded import flags_of
from jarvis.fleet.merging import checkout
from jarvis.fleet.tickets.model import Chief, Rules
from jarvis.fleet.tickets.options import Terms, survey_for, within_limits
from jarvis.workspace import git
from tests.fleet.test_rules import TICKET
from tests.fleet.tickets import worked
from tests.rig.fleet import Fleet
from tests.rig.github import GitHub


def test_whatever_the_user_has_not_committed_holds_a_ticket_that_touches_it_and_no_other(fleet):
    home = fleet.machine.state
    fleet.commit({".gitignore": ".env\nbuild/\n"})
    mine = ("staged", "untracked", ".env", "build/old", "file", "folder/note")
    for name in mine:
        fleet.write(name, "mine")
    fleet.git("add", "staged")
    before, base = fleet.git("status", "--porcelain"), fleet.git("rev-parse", "main")
    place = checkout.checkout_of(home, replace(TICKET, repository=str(fleet.project), target="main"))
    for name in (*mine, "file/below", "folder"):
        assert name in place.obstacle(replace(TICKET, files=(name,)))

    clashing = worked(fleet, ": > .gitignore; echo theirs > .env", "clashing")
    with pytest.raises(JarvisError):
        checkout.advance(home, clashing, base, clashing.commit)
    ticket = worked(fleet, "mkdir build folder; touch build/new folder/new; git add -f build")
    assert place.obstacle(ticket) is None
    checkout.advance(home, ticket, base, ticket.commit)
    assert fleet.git("rev-parse", "main") == ticket.commit
    assert {(fleet.project / name).read_text() for name in mine} == {"mine"}
    assert fleet.git("status", "--porcelain") == before.replace("folder/", "folder/note")


def test_a_target_that_is_elsewhere_being_rebased_or_nowhere(fleet):
    home, linked = fleet.machine.state, fleet.machine.home / "linked"
    fleet.commit({"second": ""})
    fleet.git("checkout", "-qb", "mine")
    first, base = worked(fleet, "touch a"), fleet.git("rev-parse", "main")
    checkout.advance(home, first, base, first.commit)
    assert (fleet.git("rev-parse", "main"), fleet.git("status", "-sb")) == (first.commit, "## mine")

    fleet.git("worktree", "add", linked, "main")
    second = worked(fleet, "touch b", "two")
    fleet.git("rebase", "--exec", "false", "HEAD~1", cwd=linked, check=False)
    assert str(linked) in checkout.checkout_of(home, second).obstacle(second)
    fleet.git("rebase", "--abort", cwd=linked)
    checkout.advance(home, second, first.commit, second.commit)
    assert (linked / "b").exists()


def test_a_target_is_a_branch_by_its_own_name(fleet):
    fleet.commit({"second": ""})
    fleet.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    fleet.git("branch", odd := "ветка/#1+(a)'b")
    assert survey_for(Terms(repository=str(fleet.project), target=odd), fleet.machine.state).target == odd
    for name in ("main~1", "main@{0}", "alias", "MAIN", "ma*", "--all", "a\0"):
        with pytest.raises(InvalidError, match="no commit on a branch"):
            survey_for(Terms(repository=str(fleet.project), target=name), fleet.machine.state)
    assert not replace(TICKET, check=" \n").checks


def test_what_is_written_in_a_submodule_is_neither_passed_over_nor_deleted(fleet):
    fleet.git("update-index", "--add", "--cacheinfo", f"160000,{fleet.git('rev-parse', 'HEAD')},library")
    fleet.git("commit", "-qm", "Add a submodule")
    ticket = worked(fleet, "touch made library/fix")
    assert "cannot be changed: library/fix." in ticket.reason
    checkout.tidy(fleet.machine.state, ticket)
    assert os.path.exists(f"{ticket.worktree}/library/fix")

    leaving = checks.check(
        fleet.machine.state, Settings(), ticket.base, ticket.commit, [ticket], ["touch library/left"]
    )
    finding = checks.check(fleet.machine.state, Settings(), ticket.base, ticket.commit, [ticket], ["rmdir library"])
    assert [asyncio.run(each).passed for each in (leaving, finding)] == [True, True]


def test_submodules_are_copied_from_the_users_checkout_and_follow_the_target(fleet):
    home, local = fleet.machine.state, ("-c", "protocol.file.allow=always")
    inner, outer = (fleet.machine.repository(name) for name in ("inner", "outer"))
    fleet.git(*local, "submodule", "add", "-q", "--", with_commit(fleet, inner, "deep"), "inner", cwd=outer)
    fleet.git(*local, "submodule", "add", "-q", "--", with_commit(fleet, outer, "code", ".gitignore"), "lib/outer")
    fleet.git(*local, "submodule", "update", "-q", "--init", "--recursive")
    fleet.commit({})
    fleet.write("lib/outer/code", "Not committed")

    ticket = worked(fleet, "cat lib/outer/code lib/outer/inner/deep > seen; touch lib/outer/a.o; ! ls lib/outer/.git")
    assert (ticket.reason, ticket.files) == (None, ("seen",))
    assert fleet.git("show", f"{ticket.commit}:seen") == "*.o\n*.o"
    checked = checks.check(home, Settings(), ticket.commit, ticket.commit, [ticket], ["test -s lib/outer/inner/deep"])
    assert asyncio.run(checked).passed
    checkout.tidy(home, ticket)
    assert not os.path.exists(ticket.worktree)
    assert fleet.git("status", "--porcelain", cwd=fleet.project / "lib/outer") == "M code"

    edited = worked(fleet, "touch made lib/outer/new; echo fix > lib/outer/inner/deep", "edited")
    assert "lib/outer/inner/deep, lib/outer/new." in edited.reason
    checkout.tidy(home, edited)
    assert os.path.exists(f"{edited.worktree}/lib/outer/new")

    worked(fleet, "touch made", "long")
    fleet.git("commit", "-qam", "Move on", cwd=fleet.project / "lib/outer")
    fleet.commit({})
    assert worked(fleet, "grep -q 'Not committed' lib/outer/code", "long").reason is None
    fleet.git("rm", "-q", "lib/outer")
    fleet.commit({})
    assert worked(fleet, "! test -e lib/outer/code", "long").files == ("made",)


def with_commit(fleet, repository, *names):
    for name in names:
        (repository / name).write_text("*.o\n")
    fleet.git("add", "--all", cwd=repository)
    fleet.git("commit", "-qm", "Work", cwd=repository)
    return repository


def test_the_judge_is_told_of_a_file_that_the_diff_does_not_show(fleet):
    ticket = worked(fleet, r"printf 'id # \0' > run.sh")
    [flag] = flags_of(git.diff(ticket.repository, "main", ticket.commit), ticket)
    assert "does not show what is in run.sh" in flag


@pytest.mark.parametrize("own", ["true", "true) || (true", "true); exit 0; (true", "exit 0"])
def test_a_chief_cannot_undo_the_users_check(own):
    def status(users, chiefs):
        chief = Chief(id="", goal="", repository="", lane="", budget_usd=1, created_at=0, check=users)
        return subprocess.run(["sh", "-c", within_limits(chief, Terms(check=chiefs), Settings()).check]).returncode

    assert status("false # a remark", own)
    assert (status("true", "exit 3"), status("exit 0", "true")) == (3, 0)


@pytest.mark.system
def test_a_set_up_command_cannot_rewrite_the_check(fleet):
    fleet.commit({"check.sh": "! test -e bad\n", "install.sh": ""})
    rules = Rules(check="sh check.sh", setup="sh install.sh")
    ticket, base = (
        worked(fleet, "touch bad; echo ': > check.sh' > install.sh", rules=rules),
        fleet.git("rev-parse", "main"),
    )
    checked = asyncio.run(checks.check(fleet.machine.state, Settings(), base, ticket.commit, [ticket], ticket.checks))
    assert (checked.passed, checked.command) == (False, "sh check.sh")


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_large_files_are_checked_whole_and_reach_the_remote(machine):
    fleet = Fleet(machine, {"merge": "pull-request"})
    (machine.bin / "git-lfs").symlink_to(shutil.which("git-lfs"))
    fleet.git("lfs", "install")
    fleet.commit({".gitattributes": "*.big filter=lfs diff=lfs merge=lfs -text\n"})
    hub = GitHub(machine, fleet.git)
    fleet.git("remote", "set-url", "origin", hub.remote.as_uri())
    fleet.git("branch", "jarvis")
    fleet.worker("LARGE", "echo content > a.big")
    machine.start_daemon()
    ticket = fleet.ticket(fleet.add("LARGE", "grep -x content a.big"), state="review")
    assert "does not show what is in a.big" in ticket["verdict"]["flags"][0]
    assert [file.read_text() for file in hub.remote.glob("lfs/objects/*/*/*")] == ["content\n"]


def test_a_worktree_that_holds_more_than_was_merged_stays_with_a_reason(fleet):
    commit = "git -c user.name=Test -c user.email=test@localhost commit -q --allow-empty -m More"
    afterwards = {
        "modified": ("echo more >> README", "not committed"),
        "untracked": ("touch notes", "not committed"),
        "detached": (f"git checkout -q --detach; {commit}", "no longer at the commit"),
        "resumed": (commit, "no longer at the commit"),
    }
    fleet.git("config", "status.showUntrackedFiles", "no")
    for name, (command, reason) in afterwards.items():
        ticket = worked(fleet, "touch made", name)
        fleet.machine.run("sh", "-ec", command, cwd=ticket.worktree)
        assert reason in checkout.tidy(fleet.machine.state, ticket)
        assert os.path.exists(f"{ticket.worktree}/made")
        assert fleet.git("branch", "--list", ticket.branch)
    clean = worked(fleet, "touch made")
    assert checkout.tidy(fleet.machine.state, clean) is None
    assert not os.path.exists(clean.worktree)
