"""Moving the target branch in the user's own repository, without disturbing their work. These functions block."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.tickets.branches import delete_branch
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import commit_of, git, paths
from jarvis.workspace.worktrees import remove_worktree

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "BISECT_START")


class Checkout(NamedTuple):
    """Where the target is checked out, if anywhere."""

    folder: str | None = None
    busy: bool = False
    uncommitted: frozenset[str] = frozenset()
    """Changed, staged, untracked and ignored. An ignored folder is one entry, which ends in a slash."""

    def obstacle(self, ticket: Ticket) -> str | None:
        """Return what the user must do before the ticket can merge here, if anything."""
        if self.busy:
            return f"A merge, rebase or bisection of yours is under way in {self.folder}. Finish it to go on."
        touched = [file for file in ticket.files if self._is_in_the_way(file)]
        if not touched:
            return None
        return f"It changes {', '.join(touched[:5])}, where you have uncommitted work. Commit or stash that to go on."

    def _is_in_the_way(self, file: str) -> bool:
        folders = [str(folder) for folder in PurePosixPath(file).parents]
        path = f"{self.folder}/{file}"
        if not self.uncommitted.isdisjoint((file, *folders)):
            return True
        is_in_ignored_folder = any(f"{folder}/" in self.uncommitted for folder in folders)
        if is_in_ignored_folder and os.path.lexists(path):
            return True
        return os.path.isdir(path) and any(entry.startswith(f"{file}/") for entry in self.uncommitted)


def checkout_of(home: Home, ticket: Ticket) -> Checkout:
    """Find where the user has the ticket's target checked out, and what they are doing there."""
    with locked(home, "worktrees.lock"):
        worktrees = git(ticket.repository, "worktree", "list", "--porcelain").split("\n\n")
    own_git_folder = git(ticket.repository, "rev-parse", "--absolute-git-dir")
    for worktree in worktrees:
        first_line, *facts = worktree.split("\n")
        folder = first_line.removeprefix("worktree ")
        if folder == own_git_folder:  # git lists a --separate-git-dir in place of its checkout
            folder = ticket.repository
        is_on_target = f"branch {ticket.base_ref}" in facts
        if not is_on_target and "detached" not in facts:
            continue
        if not os.path.isdir(folder) or folder.startswith(f"{home.root.resolve()}/"):
            continue

        state = git(folder, "rev-parse", "--absolute-git-dir")
        busy = any(os.path.exists(f"{state}/{name}") for name in _UNDER_WAY)
        if is_on_target:
            options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching")
            entries = paths(folder, "status", *options)
            return Checkout(folder, busy, frozenset(entry[3:] for entry in entries))
        if busy and (folder == ticket.repository or _will_return_to(state, ticket)):
            return Checkout(folder, busy)
    return Checkout()


def _will_return_to(state: str, ticket: Ticket) -> bool:
    """Return whether a rebase or a bisection, during which no branch is checked out, began on the target."""
    notes = (Path(state, name) for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"))
    return any((read_text(note) or "").strip() in (ticket.base_ref, ticket.target) for note in notes)


def advance(home: Home, ticket: Ticket, base: str, commit: str) -> None:
    """Move the target forward from `base` to `commit`.

    Git itself refuses to overwrite a change, or to move a branch that is being rebased.
    """
    checkout = checkout_of(home, ticket)
    if checkout.busy or commit_of(ticket.repository, ticket.base_ref) != base:
        raise JarvisError(checkout.obstacle(ticket) or f"{ticket.target} moved while it was being checked.")
    if checkout.folder:
        git(checkout.folder, "merge", "--quiet", "--ff-only", "--no-squash", "--no-overwrite-ignore", commit)
    else:
        with locked(home, "worktrees.lock"):
            git(ticket.repository, "fetch", "--quiet", "--no-write-fetch-head", ".", f"{commit}:{ticket.base_ref}")


def tidy(home: Home, ticket: Ticket) -> str | None:
    """Remove a merged ticket's worktree and branch. If either holds more than what was merged, say why they stay."""
    kept = f"Its worktree, {ticket.worktree}, was kept:"
    if os.path.isdir(ticket.worktree):
        tips = {commit_of(ticket.repository, f"refs/heads/{ticket.branch}"), commit_of(ticket.worktree, "HEAD")}
        if tips != {ticket.commit}:
            return f"{kept} it is no longer at the commit that was merged."
        files = [name for name in ticket.left_out if not name.endswith("/")]
        if files:
            return f"{kept} {', '.join(files[:5])} did not land. It goes after a week."
        if not remove_worktree(home, ticket.repository, ticket.worktree):
            return f"{kept} it is locked, or has changes that are not committed."
    delete_branch(ticket)
    return None
