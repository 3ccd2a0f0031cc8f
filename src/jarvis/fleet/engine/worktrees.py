"""A ticket's worktree. Each function can be cut off at any point and run again. They block."""

import os
import re
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.github import fetch_target
from jarvis.fleet.jobs import Attempted
from jarvis.fleet.model import Ticket
from jarvis.workspace import submodules
from jarvis.workspace.git import changed_files, commit_of, contains, git, identity, paths, succeeds

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def add_worktree(home: Home, repository: str, folder: str, *how: str) -> None:
    """Git trips over a worktree that another git is still making, so they take turns."""
    with locked(home, "worktrees.lock"):
        if not os.path.exists(f"{folder}/.git"):
            git(repository, "worktree", "add", "--quiet", "--force", "--force", folder, *how)


def ensure(home: Home, ticket: Ticket) -> str:
    """Make the branch and the worktree if they are missing. Returns the target's commit."""
    repository, tree = ticket.repository, ticket.worktree
    if ticket.rules.merge != "local":
        with locked(home, "worktrees.lock"):
            fetch_target(ticket)
    if not (base := commit_of(repository, ticket.base_ref)):
        raise JarvisError(f"{repository} has no branch {ticket.target}.")
    if not commit_of(repository, f"refs/heads/{ticket.branch}"):
        git(repository, "update-ref", f"refs/heads/{ticket.branch}", ticket.start or base, "")
    add_worktree(home, repository, tree, ticket.branch)
    return base


def prepare(home: Home, ticket: Ticket) -> list[str]:
    """Bring the target in, and return the files that then conflict."""
    base, tree = ensure(home, ticket), ticket.worktree
    if ticket.start and ticket.jobs == 1:
        return []
    if not commit_of(tree, "MERGE_HEAD") and not contains(tree, "HEAD", base):
        commit(ticket, [])
        submodules.empty(tree)  # the target may have moved one on, or removed it
        fresh = contains(tree, base, "HEAD")
        try:
            git(
                tree,
                "merge",
                "--quiet",
                *(["--ff-only"] if fresh else ["--no-commit", "--no-ff"]),
                base,
                **identity(tree),
            )
        except JarvisError:
            if not commit_of(tree, "MERGE_HEAD"):
                raise
    submodules.fill(ticket.repository, tree)
    return paths(tree, "diff", "--name-only", "--diff-filter=U")


def commit(ticket: Ticket, conflicted: list[str]) -> Attempted:
    """Git would run a nested repository's own programs to look inside it, so none is added or looked at."""
    tree, branch = ticket.worktree, f"refs/heads/{ticket.branch}"
    if not succeeds(tree, "symbolic-ref", "--quiet", "HEAD") or git(tree, "symbolic-ref", "HEAD") != branch:
        raise JarvisError(f"{tree} is no longer on the branch {ticket.branch}. It was left as it is.")
    nested = [
        path.rstrip("/") for path in paths(tree, "ls-files", "--others", "--exclude-standard") if path.endswith("/")
    ]
    left_out = (f":(exclude,literal){path}" for path in (*nested, *submodules.pins(tree)))
    git(tree, "add", "--all", "--", ".", *left_out)
    head, merging, content = git(tree, "rev-parse", "HEAD"), commit_of(tree, "MERGE_HEAD"), git(tree, "write-tree")
    parents = [head, *([merging] if merging and not contains(tree, head, merging) else [])]
    if parents[1:] or content != git(tree, "rev-parse", "HEAD^{tree}"):
        message, links = f"{ticket.title}\n\nTicket: {ticket.id}\n", (f"-p{each}" for each in parents)
        new = git(tree, "commit-tree", content, *links, stdin=message, **identity(tree))
        git(tree, "update-ref", branch, new, head)
        head = new
    if merging:
        git(tree, "merge", "--quit")
    files = tuple(changed_files(tree, ticket.base_ref, head))
    marked = [name for name in conflicted if (file := Path(tree, name)).is_file() and _MARKER.search(file.read_bytes())]
    written = submodules.written(tree)[:10]
    complaints = {
        f"A submodule cannot be changed: {', '.join(written)}. Undo that, or empty it for a fresh copy.": written,
        f"Conflict markers are left in {', '.join(marked)}.": marked,
        f"{', '.join(nested)} is a git repository of its own, which cannot be committed.": nested,
        "No file was changed.": not files,
    }
    return Attempted(
        head,
        git(tree, "merge-base", ticket.base_ref, head),
        files,
        complaint=next((text for text, holds in complaints.items() if holds), None),
    )
