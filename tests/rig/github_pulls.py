"""The pull requests of the GitHub stand-in, and the rules by which they merge into a bare repository."""

from dataclasses import dataclass, field

METHODS = {
    "merge": ("allow_merge_commit", "Merge commits"),
    "squash": ("allow_squash_merge", "Squash merges"),
    "rebase": ("allow_rebase_merge", "Rebase merges"),
}


class RefusedError(Exception):
    """Its arguments are an HTTP status and GitHub's message."""


@dataclass
class BranchRules:
    """They show as a ruleset, or with `classic` as branch protection."""

    classic: bool = False
    required_checks: tuple = ()
    up_to_date: bool = False
    linear: bool = False
    review: bool = False
    queue: bool = False
    methods: tuple = tuple(METHODS)

    def as_ruleset(self):
        if self.classic:
            return []
        rules = [{"type": "pull_request", "parameters": {"allowed_merge_methods": list(self.methods)}}]
        if self.required_checks:
            parameters = {
                "required_status_checks": [{"context": name} for name in self.required_checks],
                "strict_required_status_checks_policy": self.up_to_date,
            }
            rules.append({"type": "required_status_checks", "parameters": parameters})
        if self.linear:
            rules.append({"type": "required_linear_history"})
        if self.queue:
            rules.append({"type": "merge_queue", "parameters": {"merge_method": "SQUASH"}})
        return rules

    def as_protection(self):
        if not self.classic:
            return None
        return {"requiredStatusCheckContexts": list(self.required_checks), "requiresLinearHistory": self.linear}


@dataclass
class Pull:
    hub: object
    number: int
    title: str
    body: str
    head: str
    base: str
    state: str = "open"
    draft: bool = False
    merged_as: str | None = None
    shown_head: str | None = None
    """The head that GitHub still shows, just after a push."""
    computing: bool = False
    reviews: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    """Pairs of a login and a state."""
    threads_resolved: list = field(default_factory=list)
    queued: bool = False
    timeline: list = field(default_factory=list)
    _last_head: str | None = None

    def sha(self):
        """Return the head that GitHub shows, and note a forced push on the timeline."""
        if self.state == "open":
            head = self.shown_head or self.hub.head(self.head)
            if self._last_head and not self._contains(head, self._last_head):
                self.timeline.append({"__typename": "HeadRefForcePushedEvent"})
            self._last_head = head
        return self._last_head

    def listed(self):
        """Return what a list shows. `base.repo` has none of the repository's merge settings."""
        return {
            "number": self.number,
            "node_id": f"PR_{self.number}",
            "html_url": f"https://github.example/owner/project/pull/{self.number}",
            "title": self.title,
            "body": self.body or None,
            "state": self.state,
            "draft": self.draft,
            "head": {"ref": self.head, "sha": self.sha()},
            "base": {"ref": self.base, "repo": {"private": self.hub.repository["private"]}},
            "merge_commit_sha": self.merged_as or "7e57" * 10,  # until it merges, this is a trial merge
        }

    def shown(self):
        return self.listed() | {
            "merged": self.merged_as is not None,
            "mergeable_state": self.mergeable_state(),
            "review_comments": len(self.threads_resolved),
        }

    def review_decision(self):
        if not self.hub.rules.review:
            return None
        states = {login: state for login, state in self.reviews if state != "COMMENTED"}.values()
        for state in ("CHANGES_REQUESTED", "APPROVED"):
            if state in states:
                return state
        return "REVIEW_REQUIRED"

    def mergeable_state(self):
        if self.computing or self.state != "open":
            return "unknown"
        if self._merged_tree() is None:
            return "dirty"
        if self.hub.rules.up_to_date and not self._contains(self.sha(), self.base):
            return "behind"
        if self._unmet_rule():
            return "blocked"
        if all(passed for _, passed in self.hub.checks.results(self.sha())):
            return "clean"
        return "unstable"

    def merge(self, request):
        """Answer the REST call. It goes past a merge queue if the token may, as GitHub does."""
        method = request.get("merge_method", "merge")
        setting, label = METHODS[method]
        rules = self.hub.rules
        if self.state != "open" or self.draft or self.mergeable_state() == "dirty":
            raise RefusedError(405, "Pull Request is not mergeable")
        if request.get("sha", self.hub.head(self.head)) != self.hub.head(self.head):
            raise RefusedError(409, "Head branch was modified. Review and try the merge again.")
        if not self.hub.repository[setting] or method not in rules.methods or (rules.linear and method == "merge"):
            raise RefusedError(405, f"{label} are not allowed on this repository.")
        if not self.hub.may_bypass:
            if rules.queue:
                raise RefusedError(405, "Changes must be made through the merge queue")
            if self.mergeable_state() == "behind":
                raise RefusedError(405, f'Required status check "{rules.required_checks[0]}" is expected.')
            if self._unmet_rule():
                raise RefusedError(405, self._unmet_rule())
        message = f"{request.get('commit_title', self.title)}\n\n{request.get('commit_message', self.body)}"
        self._land(self._result(method, message), method)
        return {"sha": self.merged_as, "merged": True, "message": "Pull Request successfully merged"}

    def enqueue(self, expected_head):
        if not self.hub.rules.queue:
            raise RefusedError(200, "Pull request is not in a repository with a merge queue")
        if self.queued:
            raise RefusedError(200, "Pull request is already in the queue")
        if expected_head != self.hub.head(self.head):
            raise RefusedError(200, "Expected head oid does not match the head of the pull request")
        if self._unmet_rule():
            raise RefusedError(200, f"Pull request {self._unmet_rule()}")
        self.sha()
        self.queued = True
        self.timeline.append({"__typename": "AddedToMergeQueueEvent"})

    def leave_queue(self, reason):
        """Take it out of the merge queue, merged or not, and return the commit that the queue checked."""
        assert self.queued
        commit = self._result("squash", f"{self.title} (#{self.number})")
        event = {"__typename": "RemovedFromMergeQueueEvent", "reason": reason, "beforeCommit": {"oid": commit}}
        self.timeline.append(event)
        self.queued = False
        if reason == "merged":
            self._land(commit, "queue")
        return commit

    def _unmet_rule(self):
        passed = dict(self.hub.checks.results(self.sha()))
        for name in self.hub.rules.required_checks:
            if not passed.get(name):
                return f'Required status check "{name}" is expected.'
        if self.review_decision() not in (None, "APPROVED"):
            return "At least 1 approving review is required by reviewers with write access."
        return self.hub.other_unmet_rule

    def _result(self, method, message):
        """Make the commit that a merge ends in. None of the methods keeps the head's own id on the target's line."""
        parents = ["-p", self.base]
        if method == "merge":
            parents += ["-p", self.sha()]
        if method == "rebase":
            message = self._git("log", "-1", "--format=%B", self.sha())
        identity = ("-c", "user.name=GitHub", "-c", "user.email=noreply@github.example")
        return self._git(*identity, "commit-tree", *parents, "-m", message, self._merged_tree())

    def _land(self, commit, method):
        self._git("update-ref", f"refs/heads/{self.base}", commit)
        self.hub.merges.append((method, self.sha()))
        self.merged_as = commit
        self.state = "closed"

    def _merged_tree(self):
        tree, *conflicts = self._git("merge-tree", "--write-tree", self.base, self.sha(), check=False).splitlines()
        if conflicts:
            return None
        return tree

    def _contains(self, commit, ancestor):
        return not self._git("rev-list", "-1", f"{commit}..{ancestor}")

    def _git(self, *arguments, **options):
        return self.hub.git(*arguments, cwd=self.hub.remote, **options)
