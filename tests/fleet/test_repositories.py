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
from tests.rig.fleet import Yard
from tests.rig.github import GitHub


def test_whatever_the_user_has_not_committed_holds_a_ticket_that_touches_it_and_no_other(yard):
    home = yard.machine.state
    yard.commit({".gitignore": ".env\nbuild/\n"})
    mine = ("staged", "untracked", ".env", "build/old", "file", "folder/note")
    for name in mine:
        yard.write(name, "mine")
    yard.git("add", "staged")
    before, base = yard.git("status", "--porcelain"), yard.git("rev-parse", "main")
    place = checkout.checkout_of(home, replace(TICKET, repository=str(yard.project), target="main"))
    for name in (*mine, "file/below", "folder"):
        assert name in place.obstacle(replace(TICKET, files=(name,)))

    clashing = worked(yard, ": > .gitignore; echo theirs > .env", "clashing")
    with pytest.raises(JarvisError):
        checkout.advance(home, clashing, base, clashing.commit)
    ticket = worked(yard, "mkdir build folder; touch build/new folder/new; git add -f build")
    assert place.obstacle(ticket) is None
    checkout.advance(home, ticket, base, ticket.commit)
    assert yard.git("rev-parse", "main") == ticket.commit
    assert {(yard.project / name).read_text() for name in mine} == {"mine"}
    assert yard.git("status", "--porcelain") == before.replace("folder/", "folder/note")


def test_a_target_that_is_elsewhere_being_rebased_or_nowhere(yard):
    home, linked = yard.machine.state, yard.machine.home / "linked"
    yard.commit({"second": ""})
    yard.git("checkout", "-qb", "mine")
    first, base = worked(yard, "touch a"), yard.git("rev-parse", "main")
    checkout.advance(home, first, base, first.commit)
    assert (yard.git("rev-parse", "main"), yard.git("status", "-sb")) == (first.commit, "## mine")

    yard.git("worktree", "add", linked, "main")
    second = worked(yard, "touch b", "two")
    yard.git("rebase", "--exec", "false", "HEAD~1", cwd=linked, check=False)
    assert str(linked) in checkout.checkout_of(home, second).obstacle(second)
    yard.git("rebase", "--abort", cwd=linked)
    checkout.advance(home, second, first.commit, second.commit)
    assert (linked / "b").exists()


def test_a_target_is_a_branch_by_its_own_name(yard):
    yard.commit({"second": ""})
    yard.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    yard.git("branch", odd := "ветка/#1+(a)'b")
    assert survey_for(Terms(repository=str(yard.project), target=odd), yard.machine.state).target == odd
    for name in ("main~1", "main@{0}", "alias", "MAIN", "ma*", "--all", "a\0"):
        with pytest.raises(InvalidError, match="no commit on a branch"):
            survey_for(Terms(repository=str(yard.project), target=name), yard.machine.state)
    assert not replace(TICKET, check=" \n").checks


def test_what_is_written_in_a_submodule_is_neither_passed_over_nor_deleted(yard):
    yard.git("update-index", "--add", "--cacheinfo", f"160000,{yard.git('rev-parse', 'HEAD')},library")
    yard.git("commit", "-qm", "Add a submodule")
    ticket = worked(yard, "touch made library/fix")
    assert "cannot be changed: library/fix." in ticket.reason
    checkout.tidy(yard.machine.state, ticket)
    assert os.path.exists(f"{ticket.worktree}/library/fix")

    leaving = checks.check(yard.machine.state, Settings(), ticket.base, ticket.commit, [ticket], ["touch library/left"])
    finding = checks.check(yard.machine.state, Settings(), ticket.base, ticket.commit, [ticket], ["rmdir library"])
    assert [asyncio.run(each).passed for each in (leaving, finding)] == [True, True]


