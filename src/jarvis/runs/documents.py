"""Reading the Markdown and YAML that people write for agents, TODOs and primitives."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from jarvis.core.errors import InvalidError
from jarvis.core.jsonfile import mended
from jarvis.runs.front_matter import find_front_matter
from jarvis.runs.project import Broken

T = TypeVar("T")

FILE_BYTES = 8 << 20
_FILES = 2000
_YAML_CHARACTERS, _YAML_DEPTH = 100_000, 32
_PROSE = re.compile(r"^((?:description|name|check|schedule):[ \t]+)([^\s\"'|>#].*)$(?!\n[ \t]+\S)", re.I | re.M)


class LineError(InvalidError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(suffixes) and name[0] != "."]
        if len(found) > _FILES:
            raise InvalidError(f"{folder} holds more than {_FILES:,} files.")
    return sorted(found)


def read_each(paths: list[Path], parse: Callable[[Path], T], broken: list[Broken]) -> Iterator[T]:
    """One broken file hides no other."""
    for path in paths:
        try:
            yield parse(path)
        except (InvalidError, OSError) as error:
            broken.append(Broken(printable(str(path)), printable(f"{path}, {error}")))


def read_raw(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > FILE_BYTES:
        raise InvalidError(f"it is not a file of at most {FILE_BYTES >> 20} MiB.")
    if b"\0" in (data := path.read_bytes()):
        raise InvalidError("it is not UTF-8. Save it as UTF-8.")
    if b"\r" in data.rstrip() and b"\n" not in data.rstrip():
        raise InvalidError("its lines end in CR alone. Save it with LF or CRLF.")
    return data


def read_document(path: Path) -> str:
    data = read_raw(path)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise LineError(data.count(b"\n", 0, error.start) + 1, "it is not UTF-8. Save it as UTF-8.") from error


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the settings, and the text without them."""
    found = find_front_matter(text)
    if not found:
        return {}, text
    return parse_yaml(found.settings, found.first_line), text[: found.start].lstrip() + text[found.end :]


def parse_yaml(text: str, first_line: int) -> dict[str, Any]:
    """Every value is text, so `no` and `1.10` stay as typed. Prose may hold colons, and a schedule may start with *."""
    import yaml

    if len(text) > _YAML_CHARACTERS:
        raise LineError(first_line, f"the settings are longer than {_YAML_CHARACTERS:,} characters.")
    text = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
    text = _PROSE.sub(lambda found: f"{found[1]}'{found[2].rstrip().replace(chr(39), chr(39) * 2)}'", text)
    try:
        depth = 0
        for token in yaml.scan(text, yaml.BaseLoader):
            line = first_line + (token.start_mark.line if token.start_mark else 0)
            if isinstance(token, yaml.AliasToken):  # a few of them can stand for gigabytes
                raise LineError(line, "put a value that starts with * in quotes.")
            depth += isinstance(token, yaml.FlowSequenceStartToken | yaml.FlowMappingStartToken)
            depth -= isinstance(token, yaml.FlowSequenceEndToken | yaml.FlowMappingEndToken)
            if depth > _YAML_DEPTH:  # the scanner slows with the square of it
                raise LineError(line, f"brackets are nested more than {_YAML_DEPTH} deep.")
        value = mended(yaml.load(text, yaml.BaseLoader)) or {}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise LineError(first_line + (mark.line if mark else 0), f"{getattr(error, 'problem', error)}.") from error
    if not isinstance(value, dict):
        raise LineError(first_line, "expected lines of `name: value`.")
    return value


def line_of_key(text: str, key: str) -> int:
    found = re.search(rf"""(?m)(?:^[ \t-]*|["']){re.escape(key)}["']?\s*:""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def fill(template: str, values: dict[str, str]) -> str:
    """In one pass, so that a value stays text. An unknown {{name}} is left as it is."""
    return re.sub(r"\{\{\s*([\w-]+)\s*\}\}", lambda found: values.get(found[1], found[0]), template)


def printable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")
