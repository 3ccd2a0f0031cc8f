"""The commands that have lately passed on a tree, so that the same check of the same tree is not run twice."""

import contextlib
import time
from pathlib import Path

from jarvis.sessions.state import digest

_FRESH_SECONDS = 1800


class Passes:
    """Records passes as files that no sandbox can write. `conditions` are all that a result depends on."""

    def __init__(self, store: Path, *conditions: str) -> None:
        self._folder = store / "passes"
        self._conditions = conditions

    def has(self, command: str) -> bool:
        return _is_fresh(self._path_of(command))

    def add(self, command: str) -> None:
        self._folder.mkdir(exist_ok=True)
        self._path_of(command).touch()
        for record in self._folder.iterdir():
            if not _is_fresh(record):
                record.unlink(missing_ok=True)

    def remove(self, command: str) -> None:
        self._path_of(command).unlink(missing_ok=True)

    def _path_of(self, command: str) -> Path:
        return self._folder / digest(*self._conditions, command, length=40)


def _is_fresh(record: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return 0 <= time.time() - record.stat().st_mtime + 1 < _FRESH_SECONDS
    return False
