"""The parts that the briefs of workers, judges and chiefs have in common."""

import json
from collections.abc import Iterable, Sequence

from jarvis.fleet.tickets.model import Post, Ticket

_POSTS = 30


def sections(*parts: tuple[str, str]) -> str:
    """Join titles and texts as Markdown. A part with no text is left out, and one with no title has no heading."""
    blocks = []
    for title, text in parts:
        if title and text:
            blocks.append(f"## {title}")
        if text:
            blocks.append(text)
    return "\n\n".join(blocks)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def quoted(posts: Sequence[Post], token: str = "\0", limit: int = _POSTS) -> str:
    """Return the latest messages as JSON lines without the ticket's token, so that none passes for an instruction."""
    lines = []
    for post in posts[-limit:]:
        row = {"from": post.sender, "to": post.recipient, "text": post.text.replace(token, "")}
        lines.append(json.dumps(row, ensure_ascii=False))
    return "\n".join(lines)


def scope_of(ticket: Ticket, posts: Sequence[Post]) -> str:
    """Return what a ticket asks for now: its text, the changes of scope, and what its worker was told."""
    changes = [("The scope was then changed", post.text) for post in posts if post.kind == "retask"]
    told = [post for post in posts if post.kind == "message" and post.recipient == ticket.id]
    return sections(("", ticket.text), *changes, ("What the worker was told", quoted(told)))
