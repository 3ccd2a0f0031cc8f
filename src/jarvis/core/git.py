"""Which repository and branch a folder is in, read from git's files: starting git for each event would be too slow."""

import contextlib
import os

from jarvis.core import reading


def project_of(cwd: str) -> str:
    """Return the name of the repository around `cwd`, or else of the folder itself."""
    return name_of(repository_of(cwd))


def checkout_of(cwd: str) -> str:
    """Return the name of the checkout around `cwd`. In a worktree, it differs from the project's."""
    return os.path.basename((root_of(cwd) or cwd).rstrip("/")) or "/"


def name_of(repository: str) -> str:
    name = os.path.basename(repository)
    return name.removesuffix(".git") or name or "/"


def repository_of(cwd: str) -> str:
    """Return the main folder of the repository around `cwd`, from any of its worktrees, or else the folder itself."""
    root = root_of(cwd)
    if not root:
        return cwd.rstrip("/") or cwd
    try:
        git = os.path.normpath(reading.bounded(root, lambda: _git_folder(root)))
    except OSError:
        return root
    worktrees = os.path.dirname(git)
    if os.path.basename(worktrees) != "worktrees" or git == f"{root}/.git":  # a main checkout, or a submodule
        return root
    common = os.path.dirname(worktrees)
    if os.path.basename(common).startswith("."):  # .git, or a bare repository that is hidden beside its worktrees
        return os.path.dirname(common)
    return common


def project_named(given: str) -> str:
    """Return the project that a user means. A folder, such as `.`, stands for its project."""
    found = repository_named(given)
    if found == given and "/" not in given:
        return given
    return name_of(found)


def repository_named(given: str) -> str:
    """Return the main folder of the repository if a user typed a folder, and otherwise the name as it was typed."""
    is_label = given.endswith(")") and " (" in given.partition("/")[0]  # as in api (clients/acme)
    if given in (".", "..") or ("/" in given and not is_label):
        return repository_of(os.path.realpath(os.path.expanduser(given)))
    return given


def root_of(cwd: str) -> str | None:
    """Return the root of the checkout around `cwd`.

    A home folder that is itself a repository, for dotfiles, is not the project of everything inside it.
    """
    try:
        return reading.bounded(cwd, lambda: _find_root(cwd))
    except OSError:
        return None


def _is_root(folder: str) -> bool:
    """Return whether a checkout begins here. Codex's sandbox leaves an empty `.git` in folders such as /tmp."""
    git = f"{folder}/.git"
    if not os.path.exists(git):
        return False
    return os.path.exists(f"{git}/HEAD") or not os.path.isdir(git) or bool(os.listdir(git))


def _find_root(cwd: str) -> str | None:
    folder = cwd.rstrip("/")
    home = os.path.expanduser("~")
    while folder.startswith("/") and (folder != home or folder == cwd):
        if _is_root(folder):
            return folder
        folder = folder.rpartition("/")[0]
    return None


def branch_of(cwd: str) -> str | None:
    """Return the branch, or the short commit id when none is checked out."""
    root = root_of(cwd)
    if not root:
        return None
    with contextlib.suppress(OSError):
        head = reading.bounded(root, lambda: _first_line(f"{_git_folder(root)}/HEAD"))
        if head == "ref: refs/heads/.invalid":  # the reftable format keeps the real one elsewhere
            return None
        if head.startswith("ref: "):
            return head.removeprefix("ref: ").removeprefix("refs/heads/")
        return head[:8]
    return None


def _git_folder(root: str) -> str:
    """Return where git keeps a checkout's state. In a worktree or a submodule, `.git` is a file that names it."""
    git = f"{root}/.git"
    if os.path.isfile(git):
        return os.path.join(root, _first_line(git).removeprefix("gitdir: "))
    return git


def _first_line(path: str) -> str:
    with reading.open_regular(path) as file:
        return file.readline(4096).decode(errors="replace").strip()
