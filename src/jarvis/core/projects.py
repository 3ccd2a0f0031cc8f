"""Which project a past session's folder belonged to. The folder may have been deleted since."""

import contextlib
import functools
import json
import os
import re
import sqlite3
from typing import NamedTuple

from jarvis.core.git import name_of, repository_of, root_of
from jarvis.core.home import Home

ORIGIN = "origin"
"""The kind of the journal's records that give the project of a run's folder in Jarvis's home."""

_TOOLS_WORKTREE = re.compile(r"(.*?)/\.[^/]+/worktrees/[^/]+")
_RECORDS = f"SELECT kind, id, body FROM records WHERE kind IN ('{ORIGIN}', 'ticket', 'run')"


class Project(NamedTuple):
    name: str
    repository: str
    """Its main folder. It is empty if only the name is known."""


class Projects:
    """Finds the project of a folder. It remembers its answers, so use one for a single scan."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._own_folder = re.compile(re.escape(str(home.root.resolve())) + "/[^/]+/([^/]+)")
        self._found: dict[str, Project] = {"": Project("", "")}

    def of(self, cwd: str) -> Project:
        if cwd not in self._found:
            self._found[cwd] = self._find(cwd)
        return self._found[cwd]

    def of_named(self, cwd: str, name: str) -> Project:
        """Return the project of a folder that lay in a checkout called `name` when it was first read."""
        above, found, _ = f"{cwd}/".rpartition(f"/{name}/")
        if not found or not name or os.path.isdir(cwd) or "worktrees/" in cwd:
            return self.of(cwd)
        checkout = f"{above}/{name}"
        if root_of(checkout) in (None, checkout):
            return self.of(checkout)
        return Project(name, checkout)  # a deleted repository, and not the one around it

    def _find(self, cwd: str) -> Project:
        repository = repository_of(self._origin_of(cwd) or cwd)
        worktree = _TOOLS_WORKTREE.match(repository)
        if worktree and not root_of(repository):
            if worktree[1] == os.path.expanduser("~") or self._own_folder.match(repository):
                return Project(name_of(repository), "")
            repository = worktree[1]
        return Project(name_of(repository), repository)

    def _origin_of(self, cwd: str) -> str | None:
        """Return the project for which Jarvis made this folder. A judge's is named after its ticket."""
        own = self._own_folder.match(cwd)
        if not own:
            return None
        origins = self._origins
        return origins.get(own[0]) or origins.get(own[1]) or origins.get(own[1].partition("-")[0])

    @functools.cached_property
    def _origins(self) -> dict[str, str]:
        """Projects by a run's folder, and by the id of a ticket or a run, for those from before folders were noted."""
        origins = {}
        address = f"{self._home.database.as_uri()}?mode=ro"
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            for kind, name, body in database.execute(_RECORDS):
                record = json.loads(body)
                if kind == ORIGIN:
                    origins[name] = record
                else:
                    origins[name] = record.get("repository") or record.get("project")
        return origins
