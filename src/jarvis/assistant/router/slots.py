"""The slots of a harmless intent, read from its words."""

import re

from jarvis.assistant.router import lexicon, numbers
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.periods import period_in
from jarvis.assistant.router.words import Sentence

Slots = dict[str, str | int]

QUERIES = {"status": (0,), "session.summary": (1,), "usage": (0, 1)}
"""Each with how many sessions it may name."""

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
        if found := re.fullmatch(pattern, " ".join(sentence.plain)):
            return Intent("screen.parts", {"part": part, "state": "hide" if found["hide"] else "show"})
    return None


def slots_of(name: str, value: str, sentence: Sentence) -> Slots | None:
    """None if one that is needed is missing. `value` is the classifier's own guess at the slot."""
    words, line = sentence.plain, " ".join(sentence.plain)
    if name in QUERIES:
        return _of_query(name, sentence)
    if name == "screen.recolour":
        wanted = re.sub(r"\b(instead of|rather than|not|вместо) (the |this )?\w+", "", line)
        return {"colour": colours[-1]} if (colours := lexicon.values(wanted.split(), "colour")) else None
    if name == "screen.effect":
        effects = lexicon.values(words, "effect")
        return {"effect": value if value in effects else effects[0]} if effects else None
    if name == "screen.resize" and len(ways := lexicon.kinds(words) & {"up", "down"}) == 1:
        return {"direction": value if re.search(r"\b(tak|us|eat)\w+ up", line) else ways.pop()}
    if name == "open_app":
        return {"app": apps[-1]} if len(set(apps := lexicon.values(words, "app"))) == 1 else None
    if name == "volume":
        return _of_volume(value, words, line)
    if name == "keep_awake" and value == "on" and (minutes := numbers.minutes(words)):
        return {"state": value, "minutes": minutes}
    return {_SLOT_OF[name]: value} if value else {}


def _of_query(name: str, sentence: Sentence) -> Slots | None:
    sessions = {word.name for word in sentence.words if word.name}
    if len(sessions) not in QUERIES[name]:
        return None
    slots: Slots = {"session": sessions.pop()} if sessions else {}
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
    return None if value == "level" else {"direction": value}
