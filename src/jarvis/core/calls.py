"""Checking that the actions in a list of allowed ones exist."""

import difflib
from collections.abc import Collection, Iterable

from jarvis.core.errors import InvalidError

IN_MANIFEST = "its manifest's `calls`"


def check_calls(calls: Iterable[str], place: str, known: Collection[str], unseen: Collection[str] = ()) -> None:
    """Raise an error that names each call which is not a known action.

    `unseen` holds the first words of actions that cannot be listed here. Any name under one of them passes.
    """
    wrong = [name for name in dict.fromkeys(calls) if name not in known and not _is_under(name, unseen)]
    if wrong:
        named = "; ".join(_with_hint(name, known) for name in wrong)
        raise InvalidError(f"There is no such action as this, in {place}: {named}.")


def _is_under(name: str, first_words: Collection[str]) -> bool:
    return any(name.startswith(f"{word}.") for word in first_words)


def _with_hint(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, 1, 0.8)
    if near:
        return f"{name} (did you mean {near[0]}?)"
    return name
