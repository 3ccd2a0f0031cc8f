"""The daemon's child: refreshes the ledger in the given home, then answers the query on stdin if there is one."""

import json
import os
import sys
from pathlib import Path

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.home import Home
from jarvis.usage.ledger import open_ledger
from jarvis.usage.report import Query

_LOWEST_PRIORITY = 19


def main() -> int:
    asked = sys.stdin.buffer.read()
    if not asked:
        os.nice(_LOWEST_PRIORITY)
    try:
        with open_ledger(Home(Path(sys.argv[1]))) as ledger:
            ledger.refresh(parallel=bool(asked))
            if asked:
                print(json.dumps(ledger.report(Query(**json.loads(asked)))))
    except (JarvisError, OSError) as error:
        print(error, file=sys.stderr)
        return os.EX_DATAERR if isinstance(error, InvalidError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
