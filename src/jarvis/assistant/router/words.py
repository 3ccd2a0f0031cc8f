"""An utterance as plain words, without its courtesies, and with `zname` for each session that it names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jarvis.assistant.router.names import closest

NAME = "zname"

_PLACEHOLDERS = (NAME, "zmodel", "zeffort", "zother")
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_POSSESSIVE = re.compile(r"['’]s$")
_REQUEST = (
    r"(can|could|would|will) (you|u|we)( mind| be able to)?|(do|would) you mind|any chance you (can|could)"
    r"|i (want|need|would like) you to|id (like|love) you to|be a dear and|do me a favou?r and|how about (you|we)"
    r"|shall we|mind(?= \w+ing )"
    r"|(ты )?не мог бы( ты)?"
    r"|(ты )?можешь(?! (снова |опять |уже |теперь )?(говорить|разговаривать|спать|засыпать))( ли ты)?"
)
_OPENING = re.compile(
    r"((hey|hi|ok|okay|alright|all right|so|well|um+|uh+|er|erm|oh|and|now|just|please|kindly"
    r"|quickly|actually|yo"
    r"|jarvis|эй|джарвис|окей|ну|а|так|слушай|пожалуйста|будь добр|теперь|ка|э+|давай(?= \w+(им|ем|ай|и|ь) )"
    rf"|(?P<request>{_REQUEST})) )*"
)
_CLOSING = re.compile(
    r"( (please|thanks|thank you|jarvis|for me|now|right now|will you|would you|real quick|already|mate|buddy"
    r"|if you (can|could|would|dont mind)|пожалуйста|спасибо|джарвис|плиз|ка))+$"
)
_FILLERS = frozenset(("um", "uh", "erm", "please", "пожалуйста", "ка"))
_LONGEST_NAME = 4


class Word(NamedTuple):
    text: str
    start: int
    end: int
    name: str | None = None


class Sentence(NamedTuple):
    original: str
    words: list[Word]
    is_request: bool
    """It began like "could you", so a question mark does not make it a question."""

    @property
    def plain(self) -> list[str]:
        return [word.text for word in self.words]


def sentence_of(text: str, names: Sequence[str] = ()) -> Sentence:
    words = [Word(re.sub("['’]", "", w[0].lower().replace("ё", "е")), *w.span()) for w in _WORD.finditer(text)]
    words = _with_names(text, words, names)
    opening = _OPENING.match(" ".join(word.text for word in words))
    assert opening
    words = words[opening[0].count(" ") :]
    closing = _CLOSING.search(" ".join(word.text for word in words))
    if closing:
        words = words[: -closing[0].count(" ")]
    return Sentence(text, [word for word in words if word.text not in _FILLERS], bool(opening["request"]))


def _with_names(text: str, words: list[Word], names: Sequence[str]) -> list[Word]:
    """Return the words with each run that names a session replaced by one word, NAME."""
    marked = [[_escaped(word)] for word in words]
    taken: set[int] = set()
    for first, last, name in _mentions(text, words, names):
        span = range(first, last + 1)
        if not taken.isdisjoint(span):
            continue
        taken.update(span)
        end = words[last].end
        marked[first : last + 1] = [[] for _ in span]
        marked[first].append(Word(NAME, words[first].start, end, name))
        if _POSSESSIVE.search(text[:end]):
            marked[first].append(Word("s", end, end))
    return [word for each in marked for word in each]


def _escaped(word: Word) -> Word:
    """Change a word that would pass for one of the placeholders."""
    if word.text in _PLACEHOLDERS:
        return word._replace(text=word.text[1:])
    return word


def _mentions(text: str, words: list[Word], names: Sequence[str]) -> list[tuple[int, int, str]]:
    """Return the first word, last word and name of each run that sounds like a name, the best first.

    Among exact matches the longest run is best, and among equally loose ones the shortest.
    """
    if not names:
        return []
    ranked = []
    for first in range(len(words)):
        for last in range(first, min(first + _LONGEST_NAME, len(words))):
            heard = text[words[first].start : words[last].end]
            score, name = closest(_POSSESSIVE.sub("", heard), names)
            if name and score >= 1:
                ranked.append((-1.0, first - last, first, last, name))
            elif name:
                ranked.append((-score, last - first, first, last, name))
    return [(first, last, name) for _, _, first, last, name in sorted(ranked)]