def test_submodules_are_copied_from_the_users_checkout_and_follow_the_target(yard):
    home, local = yard.machine.state, ("-c", "protocol.file.allow=always")
    inner, outer = (yard.machine.repository(name) for name in ("inner", "outer"))
    yard.git(*local, "submodule", "add", "-q", "--", with_commit(yard, inner, "deep"), "inner", cwd=outer)
    yard.git(*local, "submodule", "add", "-q", "--", with_commit(yard, outer, "code", ".gitignore"), "lib/outer")
    yard.git(*local, "submodule", "update", "-q", "--init", "--recursive")
    yard.commit({})
    yard.write("lib/outer/code", "Not committed")

    ticket = worked(yard, "cat lib/outer/code lib/outer/inner/deep > seen; touch lib/outer/a.o; ! ls lib/outer/.git")
    assert (ticket.reason, ticket.files) == (None, ("seen",))
    assert yard.git("show", f"{ticket.commit}:seen") == "*.o\n*.o"
    checked = checks.check(home, Settings(), ticket.commit, ticket.commit, [ticket], ["test -s lib/outer/inner/deep"])
    assert asyncio.run(checked).passed
    checkout.tidy(home, ticket)
    assert not os.path.exists(ticket.worktree)
    assert yard.git("status", "--porcelain", cwd=yard.project / "lib/outer") == "M code"

    edited = worked(yard, "touch made lib/outer/new; echo fix > lib/outer/inner/deep", "edited")
    assert "lib/outer/inner/deep, lib/outer/new." in edited.reason
    checkout.tidy(home, edited)
    assert os.path.exists(f"{edited.worktree}/lib/outer/new")

    worked(yard, "touch made", "long")
    yard.git("commit", "-qam", "Move on", cwd=yard.project / "lib/outer")
    yard.commit({})
    assert worked(yard, "grep -q 'Not committed' lib/outer/code", "long").reason is None
    yard.git("rm", "-q", "lib/outer")
    yard.commit({})
    assert worked(yard, "! test -e lib/outer/code", "long").files == ("made",)


def with_commit(yard, repository, *names):
    for name in names:
        (repository / name).write_text("*.o\n")
    yard.git("add", "--all", cwd=repository)
    yard.git("commit", "-qm", "Work", cwd=repository)
    return repository


def test_the_judge_is_told_of_a_file_that_the_diff_does_not_show(yard):
    ticket = worked(yard, r"printf 'id # \0' > run.sh")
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
def test_a_set_up_command_cannot_rewrite_the_check(yard):
    yard.commit({"check.sh": "! test -e bad\n", "install.sh": ""})
    rules = Rules(check="sh check.sh", setup="sh install.sh")
    ticket, base = (
        worked(yard, "touch bad; echo ': > check.sh' > install.sh", rules=rules),
        yard.git("rev-parse", "main"),
    )
    checked = asyncio.run(checks.check(yard.machine.state, Settings(), base, ticket.commit, [ticket], ticket.checks))
    assert (checked.passed, checked.command) == (False, "sh check.sh")


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_large_files_are_checked_whole_and_reach_the_remote(machine):
    yard = Yard(machine, {"merge": "pull-request"})
    (machine.bin / "git-lfs").symlink_to(shutil.which("git-lfs"))
    yard.git("lfs", "install")
    yard.commit({".gitattributes": "*.big filter=lfs diff=lfs merge=lfs -text\n"})
    hub = GitHub(machine, yard.git)
    yard.git("remote", "set-url", "origin", hub.remote.as_uri())
    yard.git("branch", "jarvis")
    yard.worker("LARGE", "echo content > a.big")
    machine.start_daemon()
    ticket = yard.ticket(yard.add("LARGE", "grep -x content a.big"), state="review")
    assert "does not show what is in a.big" in ticket["verdict"]["flags"][0]
    assert [file.read_text() for file in hub.remote.glob("lfs/objects/*/*/*")] == ["content\n"]


def test_a_worktree_that_holds_more_than_was_merged_stays_with_a_reason(yard):
    commit = "git -c user.name=Test -c user.email=test@localhost commit -q --allow-empty -m More"
    afterwards = {
        "modified": ("echo more >> README", "not committed"),
        "untracked": ("touch notes", "not committed"),
        "detached": (f"git checkout -q --detach; {commit}", "no longer at the commit"),
        "resumed": (commit, "no longer at the commit"),
    }
    yard.git("config", "status.showUntrackedFiles", "no")
    for name, (command, reason) in afterwards.items():
        ticket = worked(yard, "touch made", name)
        yard.machine.run("sh", "-ec", command, cwd=ticket.worktree)
        assert reason in checkout.tidy(yard.machine.state, ticket)
        assert os.path.exists(f"{ticket.worktree}/made")
        assert yard.git("branch", "--list", ticket.branch)
    clean = worked(yard, "touch made")
    assert checkout.tidy(yard.machine.state, clean) is None
    assert not os.path.exists(clean.worktree)
