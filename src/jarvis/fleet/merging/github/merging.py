"""Merging a green pull request, in a way that its repository allows."""

from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.fleet.merging.github.calls import PullBlockedError, api, graphql, status_of
from jarvis.fleet.merging.github.opening import expected_head, message_of
from jarvis.fleet.merging.github.rules import standing_of
from jarvis.fleet.tickets.model import Ticket

# In order of preference. The first two leave one commit a ticket, and GitHub signs only the first of those.
_METHODS = {"squash": "allow_squash_merge", "rebase": "allow_rebase_merge", "merge": "allow_merge_commit"}
_ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } } }"""
# GitHub gives these with the same status as a rule's refusal, but the next look at the pull request settles them.
_PASSING_REFUSALS = ("branch was modified", "not mergeable", "already in progress", "is expected", "are expected")


def merge_pull(ticket: Ticket) -> str | None:
    """Merge the pull request and return the resulting commit, or hand it to the merge queue and return None.

    GitHub refuses either if the head is no longer the one that Jarvis pushed.
    """
    pull = api(ticket, f"pulls/{ticket.pull}")
    standing = standing_of(ticket, pull)
    if standing.has_queue:  # asked first, because a token that may bypass the queue would do so without a word
        if not standing.is_queued and not standing.removal:
            _enqueue(ticket, pull)
        return None

    repository = api(ticket, "")
    for method, setting in _METHODS.items():
        if method in standing.forbidden_methods or not repository.get(setting, True):
            continue
        try:
            return _merge(ticket, method)
        except JarvisError as error:
            if status_of(error) not in (403, 405) or any(words in str(error) for words in _PASSING_REFUSALS):
                raise
            if "rate limit" in str(error):
                raise
            if "are not allowed" not in str(error):  # some tokens are not shown the repository's settings
                raise PullBlockedError(f"GitHub will not merge its pull request. Merge it yourself. {error}") from error
    raise PullBlockedError(
        f"The repository's settings and the rules of {ticket.target} leave no way to merge. Allow squash merging."
    )


def _merge(ticket: Ticket, method: str) -> str:
    body = {"sha": expected_head(ticket), "merge_method": method}
    if method == "squash" and ticket.pushed:  # or a setting could put the pull request's text in its place
        subject, details = message_of(ticket, ticket.pushed)
        body["commit_title"] = f"{subject} (#{ticket.pull})"
        body["commit_message"] = details
    return str(api(ticket, f"pulls/{ticket.pull}/merge", "PUT", **body)["sha"])


def _enqueue(ticket: Ticket, pull: dict[str, Any]) -> None:
    try:
        graphql(ticket, _ENQUEUE, id=pull["node_id"], head=expected_head(ticket))
    except JarvisError as error:
        if "gh: Pull request" not in str(error):  # how the queue's own refusals begin
            raise
        raise PullBlockedError(f"The merge queue refused its pull request. Queue it on GitHub. {error}") from error
