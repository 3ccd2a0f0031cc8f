"""What the user wants kept out of the index. It has a file of its own, so that it holds even for a new index."""

import json
import math
import os
from typing import NamedTuple, TypedDict

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home

RULES_FILE = "search-rules.json"


class Place(NamedTuple):
    """Where a session began. In a worktree, `checkout` is that worktree's name."""

    cwd: str
    project: str
    repository: str | None
    checkout: str


PLACE = ", ".join(Place._fields)
"""Its columns in the index."""


class Rules(NamedTuple):
    excluded: list[str]
    """Project names, and the full paths of folders."""
    erased: dict[str, float]
    """For a family of sessions, the time up to which it was erased."""

    def hidden_until(self, family: str, place: Place) -> float:
        """Return the time up to which a session stays out of the index."""
        if any(covers(name, place) for name in self.excluded):
            return math.inf
        return self.erased.get(family, -math.inf)


class _Stored(TypedDict):
    excluded: list[str]
    erased: dict[str, float]


def covers(name: str, place: Place) -> bool:
    """Return whether a project's name, or a folder's full path, takes in a session."""
    if name.startswith("/"):
        prefix = f"{name.rstrip('/')}/"
        return any(f"{folder}/".startswith(prefix) for folder in (place.cwd, place.repository) if folder)
    return name.casefold() in (place.project.casefold(), place.checkout.casefold())


def project_name(typed: str) -> str:
    """Return the project that the user typed. Anything that looks like a path becomes a full one."""
    if not typed.strip() or not typed.isprintable():
        raise InvalidError("Name a project, or give the path of a folder.")
    if "/" in typed or typed in (".", "..", "~"):
        return os.path.realpath(os.path.expanduser(typed))
    return typed


def read_rules(home: Home) -> Rules:
    """Return the rules. A damaged file is an error, since reading it as empty would index what is excluded."""
    from jarvis.core.jsonfile import read_json

    path = home.root / RULES_FILE
    stored = read_json(path, _Stored)
    if stored:
        return Rules(**stored)
    if path.exists():
        raise InvalidError(
            f"{path} is empty, so your exclusions and erasures are lost. Delete it, and make them again."
        )
    return Rules([], {})


def write_rules(home: Home, rules: Rules) -> None:
    from jarvis.core.files import write_text

    write_text(home.root / RULES_FILE, json.dumps(rules._asdict(), indent=2) + "\n")
