"""Actions that list, start and trust projects."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.git import root_of
from jarvis.runs import exposure
from jarvis.runs.folders import Folders, folders_of, set_folders
from jarvis.runs.model import Run
from jarvis.runs.project import InProject, find_project, set_trust, trusted_projects
from jarvis.runs.starting import FileKind, create_in_project, initialise
from jarvis.sessions.tracker import Tracker


class Project(Struct, frozen=True):
    path: str
    name: str
    trusted: bool
    initialised: bool
    folders: Folders | None = None
    """Null while its `.jarvis/folders.json` cannot be used."""


Place = Annotated[
    Annotated[str, Meta(max_length=1000)] | None, Meta(description="Inside the project. Empty is the default.")
]


class NewFolders(InProject, frozen=True):
    agents: Place = None
    todos: Place = None
    agent_logs: Place = None
    todo_logs: Place = None


class Trust(InProject, frozen=True):
    trusted: bool = True


class NewFile(InProject, frozen=True):
    kind: FileKind
    name: str


class Projects(Feature):
    def __init__(self, context: Context, tracker: Tracker, on_trust: Callable[[], None]) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._on_trust = on_trust

    @action("projects.list", "read")
    async def projects(self, params: Params) -> list[Project]:
        """Trusted projects, then the repositories that sessions are in."""
        trusted = trusted_projects(self.context.home)
        roots = (root_of(session.cwd) for session in self._tracker.own_sessions() if session.cwd)
        paths = dict.fromkeys([*trusted, *sorted(os.path.realpath(root) for root in roots if root)])
        return [_described(Path(path), trusted) for path in paths if os.path.isdir(path)]

    @action("projects.get", "read")
    async def project(self, params: InProject) -> Project:
        """The project around a folder."""
        return _described(find_project(params.project, self.context.home), trusted_projects(self.context.home))

    @action("projects.trust", "private")
    async def trust(self, params: Trust) -> Project:
        """Let what is in a project's `.jarvis` run, also on its schedules. Or stop letting it."""
        set_trust(self.context.home, find_project(params.project, self.context.home), params.trusted)
        self._on_trust()
        return await self.project(params)

    @action("projects.folders", "private")
    async def folders(self, params: NewFolders) -> Project:
        """Choose where a project keeps its agents, TODOs and logs. No file is moved."""
        changes = {name: value for name, value in asdict(params).items() if name != "project" and value is not None}
        set_folders(find_project(params.project, self.context.home), changes)
        self._on_trust()
        return await self.project(params)

    @action("projects.init", "control")
    async def init(self, params: InProject) -> list[str]:
        """Give a project a `.jarvis` folder with an example agent and task list. Returns the files that were made."""
        return list(map(str, initialise(find_project(params.project, self.context.home))))

    @action("projects.create", "control")
    async def create(self, params: NewFile) -> str:
        """Make an agent, a task list or a building block from a template. Returns its path."""
        return str(create_in_project(find_project(params.project, self.context.home), params.kind, params.name))

    def settle(self, run: Run) -> Run | None:
        """Stop trusting each project whose definitions a finished run may have written, and note that on the run."""
        home = self.context.home
        notes = []
        try:
            for writer in exposure.writers(home, [run.id]):
                for project in map(Path, trusted_projects(home)):
                    folders = writer.exposed(project)
                    if folders:
                        set_trust(home, project, False)
                        notes.append(
                            f"{project} is no longer trusted: {' and '.join(folders)} changed while the run {run.id} "
                            "could write there. Read what is there, then run `jarvis trust`."
                        )
            # A crash could leave the run's folder behind, and its orders would bar the project for good.
            exposure.orders_of(home, run.id).unlink(missing_ok=True)
        except (JarvisError, OSError) as error:
            self.context.journal.report(f"Cannot tell what the run {run.id} may have written. {error}")
        if not notes:
            return None
        for note in notes:
            self.context.journal.report(note)
        return replace(run, result="\n\n".join((*notes, run.result)).strip())


def _described(path: Path, trusted: list[str]) -> Project:
    folders = None
    with contextlib.suppress(InvalidError):
        folders = folders_of(path)
    return Project(str(path), path.name, str(path) in trusted, (path / ".jarvis").is_dir(), folders)
