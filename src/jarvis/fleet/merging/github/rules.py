"""What the target branch demands of a pull request, and how far the pull request has come with it."""

from typing import Any
from urllib.parse import quote

from msgspec import Struct

from jarvis.fleet.merging.github.calls import graphql, pages, pages_if_offered
from jarvis.fleet.tickets.model import Ticket

_STANDING = """query($id: ID!) { node(id: $id) { ... on PullRequest {
  reviewDecision isMergeQueueEnabled isInMergeQueue
  baseRef { refUpdateRule { requiredStatusCheckContexts requiresLinearHistory } }
  timelineItems(last: 1, itemTypes: [
    ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT, HEAD_REF_FORCE_PUSHED_EVENT
  ]) { nodes { __typename ... on RemovedFromMergeQueueEvent { reason beforeCommit { oid } } } } } } }"""
_THREADS = """query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $after) { nodes { isResolved } pageInfo { hasNextPage endCursor } } } } }"""


class Removal(Struct, frozen=True):
    """The merge queue gave the pull request up. `commit` is the merge that the queue was checking."""

    reason: str
    commit: str | None


class Standing(Struct, frozen=True, kw_only=True):
    needs_review: bool
    required_checks: set[str]
    forbidden_methods: set[str]
    has_queue: bool
    is_queued: bool
    removal: Removal | None
    """Only one that came after the latest push."""


def standing_of(ticket: Ticket, pull: dict[str, Any]) -> Standing:
    """Read both kinds of rule: branch protection, which GraphQL shows to any writer, and rulesets."""
    node = graphql(ticket, _STANDING, id=pull["node_id"])["node"]
    protection = (node["baseRef"] or {}).get("refUpdateRule") or {}
    required = set(protection.get("requiredStatusCheckContexts") or ())
    has_queue = node["isMergeQueueEnabled"]
    forbidden = set()
    if protection.get("requiresLinearHistory"):
        forbidden.add("merge")
    for rule in pages_if_offered(ticket, f"rules/branches/{quote(ticket.target, safe='')}"):
        parameters = rule.get("parameters", {})
        if rule["type"] == "merge_queue":
            has_queue = True
        elif rule["type"] == "required_linear_history":
            forbidden.add("merge")
        elif rule["type"] == "required_status_checks":
            required |= {check["context"] for check in parameters["required_status_checks"]}
        elif rule["type"] == "pull_request" and "allowed_merge_methods" in parameters:
            forbidden |= {"merge", "squash", "rebase"} - set(parameters["allowed_merge_methods"])

    is_queued = node["isInMergeQueue"]
    removal = None
    for event in node["timelineItems"]["nodes"]:
        if event["__typename"] == "RemovedFromMergeQueueEvent":
            removal = Removal((event["reason"] or "unknown").lower(), (event["beforeCommit"] or {}).get("oid"))
        elif event["__typename"] == "AddedToMergeQueueEvent":  # it has left, and the timeline does not yet say how
            is_queued = True
    if removal and removal.reason == "merged":  # the pull request itself says so a moment later
        is_queued = True
    return Standing(
        needs_review=node["reviewDecision"] in ("REVIEW_REQUIRED", "CHANGES_REQUESTED"),
        required_checks=required,
        forbidden_methods=forbidden,
        has_queue=has_queue,
        is_queued=is_queued,
        removal=removal,
    )


def changes_are_asked_for(ticket: Ticket) -> bool:
    """Tell whether any reviewer's last word is a request for changes, whether or not a rule needs their review."""
    last_words = {}
    for review in pages(ticket, f"pulls/{ticket.pull}/reviews"):
        if review["state"] not in ("COMMENTED", "PENDING"):
            last_words[(review["user"] or {}).get("login")] = review["state"]
    return "CHANGES_REQUESTED" in last_words.values()


def has_open_thread(ticket: Ticket, pull: dict[str, Any]) -> bool:
    """Tell whether a review thread is unresolved. GitHub itself holds a merge for one only under a branch rule."""
    after = None
    has_more = pull["review_comments"] > 0
    while has_more:
        threads = graphql(ticket, _THREADS, id=pull["node_id"], after=after)["node"]["reviewThreads"]
        if not all(thread["isResolved"] for thread in threads["nodes"]):
            return True
        after = threads["pageInfo"]["endCursor"]
        has_more = threads["pageInfo"]["hasNextPage"]
    return False
