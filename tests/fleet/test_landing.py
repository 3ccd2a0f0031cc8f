"""Only the change lands, and it looks like the owner's."""

import os
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.fleet.merging import checkout, messages
from jarvis.fleet.tickets.model import Rules
from jarvis.fleet.working import sweeper
from jarvis.workspace.recipe import Recipe
from tests.fleet.tickets import land, ticket_in, tried, verified, worked

LINES = "".join(f"line {number}\n" for number in range(20))


def hook(fleet, path, script):
    fleet.write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_what_the_set_up_and_the_checkout_made_or_rewrote_stays_out(fleet):
    fleet.commit({"lock": LINES, "settings": LINES, "doomed": "", "windows.txt": b"a\r\nb\r\n"})
    fleet.write(".gitattributes", "*.txt text eol=lf\n")
    fleet.git("add", ".gitattributes")
    fleet.git("commit", "-qm", "Normalise line endings, but not the files")
    setup = "echo local >> lock; echo port >> settings; rm -f doomed; touch made; mkdir -p node_modules/a .venv"
    rules = Rules(setup=f"{setup}; touch node_modules/a/b .venv/c")
    work = "sed 's/^line 1$/mine/' settings > s; mv s settings; mkdir __pycache__; touch __pycache__/a.pyc new"

    ticket = worked(fleet, f"{work} node_modules/added", rules=rules)
    assert ticket.files == ("new", "settings")
    fleet.commit({"lock": f"first\n{LINES}", "made": "now the project's", "windows.txt": "c\n"})
    ticket = worked(fleet, "echo more > new", rules=rules)
    assert (ticket.files, ticket.reason) == (("new", "settings"), None)
    land(fleet, ticket)
    assert (fleet.project / "settings").read_text() == LINES.replace("line 1\n", "mine\n")
    assert checkout.tidy(fleet.machine.state, ticket) is None
    assert fleet.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


@pytest.mark.parametrize("taken_back", [("reset", "--hard", "HEAD~1"), ("commit", "--amend", "-am", "Amended")])
@pytest.mark.parametrize("has_another_round", [False, True])
def test_a_commit_that_the_user_took_back_does_not_return(fleet, taken_back, has_another_round):
    fleet.commit({"regret": "A password\n"})
    regret = fleet.git("rev-parse", "main")
    ticket = worked(fleet, "touch made")
    (fleet.project / "regret").unlink()
    fleet.write("README", "Amended\n")
    fleet.git(*taken_back)
    if has_another_round:
        ticket = worked(fleet, "! test -e regret")
        assert regret not in fleet.git("rev-list", ticket.branch)
    assert ticket.files == ("made",)
    land(fleet, ticket)
    assert fleet.git("ls-files").split() == ["README", "made"]
    assert regret not in fleet.git("rev-list", "main")


def test_conflict_markers_never_count_as_done(fleet):
    worked(fleet, "echo mine > README")
    fleet.commit({"README": "Theirs\n"})
    for _ in range(2):
        assert worked(fleet, "true").reason == "Conflict markers are left in README."
    assert worked(fleet, "echo both > README").reason is None


