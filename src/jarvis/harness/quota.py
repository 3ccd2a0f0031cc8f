"""Passive readings of a subscription's quota. A harness's `quota` module holds the two functions of `Source`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from jarvis.core.home import Home
from jarvis.core.reading import real_path
from jarvis.harness import find

Window = Literal["five_hour", "seven_day"]
WINDOW_SECONDS: dict[Window, int] = {"five_hour": 5 * 3600, "seven_day": 7 * 86400}
BANK = "bank"
"""The `account` of a bank's readings. Their `harness` is the bank's name."""
LIMIT_ERROR = "limit"
"""The `source` of a reading that was taken from an error about a usage limit."""
BY_HAND = "recorded"
"""The `source` of a reading that the user entered."""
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
        """Return the reading as that of a quota account, if one is named."""
        if not bank:
            return self
        return self._replace(harness=bank, account=BANK)


class Undated(Reading):
    """A reading that may repeat an old response's figures. `observed_at` is only when they were passed on."""

    __slots__ = ()


class Source(Protocol):
    def readings(self, home: Home, since: float, transcripts: Sequence[str]) -> Iterable[Reading]:
        """Return the readings that were written after `since`. `transcripts` are this harness's, newest first."""

    def from_stream(self, line: bytes, at: float) -> Iterable[Reading]:
        """Return the readings in one line of a headless run's output."""


def source_of(harness: str) -> Source:
    record = find(harness)
    return record.load(record.quota, "read the quota of")


def end_of(reading: Reading) -> float:
    """Return when a reading stops being true."""
    if reading.resets_at:
        return reading.resets_at
    if reading.source == LIMIT_ERROR:  # it may be the limit of a rolling window, so that is soon tried again
        return reading.observed_at + _RETRY_SECONDS
    return reading.observed_at + WINDOW_SECONDS[reading.window]


def account_of(config_folder: Path) -> str:
    """Return the name of an account, which is its config folder, since Jarvis never opens a login."""
    folder = real_path(config_folder)
    home = real_path(Path.home())
    if folder.startswith(f"{home}/"):
        return "~" + folder.removeprefix(home)
    return folder
