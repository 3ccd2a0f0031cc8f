"""Reads a program's arguments against the options that are known to be harmless."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jarvis.rules.model import NotUnderstoodError


class Arguments(NamedTuple):
    options: list[tuple[str, str]]
    operands: list[str]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def parse(arguments: Sequence[str], short: str, long: str = "") -> Arguments:
    """Split arguments as getopt does, but refuse abbreviations and every option that is not listed.

    In `short`, a colon follows a letter that takes a value. In `long`, an equals sign follows such a name.
    """
    names = long.split()
    parsed = Arguments([], [])
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            parsed.operands.extend(rest)
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            if name not in names and f"{name}=" not in names:
                raise NotUnderstoodError(f"Jarvis does not know the option --{name}")
            if f"{name}=" in names and not equals:
                value = next(rest, "")
            parsed.options.append((name, value))
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                if letter == ":" or letter not in short:
                    raise NotUnderstoodError(f"Jarvis does not know the option -{letter}")
                if f"{letter}:" in short:
                    parsed.options.append((letter, word[index:] or next(rest, "")))
                    break
                parsed.options.append((letter, ""))
        else:
            parsed.operands.append(word)
    return parsed


def uses(arguments: Iterable[str], short: str = "", long: str = "") -> bool:
    """Return whether any of these options may be given, also bundled or abbreviated."""
    for word in arguments:
        if word.startswith("--"):
            given = word[2:].partition("=")[0]
            if given and any(name.startswith(given) for name in long.split()):
                return True
        elif word.startswith("-") and set(word[1:]) & set(short):
            return True
    return False


def possible_paths(arguments: Iterable[str]) -> tuple[str, ...]:
    """Return everything in the arguments that could name a file, also a value that is attached to an option."""
    paths = []
    for word in arguments:
        paths.append(word)
        if "=" in word:
            paths.append(word.partition("=")[2])
        if word.startswith("@"):
            paths.append(word[1:])
        letters = re.match(r"-[A-Za-z]{1,12}", word)
        if letters:
            paths += [word[start:] for start in range(2, letters.end() + 1) if word[start:]]
    return tuple(paths)
