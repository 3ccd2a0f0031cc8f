"""The daemon's child: refreshes the index in the given home, then performs the action on stdin if there is one."""

import os
import sys
from typing import Any

from jarvis.core.answering import answer_daemon
from jarvis.core.home import Home
from jarvis.history.index import open_index
from jarvis.history.requests import perform

_BEHIND_THE_DAEMON = 5


def _work(home: Home, asked: Any) -> Any:
    if asked:
        if asked[0] != "resume":  # a resumed agent would inherit it
            os.nice(max(0, _BEHIND_THE_DAEMON - os.nice(0)))
        return perform(home, *asked)[0]
    with open_index(home) as index:
        return index.refresh()


if __name__ == "__main__":
    sys.exit(answer_daemon(_work))
