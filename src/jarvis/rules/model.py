"""The parts of a command, and the risk of each."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

CommandRisk = Literal["read", "check", "write", "unknown", "outward", "destructive"]
RISKS: tuple[CommandRisk, ...] = get_args(CommandRisk)
"""From the least to the most dangerous."""

DYNAMIC = "\0"
"""Stands for a word whose value is known only when the command runs. No real word can hold it."""


class NotUnderstoodError(Exception):
    """The message says what Jarvis could not follow."""


class Effect(NamedTuple):
    """What one program does with its arguments. `paths` are the words that may name files."""

    risk: CommandRisk
    why: str = ""
    paths: tuple[str, ...] = ()


class Part(Struct, frozen=True):
    """One simple command or redirect. `start` and `end` count characters in the whole command."""

    start: int
    end: int
    risk: CommandRisk
    why: str = ""
    words: tuple[str, ...] = ()
    understood: bool = True
    """False if it may do more than its words say. No rule allows such a part."""
    contained: bool = True
    """False if it names a secret, or a path outside the project. Only a rule for its exact words allows it."""


def riskiest(parts: Iterable[Part]) -> Part:
    return max(parts, key=lambda part: RISKS.index(part.risk))


def worse(first: CommandRisk, second: CommandRisk) -> CommandRisk:
    return max(first, second, key=RISKS.index)
