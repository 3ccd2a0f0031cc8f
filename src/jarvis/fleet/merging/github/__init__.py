"""Pull requests and issues, through the user's own `gh`. Everything here blocks."""

from jarvis.fleet.merging.github.calls import PullBlockedError, api, pages
from jarvis.fleet.merging.github.discussion import PullDiscussion, discussion_of
from jarvis.fleet.merging.github.merging import merge_pull
from jarvis.fleet.merging.github.opening import fetch_target, issue_of, open_pull
from jarvis.fleet.merging.github.state import PullState, pull_state

__all__ = [
    "PullBlockedError",
    "PullDiscussion",
    "PullState",
    "api",
    "discussion_of",
    "fetch_target",
    "issue_of",
    "merge_pull",
    "open_pull",
    "pages",
    "pull_state",
]
