"""Reads Claude Code's quota from its statusline, from Jarvis's plugin and from headless runs. No hook carries it."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from jarvis.core.home import Home
from jarvis.core.reading import open_regular
from jarvis.harness.claude import config_dir, config_dir_of
from jarvis.harness.quota import WINDOW_SECONDS, Reading, Undated, account_of

_KEPT_SECONDS = 8 * 86400
_FRESH = b" fresh"
"""Ends the first line of a reading's file if the figures came with a new response."""
_Share = Annotated[float, msgspec.Meta(ge=0, le=1e4)]
_Moment = Annotated[float, msgspec.Meta(ge=0, le=1e11)]


class _Limit(msgspec.Struct):
    used_percentage: _Share | None = None
    resets_at: _Moment | None = None


class _StatuslineInput(msgspec.Struct):
    rate_limits: dict[str, _Limit | None]
    transcript_path: str | None = None
    source: str = "statusline"


class Measure(msgspec.Struct, frozen=True, rename="camel"):
    """One window, as a plugin gets it."""

    kind: str
    percent_used: float
    resets_at: datetime | None = None


class _StreamWindow(msgspec.Struct, rename="camel"):
    utilization: _Share | None = None
    resets_at: _Moment | None = None


class _StreamInfo(_StreamWindow, rename="camel"):
    rate_limit_type: str = ""
    status: str = ""
    unified_windows: dict[str, _StreamWindow] = msgspec.field(default_factory=dict)


class _StreamEvent(msgspec.Struct):
    rate_limit_info: _StreamInfo


def note_measures(
    home: Home, session: str, transcript: str | None, measures: Sequence[Measure], *, fresh: bool
) -> None:
    """Leave a plugin's reading where the statusline script leaves its own."""
    limits: dict[str, _Limit | None] = {}
    for measure in measures:
        resets_at = measure.resets_at.timestamp() if measure.resets_at else None
        limits[measure.kind] = _Limit(measure.percent_used, resets_at)
    with contextlib.suppress(OSError):
        home.readings.mkdir(exist_ok=True)
        reading = msgspec.json.encode(_StatuslineInput(limits, transcript, "plugin"))
        mark = _FRESH if fresh else b""
        (home.readings / f"{session}.plugin").write_bytes(mark + b"\n" + reading)


def readings(home: Home, since: float, transcripts: Sequence[str]) -> Iterator[Reading]:
    """Yield the readings that were left in Jarvis's home after `since`, and delete those that are long out of date."""
    with contextlib.suppress(FileNotFoundError):
        for file in list(os.scandir(home.readings)):
            with contextlib.suppress(OSError, ValueError, RecursionError):  # half written: the next look will tell
                at = file.stat().st_mtime
                if at < time.time() - _KEPT_SECONDS:
                    os.unlink(file)
                elif at > since:
                    yield from _readings_in(file.path, at)


def _readings_in(path: str, at: float) -> Iterator[Reading]:
    """Yield the readings in one file. Its first line tells the script whether anything changed. The rest is JSON."""
    with open_regular(path) as file:
        mark, _, text = file.read().partition(b"\n")
    given = msgspec.json.decode(text, type=_StatuslineInput)
    kind = Reading if mark.endswith(_FRESH) else Undated
    account = _account(given.transcript_path)
    for window in WINDOW_SECONDS:
        limit = given.rate_limits.get(window)
        if limit and limit.used_percentage is not None:
            yield kind("claude", account, window, limit.used_percentage, limit.resets_at, at, given.source)


def from_stream(line: bytes, at: float) -> Iterator[Reading]:
    try:
        info = msgspec.json.decode(line, type=_StreamEvent).rate_limit_info
    except (ValueError, RecursionError):
        return
    named = _StreamWindow(info.utilization, info.resets_at)
    if info.status == "rejected":
        named.utilization = 1
    for window in WINDOW_SECONDS:
        found = info.unified_windows.get(window)
        if not found and info.rate_limit_type == window:
            found = named
        if found and found.utilization is not None:
            yield Reading(
                "claude", _account(None), window, round(found.utilization * 100, 1), found.resets_at, at, "stream"
            )


def _account(transcript: str | None) -> str:
    return account_of(config_dir_of(Path(transcript or "")) or config_dir())
