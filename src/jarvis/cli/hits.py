"""Running a search and printing its hits. It does without click: see `entry`."""

import gc
import json
import sys
import time
from typing import Any

from jarvis.cli.terminal import DIM, plain, print_line, show_progress, styled
from jarvis.core.home import Home
from jarvis.history.requests import perform
from jarvis.history.search import Search
from jarvis.history.shapes import Hit
from jarvis.history.terms import parse

SHORT_ID = 13  # Codex's ids start with the time, so fewer characters would often fit several

_BOLD_CYAN = "1;36"
_BOLD_YELLOW = "1;33"


def perform_here(name: str, /, **params: Any) -> Any:
    """Run a history action in this process."""
    gc.disable()  # a scan makes millions of objects and no cycles
    result, problems = perform(Home(), name, params, show_progress)
    for problem in problems:
        print(plain(problem), file=sys.stderr)
    return result


def print_hits(asked: Search, as_json: bool) -> None:
    parse(asked.text)  # a mistake should not wait for a long first scan
    asked.bounds()
    hits: list[Hit] = perform_here("search", **asked._asdict())
    if as_json:
        print_line(json.dumps(hits))
        return
    print_line("\n\n".join(map(_lines, hits)) or "Nothing matches.")
    if len(hits) == asked.limit:
        print(f"\nThese are the newest {asked.limit}. For more, raise --limit.", file=sys.stderr)


def _lines(hit: Hit) -> str:
    speaker: str = hit["role"]
    if hit["subagent"]:
        speaker += " (subagent)"
    notes = [hit["harness"], time.strftime("%Y-%m-%d %H:%M", time.localtime(hit["at"])), speaker]
    if hit["kept_only"]:
        notes.append("transcript deleted")
    project = styled(plain(" ".join((hit["project"] or "-").split())), _BOLD_CYAN)
    pieces = [f"{plain(hit['session'][:SHORT_ID])}  {project}  {styled('  '.join(notes), DIM)}\n  "]
    at = 0
    for start, end in hit["matches"]:
        pieces += [plain(hit["excerpt"][at:start]), styled(plain(hit["excerpt"][start:end]), _BOLD_YELLOW)]
        at = end
    return "".join(pieces) + plain(hit["excerpt"][at:])
