"""Pull requests and issues, through the user's own `gh`. Everything here blocks."""

from jarvis.fleet.github.calls import PullBlockedError, api, pages
from jarvis.fleet.github.merging import merge_pull
from jarvis.fleet.github.opening import fetch_target, issue_of, open_pull
from jarvis.fleet.github.state import PullState, pull_state

__all__ = [
    "PullBlockedError",
    "PullState",
    "api",
    "fetch_target",
    "issue_of",
    "merge_pull",
    "open_pull",
    "pages",
    "pull_state",
]
