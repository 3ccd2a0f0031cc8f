"""Changing part of a file that a person wrote, and leaving the rest as it was."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from jarvis.core.errors import FieldError, InvalidError
from jarvis.core.files import is_read_only, write_text
from jarvis.runs.documents import FILE_BYTES, parse_yaml, read_raw
from jarvis.runs.front_matter import find_front_matter
from jarvis.runs.options import bare

Form = TypeVar("Form", bound=Struct)
Value = str | tuple[str, ...]

_KEY = re.compile(r"""(?P<indent>[ \t]*)["']?(?P<name>\w[\w -]*)["']?[ \t]*:""")
_ITEM = re.compile(r"[ \t]*- ")
_COMMENT = re.compile(r"[ \t]+#.*$")


class Document:
    """A file as lines to edit. Each keeps its own ending, and the byte order mark is set aside."""

    def __init__(self, path: Path, text: str | None) -> None:
        """`text` is what was read from the file, or None for a file that is to be made."""
        self.path = path
        self._read = text
        text = text or ""
        self._mark = ""
        if text.startswith("\ufeff"):
            self._mark = "\ufeff"
        self._ending = "\n"
        if "\r\n" in text:
            self._ending = "\r\n"
        body = text.removeprefix("\ufeff")
        self._is_unended = bool(body) and not body.endswith("\n")
        if self._is_unended:
            body += self._ending
        self.lines = [f"{line}\n" for line in body.split("\n")[:-1]]

    @property
    def text(self) -> str:
        body = "".join(self.lines)
        if self._is_unended:
            body = body.removesuffix("\n").removesuffix("\r")
        return self._mark + body

    def plain(self, start: int, end: int) -> list[str]:
        """Return some of the lines without their endings."""
        return [line.rstrip("\r\n") for line in self.lines[start:end]]

    def replace(self, start: int, end: int, lines: Sequence[str]) -> None:
        """Put these lines in place of others. A line that was there before keeps its ending."""
        before = dict(zip(self.plain(start, end), self.lines[start:end], strict=True))
        self.lines[start:end] = [before.get(line, line + self._ending) for line in lines]

    def front_matter(self) -> tuple[int, int] | None:
        """Return the lines of the front matter, with its two `---` lines."""
        text = "".join(self.lines)
        found = find_front_matter(text)
        if not found:
            return None
        return text.count("\n", 0, found.start), text.count("\n", 0, found.end)

    def put_setting(self, names: Sequence[str], value: Value) -> None:
        """Set a key of the front matter, or remove it if the value is empty."""
        span = self.front_matter()
        if not span:
            if value:
                self.replace(0, 0, ["---", *with_setting([], names, value), "---"])
            return
        start = span[0] + 1
        end = span[1] - 1
        lines = with_setting(self.plain(start, end), names, value)
        if not any(_KEY.match(line) for line in lines):  # without a key, its comments would be read as text
            lines.append(f"{names[0]}:")
        self.replace(start, end, lines)

    def save(self) -> None:
        """Write the file, unless it has changed since it was read."""
        if len(self.text.encode(errors="surrogateescape")) > FILE_BYTES or "\0" in self.text:
            raise FieldError(f"A file must be text of at most {FILE_BYTES >> 20} MiB.", "", "unwritable")
        if is_read_only(self.path):
            raise FieldError(f"{self.path} is read-only.", "", "read_only", str(self.path))
        if read_source(self.path) != self._read:
            raise changed_elsewhere()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_text(self.path, self.text, 0o644)


def read_source(path: Path) -> str | None:
    """Return a file's exact text, or None if it is missing."""
    if not path.exists():
        return None
    return read_raw(path).decode(errors="surrogateescape")


def changed_elsewhere(field: str = "") -> FieldError:
    return FieldError("It was changed elsewhere meanwhile, so nothing was saved.", field, "changed")


def changes_of(was: Form, wanted: Form, current: Form) -> dict[str, Any]:
    """Return the fields that the user changed. One that was also changed elsewhere is an error."""
    changes = {}
    for name, value in asdict(wanted).items():
        if value in (getattr(was, name), getattr(current, name)):
            continue
        if getattr(current, name) != getattr(was, name):
            raise changed_elsewhere(name)
        changes[name] = value
    return changes


def with_setting(lines: list[str], names: Sequence[str], value: Value, indent: str = "") -> list[str]:
    """Return lines of YAML with one key set, or removed if the value is empty. The first name is for a new key."""
    keys = {index: found for index, line in enumerate(lines) if (found := _KEY.match(line))}
    if keys:
        indent = next(iter(keys.values()))["indent"]
    wanted = [bare(name) for name in names]
    places = [index for index, found in keys.items() if found["indent"] == indent and bare(found["name"]) in wanted]
    if not places:
        return [*lines, *_setting(f"{indent}{names[0]}:", value, [""])]
    lines = list(lines)
    for start in reversed(places):  # a repeated key would outvote the new value
        end = _end_of_value(lines, start, indent)
        lines[start:end] = _setting(keys[start][0], value, lines[start:end])
        value = ""
    return lines


def _end_of_value(lines: list[str], start: int, indent: str) -> int:
    end = start + 1
    for index in range(start + 1, len(lines)):
        line = lines[index].removeprefix(indent)
        if not line.strip() or line.startswith("#"):
            continue
        if not line.startswith((" ", "\t", "- ")):
            break
        end = index + 1
    return end


def _setting(key: str, value: Value, old: list[str]) -> list[str]:
    """Return the lines of a key and its value. They keep the old ones' comment, and their way of writing a list."""
    if not value:
        return []
    if isinstance(value, tuple):
        item = _ITEM.match(old[-1])
        if item:
            return [old[0], *(item[0] + _scalar("item:", each) for each in value)]
        value = ", ".join(value)
    line = f"{key} {_scalar(key, value)}"
    comment = _COMMENT.search(old[0])
    was_comment = comment and _value_in(old[0]) == _value_in(old[0][: comment.start()])
    if comment and was_comment and _value_in(line + comment[0]) == [value]:
        line += comment[0]
    return [line]


def _scalar(key: str, value: str) -> str:
    """Return a value as it is, or in quotes if it would be read as something else."""
    if "\n" not in value and _value_in(f"{key} {value}") == [value]:
        return value
    return json.dumps(value, ensure_ascii=False)


def _value_in(line: str) -> list[Any] | None:
    try:
        return list(parse_yaml(line.strip(), 1).values())
    except InvalidError:
        return None
