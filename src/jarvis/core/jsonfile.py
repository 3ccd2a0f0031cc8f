"""JSON files that people edit by hand."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jarvis.core.errors import InvalidError

T = TypeVar("T")


def read_json(path: Path, shape: type[T], *, exact: bool = False) -> T | None:
    """None if the file is missing or blank. An error names the position or the key.

    `exact` keeps the escapes that stand for bytes which are not UTF-8, as in a file's name.
    """
    try:
        if not (data := path.read_bytes()).strip():
            return None
        return msgspec.convert(json.loads(data) if exact else mended(json.loads(data)), shape)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except json.JSONDecodeError as error:
        raise InvalidError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except (ValueError, RecursionError, OSError) as error:
        raise InvalidError(f"{path}: {error}.") from error


def mended(value: Any) -> Any:
    """An escape can spell half an emoji, which could be neither stored nor sent. It becomes U+FFFD."""
    return json.loads(
        json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
