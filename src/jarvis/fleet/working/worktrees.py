"""A ticket's branch and worktree. Each function can be cut off at any point and run again. They block."""

import os
import re
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.merging.github import fetch_target
from jarvis.fleet.tickets.branches import base_of, move_branch, no_target
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.results import Attempted
from jarvis.workspace import changes, submodules
from jarvis.workspace.git import changed_files, commit_of, contains, git, identity, succeeds
from jarvis.workspace.merging import marked_files, merge_into
from jarvis.workspace.outputs import known_outputs
from jarvis.workspace.worktrees import add_worktree, adopt, is_orphaned

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def target_of(home: Home, ticket: Ticket) -> str:
    """Return the commit at which the ticket's target is now."""
    if not ticket.rules.merges_locally:
        with locked(home, "worktrees.lock"):
            fetch_target(ticket)
    target = commit_of(ticket.repository, ticket.base_ref)
    if not target:
        raise JarvisError(no_target(ticket))
    return target


def prepare(home: Home, ticket: Ticket) -> list[str]:
    """Make the branch and the worktree if they are missing, bring the target in, and return the files that conflict."""
    folder = ticket.worktree
    target = target_of(home, ticket)
    _ensure_branch(ticket, target)
    if is_orphaned(folder):
        adopt(home, ticket.repository, folder, ticket.branch)
    add_worktree(home, ticket.repository, folder, ticket.branch)
    work = commit(home, ticket, [])

    was_cut_off = changes.record_of(folder).is_setting_up
    conflicts: list[str] = []
    changes.begin_set_up(folder)
    try:
        if was_cut_off:
            git(folder, "reset", "--quiet", "--hard")
        if work.base != target and not ticket.is_judged_as_it_is:
            conflicts = _bring_in(ticket, work, target)
        submodules.fill(ticket.repository, folder)
    finally:
        changes.end_set_up(folder)
    return conflicts or marked_files(folder, base_of(ticket, ticket.branch), "HEAD")


def commit(home: Home, ticket: Ticket, conflicted: list[str]) -> Attempted:
    """Commit the work that is in the worktree, and say what is wrong with it."""
    folder = ticket.worktree
    branch = f"refs/heads/{ticket.branch}"
    if not succeeds(folder, "symbolic-ref", "--quiet", "HEAD") or git(folder, "symbolic-ref", "HEAD") != branch:
        raise JarvisError(f"{folder} is no longer on the branch {ticket.branch}. It was left as it is.")
    staged = changes.stage(folder, known_outputs(home, ticket.repository))
    head = git(folder, "rev-parse", "HEAD")
    merging = commit_of(folder, "MERGE_HEAD")
    parents = [head]
    if merging and not contains(folder, head, merging):
        parents.append(merging)
    if len(parents) > 1 or staged.tree != git(folder, "rev-parse", "HEAD^{tree}"):
        new = _commit_tree(ticket, staged.tree, parents)
        git(folder, "update-ref", branch, new, head)
        head = new
    if merging:
        git(folder, "merge", "--quit")

    base = base_of(ticket, head)
    files = tuple(changed_files(folder, base, head))
    marked = sorted({*marked_files(folder, base, head), *(name for name in conflicted if _has_markers(folder, name))})
    written = submodules.written(folder)[:10]
    complaint = None
    if written:
        complaint = f"A submodule cannot be changed: {', '.join(written)}. Undo that, or empty it for a fresh copy."
    elif marked:
        complaint = f"Conflict markers are left in {', '.join(marked)}."
    elif staged.nested:
        complaint = f"{', '.join(staged.nested)} is a git repository of its own, which cannot be committed."
    elif not files and staged.left_out:
        complaint = f"No file was changed but {', '.join(staged.left_out[:10])}, which the project's tools make."
    elif not files:
        complaint = "No file was changed."
    return Attempted(head, base, files, complaint=complaint, left_out=tuple(staged.left_out[:20]))


def _ensure_branch(ticket: Ticket, target: str) -> None:
    repository = ticket.repository
    if commit_of(repository, f"refs/heads/{ticket.branch}"):
        return
    if not is_orphaned(ticket.worktree):
        start = ticket.start or target
        move_branch(ticket, start, git(repository, "merge-base", start, target))
        return
    # The project was cloned again. The worktree still has the work, which is only known against its base.
    if not ticket.base or not commit_of(repository, ticket.base):
        raise JarvisError(
            f"{repository} no longer has the commit that this ticket started from. Its files are in {ticket.worktree}. "
            "Move that folder away and retry, to start the ticket afresh."
        )
    move_branch(ticket, ticket.base, ticket.base)


def _bring_in(ticket: Ticket, work: Attempted, target: str) -> list[str]:
    """Commit the ticket's change on top of the target, with its conflict markers if there are any."""
    folder = ticket.worktree
    submodules.empty(folder)  # the target may have moved one on, or removed it
    if work.commit == work.base:
        git(folder, "read-tree", "--reset", "-u", target)
        move_branch(ticket, target, target)
        return []
    git(folder, "reset", "--quiet", "--hard")
    changes.remove_made_files(folder)
    merged = merge_into(folder, base=work.base, change=work.commit, target=target, checked_out=work.commit)
    parents = [target]
    if contains(folder, target, work.base):  # or else the branch's history holds what the user has taken back
        parents.insert(0, work.commit)
    move_branch(ticket, _commit_tree(ticket, merged.tree, parents), target)
    return merged.conflicts


def _commit_tree(ticket: Ticket, tree: str, parents: list[str]) -> str:
    message = f"{ticket.title}\n\nTicket: {ticket.id}\n"
    links = (f"-p{parent}" for parent in parents)
    return git(ticket.worktree, "commit-tree", tree, *links, stdin=message, **identity(ticket.worktree))


def _has_markers(folder: str, name: str) -> bool:
    return os.path.isfile(f"{folder}/{name}") and bool(_MARKER.search(Path(folder, name).read_bytes()))
