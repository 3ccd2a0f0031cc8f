"""A pull request's checks and comments, for the user to read."""

from typing import Any

from msgspec import Struct

from jarvis.fleet.merging.github.calls import pages
from jarvis.fleet.merging.github.checks import Outcome, checks_of
from jarvis.fleet.tickets.model import Ticket

_TEXT_CHARACTERS = 10_000


class PullCheck(Struct, frozen=True):
    name: str
    outcome: Outcome


class PullComment(Struct, frozen=True):
    """A comment or a review's text. `at` is in ISO 8601, and one on the code has a `path` and usually a `line`."""

    author: str
    at: str
    text: str
    path: str | None = None
    line: int | None = None


class PullDiscussion(Struct, frozen=True):
    checks: list[PullCheck]
    comments: list[PullComment]


def discussion_of(ticket: Ticket) -> PullDiscussion:
    """Return the checks that count at the pull request's head, and its comments, oldest first."""
    checks = [PullCheck(check.name, check.outcome) for check in checks_of(ticket, ticket.pushed or "HEAD").counted]
    rows = pages(ticket, f"issues/{ticket.pull}/comments")
    rows += pages(ticket, f"pulls/{ticket.pull}/comments")
    rows += pages(ticket, f"pulls/{ticket.pull}/reviews")
    comments = [_comment(row) for row in rows if row.get("body")]
    return PullDiscussion(checks, sorted(comments, key=lambda comment: comment.at))


def _comment(row: dict[str, Any]) -> PullComment:
    return PullComment(
        author=(row["user"] or {}).get("login", "ghost"),  # the account may have been deleted
        at=row.get("created_at") or row.get("submitted_at") or "",
        text=row["body"][:_TEXT_CHARACTERS],
        path=row.get("path"),
        line=row.get("line"),
    )
