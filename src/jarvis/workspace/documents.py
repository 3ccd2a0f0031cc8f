"""Parsing the settings files of other tools. A parser raises ValueError for a text that it cannot read."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

Table = dict[str, Any]
Parser = Callable[[str], Table]

_STRING = r'("(?:[^"\\]|\\.)*")'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def plain(text: str) -> str:
    """Remove a byte order mark, the carriage returns of Windows, and NUL, which no command can hold."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\0", "")


def read_text(path: Path) -> str:
    """Return a file's text, which is empty if it cannot be read."""
    try:
        if not path.is_file():
            return ""
        return plain(path.read_text("utf-8", errors="replace"))
    except (OSError, ValueError):
        return ""


def parse_json(text: str) -> Table:
    """Parse JSON that may have comments and trailing commas."""
    try:
        return _as_table(json.loads(text))
    except ValueError:
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text)
        text = _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", text)
    return _as_table(json.loads(text.strip() or "{}"))


def parse_toml(text: str) -> Table:
    return tomllib.loads(text)


def parse_yaml(text: str) -> Table:
    """Parse YAML, and leave every scalar a string."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return _as_table(yaml.load(text, loader) or {})
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error


def parse_ini(text: str) -> Table:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise ValueError(str(error)) from error
    return {name: dict(parser[name]) for name in parser.sections()}


def parse_assignments(text: str) -> Table:
    """Parse `name=value` lines, as in .npmrc and pyvenv.cfg."""
    values = {}
    for line in text.splitlines():
        name, equals, value = line.strip().partition("=")
        if equals and not name.startswith(("#", ";")):
            values[name.strip()] = value.strip().strip("\"'")
    return values


def leniently(parse: Parser, text: str) -> Table:
    """Parse a text, and take a broken one as empty. Its own tool will say what is wrong with it."""
    try:
        return parse(text)
    except (ValueError, RecursionError):
        return {}


def read_table(path: Path, parse: Parser) -> Table:
    return leniently(parse, read_text(path))


def value_at(document: object, *keys: str) -> object:
    """Return the value that the keys lead to, or None."""
    for key in keys:
        if not isinstance(document, dict):
            return None
        document = document.get(key)
    return document


def table_at(document: object, *keys: str) -> Table:
    value = value_at(document, *keys)
    if isinstance(value, dict):
        return value
    return {}


def list_at(document: object, *keys: str) -> list[Any]:
    """Return the list that the keys lead to. A single value counts as a list of one."""
    value = value_at(document, *keys)
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]


def text_at(document: object, *keys: str) -> str:
    value = value_at(document, *keys)
    if isinstance(value, str):
        return value
    return ""


def texts_at(document: object, *keys: str) -> list[str]:
    return [value for value in list_at(document, *keys) if isinstance(value, str)]


def _as_table(value: object) -> Table:
    if not isinstance(value, dict):
        raise ValueError("it must hold names and their values")
    return value
