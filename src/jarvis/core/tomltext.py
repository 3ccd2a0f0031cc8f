"""Changing values in a TOML text, and keeping its comments and layout."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from jarvis.core.errors import InvalidError

_BOM = "\ufeff"


class TomlText:
    """A TOML text to edit. A value is named by the keys that lead to it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._data = _parse(text).unwrap()

    def get(self, *path: str) -> Any:
        """Return the value at `path`, or None if there is none."""
        value: Any = self._data
        for key in path:
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value

    def put(self, *path: str, value: Any) -> None:
        """Set the value, making the tables that lead to it. None removes it, and the tables that this empties."""
        if self.get(*path) == value:
            return
        for depth in range(1, len(path)):
            if not isinstance(self.get(*path[:depth]), dict | None):
                raise InvalidError(f"{'.'.join(path[:depth])} must be a table")
        newline = "\n"
        if "\r\n" in self.text and "\n" not in self.text.replace("\r\n", ""):
            newline = "\r\n"
        _put(self._data, path, value, inline=False)
        for inline in (False, True):  # among dotted keys, a new table header would capture the keys below it
            document = _parse(self.text.replace(newline, "\n"))
            _put(document, path, value, inline=inline)
            text = document.as_string().replace("\n", newline)
            if _parse(text).unwrap() == self._data:
                if self.text.startswith(_BOM):
                    text = _BOM + text
                self.text = text
                return
        raise InvalidError(f"{'.'.join(path)} cannot be changed without disturbing other settings")


def _parse(text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text.removeprefix(_BOM))
    except TOMLKitError as error:
        raise InvalidError(str(error)) from error


def _put(table: Any, path: tuple[str, ...], value: Any, *, inline: bool) -> None:
    key = path[0]
    if len(path) > 1 and key in table:
        _put(table[key], path[1:], value, inline=inline)
        if not table[key]:
            del table[key]
    elif value is None:
        del table[key]
    else:
        for inner in reversed(path[1:]):
            value = {inner: value}
        if inline or isinstance(table, InlineTable):
            value = _inline(value)
        table[key] = value


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table
