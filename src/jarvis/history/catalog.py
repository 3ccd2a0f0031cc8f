"""The sessions in the index: listing them, and finding the one that the user means."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.printable import shortened
from jarvis.history.rules import PLACE, Place, covers, project_name
from jarvis.history.shapes import PastSession

_TITLE = 100
_DESCRIPTION = """
SELECT harness, project, cwd, active_at,
    NOT EXISTS (SELECT 1 FROM files WHERE session = :id AND NOT subagent AND path IS NOT NULL),
    title
FROM sessions WHERE id = :id"""
_PROMPTS = """
SELECT file, messages.id, substr(text, 1, 1000) FROM files JOIN messages ON file = files.id
WHERE session = ? AND NOT subagent AND role = 'user' ORDER BY messages.id"""
_NEXT_ROLE = """
SELECT role FROM messages INDEXED BY messages_by_file
WHERE file = ? AND role IN ('user', 'assistant', 'tool') AND id > ? ORDER BY id LIMIT 1"""
_COMMAND = re.compile(r"!|/[\w:-]+(\s|$)")
# A session of nothing but `/clear` or `/model opus` holds no conversation. A longer text may be a request.
_HAS_TEXT = """EXISTS (
    SELECT 1 FROM files JOIN messages ON file = files.id
    WHERE session = sessions.id AND (role != 'user' OR text NOT GLOB '/*' OR text GLOB '/*[ /]*[ /]*'))"""


class Scope(NamedTuple):
    """Which sessions to look at. A project is a name or a folder."""

    harness: str | None = None
    project: str | None = None

    def sessions(self, database: sqlite3.Connection, where: str = "TRUE") -> Iterator[str]:
        """Yield the ids of the sessions in scope, the most recently active first."""
        name = None
        if self.project is not None:
            name = project_name(self.project)
        query = f"SELECT id, harness, {PLACE} FROM sessions WHERE {where} ORDER BY active_at DESC, id"
        for session, harness, *place in database.execute(query).fetchall():
            if self.harness in (None, harness) and (name is None or covers(name, Place(*place))):
                yield session


def describe(database: sqlite3.Connection, session: str) -> PastSession:
    harness, project, cwd, active_at, kept_only, title = database.execute(_DESCRIPTION, {"id": session}).fetchone()
    title = " ".join((title or _first_request(database, session)).split())
    return {
        "session": session,
        "harness": harness,
        "project": project or None,
        "cwd": cwd or None,
        "title": shortened(title, _TITLE) or None,
        "active_at": active_at,
        "kept_only": bool(kept_only),
    }


def _first_request(database: sqlite3.Connection, session: str) -> str:
    """Return the first thing that the user asked of the agent.

    A command counts if the agent answered it, as it does `/review` and does not `/model`. A session that holds
    nothing else goes by its first command.
    """
    first_command = ""
    with closing(database.execute(_PROMPTS, (session,))) as prompts:
        for file, message, text in prompts:
            if not _COMMAND.match(text):
                return str(text)
            following = database.execute(_NEXT_ROLE, (file, message)).fetchone()
            if following and following[0] != "user":
                return str(text)
            first_command = first_command or text
    return first_command


def recent(database: sqlite3.Connection, scope: Scope, limit: int | None) -> list[PastSession]:
    return [describe(database, session) for session in islice(scope.sessions(database, _HAS_TEXT), limit)]


def project_names(database: sqlite3.Connection) -> list[str]:
    query = f"SELECT DISTINCT project FROM sessions WHERE project != '' AND {_HAS_TEXT}"
    return sorted((name for (name,) in database.execute(query)), key=str.casefold)


def find_session(database: sqlite3.Connection, name: str, *, or_project: bool = True) -> str:
    """Return the session with this id or unique id prefix.

    A project's name stands for its latest session, and goes before a prefix.
    """
    ids = list(Scope().sessions(database))
    if name in ids:
        return name
    if or_project:
        latest = next(Scope(project=name).sessions(database, _HAS_TEXT), None)
        if latest:
            return latest
    matches = [session for session in ids if name and session.lower().startswith(name.lower())]
    if len(matches) > 1:
        raise InvalidError(f"{name!r} fits {len(matches)} sessions ({', '.join(matches[:5])}). Name one by its id.")
    if not matches:
        known_by = "id, id prefix or project" if or_project else "id or id prefix"
        raise NotFoundError(f"No past session has the {known_by} {name!r}. See `jarvis history`.")
    return matches[0]
