"""The daemon's child: refreshes the index in the given home, then performs the action on stdin if there is one."""

import os
import sys
from typing import Any

from jarvis.core.answering import answer_daemon
from jarvis.core.home import Home
from jarvis.history.index import open_index
from jarvis.history.requests import perform

_NICENESS = 5  # the daemon comes first


def _work(home: Home, asked: Any) -> Any:
    if not asked:
        with open_index(home) as index:
            return index.refresh()
    name, params = asked
    if name != "resume":  # a resumed agent would inherit the lower priority
        os.nice(max(0, _NICENESS - os.nice(0)))
    result, _ = perform(home, name, params)
    return result


if __name__ == "__main__":
    sys.exit(answer_daemon(_work))
