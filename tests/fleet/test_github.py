"""Which repository the real `gh` is sent to, and what holds a pull request."""

import os
from unittest import mock

import pytest

from jarvis.fleet import github
from jarvis.fleet.model import Rules, Ticket
from tests.rig.fleet import Yard
from tests.rig.github import GitHub
from tests.rig.waiting import stays

pytestmark = pytest.mark.system


@pytest.mark.parametrize(
    ("merge", "origin", "asked"),
    [
        ("pull-request", "https://me:secret@github.com/me/fork.js.git/", "api.github.com/repos/me/fork.js"),
        ("pull-request", "git@ssh-alias:me/fork.git", "api.github.com/repos/me/fork"),
        ("pull-request", "ssh://git@company.example:2222/me/fork", "company.example/api/v3/repos/me/fork"),
        ("local", "git@github.com:me/fork.git", "api.github.com/repos/them/original"),
    ],
)
def test_a_pull_request_goes_where_its_branch_is_pushed(machine, merge, origin, asked):
    hub = GitHub(machine, lambda *arguments: machine.run("git", *arguments))
    hub.respond = lambda *_: (200, [])
    del machine.env["GH_REPO"]
    (machine.home / ".config/gh/hosts.yml").write_text(
        "".join(f"{host}:\n  user: me\n  oauth_token: dummy\n" for host in ("github.com", "company.example"))
    )
    hub.git("remote", "set-url", "origin", origin)
    hub.git("remote", "add", "upstream", "https://github.com/them/original.git")
    ticket = Ticket(
        **dict.fromkeys(("id", "title", "text", "target", "branch", "worktree", "lane"), ""),
        **dict.fromkeys(("budget_usd", "created_at", "since"), 0),
        repository=str(machine.project),
        rules=Rules(merge=merge),
    )
    with mock.patch.dict(os.environ, machine.env, clear=True):
        github.pages(ticket, "pulls")
    assert hub.asked == [f"{asked}/pulls"]


def test_an_unresolved_review_thread_holds_a_green_pull_request(machine):
    def git(*arguments, **options):
        return machine.run("git", *arguments, **options).stdout.strip()

    git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "First")
    hub, branch = GitHub(machine, git), git("branch", "--show-current")
    hub.pulls.append({"number": 1, "merged": False, "head": branch, "base": "target"})
    hub.checks[commit := hub.head(branch)] = "success"
    ticket = Ticket(
        **dict.fromkeys(("id", "title", "text", "branch", "worktree", "lane"), ""),
        **dict.fromkeys(("budget_usd", "created_at", "since"), 0),
        repository=str(machine.project),
        target="target",
        commit=commit,
        pull=1,
    )
    with mock.patch.dict(os.environ, machine.env, clear=True):
        hub.threads_resolved = [True, False]
        assert github.pull_state(ticket) == ("waiting", "A review thread on its pull request is not resolved.")
        hub.threads_resolved = [True, True]
        assert github.pull_state(ticket)[0] == "green"


def test_with_private_only_a_public_repositorys_pull_request_is_left_to_the_user(machine):
    yard = Yard(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1})
    hub = GitHub(machine, yard.git)
    machine.jarvis("settings", "fleet.private_only", "true")
    yard.worker("WORK", "touch one")
    machine.start_daemon()
    ticket = yard.ticket(yard.add("WORK"), state="review")
    hub.checks[ticket["commit"]] = "success"
    yard.ticket(ticket["id"], state="review", reason="not known to be private")
    hub.repository["private"] = False
    stays(lambda: not hub.merges)
    hub.repository["private"] = True
    yard.ticket(ticket["id"], state="merged")
