"""Calling GitHub's REST and GraphQL APIs for a ticket's repository."""

import contextlib
import json
import re
from typing import Any
from urllib.parse import urlencode

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import environment, git

_PAGE = 100
_PAGES = 10
_ADDRESS = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+/|[:/])/?(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


class PullBlockedError(JarvisError):
    """Only a person can move the pull request on. The message says how."""


def api(ticket: Ticket, path: str, method: str = "GET", **body: Any) -> Any:
    """Return GitHub's answer for a path under the repository. An empty path is the repository itself."""
    return _decoded(api_text(ticket, path, "--method", method, body=body), path)


def api_text(ticket: Ticket, path: str, *options: str, body: dict[str, Any] | None = None) -> str:
    name, host = _place(ticket)
    return _gh_api(ticket, *host, *options, f"repos/{name}/{path}".removesuffix("/"), body=body)


def pages(ticket: Ticket, path: str, field: str | None = None, **query: str) -> list[Any]:
    """Return every row of a list. `field` holds the rows, where the answer is an object."""
    rows: list[Any] = []
    for page in range(1, _PAGES + 1):
        found = api(ticket, f"{path}?{urlencode(query | {'per_page': str(_PAGE), 'page': str(page)})}")
        if field:
            found = found[field]
        rows += found
        if len(found) < _PAGE:
            return rows
    raise JarvisError(f"GitHub has more than {_PAGE * _PAGES:,} of {path}.")


def pages_if_offered(ticket: Ticket, path: str, field: str | None = None, **query: str) -> list[Any]:
    """Return every row of a list, or none where the plan, the server or the token does not offer it."""
    try:
        return pages(ticket, path, field, **query)
    except JarvisError as error:
        if status_of(error) in (403, 404) and "rate limit" not in str(error):
            return []
        raise


def graphql(ticket: Ticket, query: str, **variables: str | None) -> Any:
    _, host = _place(ticket)
    answer = _gh_api(ticket, *host, "graphql", body={"query": query, "variables": variables})
    return _decoded(answer, "a GraphQL query")["data"]


def status_of(error: JarvisError) -> int | None:
    """Return the HTTP status that `gh` reported, if the call got that far."""
    found = re.search(r"\bHTTP (\d{3})\b", str(error))
    if found:
        return int(found[1])
    return None


def _gh_api(ticket: Ticket, *arguments: str, body: dict[str, Any] | None) -> str:
    stdin = ""
    if body:
        arguments += ("--input", "-")
        stdin = json.dumps(body)
    return run("gh", "api", *arguments, stdin=stdin, cwd=ticket.repository, env=environment(), timeout=60)


def _decoded(answer: str, subject: str) -> Any:
    try:
        return json.loads(answer)
    except ValueError as error:
        raise JarvisError(f"GitHub's answer for {subject or 'the repository'} is not JSON.") from error


def _place(ticket: Ticket) -> tuple[str, tuple[str, ...]]:
    """Return the repository's name, and the options that name its host.

    Left to itself, `gh api` prefers a remote called upstream, and asks github.com whatever the remote's host.
    """
    name = "{owner}/{repo}"
    with contextlib.suppress(JarvisError):  # there is no such remote, or its host is only an alias for ssh
        address = _ADDRESS.fullmatch(git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote))
        if address:
            if ticket.rules.merge == "pull-request":
                name = address["name"]
            if address["host"] == "github.com" or run("gh", "config", "get", "user", "--host", address["host"]).strip():
                return name, ("--hostname", address["host"])
    return name, ()
