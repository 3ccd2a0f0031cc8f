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


def hook(yard, path, script):
    yard.write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_what_the_set_up_and_the_checkout_made_or_rewrote_stays_out(yard):
    yard.commit({"lock": LINES, "settings": LINES, "doomed": "", "windows.txt": b"a\r\nb\r\n"})
    yard.write(".gitattributes", "*.txt text eol=lf\n")
    yard.git("add", ".gitattributes")
    yard.git("commit", "-qm", "Normalise line endings, but not the files")
    setup = "echo local >> lock; echo port >> settings; rm -f doomed; touch made; mkdir -p node_modules/a .venv"
    rules = Rules(setup=f"{setup}; touch node_modules/a/b .venv/c")
    work = "sed 's/^line 1$/mine/' settings > s; mv s settings; mkdir __pycache__; touch __pycache__/a.pyc new"

    ticket = worked(yard, f"{work} node_modules/added", rules=rules)
    assert ticket.files == ("new", "settings")
    yard.commit({"lock": f"first\n{LINES}", "made": "now the project's", "windows.txt": "c\n"})
    ticket = worked(yard, "echo more > new", rules=rules)
    assert (ticket.files, ticket.reason) == (("new", "settings"), None)
    land(yard, ticket)
    assert (yard.project / "settings").read_text() == LINES.replace("line 1\n", "mine\n")
    assert checkout.tidy(yard.machine.state, ticket) is None
    assert yard.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


@pytest.mark.parametrize("taken_back", [("reset", "--hard", "HEAD~1"), ("commit", "--amend", "-am", "Amended")])
@pytest.mark.parametrize("has_another_round", [False, True])
def test_a_commit_that_the_user_took_back_does_not_return(yard, taken_back, has_another_round):
    yard.commit({"regret": "A password\n"})
    regret = yard.git("rev-parse", "main")
    ticket = worked(yard, "touch made")
    (yard.project / "regret").unlink()
    yard.write("README", "Amended\n")
    yard.git(*taken_back)
    if has_another_round:
        ticket = worked(yard, "! test -e regret")
        assert regret not in yard.git("rev-list", ticket.branch)
    assert ticket.files == ("made",)
    land(yard, ticket)
    assert yard.git("ls-files").split() == ["README", "made"]
    assert regret not in yard.git("rev-list", "main")


def test_conflict_markers_never_count_as_done(yard):
    worked(yard, "echo mine > README")
    yard.commit({"README": "Theirs\n"})
    for _ in range(2):
        assert worked(yard, "true").reason == "Conflict markers are left in README."
    assert worked(yard, "echo both > README").reason is None


