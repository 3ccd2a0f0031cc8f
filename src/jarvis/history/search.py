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
    """A session gives its newest match, or each of them with `every` or when it is the one `session` searched."""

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
            if not (found := excerpt(text, terms)):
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
    """The query for messages that have the words. Punctuation is not indexed, so that alone means reading them all."""
    phrases = " ".join(f'"{" ".join(term.words)}"{"*" * term.open_ended}' for term in terms if term.words)
    source = "words CROSS JOIN messages ON messages.id = words.rowid" if phrases else "messages"
    key = "words.rowid" if phrases else "messages.id"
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


def _sessions(database: sqlite3.Connection, asked: Search) -> str | None:
    scope = Scope(asked.harness, asked.project)
    if scope == Scope() and asked.session is None:
        return None
    only = None if asked.session is None else find_session(database, asked.session)
    return json.dumps([session for session in scope.sessions(database) if only in (None, session)])
