"""Deleting Jarvis's home."""

import contextlib
import shutil
from pathlib import Path

from jarvis.core.home import Home


def purge_home(home: Home) -> None:
    for worktree in home.root.glob("worktrees/*"):
        _forget(worktree)
    shutil.rmtree(home.root.resolve())
    home.root.unlink(missing_ok=True)


def _forget(worktree: Path) -> None:
    """Have a repository forget a worktree. Otherwise its branch could be neither checked out nor deleted."""
    with contextlib.suppress(OSError, ValueError):
        entry = worktree / (worktree / ".git").read_text().strip().removeprefix("gitdir: ")
        named = entry / (entry / "gitdir").read_text().strip()
        if named.samefile(worktree / ".git"):  # a worker could have pointed the file elsewhere
            shutil.rmtree(entry)
