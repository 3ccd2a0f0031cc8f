"""The child's side of `core.child`. It is apart so that the child need not import asyncio."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home

_LOWEST_PRIORITY = 19


def answer_daemon(work: Callable[[Home, Any], object]) -> int:
    """Answer each query on stdin with `work`, and return the exit status.

    `work` gets the decoded query, or None for a refresh that no one is waiting for.
    """
    try:
        for asked in map(json.loads, sys.stdin.buffer):
            if asked is None:
                os.nice(_LOWEST_PRIORITY)
            print(json.dumps(work(Home(Path(sys.argv[1])), asked)), flush=True)
    except (JarvisError, OSError) as error:
        print(error, file=sys.stderr)
        return error.status if isinstance(error, JarvisError) else 1
    return 0
