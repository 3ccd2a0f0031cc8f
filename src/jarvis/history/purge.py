"""Applying the user's rules and settings to the index: taking text out, off the disk too, and letting it back in."""

import json
import sqlite3
from typing import NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.projects import Projects
from jarvis.core.store import transaction
from jarvis.history.rules import PLACE, Place, Rules, read_rules
from jarvis.history.tables import POLICY_VERSION, READ_AGAIN, fact, index_all_words, set_fact

_OF_SESSION = "file IN (SELECT id FROM files WHERE session = ?)"


class Policy(NamedTuple):
    """The rules and settings that the index obeys now. It keeps a copy, to tell what has changed."""

    rules: Rules
    tool_output: bool
    keeps_deleted: bool


def stored_policy(database: sqlite3.Connection) -> Policy:
    rules, *settings = json.loads(fact(database, "policy") or "[[[], {}], false, true]")
    return Policy(Rules(*rules), *settings)


def apply_policy(database: sqlite3.Connection, home: Home, version: str) -> None:
    """Make the index follow the current rules and settings.

    `version` is recorded last, so that whoever opens the index next finishes what a killed process began.
    """
    from jarvis.core.settings import read_settings

    settings = read_settings(home.settings)
    rules = read_rules(home)
    # A harness's transcript of the assistant holds its notes, which search would hand back after they are forgotten.
    rules = rules._replace(excluded=[*rules.excluded, str(home.root.resolve() / "assistant")])
    old = stored_policy(database)
    new = Policy(rules, settings.search_tool_output, settings.search_keeps_deleted)
    with transaction(database):
        if _remove(database, old, new, Projects(home)):
            set_fact(database, "unscrubbed", "yes")
            index_all_words(database)
        set_fact(database, "policy", json.dumps(new))
    if fact(database, "unscrubbed"):
        _scrub(database)
    with transaction(database):
        set_fact(database, "unscrubbed", "")
        set_fact(database, POLICY_VERSION, version)


def drop_empty_sessions(database: sqlite3.Connection) -> None:
    database.execute(
        "DELETE FROM files WHERE path IS NULL AND NOT EXISTS (SELECT 1 FROM messages WHERE file = files.id)"
    )
    database.execute("DELETE FROM sessions WHERE id NOT IN (SELECT session FROM files)")


def _remove(database: sqlite3.Connection, old: Policy, new: Policy, projects: Projects) -> bool:
    """Remove what the new policy forbids, and return whether any text went.

    The word index must then be made afresh, because deleting from it only adds tombstones.
    """
    removed = 0
    for session, family, *columns in database.execute(f"SELECT id, family, {PLACE} FROM sessions").fetchall():
        place = Place(*columns)
        before = old.rules.hidden_until(family, place)
        if place.repository is None:  # the first format took a worktree for a project
            project = projects.of_named(place.cwd, place.project)
            database.execute("UPDATE sessions SET project = ?, repository = ? WHERE id = ?", (*project, session))
            place = Place(place.cwd, *project, place.checkout)
        now = new.rules.hidden_until(family, place)
        if now > before:
            hide = f"DELETE FROM messages WHERE {_OF_SESSION} AND id <= ?"
            removed += database.execute(hide, (session, now * 1000)).rowcount
            removed += database.execute(
                "UPDATE sessions SET title = '' WHERE id = ? AND title != ''", (session,)
            ).rowcount
        elif now < before:
            database.execute(f"{READ_AGAIN} WHERE session = ?", (session,))
    if new.tool_output and not old.tool_output:
        database.execute(READ_AGAIN)
    elif old.tool_output and not new.tool_output:
        removed += database.execute("DELETE FROM messages WHERE role = 'result'").rowcount
    if not new.keeps_deleted:
        removed += database.execute(
            "DELETE FROM messages WHERE file IN (SELECT id FROM files WHERE path IS NULL)"
        ).rowcount
    drop_empty_sessions(database)
    newly_erased = new.rules.erased.items() - old.rules.erased.items()
    return removed > 0 or bool(newly_erased)


def _scrub(database: sqlite3.Connection) -> None:
    """Rewrite every page, and empty the write-ahead log, which still holds the old ones."""
    database.execute("VACUUM")
    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise JarvisError("The text is out of the index but not yet off the disk, as another program is reading it.")
