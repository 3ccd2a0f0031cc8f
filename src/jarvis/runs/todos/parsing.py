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
_PRIORITY = re.compile(r"[*_`]{0,2}[\[(] ?(high|medium|med|low)(?: priority)? ?[\])](?!\()[*_`]{0,2}:?", re.IGNORECASE)
_PARAMETERS = re.compile(r"\bagent[-_ ]?param(?:eter)?s?\b", re.IGNORECASE)


class Todo(Struct):
    """The id follows the task's words and place, not its line, so it survives edits elsewhere in the file."""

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


def parse(text: str, file: str, name: str) -> list[Entry]:
    """Every task, in the order of the file. `name` stands for the file in ids."""
    entries: list[Entry] = []
    above: list[tuple[int, Entry]] = []
    heading, fence, commented = "", "", False
    fenced: list[str] = []
    head = find_front_matter(text)
    skipped = len(text[: head.end].removesuffix("\n").split("\n")) if head else 0
    opened = 0
    for number, line in enumerate(text.split("\n")[skipped:], skipped + 1):
        line = line.rstrip()
        found = _LINE.match(line)
        assert found
        indent = len(found["indent"].expandtabs(4))
        if fence:
            closes = (found["fence"] or "").startswith(fence) and not found["language"]
            fence = "" if closes else fence
            fenced += [] if closes else [line]
        elif commented or (found["prose"] or "").startswith("<!--"):
            commented = "-->" not in line
        elif found["box"] is not None and found["task"].strip():
            while above and indent < above[-1][0] + 2:
                above.pop()
            if len(above) >= DEPTH:
                raise InvalidError(f"line {number}: tasks are nested more than {DEPTH} deep.")
            parent = above[-1][1] if above else None
            place = (*parent.place, parent.todo.text) if parent else (name, heading)
            entries.append(Entry(_todo(found, file, number), place, found.span("box"), [], []))
            above.append((indent, entries[-1]))
            if parent:
                parent.todo.children.append(entries[-1].todo)
        elif found["fence"]:
            fence, fenced, opened = found["fence"], [], number
            owner = next((entry for depth, entry in reversed(above) if depth < indent), above[-1][1] if above else None)
            if owner and _PARAMETERS.search(found["language"]):
                fenced, owner.parameters_line = owner.parameters, owner.parameters_line or number + 1
            elif owner and indent > above[0][0]:
                fenced = owner.notes
        elif found["heading"]:
            heading, above = found["heading"], []
        elif found["prose"]:
            while above and indent <= above[-1][0]:
                above.pop()
            if above:
                above[-1][1].notes.append(found["prose"])
    if fence:
        raise InvalidError(f"line {opened}: this code block is never closed, and would hide the tasks after it.")
    _name(entries)
    return entries


def _todo(found: re.Match[str], file: str, line: int) -> Todo:
    text, priority = found["task"].strip(), None
    if tag := _PRIORITY.match(text) or (tag if (tag := _PRIORITY.search(text)) and "[" in tag[0] else None):
        text, priority = (
            f"{text[: tag.start()].rstrip()} {text[tag.end() :].lstrip()}".strip(),
            _PRIORITIES[tag[1].lower()],
        )
    if not text.isascii():
        text = text.encode(errors="surrogateescape").decode(errors="replace")
    return Todo("", text, bool(found["box"].strip()), priority, [], file, line)


def _name(entries: list[Entry]) -> None:
    """Twins are told apart by what else they have, and last by their order, which holds only among as many."""
    keys = [(*entry.place, entry.todo.text) for entry in entries]
    counts = Counter(keys)
    keys = [key if counts[key] == 1 else (*key, _particulars(entry)) for key, entry in zip(keys, entries, strict=True)]
    counts, seen = Counter(keys), Counter[tuple[str, ...]]()
    for key, entry in zip(keys, entries, strict=True):
        seen[key] += 1
        entry.todo.id = digest(ascii(key), f"{seen[key]} of {counts[key]}", length=10)


def _particulars(entry: Entry) -> str:
    todo = entry.todo
    return repr((todo.priority, entry.notes, entry.parameters, [child.text for child in todo.children]))
