"""Codex writes its quota into the rollout after every response."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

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
            if (stat := os.stat(path)).st_mtime > since and path.endswith(".jsonl"):
                with open(path, "rb") as rollout:
                    if f'"model_provider":"{LANE_PROVIDER}"'.encode() in rollout.readline(_TAIL_BYTES):
                        continue
                    rollout.seek(max(0, stat.st_size - _TAIL_BYTES))
                    lines = [line for line in rollout if b'"used_percent"' in line]
                account = account_of(config_dir_of(Path(path)) or config_dir())
                for record in filter(None, map(parse_record, lines)):
                    if record.type == "event_msg" and record.payload.get("type") == "token_count":
                        at = record.at or stat.st_mtime
                        limits: Any = record.payload.get("rate_limits")
                        for window in windows_of(limits, at):
                            yield Reading("codex", account, *window, at, "rollout", tier_in(limits.get("plan_type")))


def from_stream(line: bytes, at: float) -> Iterator[Reading]:
    """`codex exec --json` prints no limits. Its rollout has them."""
    yield from ()


def windows_of(limits: Any, at: float) -> Iterator[tuple[Window, float, float | None]]:
    """Windows are known by their length, since some plans have the weekly one as primary."""
    if not isinstance(limits, dict) or limits.get("limit_id") not in (None, "codex"):  # others are for one model
        return
    for limit in (limits.get("primary"), limits.get("secondary")):
        match limit:
            case {"used_percent": int() | float() as used, "window_minutes": int(minutes)}:
                for window, seconds in WINDOW_SECONDS.items():
                    if abs(minutes * 60 - seconds) <= 120:
                        yield window, used, _reset_time(limit, at)


def tier_in(plan: object) -> str | None:
    return plan if isinstance(plan, str) and plan != "unknown" and re.fullmatch(TIER, plan) else None


def _reset_time(limit: Any, at: float) -> float | None:
    match limit:
        case {"resets_at": int(moment)} if 0 < moment < 1e11:
            return moment
        case {"resets_in_seconds": int(seconds)} if 0 <= seconds < 1e9:  # older releases
            return at + seconds
    return None
