"""Finding messages, newest first."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from jarvis.history.catalog import Scope, describe, find_session
from jarvis.history.shapes import Hit, Role
from jarvis.history.terms import Term, excerpt, parse

_EARLIER_COPY = """
SELECT 1 FROM sessions AS own
JOIN sessions AS kin ON kin.family = own.family AND kin.id != own.id AND kin.project = own.project
JOIN files ON session = kin.id JOIN messages ON file = files.id
WHERE own.id = ? AND role = ? AND messages.id < ? AND text = ?"""
_MESSAGE = """
SELECT role, text, position, CASE WHEN subagent THEN stem END
FROM messages JOIN files ON files.id = file WHERE messages.id = ?"""


class Search(NamedTuple):
    """A query. A session gives its newest match, or all of them with `every` or when `session` names it."""

    text: str
    harness: str | None = None
    project: str | None = None
    session: str | None = None
    role: Role | None = None
    since: str | float | None = None
    until: str | float | None = None
    every: bool = False
    limit: int = 20

    def bounds(self) -> tuple[int | None, int | None]:
        if self.since is None and self.until is None:
            return None, None
        from jarvis.core.periods import find_bounds

        return find_bounds(self.since, self.until, None)


def search(database: sqlite3.Connection, asked: Search) -> list[Hit]:
    database.execute("BEGIN")  # one snapshot for all its queries
    with database:
        return list(islice(_hits(database, asked), asked.limit))


def _hits(database: sqlite3.Connection, asked: Search) -> Iterator[Hit]:
    terms = parse(asked.text)
    shown = set()
    with contextlib.closing(database.execute(*_candidates(database, asked, terms))) as candidates:
        for key, session in candidates:
            if session in shown:
                continue
            role, text, position, subagent = database.execute(_MESSAGE, (key,)).fetchone()
            found = excerpt(text, terms)
            if not found:
                continue
            if asked.session is None and database.execute(_EARLIER_COPY, (session, role, key, text)).fetchone():
                continue
            if asked.session is None and not asked.every:
                shown.add(session)
            yield {
                **describe(database, session),
                "excerpt": found[0],
                "matches": found[1],
                "role": role,
                "at": key / 1000,
                "subagent": subagent,
                "position": position,
            }


def _candidates(database: sqlite3.Connection, asked: Search, terms: list[Term]) -> tuple[str, list[Any]]:
    """Return the query for the messages that have the words, with its values.

    Punctuation is not indexed, so a search for nothing else reads every message.
    """
    phrases = " ".join(_phrase(term) for term in terms if term.words)
    if phrases:
        source = "words CROSS JOIN messages ON messages.id = words.rowid"
        key = "words.rowid"
    else:
        source = "messages"
        key = "messages.id"
    start, end = asked.bounds()
    signs = sorted({sign for term in terms for sign in term.signs})
    conditions = [
        ("words MATCH ?", phrases or None),
        (f"{key} >= ?", start),
        (f"{key} < ?", end),
        ("role = ?", asked.role),
        *(("instr(messages.text, ?)", sign) for sign in signs),
        ("+session IN (SELECT value FROM json_each(?))", _sessions(database, asked)),
    ]
    given = [(condition, value) for condition, value in conditions if value is not None]
    where = " AND ".join(condition for condition, _ in given) or "TRUE"
    query = f"SELECT {key}, session FROM {source} CROSS JOIN files ON files.id = file WHERE {where} ORDER BY {key} DESC"
    return query, [value for _, value in given]


def _phrase(term: Term) -> str:
    """Return a term in the syntax of SQLite's full-text search."""
    phrase = f'"{" ".join(term.words)}"'
    if term.open_ended:
        phrase += "*"
    return phrase


def _sessions(database: sqlite3.Connection, asked: Search) -> str | None:
    """Return the ids of the sessions to search as JSON, or None for all of them."""
    scope = Scope(asked.harness, asked.project)
    if scope == Scope() and asked.session is None:
        return None
    sessions = list(scope.sessions(database))
    if asked.session is not None:
        only = find_session(database, asked.session)
        sessions = [session for session in sessions if session == only]
    return json.dumps(sessions)
