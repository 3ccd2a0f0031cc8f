"""The daemon's child: refreshes the ledger in the given home, then answers the query on stdin if there is one."""

import sys
from typing import Any

from jarvis.core.answering import answer_daemon
from jarvis.core.home import Home
from jarvis.usage.ledger import open_ledger
from jarvis.usage.report import Query, Report


def _work(home: Home, asked: Any) -> Report | None:
    with open_ledger(home) as ledger:
        ledger.refresh(parallel=asked is not None)
        if asked is None:
            return None
        return ledger.report(Query(**asked))


if __name__ == "__main__":
    sys.exit(answer_daemon(_work))
