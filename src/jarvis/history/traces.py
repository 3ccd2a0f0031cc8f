"""Erasing conversations from the daemon's own stores: its sessions, runs, events, alerts and audit, and the spool."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.git import checkout_of, project_of, repository_of
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.locks import is_held
from jarvis.harness.decoding import decode
from jarvis.harness.hooks import Hook
from jarvis.history.erasures import Erasure, blank, read_erasures, write_erasures
from jarvis.history.rules import Place, covers, project_name
from jarvis.sessions.sources import Source
from jarvis.sessions.state import State, items_of

Editing = Callable[[str], contextlib.AbstractContextManager[State]]

_ACTIONS_WITH_WORDS = ("sessions.", "inbox.", "runs.", "agents.run")
_TARGET = re.compile(r'"(session|id)":"([^"\\]*)"')


class Erased(NamedTuple):
    """What the user has erased. A session with no transcript is known only by its project."""

    sessions: dict[str, float]
    """Each erased session of the index, and the time up to which it is erased."""
    project: str | None
    everything: bool

    def takes_in(self, cwd: str | None) -> bool:
        """Return whether all the sessions in this folder are erased."""
        if self.everything:
            return True
        if not self.project or not cwd:
            return False
        return covers(project_name(self.project), Place(cwd, project_of(cwd), repository_of(cwd), checkout_of(cwd)))


RunEraser = Callable[[Erased], set[str]]
"""It erases the runs that an erasure takes in, and returns their ids."""


def erase_traces(
    home: Home,
    journal: Journal,
    erased: Erased,
    *,
    states: Iterable[State],
    editing: Editing,
    sources: Iterable[Source],
    erase_runs: RunEraser,
) -> None:
    """Erase from the journal and from its file, and record each session's erasure."""
    by_id = {state.session.id: state for state in states}
    moments = dict(erased.sessions)
    for name, state in by_id.items():
        if erased.takes_in(state.first_cwd or state.session.cwd):
            moments[name] = max(time.time(), moments.get(name, 0))
    journal.drop_events()

    erasures = read_erasures(home)
    runs = erase_runs(erased)
    if erased.project and not moments and not runs:
        raise NotFoundError(f"No session belongs to the project {erased.project!r}. See `jarvis history`.")
    closed = _withdraw_notices(sources, runs)
    for name, until in moments.items():
        erasure = erasures.get(name, Erasure(0))
        erasure = Erasure(max(until, erasure.until), erasure.tasks)
        if name in by_id:
            closed |= {item.id for item in items_of(by_id[name])}
            with editing(name) as state:
                erasure = blank(state, erasure)
            closed -= {item.id for item in items_of(state)}
        erasures[name] = erasure
    write_erasures(home, erasures)

    for name, alert in journal.load("alert", dict[str, Any]).items():
        if closed.intersection(alert.get("items", ())):
            journal.put("alert", name, None)
    spared = by_id.keys() - moments.keys()
    journal.rewrite_audits(lambda entry: _without_subject(_without_words(entry, spared), spared))
    journal.scrub()


def _without_subject(entry: dict[str, Any], spared: set[str]) -> dict[str, Any]:
    """Return an audit entry without the request that it quotes, unless that is of a session which is not erased."""
    if not entry.get("about") or entry["about"]["session"] in spared:
        return entry
    caller = entry["caller"]
    if caller["via"].startswith("rule:"):  # the pattern that follows can be the whole command
        caller = caller | {"via": "rule:"}
    return entry | {"about": None, "caller": caller}


def erase_without_daemon(
    home: Home, journal: Journal, erased: Erased, *, sources: Iterable[Source], erase_runs: RunEraser
) -> None:
    """Erase what a daemon left behind, and the hook events that wait for the next one."""
    if is_held(home.pid_file):
        raise JarvisError("The daemon does not answer, and still holds the text. Run `jarvis stop`, then erase again.")
    erased = erased._replace(sessions=_erase_from_spool(home, erased) | erased.sessions)
    states = journal.load("session", State)

    def editing(name: str) -> contextlib.AbstractContextManager[State]:
        state = states[name]
        state.requests = ()  # the harness reports again any that is still open
        journal.put("session", name, state)
        return contextlib.nullcontext(state)

    erase_traces(home, journal, erased, states=states.values(), editing=editing, sources=sources, erase_runs=erase_runs)


def _withdraw_notices(sources: Iterable[Source], runs: set[str]) -> set[str]:
    """Take these runs' results and failures out of the inbox, and return the ids of the items."""
    withdrawn = set()
    for source in sources:
        for _, item in source.entries():
            if item.run in runs and item.id not in source.requests:
                source.withdraw(item.id)
                withdrawn.add(item.id)
    return withdrawn


def _without_words(entry: dict[str, Any], spared: set[str]) -> dict[str, Any]:
    """Keep who did what to which session. The words stay only if they are known to be a spared session's."""
    if not entry["action"].startswith(_ACTIONS_WITH_WORDS):
        return entry
    target = dict(_TARGET.findall(entry["params"]))  # a long record is cut short, and so is not JSON
    if target.get("session") in spared:
        return entry
    return entry | {"params": json.dumps(target, separators=(",", ":")), "outcome": entry["outcome"].partition(":")[0]}


def _erase_from_spool(home: Home, erased: Erased) -> dict[str, float]:
    """Delete the waiting hook events that an erasure takes in. Return the sessions of those taken by folder."""
    sessions = {}
    for path in home.spool.glob("*"):
        with contextlib.suppress(FileNotFoundError):
            data = path.read_bytes()
            at = path.stat().st_mtime
            texts = _texts_in(data, at, home)
            if _is_erased(data, texts, at, erased):
                path.unlink()
                if "session_id" in texts and erased.takes_in(texts.get("cwd")):
                    sessions[texts["session_id"]] = time.time()
    _blank_tally(home)
    return sessions


def _blank_tally(home: Home) -> None:
    """Zero the file whose size bounds the spool. The hook grows it with a copy of each event."""
    with contextlib.suppress(FileNotFoundError), home.spool.with_suffix(".tally").open("r+b") as tally:
        size = tally.seek(0, os.SEEK_END)
        tally.truncate(0)
        tally.truncate(size)


def _texts_in(data: bytes, at: float, home: Home) -> dict[str, str]:
    """Return the text fields of a spooled event's payload. One that was cut short has none."""
    hook = Hook.parse(data, at, "", home.spool)
    try:
        payload = decode(hook.payload if hook else data, dict[str, Any])
    except (ValueError, RecursionError):
        return {}
    return {name: value for name, value in payload.items() if isinstance(value, str)}


def _is_erased(data: bytes, texts: dict[str, str], at: float, erased: Erased) -> bool:
    if erased.takes_in(texts.get("cwd")):
        return True
    if not texts:
        return any(name.encode() in data for name in erased.sessions)
    return any(at <= erased.sessions.get(value, 0) for value in texts.values())
