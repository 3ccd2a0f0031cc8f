"""Pull requests and issues, through the user's own `gh` and GitHub's REST API. It blocks."""

import contextlib
import json
import re
from typing import Any, Literal
from urllib.parse import urlencode

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.redact import redact
from jarvis.fleet.model import Ticket
from jarvis.workspace.git import environment, git, upload_large_files

PullState = Literal["waiting", "green", "red", "merged", "closed"]

_PAGE, _PAGES = 100, 10
_GOOD = ("success", "neutral", "skipped")
_BODY_CHARACTERS = 65_536
_ADDRESS = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+/|[:/])/?(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_THREADS = """query($id: ID!, $endCursor: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $endCursor) { nodes { isResolved } pageInfo { hasNextPage endCursor } } } } }"""


def _place(ticket: Ticket) -> tuple[str, tuple[str, ...]]:
    """Left to itself, `gh api` prefers a remote called upstream, and asks github.com whatever the remote's host."""
    name = "{owner}/{repo}"
    with contextlib.suppress(JarvisError):  # there is no such remote, or its host is only an alias for ssh
        if address := _ADDRESS.fullmatch(git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote)):
            name = address["name"] if ticket.rules.merge == "pull-request" else name
            if address["host"] == "github.com" or run("gh", "config", "get", "user", "--host", address["host"]).strip():
                return name, ("--hostname", address["host"])
    return name, ()


def api(ticket: Ticket, path: str, method: str = "GET", **body: Any) -> Any:
    name, host = _place(ticket)
    sent = ("--input", "-") if body else ()
    command = ("gh", "api", *host, "--method", method, f"repos/{name}/{path}", *sent)
    answer = run(*command, stdin=json.dumps(body) * bool(body), cwd=ticket.repository, env=environment(), timeout=60)
    try:
        return json.loads(answer)
    except ValueError as error:
        raise JarvisError(f"GitHub's answer for {path} is not JSON.") from error


def pages(ticket: Ticket, path: str, field: str | None = None, **query: str) -> list[Any]:
    rows: list[Any] = []
    for page in range(1, _PAGES + 1):
        found = api(ticket, f"{path}?{urlencode(query | {'per_page': str(_PAGE), 'page': str(page)})}")
        rows += (found := found[field] if field else found)
        if len(found) < _PAGE:
            return rows
    raise JarvisError(f"GitHub has more than {_PAGE * _PAGES:,} of {path}.")


def issue_of(ticket: Ticket) -> str | None:
    return ticket.source.removeprefix("github:") if ticket.source and ticket.source.startswith("github:") else None


def fetch_target(ticket: Ticket) -> None:
    git(
        ticket.repository,
        "fetch",
        "--quiet",
        "--",
        ticket.rules.remote,
        f"+refs/heads/{ticket.target}:{ticket.base_ref}",
    )


def open_pull(ticket: Ticket) -> tuple[int, str]:
    """One that is open already is used again."""
    repository = ticket.repository
    upload_large_files(repository, ticket.rules.remote, ticket.commit or "")
    git(repository, "push", "--quiet", "--", ticket.rules.remote, f"{ticket.commit}:refs/heads/{ticket.branch}")
    closes = f"\n\nCloses #{number}" if (number := issue_of(ticket)) else ""
    ending = redact(f"\n\nJudged by {ticket.go and ticket.go.judge} at {ticket.commit}.") + closes
    body = redact(ticket.summary)[: _BODY_CHARACTERS - len(ending)] + ending
    mine = (
        each
        for each in pages(ticket, "pulls", state="open", base=ticket.target)
        if each["head"]["ref"] == ticket.branch
    )
    pull = next(mine, None) or api(
        ticket, "pulls", "POST", title=redact(ticket.title), head=ticket.branch, base=ticket.target, body=body
    )
    return pull["number"], pull["html_url"]


def pull_state(ticket: Ticket, *, private_only: bool = False) -> tuple[PullState, str]:
    """With it comes the merge commit, or the reason. Anything unknown is not green."""
    pull = api(ticket, f"pulls/{ticket.pull}")
    if pull["head"]["sha"] != ticket.commit or pull["base"]["ref"] != ticket.target:
        return "waiting" if pull[
            "state"
        ] == "open" else "closed", "Its pull request's head or base is not what was judged."
    if pull["merged"] or pull["state"] != "open":
        return ("merged", pull["merge_commit_sha"]) if pull["merged"] else ("closed", "Its pull request was closed.")
    runs = pages(ticket, f"commits/{ticket.commit}/check-runs", "check_runs")
    statuses = pages(ticket, f"commits/{ticket.commit}/status", "statuses")
    results = [(each["name"], each["conclusion"] or "pending") for each in runs]
    results += [(each["context"], each["state"]) for each in statuses]
    if failed := [name for name, result in results if result not in (*_GOOD, "pending")]:
        return "red", f"These checks failed on its pull request: {', '.join(failed)}."
    if pull["mergeable_state"] == "dirty":
        return "red", f"It conflicts with {ticket.target}."
    if not results or any(result == "pending" for _, result in results):
        return "waiting", "Its pull request waits for checks."
    reviews = (each for each in pages(ticket, f"pulls/{ticket.pull}/reviews") if each["state"] != "COMMENTED")
    if "CHANGES_REQUESTED" in {(each["user"] or {}).get("login"): each["state"] for each in reviews}.values():
        return "waiting", "A reviewer has asked for changes."
    if pull["review_comments"] and not _threads_are_resolved(ticket, pull["node_id"]):
        return "waiting", "A review thread on its pull request is not resolved."
    if pull["mergeable_state"] not in ("clean", "has_hooks"):
        return "waiting", f"GitHub calls its pull request {pull['mergeable_state']}."
    if private_only and (pull["base"]["repo"] or {}).get("private") is not True:
        return "waiting", "Its pull request is green, and yours to merge: the repository is not known to be private."
    return "green", "Its pull request is green."


def _threads_are_resolved(ticket: Ticket, pull: str) -> bool:
    """Only GraphQL tells, and GitHub itself holds a merge for them only under a branch rule."""
    command = ("gh", "api", *_place(ticket)[1], "graphql", "--paginate", "-f", f"query={_THREADS}", "-f", f"id={pull}")
    wanted = ("--jq", ".data.node.reviewThreads.nodes[].isResolved")
    return set(run(*command, *wanted, cwd=ticket.repository, env=environment(), timeout=60).split()) <= {"true"}


def merge_pull(ticket: Ticket) -> str:
    """GitHub refuses if the head is no longer this commit."""
    allowed = api(ticket, f"pulls/{ticket.pull}")["base"]["repo"]
    ways = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
    method = next((way for way, key in ways.items() if allowed.get(key, True)), "merge")
    return str(api(ticket, f"pulls/{ticket.pull}/merge", "PUT", sha=ticket.commit, merge_method=method)["sha"])
