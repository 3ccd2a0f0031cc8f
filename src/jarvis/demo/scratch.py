"""A home that holds nothing of the user's."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jarvis.core.home import Home

_KEPT = ("LANG", "LC_ALL", "TZ", "TERM")
_PROGRAMS = ("git", "sh", "bwrap", "sandbox-exec", "true", "cp", "find")  # for the fleet's workspaces and checks
_SETTINGS = {
    "port": 0,  # the usual one belongs to the real daemon
    "alerts": {"native": False},
    "budgets": {"day": 60, "month": 900},
    "resume": {"enabled": True},
}


@contextlib.contextmanager
def scratch_home() -> Iterator[Home]:
    """Make a scratch home. Meanwhile the environment leads to no real settings, transcripts, keys or agents."""
    real = dict(os.environ)
    programs = {name: shutil.which(name) for name in _PROGRAMS}
    # Not TMPDIR, which on macOS is too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="jarvis-demo-", dir="/tmp") as folder:
        root = Path(folder)
        places = {"JARVIS_HOME": ".jarvis", "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "PATH": "bin"}
        os.environ.clear()
        os.environ.update({name: real[name] for name in _KEPT if name in real}, HOME=folder, GIT_CONFIG_NOSYSTEM="1")
        os.environ.update({name: str(root / place) for name, place in places.items()})
        try:
            home = Home()
            home.claim()
            home.settings.write_text(json.dumps(_SETTINGS, indent=2) + "\n")
            (root / "bin").mkdir()
            for name, path in programs.items():
                if path:
                    (root / "bin" / name).symlink_to(os.path.abspath(path))
            yield home
        finally:
            os.environ.clear()
            os.environ.update(real)
