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
_STUTTER = re.compile(r"\b([^\W\d]+)(?:\s+\1\b)+", re.IGNORECASE)
# Only these are dropped unasked. Other words are doubled on purpose, as in "had had", "no no" and "one one two".
_SMALL_WORD_STUTTER = re.compile(
    r"(?<![\w'./-])(i|the|a|an|to|we|and|of|for|with|я|мы|в|на|и|с|чтобы)(?:,?\s+\1(?![\w'./-]))+", re.IGNORECASE
)
_HESITATION = re.compile(
    r"(?:,\s*)?(?<![\w'./-])(?:[Uu]+h+m*|[Uu]+m+|[Ee]rm|[Hh]mm+|[Ээ]+(?:-э+)*м*|[Мм]-м+)(?=[,.…]*(?:\s|$)),?"
)
# "Um" is a word in German and Portuguese, which the usual recogniser also hears.
_ENGLISH_OR_RUSSIAN = re.compile(r"\b(?:the|to|and|is|it|you|we|of|that|this|please|with)\b|[а-я]", re.IGNORECASE)
_LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхыэ", "abvgdeeziiklmnoprstufhie", strict=True))
    | {"c": "k", "q": "k", "x": "ks", "y": "i", "w": "v", "ж": "j", "ш": "sh", "ю": "u", "я": "ia", "ь": ""}
)
_SHORTEST_NAME = 5  # a shorter one sounds like too many common words


class Transcript(Struct, frozen=True):
    """What was said. `text` is empty if there was no speech. `warning` says why another model stood in."""

    text: str
    seconds: float
    model: str
    warning: str | None = None


def without_inventions(text: str) -> str:
    """Remove what a recogniser makes up: loops, notes about sounds, and the credits of subtitles."""
    text = " ".join(_LOOP.sub(r"\1", _SOUND_NOTE.sub(" ", text)).split())
    if not any(map(str.isalnum, text)) or _CREDITS.fullmatch(text):
        return ""
    return text


def hints(vocabulary: Sequence[str]) -> list[str]:
    return [term.rpartition("=")[2].strip() for term in vocabulary]


def with_vocabulary(text: str, vocabulary: Sequence[str]) -> str:
    """Spell as in the vocabulary whatever sounds the same, in either alphabet, as one word or split into several."""
    spellings = {}
    for term in vocabulary:
        heard, is_correction, written = term.rpartition("=")
        sound = _sound(heard or written)
        if sound and (is_correction or len(sound) >= _SHORTEST_NAME):
            spellings[sound] = written.strip()
    parts = re.split(r"(\w+)", text)  # the words are at the odd places
    at = 1
    while at < len(parts):
        for end in (at + 5, at + 3, at + 1):  # three words, then two, then one
            run = "".join(parts[at:end])
            if end >= len(parts) or not re.fullmatch(r"[\w -]+", run):
                continue
            spelling = spellings.get(_sound(run))
            if spelling:
                if run.casefold() == spelling:  # keep the capital that begins a sentence
                    spelling = run
                parts[at:end] = [spelling]
                break
        at += 2
    return "".join(parts)


def without_hesitations(text: str) -> str:
    """Return the text without the fillers and stutters that cannot carry meaning. It adds no punctuation."""
    if not _ENGLISH_OR_RUSSIAN.search(text):
        return text
    cleaned = _SMALL_WORD_STUTTER.sub(r"\1", _HESITATION.sub("", text))
    if cleaned == text:
        return text
    cleaned = re.sub(r"^[,.… ]+(?<= )|(?<=[.!?]) [.…]+(?= |$)", "", " ".join(cleaned.split()))
    if text[0].isupper():
        cleaned = cleaned[:1].upper() + cleaned[1:]
    return cleaned


def tidied(text: str) -> str:
    """Return the text without fillers and stutters, as a sentence."""
    text = " ".join(_STUTTER.sub(r"\1", _HESITATION.sub("", text)).split())
    text = re.sub(r" ([.,!?])(?= |$)", r"\1", text).lstrip(",. ")
    if text[-1:].isalnum():
        text += "."
    return text[:1].upper() + text[1:]


def names_jarvis(text: str) -> bool:
    return bool(re.search(_NAME, text, re.IGNORECASE))


def is_call(text: str) -> bool:
    """Return whether the text greets Jarvis by name.

    The name alone is not enough: people talk about Jarvis, and a recogniser also hears it in "Charles" or "service".
    """
    return bool(re.search(rf"{_GREETING}{_NAME}\b", text, re.IGNORECASE))


def without_call(text: str) -> str:
    """Remove the wake word from a text that is known to begin with it, however its first word was heard."""
    call = _CALL.search(text) or _MISHEARD_CALL.match(text)
    if not call:
        return text
    return text[call.end() :]


def without_halt(text: str) -> str:
    """Remove the "stop" of "stop, tell api to…", which is for the interrupted speech, unless little follows."""
    rest = _HALT.sub("", text)
    if len(rest.split()) > 2:
        return rest
    return text


def _sound(text: str) -> str:
    return re.sub(r"([a-z])\1+", r"\1", re.sub(r"[\W_]", "", text.casefold()).replace("ph", "f").translate(_LATIN))
