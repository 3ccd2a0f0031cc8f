"""Changing one value in a JSON text, and leaving every other byte as it was."""

import json
import re
from typing import Any, NamedTuple, TypeVar

from jarvis.core.errors import InvalidError

T = TypeVar("T", list[Any], dict[str, Any])
Key = str | int

_SPACE = " \t\r\n"
_BETWEEN = re.compile(r"[\ufeff \t\r\n,:]*")
_INDENT = re.compile(r"[ \t]*")
_STRING_OR_NON_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|(NaN|Infinity)')
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*[\s\S]*?\*/)')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int
    value: int
    end: int


class JsonText:
    """A JSON text to edit. A value is named by the keys and indexes that lead to it. New ones copy the layout."""

    def __init__(self, text: str, *, comments: bool = False) -> None:
        self.text = text
        if comments:
            text = _STRING_OR_COMMENT.sub(_blanked, text)
        self._plain = text
        """The text with spaces for its comments, in which values are found."""
        try:
            self._data = json.loads(text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise InvalidError(f"line {error.lineno}, column {error.colno}: {error.msg}") from error
        except (ValueError, RecursionError) as error:
            raise InvalidError(str(error)) from error
        for found in _STRING_OR_NON_NUMBER.finditer(text):
            if found[1]:  # Python reads these; no agent does
                raise self._error(found.start(), f"{found[1]} is not JSON")

    def get(self, *path: Key) -> Any:
        """Return the value at `path`, or None if there is none."""
        value = self._data
        for key in path:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def expect(self, shape: type[T], *path: Key) -> T:
        """Return the object or list at `path`, empty if it is missing. Any other value is an error."""
        value = self.get(*path)
        if isinstance(value, shape):
            return value
        member = self._find(path)
        if member:
            name = ".".join(map(str, path)) or "the whole file"
            wanted = "a list" if shape is list else "an object"
            raise self._error(member.value, f"{name} must be {wanted}")
        return shape()

    def put(self, *path: Key, value: Any) -> None:
        """Replace the value, or add it after its siblings. Missing parents are made."""
        member = self._find(path)
        if member:
            if self.get(*path) != value:
                indent = None
                if "\n" in self._plain[member.value : member.end]:
                    indent = self._indent_at(member.start)
                self._splice(member.value, member.end, self._render(value, indent))
            return
        parent = self._find(path[:-1])
        if parent:
            self._append(parent, path[-1], value)
        else:
            self.put(*path[:-1], value=_holding(path[-1], value))

    def remove(self, *path: Key) -> None:
        member = self._find(path)
        parent = self._find(path[:-1])
        if not member or not parent:
            return
        members = self._members(parent)
        index = members.index(member)
        if index:
            self._splice(members[index - 1].end, member.end, "")
        elif len(members) > 1:
            self._splice(member.start, members[1].start, "")
        else:
            self._splice(parent.value + 1, parent.end - 1, "")

    def _append(self, parent: _Member, key: Key, value: Any) -> None:
        comma, colon = self._separators()
        members = self._members(parent)
        indent = None
        if not members:
            if "\n" in self._plain.strip() or not self._data:
                indent = self._indent_at(parent.start)
            self._splice(parent.value, parent.end, self._render(_holding(key, value), indent))
            return
        last = members[-1]
        gap = self._plain[len(self._plain[: last.start].rstrip(_SPACE)) : last.start]
        lead = comma
        if "\n" in gap:
            indent = self._indent_at(last.start)
            lead = "," + self._newline() + indent
        if isinstance(key, str):
            lead += json.dumps(key, ensure_ascii=False) + colon
        self._splice(last.end, last.end, lead + self._render(value, indent))

    def _render(self, value: Any, indent: str | None) -> str:
        """Return a value as JSON in this text's style, on one line if `indent` is None."""
        comma, colon = self._separators()
        if indent is None:
            return json.dumps(value, ensure_ascii=False, separators=(comma, colon))
        first_indent = re.search(r"\n([ \t]+)\S", self._plain)
        step = first_indent[1] if first_indent else "  "
        lines = json.dumps(value, ensure_ascii=False, indent=step, separators=(",", colon))
        return lines.replace("\n", self._newline() + indent)

    def _separators(self) -> tuple[str, str]:
        if '":' in self._plain and '": ' not in self._plain:
            return ",", ":"
        return ", ", ": "

    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self._plain else "\n"

    def _indent_at(self, position: int) -> str:
        start = self._plain.rfind("\n", 0, position) + 1
        return self._plain[start : self._skip(start, _INDENT)]

    def _find(self, path: tuple[Key, ...]) -> _Member | None:
        start = self._skip(0)
        member = _Member("", start, start, len(self._plain.rstrip(_SPACE)))
        for key in path:
            children = {child.key: child for child in self._members(member)}  # of a repeated key, the last one counts
            if key not in children:
                return None
            member = children[key]
        return member

    def _members(self, parent: _Member) -> list[_Member]:
        members: list[_Member] = []
        opening = self._plain[parent.value]
        position = parent.value + 1
        while opening in "[{" and (start := self._skip(position)) < parent.end - 1:
            if opening == "{":
                key, position = _DECODER.raw_decode(self._plain, start)
            else:
                key = len(members)
                position = start
            value = self._skip(position)
            position = _DECODER.raw_decode(self._plain, value)[1]
            members.append(_Member(key, start, value, position))
        return members

    def _skip(self, position: int, pattern: re.Pattern[str] = _BETWEEN) -> int:
        found = pattern.match(self._plain, position)
        return found.end() if found else position

    def _splice(self, start: int, end: int, text: str) -> None:
        """Replace a part of the text. Any comments in that part stay, before what replaces it."""
        found = _STRING_OR_COMMENT.finditer(self.text, start, end)
        kept = "".join(f" {each[1]}{self._newline()}" for each in found if each[1])
        self.text = self.text[:start] + kept + text + self.text[end:]
        self._plain = self._plain[:start] + _STRING_OR_COMMENT.sub(_blanked, kept) + text + self._plain[end:]
        self._data = json.loads(self._plain.removeprefix("\ufeff"))

    def _error(self, position: int, message: str) -> InvalidError:
        place = json.JSONDecodeError(message, self._plain, position)
        return InvalidError(f"line {place.lineno}, column {place.colno}: {message}")


def _blanked(found: re.Match[str]) -> str:
    """Return a string as it is, and spaces for a comment."""
    if found[1]:
        return re.sub(r"[^\r\n]", " ", found[1])
    return found[0]


def _holding(key: Key, value: Any) -> Any:
    """Return a new list or object with this one member."""
    if isinstance(key, int):
        return [value]
    return {key: value}
