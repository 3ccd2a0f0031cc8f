"""A month of made-up work, written as the agents write it, for usage, quota and search to read."""

import itertools
import random
import time
import uuid
from collections.abc import Iterator

from jarvis.core.home import Home
from jarvis.demo.runs import write_work
from jarvis.demo.topics import TOPICS
from jarvis.demo.workspace import folder_of
from jarvis.harness.quota import WINDOW_SECONDS, Reading, Window
from jarvis.harness.sample import Sample, write_sample
from jarvis.quota import ledger

_DAYS = 35
_HOUR = 3600
_DAY = 86400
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


def write_past(home: Home) -> None:
    write_work(home)
    chance = random.Random(7)
    now = time.time()
    topics = itertools.cycle(TOPICS)
    for days_ago in range(_DAYS):
        if days_ago and time.localtime(now - days_ago * _DAY).tm_wday >= 5:  # a weekend
            sessions = chance.randint(0, 1)
        else:
            sessions = chance.randint(4, 6)
        for number in range(sessions):
            harness, model = _MODELS[(days_ago + 3 * number) % 4]
            if days_ago == 9 and number == 0:
                harness, model = _UNPRICED
            steps = range(chance.randint(25, 70))
            requests = [(chance.randint(2000, 7000), 30_000 + 2000 * n, chance.randint(400, 2600)) for n in steps]
            began = now - days_ago * _DAY - (1 + number * 0.7) * _HOUR
            name = str(uuid.UUID(int=chance.getrandbits(128)))
            topic = next(topics)
            place = (str(folder_of(topic.project)), topic.branch)
            said = (topic.prompt, topic.command, topic.answer)
            write_sample(harness, Sample(name, *place, model, *said, began, requests))
    ledger.append(home, [reading for gauge in _WINDOWS for reading in _readings(*gauge, now, chance)])


def _readings(harness: str, window: Window, now: float, chance: random.Random) -> Iterator[Reading]:
    """Yield readings back from now through a week of windows, each of which fills unevenly. Nobody works at night."""
    used, hours_left = _WINDOWS[harness, window]
    length = WINDOW_SECONDS[window]
    resets_at = now + hours_left * _HOUR
    for ago in range(90, 7 * _DAY, _READING_SECONDS):
        at = now - ago
        if at <= resets_at - length:
            used = chance.uniform(35, 90)
            resets_at -= length
        if ago % _DAY < 11 * _HOUR:
            yield Reading(harness, f"~/.{harness}", window, round(used), resets_at, at, "demo")
        used *= max(1 - chance.uniform(0.4, 1.6) * _READING_SECONDS / (at - resets_at + length), 0)
