"""Passive readings of a subscription's quota. A harness's `quota` module holds the two functions of `Source`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, cast

from jarvis.core.home import Home
from jarvis.harness import part

Window = Literal["five_hour", "seven_day"]
WINDOW_SECONDS: dict[Window, int] = {"five_hour": 5 * 3600, "seven_day": 7 * 86400}
BANK = "bank"
"""The `account` of a bank's readings. Their `harness` is the bank's name."""
LIMIT_ERROR, BY_HAND = "limit", "recorded"
"""Two of a reading's sources."""
TIER = r"\w[\w .+-]{0,39}"
SAME_WINDOW_SECONDS = 300  # the reset time wobbles from one response to the next
_RETRY_SECONDS = 1800


class Reading(NamedTuple):
    harness: str
    account: str
    window: Window
    used_percent: float
    resets_at: float | None
    observed_at: float
    source: str
    tier: str | None = None
    """The subscription that the percentage is of, such as `pro`, where that is told."""

    def filed_in(self, bank: str | None) -> "Reading":
        return self._replace(harness=bank, account=BANK) if bank else self


class Undated(Reading):
    """A reading that may repeat an old response's figures. `observed_at` is only when they were passed on."""

    __slots__ = ()


class Source(Protocol):
    def readings(self, home: Home, since: float, transcripts: Sequence[str]) -> Iterable[Reading]:
        """From what was written after `since`. `transcripts` are this harness's, newest first."""

    def from_stream(self, line: bytes, at: float) -> Iterable[Reading]:
        """From one line of a headless run's output."""


def source_of(harness: str) -> Source:
    return cast(Source, part(harness, "quota"))


def end_of(reading: Reading) -> float:
    """When it stops being true. A limit that names no reset may be a rolling window's, so that is soon tried again."""
    lasts = _RETRY_SECONDS if reading.source == LIMIT_ERROR else WINDOW_SECONDS[reading.window]
    return reading.resets_at or reading.observed_at + lasts


def account_of(config_folder: Path) -> str:
    """Jarvis never opens a login, so an account is known by the config folder that holds its login."""
    folder, home = os.path.realpath(config_folder), os.path.realpath(Path.home())
    return "~" + folder.removeprefix(home) if folder.startswith(f"{home}/") else folder
