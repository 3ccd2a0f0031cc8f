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
    if closing := _CLOSING.search(" ".join(word.text for word in words)):
        words = words[: -closing[0].count(" ")]
    return Sentence(text, [word for word in words if word.text not in _FILLERS], bool(opening["request"]))


def _with_names(text: str, words: list[Word], names: Sequence[str]) -> list[Word]:
    runs = []
    for first in range(len(words) if names else 0):
        for last in range(first, min(first + _LONGEST_NAME, len(words))):
            heard = text[words[first].start : words[last].end]
            score, name = closest(_POSSESSIVE.sub("", heard), names)
            if name:
                runs.append((score, first - last, first, last, name))
    marked: list[list[Word]] = [
        [word._replace(text=word.text[1:]) if word.text in _PLACEHOLDERS else word] for word in words
    ]
    taken: set[int] = set()
    for _, _, first, last, name in sorted(runs, key=lambda run: (-min(run[0], 1), run[1] * (1 if run[0] >= 1 else -1))):
        if taken.isdisjoint(span := range(first, last + 1)):
            taken.update(span)
            start, end = words[first].start, words[last].end
            marked[first : last + 1] = [[] for _ in span]
            marked[first] = [
                Word(NAME, start, end, name),
                *[Word("s", end, end)] * bool(_POSSESSIVE.search(text[:end])),
            ]
    return [word for each in marked for word in each]
