"""JSON files that people edit by hand."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jarvis.core.errors import InvalidError
from jarvis.core.files import read_bytes

T = TypeVar("T")


def read_json(path: Path, shape: type[T], *, exact: bool = False) -> T | None:
    """Read a JSON file as `shape`, or return None if it is missing or blank. An error names the position or the key.

    `exact` keeps the escapes that stand for bytes which are not UTF-8, as in a file's name.
    """
    try:
        data = read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InvalidError(f"{path}: {error}.") from error
    return parse_json(data, path, shape, exact=exact)


def parse_json(data: bytes, path: Path, shape: type[T], *, exact: bool = False) -> T | None:
    """Parse what was read from `path`, as `read_json` does."""
    if not data.strip():
        return None
    try:
        value = json.loads(data)
        if not exact:
            value = mended(value)
        return msgspec.convert(value, shape)
    except json.JSONDecodeError as error:
        raise InvalidError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"{path}: {error}.") from error


def mended(value: Any) -> Any:
    """Replace each lone surrogate by U+FFFD. An escape can spell half an emoji, which cannot be stored or sent."""
    return json.loads(
        json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
