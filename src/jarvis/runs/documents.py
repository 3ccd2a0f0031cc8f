"""Reading the Markdown and YAML that people write for agents, TODOs and primitives."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from jarvis.core import reading
from jarvis.core.errors import InvalidError
from jarvis.core.jsonfile import mended
from jarvis.runs.front_matter import find_front_matter
from jarvis.runs.project import Broken

T = TypeVar("T")

FILE_BYTES = 8 << 20
_FILES = 2000
_YAML_CHARACTERS = 100_000
_YAML_DEPTH = 32
_PROSE = re.compile(r"^((?:description|name|check|schedule):[ \t]+)([^\s\"'|>#].*)$(?!\n[ \t]+\S)", re.I | re.M)


class LineError(InvalidError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Return the files with these suffixes in and below a folder, leaving out hidden ones."""
    return reading.bounded(folder, lambda: _walk(folder, suffixes))


def _walk(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(suffixes) and name[0] != "."]
        if len(found) > _FILES:
            raise InvalidError(f"{folder} holds more than {_FILES:,} files.")
    return sorted(found)


def read_each(paths: list[Path], parse: Callable[[Path], T], broken: list[Broken]) -> Iterator[T]:
    """Parse each file, and add those that fail to `broken`, so that one broken file hides no other."""
    for path in paths:
        try:
            yield parse(path)
        except OSError as error:
            broken.append(Broken(printable(str(path)), printable(f"{path} cannot be read: {error.strerror or error}.")))
        except InvalidError as error:
            broken.append(Broken(printable(str(path)), printable(f"{path}, {error}")))


def read_raw(path: Path) -> bytes:
    """Return the bytes of a text file of ordinary size and line endings."""
    if not reading.bounded(path, lambda: path.is_file() and path.stat().st_size <= FILE_BYTES):
        raise InvalidError(f"it is not a file of at most {FILE_BYTES >> 20} MiB.")
    data = reading.read_bytes(path, FILE_BYTES)
    if b"\0" in data:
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
    """Parse a YAML mapping leniently.

    Every value is text, so `no` and `1.10` stay as typed. Prose may hold colons, and a schedule may start with *.
    """
    import yaml

    if len(text) > _YAML_CHARACTERS:
        raise LineError(first_line, f"the settings are longer than {_YAML_CHARACTERS:,} characters.")
    text = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
    text = _PROSE.sub(_quoted, text)
    try:
        depth = 0
        for token in yaml.scan(text, yaml.BaseLoader):
            line = first_line
            if token.start_mark:
                line += token.start_mark.line
            if isinstance(token, yaml.AliasToken):  # a few of them can stand for gigabytes
                raise LineError(line, "put a value that starts with * in quotes.")
            if isinstance(token, yaml.FlowSequenceStartToken | yaml.FlowMappingStartToken):
                depth += 1
            elif isinstance(token, yaml.FlowSequenceEndToken | yaml.FlowMappingEndToken):
                depth -= 1
            if depth > _YAML_DEPTH:  # the scanner slows with the square of it
                raise LineError(line, f"brackets are nested more than {_YAML_DEPTH} deep.")
        value = mended(yaml.load(text, yaml.BaseLoader)) or {}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line
        if mark:
            line += mark.line
        raise LineError(line, f"{getattr(error, 'problem', error)}.") from error
    if not isinstance(value, dict):
        raise LineError(first_line, "expected lines of `name: value`.")
    return value


def _quoted(setting: re.Match[str]) -> str:
    key, prose = setting.groups()
    escaped = prose.rstrip().replace("'", "''")
    return f"{key}'{escaped}'"


def line_of_key(text: str, key: str) -> int:
    found = re.search(rf"""(?m)(?:^[ \t-]*|["']){re.escape(key)}["']?\s*:""", text)
    if not found:
        return 1
    return text.count("\n", 0, found.start()) + 1


def fill(template: str, values: dict[str, str]) -> str:
    """Fill in each known {{name}}. It takes one pass, so that a placeholder inside a value stays text."""
    return re.sub(r"\{\{\s*([\w-]+)\s*\}\}", lambda found: values.get(found[1], found[0]), template)


def printable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")
