"""The user's settings, `settings.json` in Jarvis's home."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from jarvis.core.errors import InvalidError
from jarvis.core.jsonfile import read_json


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[
        int, Meta(ge=0, le=65535, description="The panel's port on 127.0.0.1, read at start. If taken, a free one.")
    ] = 7717
    agents_may: Annotated[
        tuple[str, ...], Meta(description="Control actions that agents may call, such as `sessions.reply`.")
    ] = ()
    keep_ended_hours: Annotated[float, Meta(ge=0, description="How long an ended session stays in the list.")] = 24


def read_settings(path: Path) -> Settings:
    return read_json(path, Settings) or Settings()


class SettingsFile:
    """Follows edits to the file. A mistake is reported, and the last good values stay."""

    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        self.path = path
        self._report = report
        self._settings = Settings()
        self._read_at: int | None = None

    def current(self) -> Settings:
        changed_at = self.path.stat().st_mtime_ns if self.path.exists() else None
        if changed_at != self._read_at:
            self._read_at = changed_at
            try:
                self._settings = read_settings(self.path)
            except InvalidError as error:
                self._report(f"{error} The last good settings stay in use.")
        return self._settings
