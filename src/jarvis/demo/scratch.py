"""A home that holds nothing of the user's."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jarvis.core.home import Home

_KEPT = ("LANG", "LC_ALL", "TZ", "TERM")


@contextlib.contextmanager
def scratch_home() -> Iterator[Home]:
    """Until it exits, this process's environment leads to no real settings, transcripts, keys or agents."""
    real = dict(os.environ)
    # Not TMPDIR, which on macOS leaves little room for a socket's name.
    with tempfile.TemporaryDirectory(prefix="jarvis-demo-", dir="/tmp") as folder:
        root = Path(folder)
        places = {"JARVIS_HOME": ".jarvis", "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "PATH": "bin"}
        os.environ.clear()
        os.environ.update({name: real[name] for name in _KEPT if name in real}, HOME=folder)
        os.environ.update({name: str(root / place) for name, place in places.items()})
        try:
            home = Home()
            home.claim()
            home.settings.write_text('{"port": 0}\n')  # the usual port belongs to the real daemon
            yield home
        finally:
            os.environ.clear()
            os.environ.update(real)
