"""Pull requests, through the real `gh`: where they go, what holds them, and how they merge."""

import os
import time
from unittest import mock

import pytest
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.fleet.merging import github
from jarvis.fleet.tickets.model import Rules, Ticket
from tests.rig.fleet import Fleet
from tests.rig.github import GitHub
from tests.rig.github_pulls import BranchRules
from tests.rig.waiting import stays

pytestmark = pytest.mark.system


class Proposal:
    """A ticket whose change has been pushed and opened as a pull request."""

    def __init__(self, machine):
        self.machine = machine
        self.git("commit", "--allow-empty", "-m", "First")
        self.hub = GitHub(machine, self.git)
        self.checks = self.hub.checks
        self.ticket = Ticket(
            **dict.fromkeys(("title", "text", "worktree", "lane"), ""),
            **dict.fromkeys(("budget_usd", "created_at"), 0),
            id="abc123",
            repository=str(machine.project),
            target="main",
            branch="jarvis/abc123",
            rules=Rules(merge="pull-request"),
            since=time.time(),
            commit=self.commit("Work in progress"),
        )

    @property
    def pull(self):
        return self.hub.pulls[-1]

    @property
    def head(self):
        return self.ticket.pushed

    def git(self, *arguments, **options):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
        return self.machine.run("git", *identity, *arguments, **options).stdout.strip()

    def commit(self, message, parent=None, file="made"):
        """Make one commit, by default on the remote's target."""
        self.git("checkout", "--quiet", "--detach", parent or self.hub.head("main"))
        (self.machine.project / file).write_text(message)
        self.git("add", "--all")
        self.git("commit", "-m", message)
        return self.git("rev-parse", "HEAD")

    def push(self, commit, branch):
        """Push as someone else would."""
        self.git("push", "--force", "origin", f"{commit}:refs/heads/{branch}")

    def open(self, message="Add a file\n\nIt was missing."):
        head = self.commit(message)
        number, _ = github.open_pull(self.ticket, head)
        self.ticket = replace(self.ticket, pushed=head, pull=number)

    def state(self, minutes_later=0):
        return github.pull_state(replace(self.ticket, since=time.time() - minutes_later * 60))

    def expect(self, state, words="", **options):
        found, detail = self.state(**options)
        assert (found, words in detail) == (state, True), detail
        return detail


@pytest.fixture
def unopened(machine):
    proposal = Proposal(machine)
    with mock.patch.dict(os.environ, machine.env, clear=True):
        yield proposal


@pytest.fixture
def opened(unopened):
    unopened.open()
    return unopened


@pytest.fixture
def green(opened):
    opened.checks.workflow(opened.head, "success")
    return opened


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


def test_a_new_head_replaces_the_last_in_the_same_pull_request(unopened):
    unopened.ticket = replace(unopened.ticket, source="github:7")
    unopened.open()
    assert unopened.pull.title == "Add a file"
    assert unopened.pull.body.startswith("It was missing.\n\nJudged by")
    assert unopened.pull.body.endswith("Closes #7")

    unopened.pull.title = "A person's title"
    unopened.open("Add a file, on a newer target")
    assert unopened.pull.title == "A person's title"
    unopened.ticket = replace(unopened.ticket, commit=unopened.commit("More work"))
    unopened.open("Add a better file")
    assert [pull.title for pull in unopened.hub.pulls] == ["Add a better file"]
    assert unopened.hub.head(unopened.ticket.branch) == unopened.head


def test_a_push_that_a_crash_kept_from_the_ticket_is_still_known_as_jarviss_own(opened):
    for message in ("Lost once", "Lost twice"):
        head = opened.commit(message)
        assert github.open_pull(opened.ticket, head) == github.open_pull(opened.ticket, head)
    opened.open("Kept")
    opened.expect("waiting", "waits for checks")
    assert len(opened.hub.pulls) == 1
    assert opened.git("for-each-ref", "refs/jarvis") == ""


