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
    """`work` gets the decoded query, or None for a refresh that no one is waiting for. Returns the exit status."""
    asked = sys.stdin.buffer.read()
    if not asked:
        os.nice(_LOWEST_PRIORITY)
    try:
        print(json.dumps(work(Home(Path(sys.argv[1])), json.loads(asked) if asked else None)))
    except (JarvisError, OSError) as error:
        print(error, file=sys.stderr)
        return error.status if isinstance(error, JarvisError) else 1
    return 0
