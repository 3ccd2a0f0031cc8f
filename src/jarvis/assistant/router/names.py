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
    ("ph", "f"),
    ("ck", "k"),
    ("c(?=[eiy])", "s"),
    ("c(?!h)", "k"),
    ("qu", "kv"),
    ("q", "k"),
    ("x", "ks"),
    ("ew|oo|ou|ue$", "u"),
    ("ee|ea|y", "i"),
    ("w", "v"),
    ("z", "s"),
    ("dj", "j"),
    (r"([a-z])\1+", r"\1"),
)
_ENDING = re.compile(r"(?<=[а-я]{3})(ом|ой|ем|ей|ах|[аеуыиюя])$")
_SHORTEST_LOOSE = 5  # a shorter name sounds like too many common words
_CLOSE = 0.8


def mentioned(heard: str, names: Sequence[str]) -> str | None:
    """Return the one name that all of these words stand for."""
    return closest(heard, names)[1]


def closest(heard: str, names: Sequence[str]) -> tuple[float, str | None]:
    """Return the score and the name that fits best, or no name if none is close or two are equally so."""
    heard = heard.lower()
    forms = {_sound(heard), _sound(" ".join(_ENDING.sub("", word) for word in heard.split()))}
    scores = []
    for name in set(names):
        if heard == name.lower():
            scores.append((2.0, name))
        else:
            scores.append((max(_fit(form, name) for form in forms), name))
    scores.sort()
    if not scores or scores[-1][0] < _CLOSE or (len(scores) > 1 and scores[-2][0] == scores[-1][0]):
        return 0, None
    return scores[-1]


@functools.lru_cache(4096)
def _fit(heard: str, name: str) -> float:
    """Return how well a sound fits a name. A long name also goes by its first word."""
    likeness = _likeness(heard, _sound(name))
    first = _sound(re.split(r"[\W_]", name)[0])
    if heard == first and len(first) >= _SHORTEST_LOOSE:
        return max(likeness, _CLOSE)
    return likeness


def _likeness(heard: str, name: str) -> float:
    if not heard or not name:
        return 0
    if heard == name:
        return 1
    if len(name) < _SHORTEST_LOOSE or heard[0] != name[0] or not -1 <= len(heard) - len(name) <= 2:
        return 0
    if re.sub(r"\D", "", heard) != re.sub(r"\D", "", name):
        return 0
    consonants = re.sub("[aeiou]", "", heard)
    own = re.sub("[aeiou]", "", name)
    if consonants[:2] != own[:2]:
        return 0
    ratio = SequenceMatcher(None, heard, name).ratio()
    if len(own) > 3 and consonants == own:
        return max(ratio, _CLOSE)
    return ratio


@functools.lru_cache(4096)
def _sound(text: str) -> str:
    sound = re.sub(r"[\W_]", "", text.lower()).translate(_LATIN)
    for spelling, spoken in _SPELLINGS:
        sound = re.sub(spelling, spoken, sound)
    return sound
