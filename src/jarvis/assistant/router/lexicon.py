"""What the router knows of single words."""

import functools
from collections.abc import Sequence

from jarvis.assistant.router.templates import lines_of


@functools.cache
def _entries() -> dict[str, tuple[str, ...]]:
    entries: dict[str, tuple[str, ...]] = {}
    for line in lines_of("lexicon"):
        concept, words = line.split(": ")
        for word in words.split():
            entries[word] = (*entries.get(word, ()), concept)
    return entries


@functools.lru_cache(8192)
def concepts_of(word: str) -> tuple[str, ...]:
    """Return the concepts of the word itself, or else of its longest stem."""
    stems = [f"{word[:end]}*" for end in range(len(word), 2, -1)]
    for form in (word, *stems):
        if form in _entries():
            return _entries()[form]
    return ()


def concepts(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Return each word's concepts. Those of a pair of words go to its second word."""
    found = [concepts_of(word) for word in words]
    for index in range(1, len(words)):
        pair = _entries().get(f"{words[index - 1]}_{words[index]}")
        if pair:
            found[index - 1] = ()
            found[index] = pair
    return found


def values(words: Sequence[str], kind: str) -> list[str]:
    named = (concept.partition(".") for each in concepts(words) for concept in each)
    return [value.replace("_", " ") for name, _, value in named if name == kind and value]


def kinds(words: Sequence[str]) -> set[str]:
    return {concept.partition(".")[0] for each in concepts(words) for concept in each}


def in_english(words: Sequence[str]) -> str:
    """Translate word for word, as far as the lexicon goes."""
    glossed = []
    for word, found in zip(words, concepts(words), strict=True):
        if word.isascii() or not found:
            glossed.append(word)
        else:
            glossed.append(found[0].rpartition(".")[2].replace("_", " "))
    return " ".join(glossed)
