"""Moving the target branch in the user's own repository, without disturbing what they have not committed. It blocks."""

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
        if self.busy:
            return f"A merge, rebase or bisection of yours is under way in {self.folder}. Finish it to go on."
        touched = [file for file in ticket.files if self._is_in_the_way(file)]
        if not touched:
            return None
        return f"It changes {', '.join(touched[:5])}, where you have uncommitted work. Commit or stash that to go on."

    def _is_in_the_way(self, file: str) -> bool:
        above, place = [str(each) for each in PurePosixPath(file).parents], f"{self.folder}/{file}"
        return (
            not self.uncommitted.isdisjoint((file, *above))
            or (any(f"{each}/" in self.uncommitted for each in above) and os.path.lexists(place))
            or (os.path.isdir(place) and any(each.startswith(f"{file}/") for each in self.uncommitted))
        )


def checkout_of(home: Home, ticket: Ticket) -> Checkout:
    with locked(home, "worktrees.lock"):
        listed = git(ticket.repository, "worktree", "list", "--porcelain").split("\n\n")
    own_git_folder = git(ticket.repository, "rev-parse", "--absolute-git-dir")
    for first, *facts in (entry.split("\n") for entry in listed):
        folder, on_target = first.removeprefix("worktree "), f"branch {ticket.base_ref}" in facts
        if folder == own_git_folder:  # git lists a --separate-git-dir in place of its checkout
            folder = ticket.repository
        if (
            (on_target or "detached" in facts)
            and os.path.isdir(folder)
            and not folder.startswith(f"{home.root.resolve()}/")
        ):
            state = git(folder, "rev-parse", "--absolute-git-dir")
            busy = any(os.path.exists(f"{state}/{name}") for name in _UNDER_WAY)
            if on_target:
                entries = paths(
                    folder, "status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching"
                )
                return Checkout(folder, busy, frozenset(entry[3:] for entry in entries))
            if busy and (folder == ticket.repository or _will_return_to(state, ticket)):
                return Checkout(folder, busy)
    return Checkout()


def _will_return_to(state: str, ticket: Ticket) -> bool:
    """During a rebase or a bisection no branch is checked out, but git has noted which one it was."""
    notes = (Path(state, name) for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"))
    return any((read_text(note) or "").strip() in (ticket.base_ref, ticket.target) for note in notes)


def advance(home: Home, ticket: Ticket, base: str, commit: str) -> None:
    """Only ever forward. Git itself refuses to overwrite a change, or to move a branch that is being rebased."""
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