def test_a_ticket_from_the_last_release_is_followed_and_its_branch_is_replaced(unopened):
    first = unopened.ticket.commit
    number, _ = github.open_pull(unopened.ticket, first)
    unopened.ticket = replace(unopened.ticket, pull=number)
    unopened.checks.workflow(first, "failure")
    unopened.expect("red")
    unopened.ticket = replace(unopened.ticket, commit=unopened.commit("Second round", parent=first))
    unopened.open()
    assert unopened.hub.head(unopened.ticket.branch) == unopened.head


def test_someone_elses_commit_is_neither_lost_nor_merged(green):
    theirs = green.commit("A suggestion", parent=green.head)
    green.push(theirs, green.ticket.branch)
    green.expect("blocked", f"Someone else pushed {theirs[:12]}")
    with pytest.raises(github.PullBlockedError, match="Someone else pushed"):
        green.open("Another head")
    with pytest.raises(JarvisError, match="Head branch was modified"):
        github.merge_pull(green.ticket)
    # Nor if it arrives between the look at the branch and the push.
    stale_look = mock.patch("jarvis.fleet.merging.github.opening.remote_head", return_value=green.head)
    with stale_look, pytest.raises(JarvisError, match="stale info"):
        green.open("Another head")
    assert green.hub.head(green.ticket.branch) == theirs

    green.pull.merge({})
    green.expect("closed", "was not judged")


def test_the_old_head_just_after_a_push_means_waiting(green):
    green.pull.shown_head = green.head
    green.open("Another head")
    green.expect("waiting", "latest push")


@pytest.mark.parametrize(
    ("runs", "state"),
    [
        pytest.param([("cancelled", None, {}), ("success", None, {})], "green", id="cancelled duplicate"),
        pytest.param([("success", None, {}), ("cancelled", None, {"event": "push"})], "green", id="later duplicate"),
        pytest.param(
            [("cancelled", {"ci (${{ matrix.os }})": "cancelled", "all": "failure"}, {}), ("success", None, {})],
            "green",
            id="duplicate whose summing-up job failed",
        ),
        pytest.param([("cancelled", None, {}), ("queued", {}, {})], "waiting", id="duplicate has no jobs yet"),
        pytest.param([("cancelled", {"ci": "cancelled", "all": "failure"}, {})], "blocked", id="only cancelled"),
        pytest.param([("cancelled", None, {}), ("skipped", None, {})], "blocked", id="cancelled and skipped"),
        pytest.param([("cancelled", None, {}), ("success", None, {"workflow": 2})], "blocked", id="no duplicate"),
        pytest.param([("failure", None, {}), ("success", None, {})], "green", id="replaced failure"),
        pytest.param([("success", None, {}), ("failure", None, {})], "red", id="replaced success"),
        pytest.param([("failure", None, {}), ("skipped", None, {})], "red", id="failure and skipped"),
        pytest.param([("failure", None, {}), ("success", None, {"workflow": 2})], "red", id="one name, two workflows"),
        pytest.param([("failure", None, {}), ("success", None, {"event": "push"})], "red", id="two events"),
        pytest.param([("failure", {"a": "failure", "b": "cancelled"}, {})], "red", id="fail fast"),
        pytest.param([("in_progress", {"a": "success"}, {})], "waiting", id="more jobs to come"),
        pytest.param([("success", None, {}), ("startup_failure", {}, {"workflow": 2})], "red", id="bad workflow"),
        pytest.param([("action_required", {}, {})], "blocked", id="needs approval"),
        pytest.param([("timed_out", None, {})], "red", id="timed out"),
    ],
)
def test_which_runs_count(opened, runs, state):
    for result, jobs, options in runs:
        opened.checks.workflow(opened.head, result, jobs, **options)
    opened.expect(state)


def test_a_failed_job_that_is_run_again_counts_by_its_last_attempt(opened):
    run = opened.checks.workflow(opened.head, "failure")
    opened.checks.rerun(run, "queued", {})
    opened.expect("waiting")
    opened.checks.rerun(run, "success", {"ci": "success"})
    opened.expect("green")


def test_a_failure_on_the_second_page_is_seen(opened):
    jobs = {"first": "failure"} | {f"job {number}": "success" for number in range(120)}
    opened.checks.workflow(opened.head, "failure", jobs)
    opened.expect("red", "first")


