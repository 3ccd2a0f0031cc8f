"""Which repository and branch a folder is in, read from git's files: starting git for each event would be too slow."""

import contextlib
import os


def project_of(cwd: str) -> str:
    """The name of the repository around `cwd`, or else of the folder itself."""
    return os.path.basename((root_of(cwd) or cwd).rstrip("/")) or "/"


def project_named(given: str) -> str:
    """A folder that a user typed, such as `.`, stands for its project."""
    is_folder = "/" in given or given in (".", "..")
    return project_of(os.path.realpath(os.path.expanduser(given))) if is_folder else given


def root_of(cwd: str) -> str | None:
    """A home folder that is itself a repository, for dotfiles, is not the project of everything inside it."""
    folder, home = cwd.rstrip("/"), os.path.expanduser("~")
    while folder.startswith("/") and (folder != home or folder == cwd):
        if os.path.exists(f"{folder}/.git"):
            return folder
        folder = folder.rpartition("/")[0]
    return None


def branch_of(cwd: str) -> str | None:
    """The branch, or the short commit id when none is checked out."""
    if not (root := root_of(cwd)):
        return None
    with contextlib.suppress(OSError):
        git = f"{root}/.git"
        if os.path.isfile(git):  # a worktree or a submodule
            git = os.path.join(root, _first_line(git).removeprefix("gitdir: "))
        head = _first_line(f"{git}/HEAD")
        if head == "ref: refs/heads/.invalid":  # the reftable format keeps the real one elsewhere
            return None
        return head.removeprefix("ref: ").removeprefix("refs/heads/") if head.startswith("ref: ") else head[:8]
    return None


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()
