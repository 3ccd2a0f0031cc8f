"""What the user typed, as terms to find. Double quotes make a phrase, and nothing else is syntax."""

import re
from collections.abc import Iterator
from itertools import islice

from jarvis.core.errors import InvalidError
from jarvis.history.text import fold, joins, unfolded_offset, words

LONGEST_QUERY = 1000

_TERM = re.compile(r'(?<!\S)["“«]([^"“”«»]*[^"“”«»\s][^"“”«»]*)["”»](?!\S)|(\S+)')
_UNCLOSED_QUOTE = re.compile(r'(?<!\S)["“«](?=[^"“”«»\s][^"“”«»]*$)')
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")
_SIGNS = re.compile(r"[!-&(-/:-@\[-`{-~]+")  # not the apostrophe, which has two spellings
_LEAD = 60
_EXCERPT = 200
_MOST_MATCHES = 50


class Term:
    """A word, which may be the start of a longer one, or a phrase of whole words. Punctuation in it must be there."""

    def __init__(self, typed: str, *, phrase: bool) -> None:
        self._folded = folded = fold(typed).strip()
        self.words: list[str] = _WORD.findall(words(folded))
        self.signs: list[str] = folded.split()
        if self.words:
            self.signs = _SIGNS.findall(folded)
        self.open_ended = not phrase and bool(folded) and joins(folded[-1])
        self._pattern = re.compile(r"[\W_]+?".join(map(re.escape, folded.split())))

    def __bool__(self) -> bool:
        return bool(self._folded)

    def spans(self, folded: str) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each match in a folded text."""
        at = 0
        while found := self._pattern.search(folded, at):
            start, end = found.span()
            if _inside_word(folded, start) or (not self.open_ended and _inside_word(folded, end)):
                at = start + 1
            else:
                yield start, end
                at = end


def parse(text: str) -> list[Term]:
    if len(text) > LONGEST_QUERY:
        raise InvalidError(f"The text to search for has {len(text):,} characters. The limit is {LONGEST_QUERY:,}.")
    if any("\ud800" <= character <= "\udfff" or character == "\0" for character in text):
        raise InvalidError("The text to search for is not valid UTF-8 text.")
    text = _UNCLOSED_QUOTE.sub("", text)
    found = (Term(phrase or _bare(word), phrase=bool(phrase)) for phrase, word in _TERM.findall(text))
    terms = [term for term in found if term]
    if not terms:
        raise InvalidError("Give some text to search for.")
    return terms


def excerpt(text: str, terms: list[Term]) -> tuple[str, list[tuple[int, int]]] | None:
    """Return one line from around the first term, and where the terms are in it. None unless the text has them all."""
    text = " ".join(text.split())
    folded = fold(text)
    firsts = [span for term in terms for span in islice(term.spans(folded), 1)]
    if len(firsts) < len(terms):
        return None
    first, last = (unfolded_offset(text, offset) for offset in firsts[0])
    start = max(0, min(first - _LEAD, len(text) - _EXCERPT))
    end = max(start + _EXCERPT, last)
    # Where the text is cut, cut it at a space if there is one.
    opening = closing = ""
    if start > 0:
        opening = "…"
        space = text.find(" ", start, first)
        if space >= 0:
            start = space + 1
    if end < len(text):
        closing = "…"
        space = text.rfind(" ", last, end)
        if space > 0:
            end = space
    line = opening + text[start:end] + closing
    return line, _marks(line, terms)


def _marks(line: str, terms: list[Term]) -> list[tuple[int, int]]:
    folded = fold(line)
    marks: list[tuple[int, int]] = []
    for span in sorted(span for term in terms for span in term.spans(folded))[:_MOST_MATCHES]:
        start, end = (unfolded_offset(line, offset) for offset in span)
        end = max(end, start + 1)
        if marks and start <= marks[-1][1]:
            start, earlier_end = marks.pop()
            end = max(end, earlier_end)
        marks.append((start, end))
    return marks


def _bare(word: str) -> str:
    """Return a word without the punctuation that ends a clause."""
    bare = word.rstrip(",.?!")
    if bare[-1:].isalnum():
        return bare
    return word


def _inside_word(folded: str, offset: int) -> bool:
    return 0 < offset < len(folded) and joins(folded[offset - 1]) and joins(folded[offset])
