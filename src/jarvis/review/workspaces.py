"""Actions that start a session in a workspace of its own, list those workspaces and archive them."""

import asyncio
import contextlib
import itertools
import os
import re
import time
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.git import branch_of, name_of, repository_of
from jarvis.core.projects import ORIGIN
from jarvis.fleet.tickets.survey import Survey, survey
from jarvis.harness.launch import Launch
from jarvis.harness.windows import Variables
from jarvis.review import checkouts
from jarvis.review.commits import commit_snapshot
from jarvis.review.model import WorkspacesChanged
from jarvis.review.recorder import Recorder
from jarvis.review.snapshots import require_at_rest
from jarvis.review.subjects import NamedWorkspace, Subjects
from jarvis.sessions.state import digest
from jarvis.sessions.steering import Start, Steering
from jarvis.workspace.changes import has_uncommitted_work
from jarvis.workspace.git import commit_of, is_branch, succeeds
from jarvis.workspace.project import PORTS_EACH

WorkspaceState = Literal["preparing", "open", "uncommitted", "unmerged", "clean", "missing", "archived"]

_NAME = re.compile(r"[^\W_][\w-]{0,59}")
_PORTS_OF_THE_FLEET = 2000


class StartInWorkspace(Start, frozen=True, kw_only=True):
    name: Annotated[str, Meta(description="It names the workspace, its branch and its session.")]


class OneWorkspace(Params, frozen=True):
    name: str


class WorkspaceRow(Struct, frozen=True):
    """A workspace as it is now. It is `open` while it has a session, and `clean` if its target has all of its work."""

    workspace: NamedWorkspace
    project: str
    state: WorkspaceState
    session: str | None
    bytes: int | None


