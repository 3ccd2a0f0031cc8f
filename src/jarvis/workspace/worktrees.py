"""Making and removing the git worktree of a workspace. Each function can be cut off and run again. They block."""

import os
import tempfile
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.workspace import changes, submodules
from jarvis.workspace.folders import remove_tree
from jarvis.workspace.generated import tool_made_part
from jarvis.workspace.git import common_folder, git, paths, succeeds


def add_worktree(home: Home, repository: str, folder: str, branch: str) -> None:
    """Check a branch out whole in a new folder, even if the user's own checkout is sparse."""
    with locked(home, "worktrees.lock"):  # git trips over a worktree that another git is still making
        if not os.path.exists(f"{folder}/.git"):
            _register(repository, folder, branch)
    own = Path(git(folder, "rev-parse", "--absolute-git-dir"))
    if not (own / "index").exists():
        changes.begin_set_up(folder)
        _link_keys(folder, own)
        git(folder, "read-tree", "--reset", "-u", "HEAD", core_sparseCheckout="false")


def is_orphaned(folder: str) -> bool:
    """Return whether the worktree's repository has forgotten it, as when the project was cloned again."""
    return os.path.exists(f"{folder}/.git") and not succeeds(folder, "rev-parse", "--git-dir")


def adopt(home: Home, repository: str, folder: str, branch: str) -> None:
    """Make an orphaned folder a worktree again. What it holds beyond the branch becomes uncommitted work."""
    with locked(home, "worktrees.lock"), tempfile.TemporaryDirectory(dir=os.path.dirname(folder)) as scratch:
        empty = f"{scratch}/{os.path.basename(folder)}"
        _register(repository, empty, branch)
        _link_keys(empty, Path(git(empty, "rev-parse", "--absolute-git-dir")))
        git(empty, "read-tree", "HEAD", core_sparseCheckout="false")
        os.replace(f"{empty}/.git", f"{folder}/.git")
        git(repository, "worktree", "repair", folder)


def remove_worktree(home: Home, repository: str, folder: str) -> bool:
    """Remove a worktree unless it is locked or holds work that is not committed. Return whether it is gone."""
    try:
        submodules.empty(folder)
        if submodules.filled(folder) or changes.has_uncommitted_work(folder):
            return False
    except JarvisError:
        return False
    with locked(home, "worktrees.lock"):
        return succeeds(repository, "worktree", "remove", "--force", folder)


def remove_dependencies(folder: str, build_caches: tuple[str, ...]) -> None:
    """Delete what the next set-up would make again, which is most of a workspace's size."""
    entries = (entry.rstrip("/") for entry in paths(folder, "ls-files", "--others", "--directory"))
    for entry in entries:
        if tool_made_part(entry) == entry or entry in build_caches:
            remove_tree(Path(folder, entry))
    changes.note_installed(folder, None)


def _register(repository: str, folder: str, branch: str) -> None:
    how = ("--quiet", "--force", "--force", "--no-checkout")
    git(repository, "worktree", "add", *how, folder, branch, core_sparseCheckout="false")


def _link_keys(folder: str, own: Path) -> None:
    """git-crypt looks for its keys in the worktree's own git folder."""
    keys = Path(common_folder(folder), "git-crypt")
    if keys.is_dir() and not (own / "git-crypt").exists():
        (own / "git-crypt").symlink_to(keys)
