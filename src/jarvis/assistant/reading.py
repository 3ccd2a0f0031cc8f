"""Read-backs. Ordinary speech leaves out code and paths, but the read-back of an approval must spell them out."""

import re
from typing import NamedTuple

from jarvis.assistant.events import PendingSpan
from jarvis.core.languages import Phrases
from jarvis.core.redact import redact
from jarvis.voice.speakable import sentences

_LONGEST = 240
_SPOKEN_SPANS = 3
_SPOKEN_WORDS = 6
_SIGNS = re.compile(r"[/\-._|&;\n><*~$=:@]")


class Reading(NamedTuple):
    """A text as it is shown and as it is spoken. `whole` says that the spoken form leaves nothing out."""

    shown: str = ""
    spoken: str = ""
    whole: bool = True
    spans: tuple[PendingSpan, ...] = ()


def of_command(command: str, language: str = "en") -> Reading:
    """Return the read-back of a command, with its signs spelled out."""
    name_of_sign = Phrases("signs", language)
    safe = redact(command)  # first, since a secret that is spelled out no longer looks like one
    spelled = _SIGNS.sub(lambda sign: f" {name_of_sign(sign[0])} ", safe.strip()[:1000])
    reading = of_words(" ".join(spelled.split()))
    plain = safe == command and not re.search(r"[^\w\s'\",+%]", spelled)
    return Reading(command, reading.spoken, reading.whole and plain and len(command) <= _LONGEST)


def of_words(text: str, spans: tuple[PendingSpan, ...] = ()) -> Reading:
    spoken = " ".join(sentences(redact(text)[: _LONGEST * 2])).rstrip(".")
    return Reading(text, spoken, re.findall(r"[^\W_]", spoken) == re.findall(r"[^\W_]", text), spans)


def of_sources(reading: Reading, language: str = "en", *, aloud: bool) -> list[str]:
    """Return a sentence for each source, which quotes its spans. Aloud, those are given by their first words."""
    phrase = Phrases("assistant", language)
    by_source: dict[tuple[bool, str], list[str]] = {}
    for span in reading.spans:
        if span.source:
            by_source.setdefault((span.copied, span.source), []).append(span.text.strip())
    lines = []
    for (copied, source), texts in by_source.items():
        if texts == [reading.shown.strip()]:
            quoted = [phrase("all of it")]
        elif aloud:  # a secret that is cut into spans no longer looks like one
            quoted = []
            if redact(reading.shown) == reading.shown:
                openings = [" ".join(of_words(text).spoken.split()[:_SPOKEN_WORDS]) for text in texts[:_SPOKEN_SPANS]]
                quoted = [opening for opening in openings if opening]
                if len(texts) > _SPOKEN_SPANS:
                    quoted.append(phrase("more"))
        else:
            quoted = [f"“{text.rstrip(',;')}”" for text in texts]
        what = ", ".join(quoted) or phrase("some of it")
        lines.append(phrase("copied" if copied else "swayed", source, what))
    return lines
