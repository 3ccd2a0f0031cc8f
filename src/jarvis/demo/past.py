"""A month of made-up work, written as the agents write it, for usage, quota and search to read."""

import itertools
import json
import random
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from jarvis.core.home import Home
from jarvis.demo.runs import write_work
from jarvis.demo.topics import TOPICS, Topic
from jarvis.demo.workspace import folder_of
from jarvis.harness.quota import WINDOW_SECONDS, Reading, Window
from jarvis.quota import ledger

Row = dict[str, Any]

_DAYS = 35
_HOUR, _DAY = 3600, 86400
_STEP_SECONDS = 40
_MODELS = (
    ("claude", "claude-opus-4-5"),
    ("claude", "claude-opus-4-5"),
    ("claude", "claude-sonnet-4-5"),
    ("codex", "gpt-5-codex"),
)
_UNPRICED = ("codex", "local-coder-32b")
_READING_SECONDS = 900
# The percentage used now, and the hours until the reset. Codex's agree with the story of its session at the limit.
_WINDOWS: dict[tuple[str, Window], tuple[float, float]] = {
    ("claude", "five_hour"): (68, 2.6),
    ("claude", "seven_day"): (44, 70),
    ("codex", "five_hour"): (100, 1.57),
    ("codex", "seven_day"): (71, 31),
}


class _Past(NamedTuple):
    id: str
    topic: Topic
    model: str
    began: float
    requests: list[tuple[int, int, int]]
    """The new, cached and output tokens of each."""

    def time_of(self, step: int) -> str:
        return datetime.fromtimestamp(self.began + step * _STEP_SECONDS, UTC).isoformat()


def write_past(home: Home) -> None:
    write_work(home)
    chance, now, topics = random.Random(7), time.time(), itertools.cycle(TOPICS)
    for days_ago in range(_DAYS):
        weekend = days_ago and time.localtime(now - days_ago * _DAY).tm_wday >= 5
        for number in range(chance.randint(0, 1) if weekend else chance.randint(4, 6)):
            harness, model = _UNPRICED if (days_ago, number) == (9, 0) else _MODELS[(days_ago + 3 * number) % 4]
            steps = range(chance.randint(25, 70))
            requests = [(chance.randint(2000, 7000), 30_000 + 2000 * n, chance.randint(400, 2600)) for n in steps]
            began = now - days_ago * _DAY - (1 + number * 0.7) * _HOUR
            _write(harness, _Past(str(uuid.UUID(int=chance.getrandbits(128))), next(topics), model, began, requests))
    ledger.append(home, [reading for gauge in _WINDOWS for reading in _readings(*gauge, now, chance)])


def _write(harness: str, past: _Past) -> None:
    if harness == "claude":
        path, rows = Path.home() / ".claude/projects" / past.topic.project / f"{past.id}.jsonl", _claude(past)
    else:
        path, rows = Path.home() / ".codex/sessions" / f"rollout-{past.id}.jsonl", _codex(past)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _claude(past: _Past) -> Iterator[Row]:
    topic = past.topic
    place = {"sessionId": past.id, "cwd": str(folder_of(topic.project)), "gitBranch": topic.branch}

    def row(role: str, step: int, content: object, **message: object) -> Row:
        said = {"role": role, "content": content, **message}
        return {"type": role, "uuid": f"{past.id}-{role}-{step}", "timestamp": past.time_of(step), "message": said}

    blocks = {
        1: [{"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": topic.command}}],
        len(past.requests): [{"type": "text", "text": topic.answer}],
    }
    yield row("user", 0, topic.prompt) | place
    for step, (new, cached, output) in enumerate(past.requests, 1):
        usage = {"cache_creation_input_tokens": new, "cache_read_input_tokens": cached, "output_tokens": output}
        usage["input_tokens"] = new // 40
        yield (
            row("assistant", step, blocks.get(step, []), id=f"{past.id}-{step}", model=past.model, usage=usage) | place
        )


def _codex(past: _Past) -> Iterator[Row]:
    topic = past.topic

    def row(kind: str, step: int, /, **payload: object) -> Row:
        return {"timestamp": past.time_of(step), "type": kind, "payload": payload}

    def said(role: str, step: int, kind: str, text: str) -> Row:
        return row("response_item", step, type="message", role=role, content=[{"type": kind, "text": text}])

    yield row("session_meta", 0, id=past.id, cwd=str(folder_of(topic.project)), git={"branch": topic.branch})
    yield row("turn_context", 0, model=past.model)
    yield said("user", 0, "input_text", topic.prompt)
    call = json.dumps({"command": ["bash", "-lc", topic.command]})
    yield row("response_item", 1, type="function_call", name="shell", call_id="call", arguments=call)
    for step, (new, cached, output) in enumerate(past.requests, 1):
        usage = {"input_tokens": new + cached, "cached_input_tokens": cached, "output_tokens": output}
        yield row("token_usage_record", step, response_id=f"{past.id}-{step}", usage=usage)
    yield said("assistant", len(past.requests), "output_text", topic.answer)


def _readings(harness: str, window: Window, now: float, chance: random.Random) -> Iterator[Reading]:
    """Back from now through a week of windows, each of which fills unevenly. Nobody works at night."""
    used, hours_left = _WINDOWS[harness, window]
    length, resets_at = WINDOW_SECONDS[window], now + hours_left * _HOUR
    for ago in range(90, 7 * _DAY, _READING_SECONDS):
        at = now - ago
        if at <= resets_at - length:
            used, resets_at = chance.uniform(35, 90), resets_at - length
        if ago % _DAY < 11 * _HOUR:
            yield Reading(harness, f"~/.{harness}", window, round(used), resets_at, at, "demo")
        used *= max(1 - chance.uniform(0.4, 1.6) * _READING_SECONDS / (at - resets_at + length), 0)
