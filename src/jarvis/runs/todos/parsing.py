"""Reading one task list. It goes line by line, since a tick needs each box's exact byte, and lists can be long."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from jarvis.core.errors import InvalidError
from jarvis.runs.front_matter import find_front_matter
from jarvis.sessions.state import digest

Priority = Literal["high", "medium", "low"]

DEPTH = 32
_PRIORITIES: dict[str, Priority] = {"high": "high", "medium": "medium", "med": "medium", "low": "low"}
_LINE = re.compile(
    r"\ufeff?(?P<indent>[ \t\u00a0>]*)(?:"
    r"(?P<bullet>[-*+•–—]|\d{1,9}[.)])?[ \t\u00a0]*\[(?P<box>[ \t\u00a0xXхХ✓✔]{0,3})\]"
    r"(?!\(|\[(?!(?i:high|medium|med|low)\]))(?P<task>.*)"
    r"|(?P<fence>`{3,}(?!.*`)|~{3,})[ \t]*(?P<language>.*)"
    r"|(?P<heading>#{1,6}[ \t].*)"
    r"|(?P<prose>.*))"
)
PRIORITY_TAG = re.compile(
    r"[*_`]{0,2}[\[(] ?(high|medium|med|low)(?: priority)? ?[\])](?!\()[*_`]{0,2}:?", re.IGNORECASE
)
_PARAMETERS = re.compile(r"\bagent[-_ ]?param(?:eter)?s?\b", re.IGNORECASE)


class Todo(Struct):
    """A task. Its id follows its words and place, not its line, so it survives edits elsewhere in the file."""

    id: str
    text: str
    done: bool
    priority: Priority | None
    children: list["Todo"]
    file: str
    line: int


class Entry(Struct):
    """A task, and all that running and ticking it needs."""

    todo: Todo
    place: tuple[str, ...]
    """The file, the heading and the tasks above it."""
    box: tuple[int, int]
    """The columns between its brackets."""
    notes: list[str]
    parameters: list[str]
    parameters_line: int = 0
    note_lines: list[int] = []
    parameter_lines: list[int] = []
    """The numbers of the lines that hold its notes and its parameters, with the fences of their code blocks."""


def parse(text: str, file: str, name: str) -> list[Entry]:
    """Return every task, in the order of the file. `name` stands for the file in ids."""
    skipped = 0
    head = find_front_matter(text)
    if head:
        skipped = len(text[: head.end].removesuffix("\n").split("\n"))
    parser = _Parser(file, name)
    for number, line in enumerate(text.split("\n")[skipped:], skipped + 1):
        parser.read(line.rstrip(), number)
    entries = parser.finish()
    _give_ids(entries)
    return entries


class _Parser:
    def __init__(self, file: str, name: str) -> None:
        self._file = file
        self._name = name
        self._entries: list[Entry] = []
        self._above: list[tuple[int, Entry]] = []  # the tasks that a line may belong to, each with its indent
        self._heading = ""
        self._in_comment = False
        self._fence = ""
        self._fence_line = 0
        self._fenced: list[str] = []  # where the lines of the open code block go
        self._fenced_numbers: list[int] = []

    def read(self, line: str, number: int) -> None:
        found = _LINE.match(line)
        assert found
        indent = len(found["indent"].expandtabs(4))
        if self._fence:
            self._fenced_numbers.append(number)
            if (found["fence"] or "").startswith(self._fence) and not found["language"]:
                self._fence = ""
            else:
                self._fenced.append(line)
        elif self._in_comment or (found["prose"] or "").startswith("<!--"):
            self._in_comment = "-->" not in line
        elif found["box"] is not None and found["task"].strip():
            self._add_task(found, indent, number)
        elif found["fence"]:
            self._open_fence(found, indent, number)
        elif found["heading"]:
            self._heading = found["heading"]
            self._above = []
        elif found["prose"]:
            self._add_note(found["prose"], indent, number)

    def finish(self) -> list[Entry]:
        if self._fence:
            raise InvalidError(
                f"line {self._fence_line}: this code block is never closed, and would hide the tasks after it."
            )
        return self._entries

    def _add_task(self, found: re.Match[str], indent: int, number: int) -> None:
        while self._above and indent < self._above[-1][0] + 2:
            self._above.pop()
        if len(self._above) >= DEPTH:
            raise InvalidError(f"line {number}: tasks are nested more than {DEPTH} deep.")
        todo = _todo(found, self._file, number)
        place: tuple[str, ...] = (self._name, self._heading)
        if self._above:
            _, parent = self._above[-1]
            parent.todo.children.append(todo)
            place = (*parent.place, parent.todo.text)
        entry = Entry(todo, place, found.span("box"), [], [])
        self._entries.append(entry)
        self._above.append((indent, entry))

    def _open_fence(self, found: re.Match[str], indent: int, number: int) -> None:
        self._fence = found["fence"]
        self._fence_line = number
        self._fenced = []
        self._fenced_numbers = []
        if not self._above:
            return
        owner = next((entry for depth, entry in reversed(self._above) if depth < indent), self._above[-1][1])
        if _PARAMETERS.search(found["language"]):
            self._fenced = owner.parameters
            self._fenced_numbers = owner.parameter_lines
            owner.parameters_line = owner.parameters_line or number + 1
        elif indent > self._above[0][0]:
            self._fenced = owner.notes
            self._fenced_numbers = owner.note_lines
        self._fenced_numbers.append(number)

    def _add_note(self, note: str, indent: int, number: int) -> None:
        while self._above and indent <= self._above[-1][0]:
            self._above.pop()
        if self._above:
            self._above[-1][1].notes.append(note)
            self._above[-1][1].note_lines.append(number)


def _todo(found: re.Match[str], file: str, line: int) -> Todo:
    text = found["task"].strip()
    priority = None
    tag = PRIORITY_TAG.search(text)
    if tag and (tag.start() == 0 or "[" in tag[0]):  # further on, "(low)" is more likely to be prose
        text = f"{text[: tag.start()].rstrip()} {text[tag.end() :].lstrip()}".strip()
        priority = _PRIORITIES[tag[1].lower()]
    if not text.isascii():
        text = text.encode(errors="surrogateescape").decode(errors="replace")
    return Todo("", text, bool(found["box"].strip()), priority, [], file, line)


def _give_ids(entries: list[Entry]) -> None:
    """Give each task its id. Tasks with the same words are told apart by what else they have, and last by order."""
    keys = [(*entry.place, entry.todo.text) for entry in entries]
    counts = Counter(keys)
    for index, entry in enumerate(entries):
        if counts[keys[index]] > 1:
            keys[index] += (_particulars(entry),)
    counts = Counter(keys)
    seen: Counter[tuple[str, ...]] = Counter()
    for key, entry in zip(keys, entries, strict=True):
        seen[key] += 1
        entry.todo.id = digest(ascii(key), f"{seen[key]} of {counts[key]}", length=10)


def _particulars(entry: Entry) -> str:
    todo = entry.todo
    return repr((todo.priority, entry.notes, entry.parameters, [child.text for child in todo.children]))
