"""Reads the quota that Codex writes into the rollout after every response."""

import contextlib
import functools
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jarvis.core import reading
from jarvis.core.home import Home
from jarvis.harness.codex import config_dir, config_dir_of
from jarvis.harness.codex.conversation import parse_record
from jarvis.harness.quota import TIER, WINDOW_SECONDS, Reading, Window, account_of

LANE_PROVIDER = "jarvis-lane"
"""What a lane's own provider is called to Codex. Its rollouts say nothing of the user's account."""
_TAIL_BYTES = 1 << 20
_NEWEST_FILES = 20


def readings(home: Home, since: float, transcripts: Sequence[str]) -> Iterator[Reading]:
    for path in transcripts[:_NEWEST_FILES]:
        with contextlib.suppress(OSError):
            modified_at = reading.stat(path).st_mtime
            if modified_at > since and path.endswith(".jsonl"):
                yield from _readings_in(path, modified_at)


def _readings_in(path: str, modified_at: float) -> Iterator[Reading]:
    lines = reading.bounded(path, functools.partial(_lines_with_limits, path))
    account = account_of(config_dir_of(Path(path)) or config_dir())
    for record in map(parse_record, lines):
        if record and record.type == "event_msg" and record.payload.get("type") == "token_count":
            at = record.at or modified_at
            limits: Any = record.payload.get("rate_limits")
            for window in windows_of(limits, at):
                yield Reading("codex", account, *window, at, "rollout", tier_in(limits.get("plan_type")))


def _lines_with_limits(path: str) -> list[bytes]:
    with reading.open_regular(path) as rollout:
        if f'"model_provider":"{LANE_PROVIDER}"'.encode() in rollout.readline(_TAIL_BYTES):
            return []
        size = rollout.seek(0, io.SEEK_END)
        rollout.seek(max(0, size - _TAIL_BYTES))
        return [line for line in rollout if b'"used_percent"' in line]


def from_stream(line: bytes, at: float) -> Iterator[Reading]:
    """Yield nothing, as `codex exec --json` prints no limits. Its rollout has them."""
    yield from ()


def windows_of(limits: Any, at: float) -> Iterator[tuple[Window, float, float | None]]:
    """Yield each window with its use and reset time. It is known by its length, as either can be the primary one."""
    if not isinstance(limits, dict) or limits.get("limit_id") not in (None, "codex"):  # others are for one model
        return
    for limit in (limits.get("primary"), limits.get("secondary")):
        match limit:
            case {"used_percent": int() | float() as used, "window_minutes": int(minutes)}:
                for window, seconds in WINDOW_SECONDS.items():
                    if abs(minutes * 60 - seconds) <= 120:
                        yield window, used, _reset_time(limit, at)


def tier_in(plan: object) -> str | None:
    if isinstance(plan, str) and plan != "unknown" and re.fullmatch(TIER, plan):
        return plan
    return None


def _reset_time(limit: Any, at: float) -> float | None:
    match limit:
        case {"resets_at": int(moment)} if 0 < moment < 1e11:
            return moment
        case {"resets_in_seconds": int(seconds)} if 0 <= seconds < 1e9:  # older releases
            return at + seconds
    return None