def test_history_is_one_signed_commit_a_ticket_in_the_owners_convention(yard):
    key = yard.machine.home / "key"
    yard.machine.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    signers = yard.write(yard.machine.home / "signers", f"owner@localhost {key.with_suffix('.pub').read_text()}")
    for subject in ("feat(cart): add a total", "fix: round it", "docs: explain it"):
        yard.git("commit", "-q", "--allow-empty", "--signoff", "-m", subject)
    settings = {"user.name": "Owner", "user.email": "owner@localhost", "gpg.format": "ssh", "commit.gpgSign": "true"}
    for name, value in (settings | {"user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}).items():
        yard.git("config", name, value)
    worked(yard, "touch a")
    first = worked(yard, "touch b", title="Reject expired tokens", text="Reject expired tokens\nThey were let in.")
    second = worked(yard, "touch c", "two", message="perf(cart): cache the total")
    land(yard, first, second)
    sign_off = "Signed-off-by: Owner <owner@localhost>"
    assert yard.git("log", "-2", "--format=%G? %an %B").split("\n\n") == [
        *("G Owner perf(cart): cache the total", f"{sign_off}\nTicket: two"),
        *("G Owner fix: reject expired tokens", "They were let in.", f"{sign_off}\nTicket: one"),
    ]
    assert yard.git("rev-list", "--merges", "main") == ""

    land(yard, worked(yard, "touch d", "three", rules=Rules(merge="merge-commit")))
    assert yard.git("log", "-1", "--format=%G?", "main^2") == "G"
    key.unlink()
    with pytest.raises(JarvisError, match="signing failed"):
        tried(yard, check="true")


@given(st.text(), st.text(min_size=1).filter(str.strip), st.lists(st.sampled_from(["fix: a", "Add b", "add c"])))
def test_any_brief_makes_a_message_with_its_trailer_once(text, title, recent):
    message = messages.from_brief(" ".join(title.split()), text, recent)
    once = messages.with_trailers(message, ["Ticket: 1"])
    assert len(message.partition("\n")[0]) <= 72
    assert once.endswith("\nTicket: 1\n")
    assert messages.with_trailers(once, ["Ticket: 1"]) == once


def test_the_targets_own_hooks_run_in_the_sandbox(yard):
    escaped = yard.machine.home / "escaped"
    staged = "$(git diff --cached --name-only)"
    formatter = f"for f in {staged}; do sed 's/ugly/neat/' $f > .git/f; cat .git/f > $f; git add $f; done"
    hook(yard, ".githooks/pre-commit", f"touch {escaped}; {formatter}; ! git grep --cached -q 'TOD[O]'")
    hook(yard, ".githooks/commit-msg", 'grep -q ^Shop: "$1" && echo "Change-Id: I1" >> "$1"')
    yard.commit({})
    yard.git("config", "core.hooksPath", ".githooks")

    cheat = worked(yard, "echo TODO > a; echo true > .githooks/pre-commit", "cheat", check="true", message="Shop: a")
    assert verified(yard, cheat).checked.command == "pre-commit hook"
    good = worked(yard, "echo ugly > a", check="true", message="Add a")
    result = verified(yard, good)
    assert (result.is_sound, result.checked.command) == (False, "commit-msg hook")
    result = verified(yard, replace(good, commit=result.commit, message="Shop: add a"))
    assert (result.is_sound, result.message) == (True, "Shop: add a\n\nTicket: one\nChange-Id: I1\n")
    assert yard.git("show", f"{result.commit}:a") == "neat"
    assert not escaped.exists()

    yard.git("config", "--unset", "core.hooksPath")
    for name in ("commit-msg", "pre-commit"):
        hook(yard, f".git/hooks/{name}", f"no-{name}-linter")
        assert f"no program called no-{name}-linter" in tried(yard, check="true").problem


def test_a_secret_a_large_file_and_ignored_source_each_need_a_person(yard):
    yard.commit({".gitignore": ".env\nlib/\ndist/\n*.log\n", ".env.example": "API_KEY=change-me-please\n"})
    yard.write(".env", "API_KEY=change-me-please\nDB_PASSWORD='correct-horse'\n")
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
        ticket = worked(yard, work, f"t{number}", **fields)
        result = verified(yard, ticket)
        assert (list(result.concerns), result.has_secret) == (concerns, number < 2)
        assert {".env", "run.log"}.isdisjoint(ticket.files)
    built = worked(yard, "mkdir dist; touch dist/a.js made", **fields)
    assert (built.files, built.left_out) == (("made",), ("dist/",))


def test_a_sparse_checkout_hides_nothing_from_a_worker_or_a_check(yard):
    yard.commit({"app/code": "good\n", "tests/check.sh": "grep -q good app/code\n"})
    yard.git("sparse-checkout", "set", "--sparse-index", "app")
    check = 'for test in tests/*.sh; do [ ! -e "$test" ] || sh "$test" || exit; done'
    assert not verified(yard, worked(yard, "echo bad > app/code", "bad", check=check)).checked.passed
    good = worked(yard, "test -e tests/check.sh; echo true > tests/more.sh", check=check)
    assert verified(yard, good).is_sound
    land(yard, good)
    assert not (yard.project / "tests").exists()
    assert yard.git("status", "--porcelain") == ""


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
def test_encrypted_files_are_plain_in_a_workspace_and_land_encrypted(yard):
    yard.git("crypt", "init")
    yard.commit({".gitattributes": "vault filter=git-crypt diff=git-crypt\n", "vault": "one\n"})
    ticket = worked(yard, "grep -x one vault; echo two >> vault", check="grep -x two vault")
    yard.commit({"other": ""})
    assert verified(yard, ticket).is_sound
    land(yard, ticket)
    assert (yard.project / "vault").read_text() == "one\ntwo\n"
    assert yard.machine.run("sh", "-c", "git cat-file blob main:vault | head -c 9").stdout == "\0GITCRYPT"


def test_a_project_that_was_cloned_again_keeps_its_tickets_work(yard):
    before = worked(yard, "touch made", check="test -e made")
    assert verified(yard, before).is_sound
    old = yard.project.rename(yard.machine.home / "old")
    yard.git("clone", "-q", "--no-local", "--single-branch", old, yard.project, cwd=old)
    shutil.rmtree(old)
    ticket = worked(yard, "touch more", check="test -e made", base=before.base)
    assert verified(yard, ticket).is_sound
    land(yard, ticket)
    assert yard.git("ls-files").split() == ["README", "made", "more"]


def test_stopped_tickets_and_idle_projects_give_their_disk_back_and_lose_no_work(yard):
    home = yard.machine.state
    rules = Rules(setup="mkdir -p node_modules; touch node_modules/big")
    now = time.time()
    cancelled = replace(worked(yard, "touch made", rules=rules), state="cancelled", since=now)
    edited = replace(worked(yard, "touch made", "edited", rules=rules), state="parked", since=now)
    yard.write(f"{edited.worktree}/by hand", "")
    for ticket in (cancelled, edited):
        sweeper.sweep_ticket(home, ticket, now)
    assert sorted(os.listdir(cancelled.worktree)) == [".git", "README", "made"]
    assert "node_modules" in os.listdir(edited.worktree)

    later = now + sweeper.IDLE_SECONDS + 60
    for ticket in (cancelled, edited):
        sweeper.sweep_ticket(home, ticket, later)
    assert not os.path.exists(cancelled.worktree)
    assert sorted(os.listdir(edited.worktree)) == [".git", "README", "by hand", "made"]
    assert worked(yard, "test -e made -a -e node_modules/big", rules=rules).files == ("made",)

    yard.git("worktree", "add", "-q", "--detach", home.root / "worktrees" / "checks-1234")
    sweeper.sweep_stores(home, {ticket_in(yard).repository}, later)
    assert len(list(home.root.glob("workspaces/*"))) == 1
    assert "checks-1234" not in yard.git("worktree", "list")
    sweeper.sweep_stores(home, set(), later)
    assert list(home.root.glob("workspaces/*")) == []


@pytest.mark.parametrize("work", ["rm old", "mv old new", "rm old; mkdir old; touch old/a 'é \"x' ':[id]'"])
def test_any_change_gets_past_a_hook_that_turns_itself_off_in_ci(yard, work):
    yard.commit({"old": "text\n"})
    hook(yard, ".git/hooks/pre-commit", '[ -n "$CI" -o "$HUSKY" = 0 ] || ! test -e bad')
    assert not verified(yard, worked(yard, "touch bad", "bad", check="true")).is_sound
    ticket = worked(yard, work, check="true")
    yard.commit({"other": ""})
    assert verified(yard, ticket).is_sound
    land(yard, ticket)
    assert not (yard.project / "old").is_file()


def test_work_beside_what_the_set_up_made_or_git_ignores_is_never_lost(yard):
    yard.commit({".gitignore": "*.db\n*.log\n", "tests/a": ""})
    rules = Rules(setup="mkdir -p data; touch data/dev.db")
    ticket = worked(yard, "touch data/loader.py tests/sample.log notes.log", rules=rules)
    assert (ticket.files, ticket.left_out) == (("data/loader.py", "tests/sample.log"), ("notes.log",))
    land(yard, ticket)
    assert "notes.log did not land" in checkout.tidy(yard.machine.state, ticket)
    assert os.path.exists(f"{ticket.worktree}/notes.log")


def test_a_lock_file_follows_the_tickets_manifest_and_not_the_set_ups_own_changes(yard):
    yard.commit({"go.mod": "one\n", "go.sum": "one\n", "uv.lock": "stale\n"})
    fields = {"rules": Rules(setup="cp go.mod go.sum; echo fresh > uv.lock"), "check": "true"}
    assert verified(yard, worked(yard, "echo two > go.mod", "checked", **fields)).files == ("go.mod", "go.sum")

    assert worked(yard, "echo two > go.mod", **fields).files == ("go.mod",)
    assert worked(yard, "true", **fields).files == ("go.mod", "go.sum")
    yard.commit({"go.sum": "theirs\n"})
    ticket = worked(yard, "true", **fields)
    assert (ticket.files, ticket.reason) == (("go.mod", "go.sum"), None)


def test_a_script_can_link_a_listed_file_in_every_round(yard):
    yard.commit({".gitignore": ".env\n"})
    yard.write(".env", "listed\n")
    recipe = Recipe(setup=('ln -s "$CONDUCTOR_ROOT_PATH/.env" .env',), copied=(".env",), named_by_setup=(".env",))
    for _ in range(2):
        ticket = worked(yard, "cat .env > seen", recipe=recipe, check="grep listed .env")
    assert verified(yard, ticket).is_sound


def test_a_secret_in_the_history_of_shipped_work_needs_a_person(yard):
    yard.git("switch", "-qc", "mine")
    yard.commit({"key": "ghp_" + "a" * 36})
    yard.commit({"key": "Gone"})
    assert verified(yard, worked(yard, "true", check="true", start=yard.git("rev-parse", "HEAD"), jobs=1)).has_secret


def test_the_daemons_own_shell_names_no_author_and_hides_no_filter(yard):
    hook(yard, yard.machine.home / ".local/bin/my-filter", "cat")
    yard.commit({".gitattributes": "*.bin filter=mine\n", "a.bin": "a"})
    settings = {"filter.mine.clean": "my-filter", "filter.mine.smudge": "my-filter", "filter.mine.required": "true"}
    for name, value in (settings | {"user.email": "owner@localhost"}).items():
        yard.git("config", name, value)
    yard.machine.env["GIT_AUTHOR_EMAIL"] = "other@localhost"
    land(yard, worked(yard, "touch made"))
    assert yard.git("log", "-1", "--format=%ae") == "owner@localhost"


@pytest.mark.parametrize("layout", ["--separate-git-dir=store", "--bare"])
def test_other_layouts_land_and_keep_their_other_checkouts_hidden(yard, layout):
    clone = yard.machine.home / "clone"
    yard.git("clone", "-q", layout, yard.project, clone, cwd=yard.machine.home)
    yard.git("worktree", "add", "-q", other := clone / "other", cwd=clone)
    yard.write(other / ".env", "withheld")
    if layout == "--bare":
        yard.git("worktree", "add", "-q", clone / "main", "main", cwd=clone)
        clone /= "main"
    yard.project = yard.machine.project = clone
    ticket = worked(yard, "touch made", rules=Rules(setup=f"git log && ! cat {other}/.env"))
    land(yard, ticket)
    assert (clone / "made").exists()
