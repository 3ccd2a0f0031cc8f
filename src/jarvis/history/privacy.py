"""Excluding projects, erasing conversations, and saying what the index holds."""

import time
from collections.abc import Callable

from jarvis.core.damage import delete_damaged_copies
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.history.catalog import Scope, find_session
from jarvis.history.index import Index
from jarvis.history.rules import Rules, project_name, read_rules, write_rules
from jarvis.history.shapes import IndexStatus

_COUNTS = """
SELECT count(DISTINCT session), coalesce(sum(held), 0), count(DISTINCT CASE WHEN path IS NULL THEN session END)
FROM files JOIN (SELECT file, count(*) AS held FROM messages GROUP BY file) ON file = files.id"""
_LATEST = """
SELECT family, max(active_at, (
    SELECT coalesce(max(messages.id), 0) / 1000.0 + 0.001 FROM files JOIN messages ON file = files.id
    WHERE session = sessions.id))
FROM sessions WHERE id = ?"""


def status(index: Index) -> IndexStatus:
    sessions, messages, kept_only = index.database.execute(_COUNTS).fetchone()
    rules = read_rules(index.home)
    path = index.database.execute("PRAGMA database_list").fetchone()[2]
    (size,) = index.database.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    return {
        "path": path,
        "size": size,
        "sessions": sessions,
        "messages": messages,
        "kept_only": kept_only,
        "excluded": rules.excluded,
        "erased": len(rules.erased),
        "problems": index.problems,
    }


def exclude(index: Index, project: str) -> None:
    name = project_name(project)
    _amend(index, lambda rules: rules._replace(excluded=sorted({*rules.excluded, name})))
    delete_damaged_copies(index.home.root / "search.db")


def include(index: Index, project: str) -> None:
    def without(rules: Rules) -> Rules:
        others = [name for name in rules.excluded if name.casefold() != project_name(project).casefold()]
        if others == rules.excluded:
            raise NotFoundError(f"{project!r} is not excluded. These are: {', '.join(others) or 'none'}.")
        return rules._replace(excluded=others)

    _amend(index, without)


def erase(index: Index, session: str | None, project: str | None, everything: bool) -> dict[str, float]:
    """Erase from the index, and return each session that went, with the time up to which it did.

    A session goes together with the forks that hold copies of it. What is said afterwards is indexed again.
    """
    if [session is not None, project is not None, everything].count(True) != 1:
        raise InvalidError("Say what to erase: one session, one project, or everything.")
    database = index.database
    if session is not None:
        sessions = [find_session(database, session, or_project=False)]
    else:
        sessions = list(Scope(project=project).sessions(database))
        if project and not sessions:  # the daemon may know some that have no transcript
            return {}
    now = time.time()
    erased: dict[str, float] = {}
    for each in sessions:
        family, latest = database.execute(_LATEST, (each,)).fetchone()
        erased[family] = max(now, latest, erased.get(family, 0))
    families = database.execute("SELECT id, family FROM sessions").fetchall()
    _amend(index, lambda rules: rules._replace(erased=rules.erased | erased))
    delete_damaged_copies(index.home.root / "search.db")
    return {each: erased[family] for each, family in families if family in erased}


def restore(index: Index) -> None:
    _amend(index, lambda rules: rules._replace(erased={}))


def _amend(index: Index, change: Callable[[Rules], Rules]) -> None:
    with index.writing():
        write_rules(index.home, change(read_rules(index.home)))
        index.apply_policy()
