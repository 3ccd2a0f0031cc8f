"""JSON files that people edit by hand."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from jarvis.core.errors import InvalidError

T = TypeVar("T")


def read_json(path: Path, shape: type[T]) -> T | None:
    """None if the file is missing or blank. An error names the position or the key."""
    try:
        data = path.read_bytes()
        return msgspec.convert(json.loads(data), shape) if data.strip() else None
    except FileNotFoundError:
        return None
    except json.JSONDecodeError as error:
        raise InvalidError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except (ValueError, RecursionError, OSError) as error:
        raise InvalidError(f"{path}: {error}.") from error
