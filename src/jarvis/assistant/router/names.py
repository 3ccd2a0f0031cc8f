"""Session names as a recogniser hears them: misspelt, split, in the other alphabet, or with a Russian ending."""

import functools
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

_LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхыэцюя", "abvgdeeziiklmnoprstufhiesua", strict=True))
    | {"ж": "j", "ш": "sh", "щ": "sh", "ч": "ch", "ь": "", "ъ": ""}
)
_SPELLINGS = (
    *(("ph", "f"), ("ck", "k"), ("c(?=[eiy])", "s"), ("c(?!h)", "k"), ("qu", "kv"), ("q", "k"), ("x", "ks")),
    *(("ew|oo|ou|ue$", "u"), ("ee|ea|y", "i"), ("w", "v"), ("z", "s"), ("dj", "j"), (r"([a-z])\1+", r"\1")),
)
_ENDING = re.compile(r"(?<=[а-я]{3})(ом|ой|ем|ей|ах|[аеуыиюя])$")
_SHORTEST_LOOSE = 5  # a shorter name sounds like too many common words
_CLOSE = 0.8


def mentioned(heard: str, names: Sequence[str]) -> str | None:
    """The one name that all of these words stand for."""
    return closest(heard, names)[1]


def closest(heard: str, names: Sequence[str]) -> tuple[float, str | None]:
    heard = heard.lower()
    forms = {_sound(heard), _sound(" ".join(_ENDING.sub("", word) for word in heard.split()))}
    scores = sorted(
        ((2.0 if heard == name.lower() else max(_fit(form, name) for form in forms), name)) for name in set(names)
    )
    if not scores or scores[-1][0] < _CLOSE or (len(scores) > 1 and scores[-2][0] == scores[-1][0]):
        return 0, None
    return scores[-1]


@functools.lru_cache(4096)
def _fit(heard: str, name: str) -> float:
    """A long name also goes by its first word."""
    first = _sound(re.split(r"[\W_]", name)[0])
    return max(_likeness(heard, _sound(name)), _CLOSE * (heard == first and len(first) >= _SHORTEST_LOOSE))


def _likeness(heard: str, name: str) -> float:
    if not heard or not name or heard == name:
        return float(bool(heard) and heard == name)
    if len(name) < _SHORTEST_LOOSE or heard[0] != name[0] or not -1 <= len(heard) - len(name) <= 2:
        return 0
    if re.sub(r"\D", "", heard) != re.sub(r"\D", "", name):
        return 0
    consonants, own = re.sub("[aeiou]", "", heard), re.sub("[aeiou]", "", name)
    ratio = SequenceMatcher(None, heard, name).ratio() * (consonants[:2] == own[:2])
    return max(ratio, _CLOSE) if len(own) > 3 and consonants == own else ratio


@functools.lru_cache(4096)
def _sound(text: str) -> str:
    sound = re.sub(r"[\W_]", "", text.lower()).translate(_LATIN)
    for spelling, spoken in _SPELLINGS:
        sound = re.sub(spelling, spoken, sound)
    return sound
