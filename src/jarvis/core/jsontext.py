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
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int
    value: int
    end: int


class JsonText:
    """A value is named by the keys and indexes that lead to it. New values copy the layout around them."""

    def __init__(self, text: str) -> None:
        self.text = text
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
        """None if there is no such value."""
        value = self._data
        for key in path:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def expect(self, shape: type[T], *path: Key) -> T:
        """The object or list at `path`, empty if it is missing. Any other value is an error that names its place."""
        if isinstance(value := self.get(*path), shape):
            return value
        if member := self._find(path):
            name = ".".join(map(str, path)) or "the whole file"
            raise self._error(member.value, f"{name} must be {'a list' if shape is list else 'an object'}")
        return shape()

    def put(self, *path: Key, value: Any) -> None:
        """Replace the value, or add it after its siblings. Missing parents are made."""
        if member := self._find(path):
            if self.get(*path) != value:
                indent = self._indent_at(member.start) if "\n" in self.text[member.value : member.end] else None
                self._splice(member.value, member.end, self._render(value, indent))
        elif parent := self._find(path[:-1]):
            self._append(parent, path[-1], value)
        else:
            self.put(*path[:-1], value=[value] if isinstance(path[-1], int) else {path[-1]: value})

    def remove(self, *path: Key) -> None:
        if not (member := self._find(path)) or not (parent := self._find(path[:-1])):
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
        label = "" if isinstance(key, int) else json.dumps(key, ensure_ascii=False) + self._separators()[1]
        if members := self._members(parent):
            last = members[-1]
            gap = self.text[len(self.text[: last.start].rstrip(_SPACE)) : last.start]
            indent = self._indent_at(last.start) if "\n" in gap else None
            lead = self._separators()[0] if indent is None else "," + self._newline() + indent
            self._splice(last.end, last.end, lead + label + self._render(value, indent))
        else:
            indent = self._indent_at(parent.start) if "\n" in self.text.strip() or not self._data else None
            whole = [value] if isinstance(key, int) else {key: value}
            self._splice(parent.value, parent.end, self._render(whole, indent))

    def _render(self, value: Any, indent: str | None) -> str:
        """On one line if `indent` is None."""
        comma, colon = self._separators()
        if indent is None:
            return json.dumps(value, ensure_ascii=False, separators=(comma, colon))
        step = found[1] if (found := re.search(r"\n([ \t]+)\S", self.text)) else "  "
        lines = json.dumps(value, ensure_ascii=False, indent=step, separators=(",", colon))
        return lines.replace("\n", self._newline() + indent)

    def _separators(self) -> tuple[str, str]:
        return (",", ":") if '":' in self.text and '": ' not in self.text else (", ", ": ")

    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _indent_at(self, position: int) -> str:
        start = self.text.rfind("\n", 0, position) + 1
        return self.text[start : self._skip(start, _INDENT)]

    def _find(self, path: tuple[Key, ...]) -> _Member | None:
        start = self._skip(0)
        member: _Member | None = _Member("", start, start, len(self.text.rstrip(_SPACE)))
        for key in path:  # of a repeated key, the last one counts
            member = member and {child.key: child for child in self._members(member)}.get(key)
        return member

    def _members(self, parent: _Member) -> list[_Member]:
        members: list[_Member] = []
        opening, position = self.text[parent.value], parent.value + 1
        while opening in "[{" and (start := self._skip(position)) < parent.end - 1:
            key, position = _DECODER.raw_decode(self.text, start) if opening == "{" else (len(members), start)
            value = self._skip(position)
            position = _DECODER.raw_decode(self.text, value)[1]
            members.append(_Member(key, start, value, position))
        return members

    def _skip(self, position: int, pattern: re.Pattern[str] = _BETWEEN) -> int:
        return found.end() if (found := pattern.match(self.text, position)) else position

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._data = json.loads(self.text.removeprefix("\ufeff"))

    def _error(self, position: int, message: str) -> InvalidError:
        place = json.JSONDecodeError(message, self.text, position)
        return InvalidError(f"line {place.lineno}, column {place.colno}: {message}")