def test_a_red_job_gives_the_end_of_its_log_without_secrets(opened):
    secret = "ghp_" + "a1B2" * 9
    log = [f"test {number} passed" for number in range(5000)]
    log += [f"using {secret}", "\x1b[31mFAILED\x1b[0m test_sum: 3 != 4", "##[error]Process completed with exit code 1."]
    log += ["Post job cleanup.", *["git config --unset"] * 500]
    opened.checks.workflow(opened.head, "failure", {f"job {number}": "failure" for number in range(40)}, log=log)
    report = opened.expect("red", "passed\nusing •••\nFAILED test_sum: 3 != 4\n##[error]Process completed")
    assert "cleanup" not in report
    assert len(report) < 5800


def test_with_no_log_a_red_check_gives_its_own_account(opened):
    note = {"path": "made", "start_line": 3, "annotation_level": "failure", "message": "Unused name"}
    opened.checks.check_run(opened.head, "lint", "failure", summary="One fault", annotations=[note])
    opened.checks.status(opened.head, "build", "error", "The disk is full")
    opened.checks.workflow(opened.head, "failure")
    report = opened.expect("red", "ci, lint, build")
    assert "One fault\nmade:3: Unused name" in report
    assert "The disk is full" in report


@pytest.mark.parametrize("classic", [False, True])
def test_checks_that_never_start_go_to_a_person(opened, classic):
    opened.expect("waiting", "waits for checks")
    opened.expect("blocked", "No check has started", minutes_later=20)
    opened.hub.rules = BranchRules(classic, required_checks=("ci", "deploy"))
    opened.checks.workflow(opened.head, "success")
    opened.expect("waiting", "waits for checks")
    opened.expect("blocked", "have not started on its pull request: deploy.", minutes_later=20)


def test_what_only_a_person_can_resolve(green):
    green.hub.rules = BranchRules(review=True)
    green.expect("blocked", "needs an approving review")
    green.pull.reviews += [("ann", "CHANGES_REQUESTED"), ("ann", "COMMENTED"), ("bob", "APPROVED")]
    green.expect("blocked", "asked for changes")
    green.pull.reviews.append(("ann", "APPROVED"))
    green.pull.threads_resolved = [True, False]
    green.expect("blocked", "not resolved")
    green.pull.threads_resolved = [True, True]
    green.pull.draft = True
    green.expect("blocked", "draft")
    green.pull.draft = False
    green.hub.other_unmet_rule = "Commits must have verified signatures."
    green.expect("waiting", "blocked")
    green.expect("blocked", "which rule is unmet", minutes_later=20)
    with pytest.raises(github.PullBlockedError, match="verified signatures"):
        github.merge_pull(green.ticket)
    green.hub.other_unmet_rule = None
    green.pull.computing = True
    green.expect("waiting", "unknown", minutes_later=20)
    green.pull.computing = False
    green.expect("green")
    green.pull.state = "closed"
    green.expect("closed")


def test_behind_counts_only_under_the_rule_and_with_nothing_else_in_the_way(green):
    green.push(green.commit("Other work", file="other"), "main")
    green.expect("green")
    green.hub.rules = BranchRules(required_checks=("ci",), up_to_date=True, review=True)
    green.expect("blocked", "review")
    green.pull.reviews.append(("ann", "APPROVED"))
    green.expect("behind")
    green.open()
    green.checks.workflow(green.head, "success")
    green.expect("green")
    green.push(green.commit("A clash"), "main")
    green.expect("red", "conflicts with main")


@pytest.mark.parametrize(
    ("forbidden", "rules", "method"),
    [
        ((), BranchRules(), "squash"),
        (("allow_merge_commit", "allow_rebase_merge"), BranchRules(), "squash"),
        (("allow_merge_commit", "allow_squash_merge"), BranchRules(), "rebase"),
        (("allow_squash_merge", "allow_rebase_merge"), BranchRules(), "merge"),
        ((), BranchRules(methods=("merge", "rebase"), linear=True), "rebase"),
    ],
)
def test_it_merges_in_a_way_that_the_repository_allows(green, forbidden, rules, method):
    green.hub.repository |= dict.fromkeys(forbidden, False)
    green.hub.rules = rules
    commit = github.merge_pull(green.ticket)
    assert green.hub.merges == [(method, green.head)]
    assert sum(path.endswith("/merge") for path in green.hub.asked) == 1
    assert green.state() == ("merged", commit) == ("merged", green.hub.head("main"))
    if method == "squash":
        assert green.git("log", "-1", "--format=%B", cwd=green.hub.remote) == "Add a file (#1)\n\nIt was missing."


