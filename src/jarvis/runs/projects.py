"""Actions that list, start and trust projects."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from jarvis.core.actions import Params, action
from jarvis.core.feature import Context, Feature
from jarvis.core.git import root_of
from jarvis.runs.project import InProject, find_project, set_trust, trusted_projects
from jarvis.runs.starting import FileKind, create_file, initialise
from jarvis.sessions.tracker import Tracker


class Project(Struct, frozen=True):
    path: str
    name: str
    trusted: bool
    initialised: bool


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

    @action("projects.init", "control")
    async def init(self, params: InProject) -> list[str]:
        """Give a project a `.jarvis` folder with an example agent and task list. Returns the files that were made."""
        return list(map(str, initialise(find_project(params.project, self.context.home))))

    @action("projects.create", "control")
    async def create(self, params: NewFile) -> str:
        """Make an agent, a task list or a primitive from a template. Returns its path."""
        return str(create_file(find_project(params.project, self.context.home) / ".jarvis", params.kind, params.name))


def _described(path: Path, trusted: list[str]) -> Project:
    return Project(str(path), path.name, str(path) in trusted, (path / ".jarvis").is_dir())
