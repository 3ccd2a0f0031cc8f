"""Finding the session or the ticket that a name stands for, and where its changes are."""

import os
from typing import NamedTuple

from msgspec import Struct

from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.gate import current_caller
from jarvis.core.git import branch_of, repository_of, root_of
from jarvis.core.journal import Journal
from jarvis.core.reading import real_path
from jarvis.core.records import Records
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.harness.model import Session
from jarvis.review.model import Review
from jarvis.sessions.tracker import Tracker
from jarvis.workspace.git import commit_of, git


class NamedWorkspace(Struct, frozen=True, kw_only=True):
    """A workspace that the user made for a session."""

    name: str
    repository: str
    folder: str
    branch: str
    target: str
    port: int
    created_at: float
    archived: bool = False


class Subject(NamedTuple):
    """What is reviewed. A workspace's review is stored under its name, so it outlives any one of its sessions."""

    key: str
    repository: str
    folder: str
    session: Session | None = None
    ticket: Ticket | None = None
    workspace: NamedWorkspace | None = None


class Subjects:
    def __init__(self, journal: Journal, tracker: Tracker, board: Board) -> None:
        self._tracker = tracker
        self._board = board
        self.reviews = Records(journal, "review", Review)
        self.workspaces = Records(journal, "workspace", NamedWorkspace, order=lambda each: each.created_at)

    def find(self, name: str) -> Subject:
        """Return what a ticket's id, a workspace's name or a session's name stands for."""
        if name in self._board.tickets:
            return of_ticket(self._board.tickets[name])
        workspace = self.workspaces.get(name)
        if workspace:
            session = next(iter(self.sessions_in(workspace.folder)), None)
            return Subject(key_of(workspace), workspace.repository, workspace.folder, session, workspace=workspace)
        try:
            session = self._tracker.find(name).session
        except NotFoundError:
            if any(each.startswith(name) for each in self._board.tickets):
                return of_ticket(self._board.find(name))
            raise NotFoundError(
                f"No session, workspace or ticket is called {name!r}. See `jarvis sessions` and `jarvis fleet list`."
            ) from None
        return self.of_session(session)

    def for_reading(self, name: str) -> Subject:
        """Find a subject whose files the caller wants to see. A run may not, as that would get round its sandbox."""
        run = current_caller().run
        if run and run.kind != "assistant":
            raise ForbiddenError("A run cannot read a session's or a ticket's files. Use git in your own folder.")
        return self.find(name)

    def of_session(self, session: Session) -> Subject:
        """Return a session as a subject, or raise an error if it is in no repository."""
        cwd = real_path(session.cwd or "/")
        for workspace in self.workspaces.values():
            if _is_in(cwd, workspace.folder):
                return Subject(key_of(workspace), workspace.repository, workspace.folder, session, workspace=workspace)
        known = self.reviews.get(session.id)
        if known and not os.path.isdir(cwd) and not os.path.isdir(known.folder):
            return Subject(session.id, known.repository, known.folder, session)
        if not os.path.isdir(cwd):
            raise NotFoundError(f"The session's folder, {cwd}, no longer exists.")
        root = root_of(cwd)
        if root and (not known or known.repository == repository_of(root)):
            return Subject(session.id, repository_of(root), root, session)
        if known:  # its agent has stepped out of the project
            return Subject(session.id, known.repository, known.folder, session)
        raise InvalidError(f"{cwd} is not in a git repository, so there is no diff to show.")

    def review_of(self, subject: Subject) -> Review:
        return self.reviews.get(subject.key) or Review(repository=subject.repository, folder=subject.folder)

    def sessions_in(self, folder: str) -> list[Session]:
        """Return the open sessions in a checkout."""
        sessions = [state.session for state in self._tracker.live()]
        inside = set()
        for cwd in {each.cwd for each in sessions if each.cwd}:
            real = real_path(cwd)
            if _is_in(real, folder) and root_of(real) == folder:  # finding a root costs a thread
                inside.add(cwd)
        return [each for each in sessions if each.cwd in inside]

    def keys(self) -> set[str]:
        """Return the key of everything that can still be reviewed."""
        return {*self._tracker.states, *self._board.tickets, *map(key_of, self.workspaces.values())}


def of_ticket(ticket: Ticket) -> Subject:
    return Subject(ticket.id, ticket.repository, ticket.worktree, ticket=ticket)


def key_of(workspace: NamedWorkspace) -> str:
    return f"workspace {workspace.name}"


def head_of(subject: Subject) -> str | None:
    """Return the latest commit of the work. It blocks."""
    if subject.ticket:
        return subject.ticket.commit or commit_of(subject.repository, f"refs/heads/{subject.ticket.branch}")
    if os.path.exists(f"{subject.folder}/.git"):
        return commit_of(subject.folder, "HEAD")
    if subject.workspace:
        return commit_of(subject.repository, f"refs/heads/{subject.workspace.branch}")
    return None


def target_of(subject: Subject) -> str | None:
    """Return the branch that the work would merge into, or None if it is on that branch itself. It blocks."""
    if subject.ticket:
        return subject.ticket.target
    if subject.workspace:
        return subject.workspace.target
    patterns = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk")
    listed = git(subject.repository, "for-each-ref", "--format=%(symref:lstrip=3) %(refname:lstrip=2)", *patterns)
    names = [line.split()[0] for line in listed.splitlines()]
    if "origin/HEAD" in listed:  # it is listed last, and knows best
        names.reverse()
    if not names or names[0] == branch_of(subject.folder):
        return None
    return names[0]


def base_of(subject: Subject, review: Review, head: str | None, target: str | None) -> str | None:
    """Return the commit at which the work starts. On the main branch, that is where the session began. It blocks."""
    if subject.ticket and subject.ticket.base and subject.ticket.commit == head:
        return subject.ticket.base
    if not head:
        return None
    if not target and review.turns and not review.first_commit:  # the session began before the first commit
        return None
    starts = [review.first_commit or head]
    if target:
        starts = [f"refs/heads/{target}", f"refs/remotes/origin/{target}"]
    found = [commit for commit in (commit_of(subject.repository, start) for start in starts) if commit]
    try:
        return git(subject.repository, "merge-base", head, *found)
    except JarvisError:  # the target is gone, or shares no history with it
        return head


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
