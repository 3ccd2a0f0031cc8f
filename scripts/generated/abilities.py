"""The manual's table of what Jarvis can do with each harness, from the records that the conformance suite reads."""

import re

from jarvis import harness
from jarvis.harness.record import Harness, Part

_HEADINGS = (
    "Harness",
    "Status and inbox",
    "Approve",
    "Reply",
    "Interrupt",
    "Usage, search, resume",
    "Quota",
    "Runs and fleet",
)


def page(text: str) -> str:
    """Return the page with its first table written again."""
    rows = [_HEADINGS, *(_row(harness.find(name)) for name in harness.BUILT_IN)]
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    lines.insert(1, "|---" * len(_HEADINGS) + "|\n")
    table = "".join(lines)
    return re.sub(r"(?m)(^\|.*\n)+", lambda _: table, text, count=1)


def _row(record: Harness) -> tuple[str, ...]:
    later: tuple[Part, ...] = ("transcripts", "quota", "runner")
    routes = map(_route, record.routes)
    return (record.title, _has(record, "watcher"), *routes, *(_has(record, part) for part in later))


def _has(record: Harness, part: Part) -> str:
    if record.has(part):
        return "Yes"
    return "No"


def _route(route: str) -> str:
    if route:
        return f"By {route}"
    return "No"
