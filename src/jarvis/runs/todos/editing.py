"""Adding, changing, moving and deleting one task of a list."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from jarvis.core.errors import FieldError, InvalidError
from jarvis.runs.documents import printable
from jarvis.runs.editing import Document, with_setting
from jarvis.runs.options import Fields, text, typed_tools
from jarvis.runs.todos.briefing import own_fields, shared_fields
from jarvis.runs.todos.lists import TaskList
from jarvis.runs.todos.parsing import PRIORITY_TAG, Entry, Priority, parse
from jarvis.sessions.state import digest

_INDENT = re.compile(r"[ \t\u00a0>]*")
_NUMBER = re.compile(r"\d+(?=[.)])")


class TaskForm(Struct, frozen=True, forbid_unknown_fields=True):
    """What can be edited of a task. `tools` belongs to its whole list."""

    text: str
    notes: str = ""
    done: bool = False
    priority: Priority | None = None
    check: str = ""
    agent: str = ""
    tools: str = ""

    def tidied(self) -> "TaskForm":
        """Return the form as it would be read back from a file."""
        if not self.text.strip():
            raise FieldError("A task needs some words.", "text", "required")
        lines = [line.rstrip() for line in self.notes.strip().split("\n")]
        return replace(
            self,
            text=self.text.replace("\n", " ").strip(),
            notes="\n".join(lines),
            check=self.check.strip(),
            tools=", ".join(typed_tools(self.tools)),
        )


class ListEditor:
    """One task list, open for editing. A task is named by its place among the list's entries."""

    def __init__(self, path: Path, name: str, source: str | None) -> None:
        self.document = Document(path, source)
        self._name = name
        self._parse()

    def form(self, index: int) -> TaskForm:
        entry = self.entries[index]
        own = own_fields(entry)
        return TaskForm(
            text=entry.todo.text,
            notes=printable(self._notes(entry)[1]),
            done=entry.todo.done,
            priority=entry.todo.priority,
            check=own.take(text, "check") or "",
            agent=own.take(text, "agent") or "",
            tools=", ".join(self._shared().options().tools),
        )

    def version(self, index: int) -> str:
        """Return a digest of the task with everything under it."""
        return digest(ascii(self.document.lines[slice(*self._span(index))]), length=16)

    def add(self, form: TaskForm, parent: int | None) -> int:
        """Add a task after the last of its siblings, in their style."""
        siblings = self._children_of(parent)
        at = len(self.document.lines)
        lead = "- "
        if siblings:
            last = self.entries[siblings[-1]]
            at = self._span(siblings[-1])[1]
            lead = _NUMBER.sub(lambda number: str(int(number[0]) + 1), self._lead(last))
        elif parent is not None:
            at = self._span(parent)[1]
            lead = f"{self._inner_indent(self.entries[parent])}- "
        self.document.replace(at, at, [f"{lead}[ ] ?"])
        self._parse()
        index = self._index_at(at)
        changes = {name: value for name, value in asdict(form).items() if value}
        self.change(index, changes)
        return index

    def change(self, index: int, changes: dict[str, Any]) -> None:
        """Change some fields of a task. It is an error if the list would then say something else."""
        count = len(self.entries)
        for name, value in changes.items():
            wanted = replace(self.form(index), **{name: value})
            try:
                self._put(self.entries[index], name, wanted)
                self._parse()
                is_faithful = len(self.entries) == count and self.form(index) == wanted
            except InvalidError:
                is_faithful = False
            if not is_faithful:
                message = "That would be read as a heading, a task, a priority or an unclosed code block. Reword it."
                raise FieldError(message, name, "markup")

    def move(self, index: int, step: int) -> int:
        """Swap a task with the sibling above or below it. The numbers of a numbered list stay in their places."""
        other = self.neighbour(index, step)
        if other is None:
            raise InvalidError("That task is already at the end of its section.")
        upper, lower = sorted((index, other))
        start, upper_end = self._span(upper)
        lower_start, end = self._span(lower)
        lines = self.document.lines
        upper_lead = self._lead(self.entries[upper])
        lower_lead = self._lead(self.entries[lower])
        if _NUMBER.search(upper_lead) and len(upper_lead) == len(lower_lead):
            lines[start] = lower_lead + lines[start].removeprefix(upper_lead)
            lines[lower_start] = upper_lead + lines[lower_start].removeprefix(lower_lead)
        lines[start:end] = [*lines[lower_start:end], *lines[upper_end:lower_start], *lines[start:upper_end]]
        self._parse()
        if step < 0:
            return self._index_at(start)
        return self._index_at(end - (upper_end - start))

    def neighbour(self, index: int, step: int) -> int | None:
        """Return the sibling above or below a task, under the same heading."""
        entry = self.entries[index]
        others = range(index + 1, len(self.entries))
        if step < 0:
            others = range(index - 1, -1, -1)
        for other in others:
            place = self.entries[other].place
            if place == entry.place:
                return other
            if len(place) <= len(entry.place):
                break
        return None

    def delete(self, index: int) -> None:
        start, end = self._span(index)
        self.document.replace(start, end, [])

    def _parse(self) -> None:
        self.entries = parse(self.document.text, printable(str(self.document.path)), self._name)

    def _shared(self) -> Fields:
        return shared_fields(TaskList(self.document.path, self.document.text, self.entries))

    def _index_at(self, line: int) -> int:
        for index, entry in enumerate(self.entries):
            if entry.todo.line == line + 1:
                return index
        raise InvalidError(f"{self.document.path} has a comment that is never closed, which would hide the task.")

    def _children_of(self, parent: int | None) -> list[int]:
        if parent is None:
            return [index for index, entry in enumerate(self.entries) if len(entry.place) == 2]
        lines = {child.line for child in self.entries[parent].todo.children}
        return [index for index, entry in enumerate(self.entries) if entry.todo.line in lines]

    def _span(self, index: int) -> tuple[int, int]:
        """Return the lines of a task, with its notes, parameters and subtasks."""
        first = self.entries[index]
        end = 0
        for entry in self.entries[index:]:
            if entry is not first and len(entry.place) <= len(first.place):
                break
            end = max(end, entry.todo.line, *entry.note_lines, *entry.parameter_lines)
        return first.todo.line - 1, end

    def _line(self, number: int) -> str:
        return self.document.plain(number - 1, number)[0]

    def _lead(self, entry: Entry) -> str:
        """Return the indent and bullet that stand before a task's box."""
        return self._line(entry.todo.line).partition("[")[0]

    def _inner_indent(self, entry: Entry) -> str:
        lead = self._lead(entry)
        indent = _indent_of(lead)
        return indent + " " * max(len(lead) - len(indent), 2)

    def _note_lines(self, entry: Entry) -> list[int]:
        """Return the numbers of the lines of a task's notes, with the blank lines between two of them."""
        numbers: list[int] = []
        for number in entry.note_lines:
            if numbers and not "".join(self.document.lines[numbers[-1] : number - 1]).strip():
                numbers += range(numbers[-1] + 1, number)
            numbers.append(number)
        return numbers

    def _notes(self, entry: Entry) -> tuple[str, str]:
        """Return the indent of a task's notes, and their text without it."""
        lines = [self._line(number).rstrip() for number in self._note_lines(entry)]
        if not lines:
            return self._inner_indent(entry), ""
        indent = min((_indent_of(line.partition(">")[0]) for line in lines if line), key=len)
        return indent, "\n".join(line.removeprefix(indent) for line in lines).strip()

    def _put(self, entry: Entry, name: str, form: TaskForm) -> None:
        if name == "tools":
            self.document.put_setting(("tools", "allowedtools"), typed_tools(form.tools))
        elif name == "notes":
            self._put_notes(entry, form.notes)
        elif name in ("check", "agent"):
            self._put_parameter(entry, name, getattr(form, name))
        else:
            number = entry.todo.line
            self.document.replace(number - 1, number, [_task_line(self._line(number), entry, form)])

    def _put_notes(self, entry: Entry, notes: str) -> None:
        indent, _ = self._notes(entry)
        numbers = self._note_lines(entry)
        at = entry.todo.line
        if numbers:
            at = numbers[0] - 1
        for number in reversed(numbers):
            self.document.replace(number - 1, number, [])
        if notes:
            self.document.replace(at, at, [(indent + line).rstrip() for line in notes.split("\n")])

    def _put_parameter(self, entry: Entry, name: str, value: str) -> None:
        if entry.parameter_lines:
            start = entry.parameter_lines[0] - 1
            end = entry.parameter_lines[0] + 1
            while end + 1 in entry.parameter_lines and not _is_fence(self._line(end)):
                end += 1
            opening, *lines, closing = self.document.plain(start, end)
        else:
            start = end = entry.todo.line
            while end + 1 in self._note_lines(entry):
                start = end = end + 1
            closing = f"{self._inner_indent(entry)}```"
            opening = f"{closing}agent-parameters"
            lines = []
        lines = with_setting(lines, (name,), value, _indent_of(opening))
        if lines:
            lines = [opening, *lines, closing]
        self.document.replace(start, end, lines)


def _indent_of(line: str) -> str:
    found = _INDENT.match(line)
    return found[0] if found else ""


def _is_fence(line: str) -> bool:
    return line.strip().startswith(("```", "~~~"))


def _task_line(line: str, entry: Entry, form: TaskForm) -> str:
    """Return a task's own line with the form's box, priority and words. What did not change keeps its spelling."""
    todo = entry.todo
    lead, _, rest = line.partition("[")
    box, _, words = rest.partition("]")
    if form.done != todo.done:
        box = "x" if form.done else " "
    tag = PRIORITY_TAG.search(words)
    if form.text != todo.text:
        if todo.text in words:
            before, _, after = words.rpartition(todo.text)
            words = before + form.text + after
        elif tag and todo.priority:
            words = f" {tag[0]} {form.text}"
        else:
            words = f" {form.text}"
    if form.priority != todo.priority:
        words = f" {form.text}"
        if form.priority:
            words = f" [{form.priority.upper()}]{words}"
    return f"{lead}[{box}]{words}"
