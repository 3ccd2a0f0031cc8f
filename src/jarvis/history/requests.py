"""Carrying out a history action, in the daemon's child or in the CLI. Each part loads only when it is asked for."""

from collections.abc import Sequence
from typing import Any

from jarvis.core.home import Home
from jarvis.history.catalog import Scope, describe, project_names, recent
from jarvis.history.index import Index, Progress, open_index


def perform(home: Home, name: str, params: dict[str, Any], progress: Progress | None = None) -> tuple[Any, list[str]]:
    """Perform an action, and return its result as plain values, and why any transcripts could not be read."""
    with open_index(home) as index:
        if name != "exclude":  # or it would first index what it is about to exclude
            index.refresh(progress, parallel=True)
        return _result(index, name, params), index.problems


def _result(index: Index, name: str, params: dict[str, Any]) -> Any:
    database = index.database
    if name == "search":
        from jarvis.history.search import Search, search

        return search(database, Search(**params))
    if name == "list":
        return _list(index, **params)
    if name == "projects":
        return project_names(database)
    if name == "knows":
        return any(Scope(**params).sessions(database))
    if name == "export":
        from jarvis.history.export import export

        return export(database, **params)
    if name in ("conversation", "resume"):
        from msgspec import to_builtins

        from jarvis.history.reading import read_page
        from jarvis.history.resume import resume

        if name == "resume":
            return to_builtins(resume(index, **params))
        return to_builtins(read_page(database, **params))
    from jarvis.history import privacy

    if name == "erase":
        return privacy.erase(index, **params)
    if name != "status":
        getattr(privacy, name)(index, **params)
        index.refresh(parallel=True)
    return privacy.status(index)


def _list(
    index: Index,
    harness: str | None,
    project: str | None,
    before_reboot: bool,
    limit: int,
    sessions: Sequence[str] = (),
) -> Any:
    if sessions:
        known = set(Scope(harness, project).sessions(index.database))
        return [describe(index.database, session) for session in sessions if session in known][:limit]
    if not before_reboot:
        return recent(index.database, Scope(harness, project), limit)
    from jarvis.history.reboots import open_before_reboot

    were_open = open_before_reboot(index.home)
    past = recent(index.database, Scope(harness, project), None)
    return [each for each in past if each["session"] in were_open][:limit]
