"""Finding something by the first letters of its id."""

from collections.abc import Mapping
from typing import TypeVar

from jarvis.core.errors import NotFoundError

T = TypeVar("T")


def by_prefix(known: Mapping[str, T], prefix: str, plural: str, listing: str) -> T:
    """Return the one item whose id starts with `prefix`. `listing` is the command that the error points to."""
    found = [each for name, each in known.items() if prefix and name.startswith(prefix)]
    if len(found) != 1:
        raise NotFoundError(f"{len(found) or 'No'} {plural} have the id {prefix!r}. See `{listing}`.")
    return found[0]
