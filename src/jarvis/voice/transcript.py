"""What was heard, and the rules that correct it."""

import re
from collections.abc import Sequence

from msgspec import Struct

_NAME = r"(?:d?[jg][ae]r[vw][aeiou]s+e?|д?жарв[иеэы]с+)"
_GREETING = r"(?:^\W*hit\W+|\b(?:hey|hay|hi|ok|okay|эй|хей|хэй|окей)\W*)"
_CALL = re.compile(rf"(?:^\W*(?:a\W+)?|{_GREETING}){_NAME}\b\W*", re.IGNORECASE)
_MISHEARD_CALL = re.compile(rf"\W*(?:\w+\W+){{0,2}}?{_NAME}\b\W*", re.IGNORECASE)
_HALT = re.compile(
    r"^(?:(?:stop|wait|hold on|стоп|стой|подожди)(?:[,.!;:—]+ *| (?=(?:tell|ask|скажи|передай)\b)))+(?=\w)",
    re.IGNORECASE,
)
_SOUND_NOTE = re.compile(r"\[[^\]]*\]|^\s*[(*][^)*]*[)*]\W*$|[♪♫]")
# Whisper learned these from subtitles. A phrase that a person might really say does not belong here.
_CREDITS = re.compile(
    r"\W*(thanks? (you )?for watching|subtitles by .*|продолжение следует|спасибо за просмотр"
    r"|(редактор )?субтитр\w+ (сделал|создавал|подогнал|[а-я]\.).*)\W*",
    re.IGNORECASE,
)
_LOOP = re.compile(r"(\D{1,40}?)\1{5,}")
_FILLER = re.compile(r"(?:,\s*)?(?<![\w-])(?:u+[hm]+|erm|hm+|э+(?:-э+)*м*|м-м+)(?![\w-]),?", re.IGNORECASE)
_STUTTER = re.compile(r"\b([^\W\d]+)(?:\s+\1\b)+", re.IGNORECASE)
_LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхыэ", "abvgdeeziiklmnoprstufhie", strict=True))
    | {"c": "k", "q": "k", "x": "ks", "y": "i", "w": "v", "ж": "j", "ш": "sh", "ю": "u", "я": "ia", "ь": ""}
)
_SHORTEST_NAME = 5  # a shorter one sounds like too many common words


class Transcript(Struct, frozen=True):
    """`text` is empty when there was no speech. `warning` says why another model stood in."""

    text: str
    seconds: float
    model: str
    warning: str | None = None


def without_inventions(text: str) -> str:
    text = " ".join(_LOOP.sub(r"\1", _SOUND_NOTE.sub(" ", text)).split())
    return text if any(map(str.isalnum, text)) and not _CREDITS.fullmatch(text) else ""


def hints(vocabulary: Sequence[str]) -> list[str]:
    return [term.rpartition("=")[2].strip() for term in vocabulary]


def with_vocabulary(text: str, vocabulary: Sequence[str]) -> str:
    """Spell as in the vocabulary whatever sounds the same, in either alphabet, as one word or split into several."""
    spellings = {}
    for term in vocabulary:
        heard, corrected, written = term.rpartition("=")
        if len(sound := _sound(heard or written)) >= (1 if corrected else _SHORTEST_NAME):
            spellings[sound] = written.strip()
    parts, at = re.split(r"(\w+)", text), 1
    while at < len(parts):
        for end in (at + 5, at + 3, at + 1):
            run = "".join(parts[at:end])
            if end < len(parts) and re.fullmatch(r"[\w -]+", run) and (spelling := spellings.get(_sound(run))):
                parts[at:end] = [run if run.casefold() == spelling else spelling]
                break
        at += 2
    return "".join(parts)


def tidied(text: str) -> str:
    text = " ".join(_STUTTER.sub(r"\1", _FILLER.sub(" ", text)).split())
    text = re.sub(r" ([.,!?])(?= |$)", r"\1", text).lstrip(",. ")
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def names_jarvis(text: str) -> bool:
    return bool(re.search(_NAME, text, re.IGNORECASE))


def is_call(text: str) -> bool:
    """The name alone is none: people talk about Jarvis, and a recogniser also hears it in "Charles" or "service"."""
    return bool(re.search(rf"{_GREETING}{_NAME}\b", text, re.IGNORECASE))


def without_call(text: str) -> str:
    """For what is known to begin with the call, however its first word was heard."""
    call = _CALL.search(text) or _MISHEARD_CALL.match(text)
    return text[call.end() :] if call else text


def without_halt(text: str) -> str:
    """The "stop" of "stop, tell api to…" is for the speech that it interrupted. With little after it, it stays."""
    rest = _HALT.sub("", text)
    return rest if len(rest.split()) > 2 else text


def _sound(text: str) -> str:
    return re.sub(r"([a-z])\1+", r"\1", re.sub(r"[\W_]", "", text.casefold()).replace("ph", "f").translate(_LATIN))