@pytest.mark.parametrize("classic", [False, True])
def test_rules_that_leave_no_way_to_merge_go_to_a_person(green, classic):
    green.hub.repository |= {"allow_squash_merge": False, "allow_rebase_merge": False}
    green.hub.rules = BranchRules(classic, linear=True)
    with pytest.raises(github.PullBlockedError, match="no way to merge"):
        github.merge_pull(green.ticket)


def test_it_merges_where_rules_runs_and_settings_are_not_shown_but_not_in_an_outage(green):
    green.hub.refusals["rules/"] = (403, "API rate limit exceeded")
    with pytest.raises(JarvisError, match="rate limit"):
        green.state()
    green.hub.refusals["rules/"] = (403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
    green.hub.refusals["actions/"] = (403, "Resource not accessible by personal access token")
    green.hub.hides_settings = True
    green.hub.repository["allow_squash_merge"] = False
    green.expect("green")
    github.merge_pull(green.ticket)
    assert green.hub.merges == [("rebase", green.head)]


@pytest.mark.parametrize("classic", [False, True])
def test_it_goes_through_a_merge_queue_that_the_token_could_bypass(green, classic):
    green.hub.rules = BranchRules(classic, required_checks=("ci",), up_to_date=True, queue=True)
    green.hub.may_bypass = True
    green.push(green.commit("Other work", file="other"), "main")
    green.expect("green")
    assert github.merge_pull(green.ticket) is None
    assert github.merge_pull(green.ticket) is None
    green.expect("waiting", "merge queue")
    commit = green.pull.leave_queue("merged")
    assert green.state() == ("merged", commit)
    assert green.hub.merges == [("queue", green.head)]


def test_a_head_that_the_queue_threw_out_is_red_and_only_a_new_one_is_queued(green):
    green.hub.rules = BranchRules(queue=True)
    github.merge_pull(green.ticket)
    green.checks.workflow(green.pull.leave_queue("failed_checks"), "failure", event="merge_group", log=["3 != 4"])
    green.expect("red", "failed in the merge queue: ci.\n\nci:\n3 != 4")
    github.merge_pull(green.ticket)
    assert not green.pull.queued

    green.open("Mended")
    green.checks.workflow(green.head, "success")
    green.expect("green")
    github.merge_pull(green.ticket)
    assert green.pull.queued


@pytest.mark.parametrize("reason", ["manual", "failed_checks"])
def test_leaving_the_queue_with_no_failure_costs_no_round(green, reason):
    green.hub.rules = BranchRules(queue=True)
    github.merge_pull(green.ticket)
    green.checks.workflow(green.pull.leave_queue(reason), "cancelled", event="merge_group")
    green.expect("blocked", "Add it to the queue again")
    green.pull.enqueue(green.head)
    green.expect("waiting", "merge queue")


def test_the_queues_refusal_goes_to_a_person(green):
    green.hub.rules = BranchRules(queue=True)
    green.hub.other_unmet_rule = "Required workflow 'Audit' is not satisfied"
    with pytest.raises(github.PullBlockedError, match="Audit"):
        github.merge_pull(green.ticket)


def test_with_private_only_a_public_repositorys_pull_request_is_left_to_the_user(machine):
    fleet = Fleet(machine, {"merge": "pull-request"}, fleet={"pull_poll_seconds": 0.1})
    hub = GitHub(machine, fleet.git)
    machine.jarvis("settings", "fleet.private_only", "true")
    fleet.worker("WORK", "touch one")
    machine.start_daemon()
    ticket = fleet.ticket(fleet.add("WORK"), state="review")
    hub.checks.workflow(ticket["pushed"], "success")
    fleet.ticket(ticket["id"], state="review", reason="not known to be private")
    stays(lambda: not hub.merges)
    hub.repository["private"] = True
    fleet.ticket(ticket["id"], state="merged")
