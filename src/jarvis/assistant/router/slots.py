"""The slots of a harmless intent, read from its words."""

import re

from jarvis.assistant.router import lexicon, numbers
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.periods import period_in
from jarvis.assistant.router.words import Sentence

Slots = dict[str, str | int]

QUERIES = {"status": (0,), "session.summary": (1,), "usage": (0, 1)}
"""The intents that only ask, each with how many sessions it may name."""

_PARTS = {
    "transcript": "transcript|расшифровку",
    "hints": "hints|подсказки",
    "orb": "orb|шар",
    "status": "status line|строку состояния",
    "build": "build hud|ход сборки",
    "sessions": "session list|список сессий",
}
_LEVELS = {r"max\w*|full|all the way up|максим\w+|полную": 100, r"half\w*|(на)?половин\w+": 50, r"минимум\w*": 0}
_BY = re.compile(r"\b(by|notch\w*|steps?|clicks?)\b|\b(прибавь|убавь|громче|тише|увеличь|уменьши)\b(?!.* до ).* на ")
_SLOT_OF = {"screen.resize": "direction", "media": "action", "mute": "state", "keep_awake": "state"}


def part_of_page(sentence: Sentence) -> Intent | None:
    for part, names in _PARTS.items():
        pattern = rf"((?P<hide>hide|скрой|спрячь)|show|unhide|покажи) (the )?({names})( again)?"
        found = re.fullmatch(pattern, " ".join(sentence.plain))
        if found and found["hide"]:
            return Intent("screen.parts", {"part": part, "state": "hide"})
        if found:
            return Intent("screen.parts", {"part": part, "state": "show"})
    return None


def slots_of(name: str, value: str, sentence: Sentence) -> Slots | None:
    """Return an intent's slots, or None if a needed one is missing. `value` is the classifier's guess at the slot."""
    words = sentence.plain
    line = " ".join(words)
    if name in QUERIES:
        return _of_query(name, sentence)
    if name == "screen.recolour":
        return _of_colour(line)
    if name == "screen.effect":
        return _of_effect(value, words)
    if name == "open_app":
        return _of_app(words)
    if name == "volume":
        return _of_volume(value, words, line)
    if name == "screen.resize":
        ways = lexicon.kinds(words) & {"up", "down"}
        if len(ways) == 1 and not re.search(r"\b(tak|us|eat)\w+ up", line):
            return {"direction": ways.pop()}
    if name == "keep_awake" and value == "on":
        minutes = numbers.minutes(words)
        if minutes:
            return {"state": value, "minutes": minutes}
    if not value:
        return {}
    return {_SLOT_OF[name]: value}


def _of_colour(line: str) -> Slots | None:
    wanted = re.sub(r"\b(instead of|rather than|not|вместо) (the |this )?\w+", "", line)
    colours = lexicon.values(wanted.split(), "colour")
    if not colours:
        return None
    return {"colour": colours[-1]}


def _of_effect(value: str, words: list[str]) -> Slots | None:
    effects = lexicon.values(words, "effect")
    if not effects:
        return None
    if value in effects:
        return {"effect": value}
    return {"effect": effects[0]}


def _of_app(words: list[str]) -> Slots | None:
    apps = set(lexicon.values(words, "app"))
    if len(apps) != 1:
        return None
    return {"app": apps.pop()}


def _of_query(name: str, sentence: Sentence) -> Slots | None:
    sessions = {word.name for word in sentence.words if word.name}
    if len(sessions) not in QUERIES[name]:
        return None
    slots: Slots = {}
    if sessions:
        slots["session"] = sessions.pop()
    if name == "usage" and "limit" not in lexicon.kinds(sentence.plain):
        period = period_in(sentence.plain)
        if period is None:
            return None
        if period and (period != "today" or slots):  # with no session, today is the default
            slots["period"] = period
    return slots


def _of_volume(value: str, words: list[str], line: str) -> Slots | None:
    named = (level for word, level in _LEVELS.items() if re.search(rf"\b({word})\b", line))
    level = next(named, numbers.number(words))
    if level is not None and not _BY.search(line) and (value == "level" or re.search(r"\b(to|at|до)\b", line)):
        return {"level": min(level, 100)}
    if value == "level":
        return None
    return {"direction": value}
