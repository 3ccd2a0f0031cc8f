"""Actions that write a project's agents. They are the user's alone, since a trusted project runs what they write."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from jarvis.core.actions import action
from jarvis.core.errors import FieldError, InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.files import write_text
from jarvis.runs.agents.editing import AgentForm, change, form_of, new_document
from jarvis.runs.agents.feature import OneAgent
from jarvis.runs.agents.files import ORDER_FILE, find_agent, read_agents
from jarvis.runs.editing import Document, changed_elsewhere, changes_of, read_source
from jarvis.runs.project import InProject, find_project
from jarvis.runs.starting import folder_for, new_path
from jarvis.sessions.state import digest


class AgentDetails(Struct, frozen=True):
    form: AgentForm
    version: str


class AddAgent(InProject, frozen=True):
    agent: AgentForm


class EditAgent(OneAgent, frozen=True):
    was: Annotated[AgentForm, Meta(description="The form as `agents.get` gave it.")]
    agent: AgentForm


class MoveAgent(OneAgent, frozen=True):
    direction: Literal["up", "down"]


class DeleteAgent(OneAgent, frozen=True):
    version: Annotated[str, Meta(description="As `agents.get` gave it.")]


class AgentWriting(Feature):
    def __init__(self, context: Context, on_change: Callable[[], None]) -> None:
        super().__init__(context)
        self._on_change = on_change

    @action("agents.get", "read")
    async def get(self, params: OneAgent) -> AgentDetails:
        """An agent's own prompt and settings, as its file has them."""
        document = await asyncio.to_thread(_open, self._project(params), params.name)
        return AgentDetails(form_of(document), _version(document))

    @action("agents.add", "private")
    async def add(self, params: AddAgent) -> str:
        """Make an agent. Returns the path of its file."""
        project = self._project(params)
        form = params.agent.tidied()
        _check_name_is_free(project, form.name, None)
        document = new_document(new_path(folder_for(project, "agent"), form.name, "name"), form)
        change(document, {name: value for name, value in asdict(form).items() if value})
        document.save()
        self._on_change()
        return str(document.path)

    @action("agents.edit", "private")
    async def edit(self, params: EditAgent) -> None:
        """Change the fields that differ from `was`. It fails if one of them was changed elsewhere meanwhile."""
        project = self._project(params)
        document = _open(project, params.name)
        changes = changes_of(params.was, params.agent.tidied(), form_of(document))
        if "name" in changes:
            _check_name_is_free(project, changes["name"], document.path)
        change(document, changes)
        document.save()
        self._on_change()

    @action("agents.move", "private")
    async def move(self, params: MoveAgent) -> None:
        """Swap an agent with its neighbour in the list. The order is kept in `.order`, beside the agents."""
        project = self._project(params)
        files = [agent.file for agent in read_agents(project)[0]]
        index = files.index(find_agent(project, params.name).file)
        other = index + {"up": -1, "down": 1}[params.direction]
        if not 0 <= other < len(files):
            raise InvalidError("That agent is already at the end of the list.")
        files.insert(other, files.pop(index))
        folder = folder_for(project, "agent")
        if (folder / ORDER_FILE).is_symlink():  # a stranger's repository could aim it at any file
            raise InvalidError(f"{folder / ORDER_FILE} is a symbolic link, so it was not written.")
        write_text(folder / ORDER_FILE, "".join(f"{Path(file).relative_to(folder)}\n" for file in files), 0o644)

    @action("agents.delete", "private")
    async def delete(self, params: DeleteAgent) -> None:
        """Delete an agent's file, unless it has changed since it was read. Its logs stay."""
        document = _open(self._project(params), params.name)
        if _version(document) != params.version:
            raise changed_elsewhere()
        try:
            document.path.unlink()
        except OSError as error:
            raise JarvisError(f"Cannot delete {document.path}: {error.strerror}.") from error
        self._on_change()

    def _project(self, params: InProject) -> Path:
        return find_project(params.project, self.context.home)


def _open(project: Path, name: str) -> Document:
    path = Path(find_agent(project, name).file)
    return Document(path, read_source(path))


def _version(document: Document) -> str:
    return digest(document.text, length=16)


def _check_name_is_free(project: Path, name: str, own: Path | None) -> None:
    for agent in read_agents(project)[0]:
        if agent.name.casefold() == name.casefold() and Path(agent.file) != own:
            raise FieldError(f"There is already an agent called {name}.", "name", "taken")
