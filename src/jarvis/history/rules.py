"""What the user wants kept out of the index. It has a file of its own, so that it holds even for a new index."""

import json
import math
import os
from typing import NamedTuple, TypedDict

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home

RULES_FILE = "search-rules.json"


class Rules(NamedTuple):
    excluded: list[str]
    """Project names, and the full paths of folders."""
    erased: dict[str, float]
    """For a family of sessions, the time up to which it was erased."""

    def hidden_until(self, family: str, cwd: str, project: str) -> float:
        if any(covers(name, cwd, project) for name in self.excluded):
            return math.inf
        return self.erased.get(family, -math.inf)


class _Stored(TypedDict):
    excluded: list[str]
    erased: dict[str, float]


def covers(name: str, cwd: str, project: str) -> bool:
    """Whether a project's name, or a folder's full path, takes in a session."""
    if name.startswith("/"):
        return bool(cwd) and f"{cwd}/".startswith(f"{name.rstrip('/')}/")
    return name.casefold() == project.casefold()


def project_name(typed: str) -> str:
    """Anything that looks like a path becomes a full one."""
    if not typed.strip() or not typed.isprintable():
        raise InvalidError("Name a project, or give the path of a folder.")
    is_path = "/" in typed or typed in (".", "..", "~")
    return os.path.realpath(os.path.expanduser(typed)) if is_path else typed


def read_rules(home: Home) -> Rules:
    """A damaged file is an error: to read it as empty would index what the user has excluded."""
    from jarvis.core.jsonfile import read_json

    stored = read_json(home.root / RULES_FILE, _Stored)
    return Rules(**stored) if stored else Rules([], {})


def write_rules(home: Home, rules: Rules) -> None:
    from jarvis.core.files import write_text

    write_text(home.root / RULES_FILE, json.dumps(rules._asdict(), indent=2) + "\n")
