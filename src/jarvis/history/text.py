"""Making text comparable in any script, and cutting it into the words that are indexed.

SQLite's own tokenizers take a Chinese sentence for one word, drop emoji, and cannot find a word of two characters.
"""

import bisect
import re
import unicodedata
from collections.abc import Callable

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_SPELLINGS = {"й": "й", "Й": "й", "’": "'", **dict(zip("øØłŁđĐı", "oollddi", strict=True))}
# Accents, Hebrew and Arabic vowel points, and variation selectors.
_OPTIONAL_MARKS = ((0x300, 0x36F), (0x591, 0x5C7), (0x64B, 0x65F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
# Thai and Lao, Tibetan and Myanmar, Khmer, kana and Han, Hangul, and the rest of Han.
_UNSPACED = ((0xE00, 0xEFF), (0xF00, 0x109F), (0x1780, 0x17FF), (0x2E80, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0x3FFFF))


class _Table(dict[int, str]):
    """A table for `str.translate`, which works out each character when it first meets it."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, self._convert(chr(point)))


def fold(text: str) -> str:
    """Return the text without case, accents or width. Russian ё loses its dots, while й stays a letter of its own."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, unicodedata.normalize("NFC", text))
    return text.lower()


def words(folded: str) -> str:
    """Space out a text for SQLite's `ascii` tokenizer. A symbol, or a character of an unspaced script, is one word."""
    if folded.isascii():
        return folded
    return _BEYOND_ASCII.sub(lambda run: run[0].translate(_SPACED), folded)


def joins(character: str) -> bool:
    """Return whether a character makes one word with a like neighbour."""
    if character.isascii():
        return character.isalnum()
    return unicodedata.category(character)[0] in "LMN" and not _within(_UNSPACED, character)


def unfolded_offset(text: str, offset: int) -> int:
    """Return the place in `text` that an offset in `fold(text)` stands for."""
    if text.isascii():
        return offset
    return bisect.bisect_right(range(len(text) + 1), offset, key=lambda end: len(fold(text[:end]))) - 1


def _fold_run(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", run[0].translate(_FOLDED))


def _fold_character(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if character.isalnum():
        character = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(piece for piece in character if not _is_optional(piece))


def _is_optional(character: str) -> bool:
    category = unicodedata.category(character)
    return category == "Cf" or (category == "Mn" and _within(_OPTIONAL_MARKS, character))


def _space_character(character: str) -> str:
    if joins(character):
        return character
    if unicodedata.category(character)[0] in "PZ" or character.isspace():
        return " "
    return f" {character} "


def _within(ranges: tuple[tuple[int, int], ...], character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in ranges)


_FOLDED = _Table(_fold_character)
_SPACED = _Table(_space_character)
