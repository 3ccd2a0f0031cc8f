"""Numbers and lengths of time, in digits or in the words of either language."""

import re
from collections.abc import Sequence

from jarvis.assistant.router.lexicon import concepts_of

_UNITS = (
    "zero|ноль|нуля one|один|одну|одного two|два|две|двух|couple|пару three|три|трех four|четыре|четырех five|пят[ьи] "
    "six|шест[ьи] seven|сем[ьи] eight|вос[еь]м[ьи] nine|девят[ьи] ten|десят[ьи] eleven|одиннадцат[ьи] "
    "twelve|двенадцат[ьи] thirteen|тринадцат[ьи] fourteen|четырнадцат[ьи] fifteen|пятнадцат[ьи] "
    "sixteen|шестнадцат[ьи] seventeen|семнадцат[ьи] eighteen|восемнадцат[ьи] nineteen|девятнадцат[ьи]"
)
_TENS = (
    "twenty|двадцат[ьи] thirty|тридцат[ьи] forty|сорока? fifty|пят[ьи]десяти? sixty|шест[ьи]десяти? "
    "seventy|сем[ьи]десяти? eighty|вос[еь]м[ьи]десяти? ninety|девяност[оа] hundred|ст[оа]"
)
_VALUES = {re.compile(words): value for value, words in enumerate(_UNITS.split())} | {
    re.compile(words): value * 10 for value, words in enumerate(_TENS.split(), 2)
}
_SPANS = {
    r"half (an? )?hour\b|полчас\w+": "30 minutes",
    r"(an |one )?hour and a half|полтора часа": "90 minutes",
    r"quarter of an hour": "15 minutes",
    r"and a half hours": "hours 30 minutes",
    r"(?<=\d) 5 (hours|часа)": " hours 30 minutes",
    r"couple of": "couple",
    r"few hours|несколько часов": "3 hours",
}


def number(words: Sequence[str]) -> int | None:
    """Return the last number that the words name."""
    found = None
    adding = False
    for word in words:
        value = _value_of(word)
        if value is not None and found and adding and value < 10:  # as in "forty five"
            found += value
        elif value is not None:
            found = value
        adding = value is not None and value >= 20 and value % 10 == 0
    return found


def _value_of(word: str) -> int | None:
    if word.isascii() and word.isdigit() and len(word) < 6:
        return int(word)
    return next((value for spelling, value in _VALUES.items() if spelling.fullmatch(word)), None)


def minutes(words: Sequence[str]) -> int | None:
    text = " ".join(words)
    for span, plain in _SPANS.items():
        text = re.sub(span, plain, text)
    total = 0
    start = 0
    words = text.split()
    for index, word in enumerate(words):
        if "hours" in concepts_of(word):
            unit = 60
        elif "minutes" in concepts_of(word):
            unit = 1
        else:
            continue
        total += unit * (number(words[max(start, index - 2) : index]) or 1)
        start = index + 1
    return total or None
