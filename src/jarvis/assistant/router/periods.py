"""The period that a question about usage names."""

import re
from collections.abc import Sequence

from jarvis.assistant.router import numbers
from jarvis.core.periods import WEEKDAYS

_IN_RUSSIAN = ("понедельник", "вторник", "сред[аыуе]", "четверг", "пятниц", "суббот", "воскресень")
_UNITS = {"day": r"days|дня|дней", "week": r"week(?:s|ly)?|недел\w+", "month": r"month(?:s|ly)?|меся[цч]\w*"}
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_OTHER_TIMES = re.compile(
    r"\b(ago|before|between|until|weekend|quarter|years?|hours?|minutes?|night|overnight|january|february|march|april"
    r"|(in|of|since|for) may|june|july|august|september|october|november|december|\d+(st|nd|rd|th)"
    r"|назад|позапрошл\w+|позавчера|выходны\w+|квартал\w*|год\w*|час(а|ов)?|минут\w*|ноч\w+|январ\w+|феврал\w+|март\w?"
    r"|апрел\w+|ма[йея]|ию[нл]\w|август\w?|сентябр\w|октябр\w|ноябр\w|декабр\w)\b"
)


def period_in(words: Sequence[str]) -> str | None:
    """Return the period as `core.periods.days_of` names it, or "" if none is named.

    None stands for one that is not understood here, such as "in March". Another period must not stand in for it.
    """
    line = " ".join(words)
    if _OTHER_TIMES.search(line):
        return None
    named = [*_days(line), *_spans(line)]
    if len(named) > 1:
        return None
    if named:
        return named[0]
    if re.search(r"\b(all time|ever|за вс[её] время)\b", line):
        return "all"
    if re.search(r"\b(todays?|сегодня\w*)\b", line):
        return "today"
    if any(word.isdigit() for word in words):  # a date or a time
        return None
    return ""


def _days(line: str) -> list[str]:
    days = {"yesterday": "yesterday|вчера"}
    for day, russian in zip(WEEKDAYS, _IN_RUSSIAN, strict=True):
        days[day] = f"{day}|{russian}"
    named = []
    for day, spellings in days.items():
        found = re.search(rf"\b(?:(since|с|со) )?(?:(last|прошл\w+) )?(?:{spellings})\w{{0,6}}\b", line)
        if not found:
            continue
        name = day
        if found[2] and day in WEEKDAYS:
            name = f"last {name}"
        if found[1]:
            name = f"since {name}"
        named.append(name)
    return named


def _spans(line: str) -> list[str | None]:
    named: list[str | None] = []
    for unit, spellings in _UNITS.items():
        found = re.search(rf"\b(?:{spellings})\b", line)
        if not found:
            continue
        before = line[: found.start()].split()[-3:]
        lead = " ".join(before)
        count = numbers.number([word for word in before if word != "of"][-2:])
        if count:
            named.append(f"{count * _DAYS_IN[unit]}d")
        elif unit == "day":
            if not re.search(r"(сегодняшнего|вчерашнего)$", lead):
                named.append(None)
        elif re.search(r"\b(few|several|since|несколько)\b", lead):
            named.append(None)
        elif re.search(r"\b(the last|past|последн\w+|за)$", lead):
            named.append(f"{_DAYS_IN[unit]}d")
        elif re.search(r"\b(last|previous|прошл\w+)$", lead):
            named.append(f"last {unit}")
        else:
            named.append(f"this {unit}")
    return named
