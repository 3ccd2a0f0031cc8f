"""Actions that write a project's tasks. They are the user's alone, since a trusted project runs what they write."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.actions import action
from jarvis.core.errors import NotFoundError
from jarvis.core.feature import Feature
from jarvis.runs.agents.files import read_agents
from jarvis.runs.editing import changed_elsewhere, changes_of
from jarvis.runs.project import InProject, find_project
from jarvis.runs.starting import folder_for, new_path
from jarvis.runs.todos.briefing import settings_of
from jarvis.runs.todos.editing import ListEditor, TaskForm
from jarvis.runs.todos.lists import Lists, TaskList
from jarvis.runs.todos.parsing import Todo


class OneTodo(InProject, frozen=True):
    id: str


class TodoDetails(Struct, frozen=True):
    form: TaskForm
    check: str | None
    """The check that a run must pass: the task's own, its list's or its agent's."""
    version: str
    is_first: bool
    is_last: bool


class AddTodo(InProject, frozen=True):
    task: TaskForm
    list: Annotated[str, Meta(description="The list's file in the folder of TODOs, or a name for a new one.")] = "tasks"
    parent: Annotated[str | None, Meta(description="The id of the task that it is part of.")] = None


class EditTodo(OneTodo, frozen=True):
    was: Annotated[TaskForm, Meta(description="The form as `todos.get` gave it.")]
    task: TaskForm


class MoveTodo(OneTodo, frozen=True):
    direction: Literal["up", "down"]


class DeleteTodo(OneTodo, frozen=True):
    version: Annotated[str, Meta(description="As `todos.get` gave it.")]


class TodoWriting(Feature):
    @action("todos.get", "read")
    async def get(self, params: OneTodo) -> TodoDetails:
        """A task's notes and settings."""
        return await asyncio.to_thread(_details, self._project(params), params.id)

    @action("todos.add", "private")
    async def add(self, params: AddTodo) -> Todo:
        """Add a task at the end of a list, or under another task. A list that is missing is made."""
        project = self._project(params)
        parent = None
        if params.parent:
            editor, parent = _open(project, params.parent)
        else:
            editor = _open_list(project, params.list)
        return _saved(editor, editor.add(params.task.tidied(), parent))

    @action("todos.edit", "private")
    async def edit(self, params: EditTodo) -> Todo:
        """Change the fields that differ from `was`. It fails if one of them was changed elsewhere meanwhile."""
        editor, index = _open(self._project(params), params.id)
        editor.change(index, changes_of(params.was, params.task.tidied(), editor.form(index)))
        return _saved(editor, index)

    @action("todos.move", "private")
    async def move(self, params: MoveTodo) -> Todo:
        """Swap a task with its neighbour under the same heading. Its notes and subtasks go with it."""
        editor, index = _open(self._project(params), params.id)
        return _saved(editor, editor.move(index, {"up": -1, "down": 1}[params.direction]))

    @action("todos.delete", "private")
    async def delete(self, params: DeleteTodo) -> None:
        """Delete a task with its notes and subtasks, unless they have changed since they were read."""
        editor, index = _open(self._project(params), params.id)
        if editor.version(index) != params.version:
            raise changed_elsewhere()
        editor.delete(index)
        editor.document.save()

    def _project(self, params: InProject) -> Path:
        return find_project(params.project, self.context.home)


def _open(project: Path, todo_id: str) -> tuple[ListEditor, int]:
    """Return the list that holds a task, and the task's place in it."""
    try:
        entry, source = Lists(project).find(todo_id)
    except NotFoundError as error:
        raise changed_elsewhere() from error
    index = next(index for index, each in enumerate(source.entries) if each is entry)
    return ListEditor(source.path, entry.place[0], source.text), index


def _open_list(project: Path, name: str) -> ListEditor:
    folder = folder_for(project, "todo")
    for source in Lists(project).files:
        relative = str(source.path.relative_to(folder))
        if relative in (name, f"{name}.md"):
            return ListEditor(source.path, relative, source.text)
    path = new_path(folder, name, "list")
    return ListEditor(path, path.name, None)


def _saved(editor: ListEditor, index: int) -> Todo:
    editor.document.save()
    return editor.entries[index].todo


def _details(project: Path, todo_id: str) -> TodoDetails:
    editor, index = _open(project, todo_id)
    source = TaskList(editor.document.path, editor.document.text, editor.entries)
    options, agent_name, _, _ = settings_of(editor.entries[index], source)
    if agent_name:
        for agent in read_agents(project)[0]:
            if agent_name.casefold() in (agent.name.casefold(), Path(agent.file).stem.casefold()):
                options = options.over(agent.options)
    return TodoDetails(
        form=editor.form(index),
        check=options.check,
        version=editor.version(index),
        is_first=editor.neighbour(index, -1) is None,
        is_last=editor.neighbour(index, 1) is None,
    )
