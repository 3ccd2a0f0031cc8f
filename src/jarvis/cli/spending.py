"""Making a usage report and naming what it lacks. It does without click: see `entry`."""

import gc
import json
import sys
from collections.abc import Callable
from typing import Any

from jarvis.cli.terminal import plain, print_line, show_progress
from jarvis.core.home import Home
from jarvis.usage.ledger import open_ledger
from jarvis.usage.report import GROUPINGS, Query, Report

_PLAIN_OPTIONS = ("--by", "--since", "--until", "--tz")


def plain_query(words: list[str]) -> Query | None:
    """Return the query in a command line that only chooses the rows and the times. Any other is for click to read."""
    options: dict[str, Any] = {}
    if len(words) % 2:
        return None
    for name, value in zip(words[::2], words[1::2], strict=True):
        if name not in _PLAIN_OPTIONS or not value.isprintable():
            return None
        options[name.removeprefix("--")] = value
    query = Query(**options)
    if query.by not in GROUPINGS:
        return None
    return query


def print_as_json(report: Report) -> None:
    print_line(json.dumps(report))


def print_report(query: Query, show: Callable[[Report], None]) -> None:
    """Read what is new, show the report, and then say on stderr what it leaves out."""
    query.bounds()  # a mistake should not wait for a long first scan
    gc.disable()  # a scan makes millions of objects and no cycles
    with open_ledger(Home()) as ledger:
        ledger.refresh(show_progress, parallel=True)
        report = ledger.report(query)
    show(report)
    models = ", ".join(report["unpriced_models"])
    if models:
        note = f"No price is known for {models}, so the cost is incomplete. Add prices to {Home().root}/prices.json."
        print(plain(note), file=sys.stderr)
    for problem in report["problems"]:
        print(plain(problem), file=sys.stderr)