class Workspaces(Feature):
    def __init__(self, context: Context, subjects: Subjects, recorder: Recorder, steering: Steering) -> None:
        super().__init__(context)
        self._subjects = subjects
        self._records = subjects.workspaces
        self._recorder = recorder
        self._steering = steering
        self._busy: set[str] = set()

    @action("workspaces.start", "control")
    async def start(self, params: StartInWorkspace) -> Launch:
        """Start a session in a workspace of this name. A new one branches off what is checked out in `cwd`."""
        if not _NAME.fullmatch(params.name):
            raise InvalidError("A workspace's name is up to 60 letters, digits, hyphens and underscores.")
        self._steering.command_for(params)  # a mistake there must not cost an install
        cwd = os.path.realpath(os.path.expanduser(params.cwd))
        if not os.path.isdir(cwd):
            raise InvalidError(f"{params.cwd!r} is not a folder.")
        repository = repository_of(cwd)
        target = None
        if repository != cwd and not cwd.startswith(f"{repository}/"):  # another worktree of the project
            target = branch_of(cwd)
        with self._claimed(params.name):
            found = await asyncio.to_thread(survey, self.context.home, repository, target)
            named = await self._named(params.name, found)
            if self._subjects.sessions_in(named.folder):
                raise InvalidError(f"A session is open in {named.name} already. See `jarvis jump {named.name}`.")
            warning = ""
            if await asyncio.to_thread(checkouts.needs_preparing, named):
                warning = await self._prepare(named, found)
            await self._recorder.snapshot(self._subjects.find(named.name))
            variables: Variables = {"PORT": str(named.port)}
            variables["JARVIS_PORTS"] = f"{named.port}-{named.port + PORTS_EACH - 1}"
            opened = await self._steering.open(replace(params, cwd=named.folder), variables)
        return replace(opened, message=f"{warning}{opened.message}".strip())

    @action("workspaces.list", "read")
    async def workspaces(self, params: Params) -> list[WorkspaceRow]:
        """The workspaces of your sessions, oldest first, each with its state and size."""
        return list(await asyncio.gather(*map(self._row, list(self._records.values()))))

    @action("workspaces.archive", "control")
    async def archive(self, params: OneWorkspace) -> str:
        """Free a workspace's disk. Uncommitted work is committed first, and a branch that is not merged is kept."""
        named = self._records.get(params.name)
        if not named:
            raise NotFoundError(f"There is no workspace called {params.name!r}. See `jarvis workspace list`.")
        if self._subjects.sessions_in(named.folder):
            raise InvalidError(f"A session is open in {named.name}. End it first.")
        with self._claimed(named.name):
            if os.path.exists(named.folder):
                await self._commit_work(named)
            kept = await asyncio.to_thread(checkouts.remove_checkout, self.context.home, named)
            if await asyncio.to_thread(checkouts.is_merged, named):
                await asyncio.to_thread(succeeds, named.repository, "branch", "-D", named.branch)
                self._subjects.reviews.delete(self._subjects.find(named.name).key)
                self._records.delete(named.name)
                outcome = f"Archived {named.name}. {named.target} has all of its work."
            else:
                self._records.put(named.name, replace(named, archived=True))
                outcome = f"Archived {named.name}. Its work is on the branch {named.branch}."
        if kept:
            outcome += f" The files that git ignores are in {kept}."
        return outcome

    async def _commit_work(self, named: NamedWorkspace) -> None:
        subject = self._subjects.find(named.name)
        now = await self._recorder.snapshot(subject)
        require_at_rest(now, named.folder)
        if branch_of(named.folder) != named.branch:
            raise InvalidError(f"{named.folder} is no longer on the branch {named.branch}. It was left as it is.")
        if now.left_out:
            raise InvalidError(f"{now.left_out[0]} cannot be kept on the branch. Commit, move or delete it first.")
        hidden = await asyncio.to_thread(checkouts.hidden_edits, named.folder)
        if hidden:
            raise InvalidError(f"{hidden[0]} has changes that git was told to skip. Commit or revert them first.")
        store = self._recorder.store_of(named.repository)
        await asyncio.to_thread(commit_snapshot, store, named.folder, now.tree, f"Work in progress on {named.name}")

    async def _named(self, name: str, found: Survey) -> NamedWorkspace:
        """Return the workspace of this name, which need not exist yet."""
        repository = found.repository
        known = self._records.get(name)
        if known and known.repository != repository:
            raise InvalidError(f"{name} is a workspace of {name_of(known.repository)}. Choose another name.")
        if known:
            return replace(known, archived=False)
        if await asyncio.to_thread(is_branch, repository, name):
            raise InvalidError(f"{name_of(repository)} has a branch called {name} already. Choose another name.")
        if name.casefold() in map(str.casefold, (name_of(repository), *self._records)):
            raise InvalidError(f"{name} names the project or another workspace already. Choose another name.")
        taken = {each.port for each in self._records.values()}
        first_port = self.context.settings.current().fleet.first_port + _PORTS_OF_THE_FLEET
        named = NamedWorkspace(
            name=name,
            repository=repository,
            folder=str(self.context.home.root.resolve() / "checkouts" / digest(repository) / name),
            branch=name,
            target=found.target,
            port=next(port for port in itertools.count(first_port, PORTS_EACH) if port not in taken),
            created_at=time.time(),
        )
        self._records.put(name, named)
        return named

    async def _prepare(self, named: NamedWorkspace, found: Survey) -> str:
        """Check the workspace out and install it. Return a warning if the install failed, as the agent may mend it."""
        self._records.put(named.name, named)
        self.context.journal.put(ORIGIN, os.path.dirname(named.folder), named.repository)
        self._announce()
        settings = self.context.settings.current()
        workspace = await asyncio.to_thread(checkouts.check_out, self.context.home, settings, named, found)
        try:
            failure = await workspace.set_up_for_work()
        except JarvisError as error:
            return f"The workspace was not installed. {error}\n"
        if failure:
            return f"The workspace was not installed, because `{failure.command}` failed:\n{failure.output[-600:]}\n"
        return ""

    async def _row(self, named: NamedWorkspace) -> WorkspaceRow:
        session = next((each.id for each in self._subjects.sessions_in(named.folder)), None)
        state: WorkspaceState
        if named.name in self._busy:
            state = "preparing"
        elif session:
            state = "open"
        else:
            state = await asyncio.to_thread(_state_at_rest, named)
        size: int | None = 0
        if os.path.isdir(named.folder):
            size = await asyncio.to_thread(checkouts.size_of, named.folder)
        return WorkspaceRow(named, name_of(named.repository), state, session, size)

    @contextlib.contextmanager
    def _claimed(self, name: str) -> Iterator[None]:
        if name in self._busy:
            raise InvalidError(f"The workspace {name} is being prepared or archived.")
        self._busy.add(name)
        try:
            yield
        finally:
            self._busy.remove(name)
            self._announce()

    def _announce(self) -> None:
        self.context.journal.emit(WorkspacesChanged())
        self.context.journal.commit()


def _state_at_rest(named: NamedWorkspace) -> WorkspaceState:
    if named.archived:
        return "archived"
    if not commit_of(named.folder, "HEAD"):
        return "missing"
    if has_uncommitted_work(named.folder):
        return "uncommitted"
    if checkouts.is_merged(named):
        return "clean"
    return "unmerged"
