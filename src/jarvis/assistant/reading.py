"""Reading something back. Speech leaves out code and paths, which is just what an approval must not do."""

import re
from typing import NamedTuple

from jarvis.core.redact import redact
from jarvis.voice.speakable import sentences

_LONGEST = 240
_SIGNS = {
    "/": ("slash", "слэш"),
    "-": ("dash", "дефис"),
    ".": ("dot", "точка"),
    "_": ("underscore", "подчёркивание"),
    "|": ("pipe", "пайп"),
    "&": ("and", "и"),
    ";": ("then", "затем"),
    "\n": ("then", "затем"),
    ">": ("into", "в"),
    "<": ("from", "из"),
    "*": ("star", "звёздочка"),
    "~": ("tilde", "тильда"),
    "$": ("dollar", "доллар"),
    "=": ("equals", "равно"),
    ":": ("colon", "двоеточие"),
    "@": ("at", "собака"),
}


class Reading(NamedTuple):
    shown: str = ""
    spoken: str = ""
    whole: bool = True


def of_command(command: str, *, russian: bool) -> Reading:
    safe = redact(command)  # first, since a secret that is spelled out no longer looks like one
    spelled = "".join(f" {_SIGNS[sign][russian]} " if sign in _SIGNS else sign for sign in safe.strip()[:1000])
    reading = of_words(" ".join(spelled.split()))
    plain = safe == command and not re.search(r"[^\w\s'\",+%]", spelled)
    return Reading(command, reading.spoken, reading.whole and plain and len(command) <= _LONGEST)


def of_words(text: str) -> Reading:
    spoken = " ".join(sentences(redact(text)[: _LONGEST * 2])).rstrip(".")
    return Reading(text, spoken, re.findall(r"[^\W_]", spoken) == re.findall(r"[^\W_]", text))
