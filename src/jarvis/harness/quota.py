"""Passive readings of a subscription's quota. A harness's `quota` module holds the two functions of `Source`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, cast

from jarvis.core.home import Home
from jarvis.harness import part

Window = Literal["five_hour", "seven_day"]
WINDOW_SECONDS: dict[Window, int] = {"five_hour": 5 * 3600, "seven_day": 7 * 86400}


class Reading(NamedTuple):
    harness: str
    account: str
    window: Window
    used_percent: float
    resets_at: float | None
    observed_at: float
    source: str


class Source(Protocol):
    def readings(self, home: Home, since: float, transcripts: Sequence[str]) -> Iterable[Reading]:
        """From what was written after `since`. `transcripts` are this harness's, newest first."""

    def from_stream(self, line: bytes, at: float) -> Iterable[Reading]:
        """From one line of a headless run's output."""


def source_of(harness: str) -> Source:
    return cast(Source, part(harness, "quota"))


def account_of(config_folder: Path) -> str:
    """Jarvis never opens a login, so an account is known by the config folder that holds its login."""
    folder, home = os.path.realpath(config_folder), os.path.realpath(Path.home())
    return "~" + folder.removeprefix(home) if folder.startswith(f"{home}/") else folder