def test_history_is_one_signed_commit_a_ticket_in_the_owners_convention(fleet):
    key = fleet.machine.home / "key"
    fleet.machine.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    signers = fleet.write(fleet.machine.home / "signers", f"owner@localhost {key.with_suffix('.pub').read_text()}")
    for subject in ("feat(cart): add a total", "fix: round it", "docs: explain it"):
        fleet.git("commit", "-q", "--allow-empty", "--signoff", "-m", subject)
    settings = {"user.name": "Owner", "user.email": "owner@localhost", "gpg.format": "ssh", "commit.gpgSign": "true"}
    for name, value in (settings | {"user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}).items():
        fleet.git("config", name, value)
    worked(fleet, "touch a")
    first = worked(fleet, "touch b", title="Reject expired tokens", text="Reject expired tokens\nThey were let in.")
    second = worked(fleet, "touch c", "two", message="perf(cart): cache the total")
    land(fleet, first, second)
    sign_off = "Signed-off-by: Owner <owner@localhost>"
    assert fleet.git("log", "-2", "--format=%G? %an %B").split("\n\n") == [
        *("G Owner perf(cart): cache the total", f"{sign_off}\nTicket: two"),
        *("G Owner fix: reject expired tokens", "They were let in.", f"{sign_off}\nTicket: one"),
    ]
    assert fleet.git("rev-list", "--merges", "main") == ""

    land(fleet, worked(fleet, "touch d", "three", rules=Rules(merge="merge-commit")))
    assert fleet.git("log", "-1", "--format=%G?", "main^2") == "G"
    key.unlink()
    with pytest.raises(JarvisError, match="signing failed"):
        tried(fleet, check="true")


@given(st.text(), st.text(min_size=1).filter(str.strip), st.lists(st.sampled_from(["fix: a", "Add b", "add c"])))
def test_any_brief_makes_a_message_with_its_trailer_once(text, title, recent):
    message = messages.from_brief(" ".join(title.split()), text, recent)
    once = messages.with_trailers(message, ["Ticket: 1"])
    assert len(message.partition("\n")[0]) <= 72
    assert once.endswith("\nTicket: 1\n")
    assert messages.with_trailers(once, ["Ticket: 1"]) == once


def test_the_targets_own_hooks_run_in_the_sandbox(fleet):
    escaped = fleet.machine.home / "escaped"
    staged = "$(git diff --cached --name-only)"
    formatter = f"for f in {staged}; do sed 's/ugly/neat/' $f > .git/f; cat .git/f > $f; git add $f; done"
    hook(fleet, ".githooks/pre-commit", f"touch {escaped}; {formatter}; ! git grep --cached -q 'TOD[O]'")
    hook(fleet, ".githooks/commit-msg", 'grep -q ^Shop: "$1" && echo "Change-Id: I1" >> "$1"')
    fleet.commit({})
    fleet.git("config", "core.hooksPath", ".githooks")

    cheat = worked(fleet, "echo TODO > a; echo true > .githooks/pre-commit", "cheat", check="true", message="Shop: a")
    assert verified(fleet, cheat).checked.command == "pre-commit hook"
    good = worked(fleet, "echo ugly > a", check="true", message="Add a")
    result = verified(fleet, good)
    assert (result.is_sound, result.checked.command) == (False, "commit-msg hook")
    result = verified(fleet, replace(good, commit=result.commit, message="Shop: add a"))
    assert (result.is_sound, result.message) == (True, "Shop: add a\n\nTicket: one\nChange-Id: I1\n")
    assert fleet.git("show", f"{result.commit}:a") == "neat"
    assert not escaped.exists()

    fleet.git("config", "--unset", "core.hooksPath")
    for name in ("commit-msg", "pre-commit"):
        hook(fleet, f".git/hooks/{name}", f"no-{name}-linter")
        assert f"no program called no-{name}-linter" in tried(fleet, check="true").problem


def test_a_secret_a_large_file_and_ignored_source_each_need_a_person(fleet):
    fleet.commit({".gitignore": ".env\nlib/\ndist/\n*.log\n", ".env.example": "API_KEY=change-me-please\n"})
    fleet.write(".env", "API_KEY=change-me-please\nDB_PASSWORD='correct-horse'\n")
    fields = {"check": "true", "recipe": Recipe(copied=(".env",))}
    works = {
        "cut -d= -f2 .env > config.py": ["config.py holds what looks like a secret from your .env."],
        "echo ghp_" + "a1" * 18 + " > a.py": ["a.py holds what looks like a GitHub or GitLab token."],
        "head -c 6000000 /dev/zero > data": ["data is large: 6.0 MB."],
        "mkdir -p src/lib; touch src/lib/a.py run.log": ["It adds src/lib/a.py, which git is set to ignore."],
        "echo .env > .worktreeinclude": ["It changes .worktreeinclude, which says what later workspaces are given."],
        ": > .gitignore; cp .env.example README": [],
    }
    for number, (work, concerns) in enumerate(works.items()):
        ticket = worked(fleet, work, f"t{number}", **fields)
        result = verified(fleet, ticket)
        assert (list(result.concerns), result.has_secret) == (concerns, number < 2)
        assert {".env", "run.log"}.isdisjoint(ticket.files)
    built = worked(fleet, "mkdir dist; touch dist/a.js made", **fields)
    assert (built.files, built.left_out) == (("made",), ("dist/",))


def test_a_sparse_checkout_hides_nothing_from_a_worker_or_a_check(fleet):
    fleet.commit({"app/code": "good\n", "tests/check.sh": "grep -q good app/code\n"})
    fleet.git("sparse-checkout", "set", "--sparse-index", "app")
    check = 'for test in tests/*.sh; do [ ! -e "$test" ] || sh "$test" || exit; done'
    assert not verified(fleet, worked(fleet, "echo bad > app/code", "bad", check=check)).checked.passed
    good = worked(fleet, "test -e tests/check.sh; echo true > tests/more.sh", check=check)
    assert verified(fleet, good).is_sound
    land(fleet, good)
    assert not (fleet.project / "tests").exists()
    assert fleet.git("status", "--porcelain") == ""


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
def test_encrypted_files_are_plain_in_a_workspace_and_land_encrypted(fleet):
    fleet.git("crypt", "init")
    fleet.commit({".gitattributes": "vault filter=git-crypt diff=git-crypt\n", "vault": "one\n"})
    ticket = worked(fleet, "grep -x one vault; echo two >> vault", check="grep -x two vault")
    fleet.commit({"other": ""})
    assert verified(fleet, ticket).is_sound
    land(fleet, ticket)
    assert (fleet.project / "vault").read_text() == "one\ntwo\n"
    assert fleet.machine.run("sh", "-c", "git cat-file blob main:vault | head -c 9").stdout == "\0GITCRYPT"


def test_a_project_that_was_cloned_again_keeps_its_tickets_work(fleet):
    before = worked(fleet, "touch made", check="test -e made")
    assert verified(fleet, before).is_sound
    old = fleet.project.rename(fleet.machine.home / "old")
    fleet.git("clone", "-q", "--no-local", "--single-branch", old, fleet.project, cwd=old)
    shutil.rmtree(old)
    ticket = worked(fleet, "touch more", check="test -e made", base=before.base)
    assert verified(fleet, ticket).is_sound
    land(fleet, ticket)
    assert fleet.git("ls-files").split() == ["README", "made", "more"]


def test_stopped_tickets_and_idle_projects_give_their_disk_back_and_lose_no_work(fleet):
    home = fleet.machine.state
    rules = Rules(setup="mkdir -p node_modules; touch node_modules/big")
    now = time.time()
    cancelled = replace(worked(fleet, "touch made", rules=rules), state="cancelled", since=now)
    edited = replace(worked(fleet, "touch made", "edited", rules=rules), state="parked", since=now)
    fleet.write(f"{edited.worktree}/by hand", "")
    for ticket in (cancelled, edited):
        sweeper.sweep_ticket(home, ticket, now)
    assert sorted(os.listdir(cancelled.worktree)) == [".git", "README", "made"]
    assert "node_modules" in os.listdir(edited.worktree)

    later = now + sweeper.IDLE_SECONDS + 60
    for ticket in (cancelled, edited):
        sweeper.sweep_ticket(home, ticket, later)
    assert not os.path.exists(cancelled.worktree)
    assert sorted(os.listdir(edited.worktree)) == [".git", "README", "by hand", "made"]
    assert worked(fleet, "test -e made -a -e node_modules/big", rules=rules).files == ("made",)

    fleet.git("worktree", "add", "-q", "--detach", home.root / "worktrees" / "checks-1234")
    sweeper.sweep_stores(home, {ticket_in(fleet).repository}, later)
    assert len(list(home.root.glob("workspaces/*"))) == 1
    assert "checks-1234" not in fleet.git("worktree", "list")
    sweeper.sweep_stores(home, set(), later)
    assert list(home.root.glob("workspaces/*")) == []


@pytest.mark.parametrize("work", ["rm old", "mv old new", "rm old; mkdir old; touch old/a 'é \"x' ':[id]'"])
def test_any_change_gets_past_a_hook_that_turns_itself_off_in_ci(fleet, work):
    fleet.commit({"old": "text\n"})
    hook(fleet, ".git/hooks/pre-commit", '[ -n "$CI" -o "$HUSKY" = 0 ] || ! test -e bad')
    assert not verified(fleet, worked(fleet, "touch bad", "bad", check="true")).is_sound
    ticket = worked(fleet, work, check="true")
    fleet.commit({"other": ""})
    assert verified(fleet, ticket).is_sound
    land(fleet, ticket)
    assert not (fleet.project / "old").is_file()


def test_work_beside_what_the_set_up_made_or_git_ignores_is_never_lost(fleet):
    fleet.commit({".gitignore": "*.db\n*.log\n", "tests/a": ""})
    rules = Rules(setup="mkdir -p data; touch data/dev.db")
    ticket = worked(fleet, "touch data/loader.py tests/sample.log notes.log", rules=rules)
    assert (ticket.files, ticket.left_out) == (("data/loader.py", "tests/sample.log"), ("notes.log",))
    land(fleet, ticket)
    assert "notes.log did not land" in checkout.tidy(fleet.machine.state, ticket)
    assert os.path.exists(f"{ticket.worktree}/notes.log")


def test_a_lock_file_follows_the_tickets_manifest_and_not_the_set_ups_own_changes(fleet):
    fleet.commit({"go.mod": "one\n", "go.sum": "one\n", "uv.lock": "stale\n"})
    fields = {"rules": Rules(setup="cp go.mod go.sum; echo fresh > uv.lock"), "check": "true"}
    assert verified(fleet, worked(fleet, "echo two > go.mod", "checked", **fields)).files == ("go.mod", "go.sum")

    assert worked(fleet, "echo two > go.mod", **fields).files == ("go.mod",)
    assert worked(fleet, "true", **fields).files == ("go.mod", "go.sum")
    fleet.commit({"go.sum": "theirs\n"})
    ticket = worked(fleet, "true", **fields)
    assert (ticket.files, ticket.reason) == (("go.mod", "go.sum"), None)


def test_a_script_can_link_a_listed_file_in_every_round(fleet):
    fleet.commit({".gitignore": ".env\n"})
    fleet.write(".env", "listed\n")
    recipe = Recipe(setup=('ln -s "$CONDUCTOR_ROOT_PATH/.env" .env',), copied=(".env",), named_by_setup=(".env",))
    for _ in range(2):
        ticket = worked(fleet, "cat .env > seen", recipe=recipe, check="grep listed .env")
    assert verified(fleet, ticket).is_sound


def test_a_secret_in_the_history_of_shipped_work_needs_a_person(fleet):
    fleet.git("switch", "-qc", "mine")
    fleet.commit({"key": "ghp_" + "a" * 36})
    fleet.commit({"key": "Gone"})
    assert verified(fleet, worked(fleet, "true", check="true", start=fleet.git("rev-parse", "HEAD"), jobs=1)).has_secret


def test_the_daemons_own_shell_names_no_author_and_hides_no_filter(fleet):
    hook(fleet, fleet.machine.home / ".local/bin/my-filter", "cat")
    fleet.commit({".gitattributes": "*.bin filter=mine\n", "a.bin": "a"})
    settings = {"filter.mine.clean": "my-filter", "filter.mine.smudge": "my-filter", "filter.mine.required": "true"}
    for name, value in (settings | {"user.email": "owner@localhost"}).items():
        fleet.git("config", name, value)
    fleet.machine.env["GIT_AUTHOR_EMAIL"] = "other@localhost"
    land(fleet, worked(fleet, "touch made"))
    assert fleet.git("log", "-1", "--format=%ae") == "owner@localhost"


@pytest.mark.parametrize("layout", ["--separate-git-dir=store", "--bare"])
def test_other_layouts_land_and_keep_their_other_checkouts_hidden(fleet, layout):
    clone = fleet.machine.home / "clone"
    fleet.git("clone", "-q", layout, fleet.project, clone, cwd=fleet.machine.home)
    fleet.git("worktree", "add", "-q", other := clone / "other", cwd=clone)
    fleet.write(other / ".env", "withheld")
    if layout == "--bare":
        fleet.git("worktree", "add", "-q", clone / "main", "main", cwd=clone)
        clone /= "main"
    fleet.project = fleet.machine.project = clone
    ticket = worked(fleet, "touch made", rules=Rules(setup=f"git log && ! cat {other}/.env"))
    land(fleet, ticket)
    assert (clone / "made").exists()
