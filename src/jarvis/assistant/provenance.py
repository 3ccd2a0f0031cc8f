"""Where the words of a proposal came from: the user, or something that the brain read."""

import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from jarvis.assistant.events import PendingSpan
from jarvis.core.languages import Phrases

_WORD = re.compile(r"\w+")
_COPIED_WORDS = 3
_KEPT_CHARACTERS = 1_000_000
_NAMED_SOURCES = 3
_OF_AGENTS = ("sessions.", "inbox.", "runs.", "history.", "fleet.", "chief.", "builds.", "shift.")
_OWN = ("assistant.", "screen.", "actions.")
_OWN_TOOLS = ("mcp__jarvis__", "jarvis.")
_WEB_TOOLS = ("WebSearch", "WebFetch")

Words = tuple[str, ...]


class Source(NamedTuple):
    kind: Literal["agent", "agents", "tool", "web", "outside", "camera", "earlier"]
    name: str = ""

    def worded(self, phrase: Phrases) -> str:
        return phrase(f"source {self.kind}", self.name)


def source_of(tool: str) -> Source:
    if tool in _WEB_TOOLS:
        return Source("web")
    return Source("tool", tool.rpartition("__")[2])


def sessions_in(action: str, result: Any) -> set[str]:
    """Return the ids that an action's result names at its top level, which include those of its sessions."""
    if not action.startswith(_OF_AGENTS):
        return set()
    ids = set()
    for item in _items(result):
        if isinstance(item, dict):
            name = item.get("session") or item.get("id")
            if isinstance(name, str):
                ids.add(name)
    return ids


class Provenance:
    """What one brain has heard and read. It is held in memory alone, and goes with that brain."""

    def __init__(self) -> None:
        self._said: list[str] = []
        self._read: deque[tuple[Source, str]] = deque()
        self._size = 0
        self._seen: dict[Source, None] = {}
        """All that could have swayed it, the latest last, also where the text is unknown or no longer kept."""

    def heard(self, text: str) -> None:
        self._said.append(text)

    def saw(self, source: Source) -> None:
        self._seen.pop(source, None)
        self._seen[source] = None

    def read(self, source: Source, text: str) -> None:
        if source.kind != "earlier":  # every brain starts with those
            self.saw(source)
        text = text[:_KEPT_CHARACTERS]
        self._read.append((source, text))
        self._size += len(text)
        while self._size > _KEPT_CHARACTERS:
            self._size -= len(self._read.popleft()[1])

    def returned(self, tool: str, text: str) -> None:
        """Note what another server's tool returned. Jarvis's own tools, known by their server, go through `called`."""
        if text and not tool.startswith(_OWN_TOOLS):
            self.read(source_of(tool), text)

    def recalled(self, recollection: Any) -> None:
        """Note what was recalled. An earlier answer may quote an agent or a page, while a note is the user's own."""
        for note in recollection.notes:
            self.heard(note.text)
        for exchange in recollection.exchanges:
            self.heard(exchange.heard)
            self.read(Source("earlier"), exchange.answer)

    def called(self, action: str, result: Any, session: str | None) -> None:
        """Note what one of Jarvis's actions returned. `session` is the project of the session that it was about."""
        if action == "assistant.history":
            self.recalled(result)
        elif action.startswith("camera."):
            self.saw(Source("camera"))
        elif not action.startswith(_OWN):
            for item in _items(result):
                name = session
                if isinstance(item, dict) and item.get("project"):
                    name = item["project"]
                if not action.startswith(_OF_AGENTS):
                    source = Source("tool", action)
                elif name:
                    source = Source("agent", str(name).rpartition("/")[2])
                else:
                    source = Source("agents")
                self.read(source, "\n".join(_texts(item)))

    def trace(self, text: str, language: str = "en") -> tuple[PendingSpan, ...]:
        """Split a text into spans by their source. Return none if no part of it needs a mark."""
        found = list(_WORD.finditer(text))
        marks = self._marks(tuple(word[0].casefold() for word in found), Phrases("assistant", language))
        spans = []
        start = 0
        for (source, copied), group in itertools.groupby(zip(marks, found, strict=True), key=lambda pair: pair[0]):
            end = list(group)[-1][1].end()
            after = _WORD.search(text, end)
            if after:  # a sign stays with the word that it touches
                end += len(re.split(r"\s", text[end : after.start()])[0])
            else:
                end = len(text)
            spans.append(PendingSpan(text[start:end], source, copied))
            start = end
        if not any(span.source for span in spans):
            return ()
        return tuple(spans)

    def _marks(self, words: Words, phrase: Phrases) -> list[tuple[str | None, bool]]:
        """Return each word's source, and whether it was copied from there.

        The user's phrase wins over a source that repeats it. What fits neither may still be a paraphrase.
        """
        length = min(_COPIED_WORDS, len(words))
        theirs = {at for said in self._said for at in _shared(words, said, length)}
        copied: dict[int, Source] = {}
        for source, text in sorted(self._read, key=lambda each: each[0].kind != "earlier"):
            copied |= dict.fromkeys(_shared(words, text, length) - theirs, source)
        theirs |= {at for said in self._said for at in _shared(words, said, min(2, length))}
        names = [source.worded(phrase) for source in reversed(self._seen)]
        if len(names) > _NAMED_SOURCES:
            names[_NAMED_SOURCES:] = [phrase("more")]
        swayed = ", ".join(names) or None
        marks: list[tuple[str | None, bool]] = []
        for at in range(len(words)):
            if at in copied:
                marks.append((copied[at].worded(phrase), True))
            elif at in theirs:
                marks.append((None, False))
            else:
                marks.append((swayed, False))
        return marks


def _shared(words: Words, text: str, length: int) -> set[int]:
    """Return the places of those words that the text also has, `length` in a row."""
    wanted = set(_runs(words, length))
    common = wanted.intersection(_runs(tuple(_WORD.findall(text.casefold())), length))
    return {at + step for at, run in enumerate(_runs(words, length)) if run in common for step in range(length)}


def _runs(words: Words, length: int) -> Iterator[Words]:
    return zip(*(words[step:] for step in range(length)), strict=False)


def _texts(value: Any) -> Iterator[str]:
    """Yield every string inside a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)


def _items(result: Any) -> list[Any]:
    plain = msgspec.to_builtins(result)
    return plain if isinstance(plain, list) else [plain]
