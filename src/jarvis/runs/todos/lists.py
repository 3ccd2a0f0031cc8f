"""A project's task lists: finding a task, and ticking its box."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jarvis.core.errors import InvalidError
from jarvis.core.files import write_text
from jarvis.core.prefixes import by_prefix
from jarvis.runs.documents import files_in, printable, read_each, read_raw
from jarvis.runs.folders import folders_of
from jarvis.runs.project import Broken
from jarvis.runs.todos.parsing import Entry, Todo, parse

_ORDER = {"high": 0, "medium": 1, None: 2, "low": 3}


class TaskList(NamedTuple):
    path: Path
    text: str
    entries: list[Entry]


class Lists:
    def __init__(self, project: Path, file: Path | None = None) -> None:
        """Read the project's task lists, or only `file` if one is given."""
        if file:
            self._folder = file.parent
            paths = [file]
        else:
            self._folder = project / folders_of(project).todos
            paths = files_in(self._folder, ".md", ".markdown")
        self.broken: list[Broken] = []
        self.files = list(read_each(paths, self._read, self.broken))

    def roots(self) -> list[Todo]:
        return [entry.todo for entry, _ in self._entries() if len(entry.place) == 2]

    def open_by_priority(self) -> list[Todo]:
        """Return the open top-level tasks, most urgent first. A task's subtasks go with it."""
        return sorted((todo for todo in self.roots() if not todo.done), key=lambda todo: _ORDER[todo.priority])

    def find(self, prefix: str) -> tuple[Entry, TaskList]:
        return self._by_id.get(prefix) or by_prefix(self._by_id, prefix.lower(), "tasks", "jarvis todo list")

    def worded(self, text: str) -> list[tuple[Entry, TaskList]]:
        return [pair for pair in self._entries() if pair[0].todo.text == text]

    def tick(self, todo_id: str, text: str, was_alone: bool) -> None:
        """Tick a task's box. One that has moved is known by its words, if no other task had them or has them."""
        worded = self.worded(text)
        found = [pair for pair in worded if pair[0].todo.id == todo_id]
        if not found and was_alone:
            found = worded
        if len(found) != 1:
            reason = "it cannot be told from another with the same words" if worded else "it was reworded or removed"
            raise InvalidError(f"Its box was not ticked: {reason}.")
        entry, (path, source, _) = found[0]
        if not entry.todo.done:
            lines = source.split("\n")
            start, end = entry.box
            line = lines[entry.todo.line - 1]
            lines[entry.todo.line - 1] = f"{line[:start]}x{line[min(start + 1, end) :]}"
            write_text(path, "\n".join(lines))

    @functools.cached_property
    def _by_id(self) -> dict[str, tuple[Entry, TaskList]]:
        return {pair[0].todo.id: pair for pair in self._entries()}

    def _entries(self) -> Iterator[tuple[Entry, TaskList]]:
        return ((entry, each) for each in self.files for entry in each.entries)

    def _read(self, path: Path) -> TaskList:
        text = read_raw(path).decode(errors="surrogateescape")
        return TaskList(path, text, parse(text, printable(str(path)), str(path.relative_to(self._folder))))
