"""Reading the transcripts that have changed into the index."""

import math
import os
import sqlite3
from collections.abc import Callable
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from jarvis.core.git import checkout_of
from jarvis.core.projects import Projects
from jarvis.core.store import transaction
from jarvis.core.workers import in_groups, mapping
from jarvis.harness.history import Heading, reader_of
from jarvis.harness.model import Message
from jarvis.harness.transcripts import Bookmark, Tail, Transcript, open_transcript, stem_of
from jarvis.history.purge import Policy, drop_empty_sessions, stored_policy
from jarvis.history.rules import PLACE, Place
from jarvis.history.tables import UNREAD, drop_files
from jarvis.history.text import fold, words

_GROUP_BYTES = 4 << 20
_GROUPS_PER_COMMIT = 16
_CACHE_KIB = 24_000
_LONGEST_MESSAGE = 1_000_000
_MOVED = """path IS NULL AND EXISTS (
    SELECT 1 FROM files AS twin
    WHERE (twin.session, twin.stem) = (files.session, files.stem) AND twin.path IS NOT NULL)"""

_Row = tuple[int, int, str, str | None, str, str]
"""A message's time in milliseconds, position, role, tool, text and words."""


class _Job(NamedTuple):
    transcript: Transcript
    bookmark: Bookmark
    heading: bytes | None

    @property
    def unread_bytes(self) -> int:
        return self.transcript.size - self.bookmark.offset


class _Found(NamedTuple):
    """What one pass over one file found. It comes from a worker as a plain tuple."""

    resumed: bool
    bookmark: tuple[int, int]
    heading: bytes
    rows: list[_Row]


def scan(
    database: sqlite3.Connection,
    changed: list[Transcript],
    gone: list[bytes],
    projects: Projects,
    progress: Callable[[int, int], None] | None,
    parallel: bool,
) -> list[str]:
    """Index what is new, and return why any file could not be read. A kill loses only the last few files' work."""
    policy = stored_policy(database)
    problems: list[str] = []
    orphans: list[tuple[Transcript, _Found]] = []
    # Parents lie above their subagents. Then oldest first, so that a session comes before the fork that copies it.
    jobs = [_job(database, each) for each in sorted(changed, key=lambda each: (each.path.count("/"), each.modified_ns))]
    groups = list(in_groups(jobs, lambda job: job.unread_bytes, _GROUP_BYTES))
    done = 0
    total = sum(job.unread_bytes for job in jobs)
    database.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    with mapping(lambda group: [_read(job, policy) for job in group], groups, parallel) as results:
        batches = zip(groups, results, strict=True)
        for first in batches:
            with transaction(database):
                unindexed: list[tuple[int, str]] = []
                for group, outcomes in chain([first], islice(batches, _GROUPS_PER_COMMIT - 1)):
                    for job, outcome in zip(group, outcomes, strict=True):
                        if isinstance(outcome, str):
                            problems.append(outcome)
                        elif outcome is not None:
                            found = _Found(*outcome)
                            if _awaits_parent(database, found):
                                orphans.append((job.transcript, found))
                            else:
                                unindexed += _record(database, job.transcript, found, policy, projects)
                        done += job.unread_bytes
                    if progress:
                        progress(done, total)
                _index(database, unindexed)
    with transaction(database):
        unindexed = []
        for transcript, found in orphans:
            unindexed += _record(database, transcript, found, policy, projects)
        _index(database, unindexed)
        database.executemany("UPDATE files SET path = NULL WHERE path = ?", zip(gone))
        drop_files(database, _MOVED if policy.keeps_deleted else "path IS NULL")
        drop_empty_sessions(database)
    return problems


def _awaits_parent(database: sqlite3.Connection, found: _Found) -> bool:
    """Return whether this is a subagent whose parent is not indexed yet. Its parent decides whether it may be."""
    heading = msgspec.json.decode(found.heading, type=Heading)
    if not heading.subagent:
        return False
    return not database.execute("SELECT 1 FROM sessions WHERE id = ?", (heading.session,)).fetchone()


def _index(database: sqlite3.Connection, rows: list[tuple[int, str]]) -> None:
    """Add messages to the word index, in order, since otherwise each row would become a segment of its own."""
    database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", sorted(rows))


def _job(database: sqlite3.Connection, transcript: Transcript) -> _Job:
    query = "SELECT offset, checksum, heading FROM files WHERE path = ? AND size < ?"
    known = database.execute(query, (os.fsencode(transcript.path), transcript.size)).fetchone()
    if known and transcript.is_resumable:
        return _Job(transcript, Bookmark(*known[:2]), known[2])
    return _Job(transcript, Bookmark(), None)


def _read(job: _Job, policy: Policy) -> tuple[Any, ...] | str | None:
    """Return what a file holds, or why it cannot be read. None is for a file that has just been moved."""
    harness, path, _, modified_ns, _ = job.transcript
    rows: list[_Row] = []
    try:
        with open_transcript(path, harness) as file:
            tail = Tail(file, job.bookmark)
            heading = None
            if tail.resumed and job.heading:
                heading = msgspec.json.decode(job.heading, type=Heading)
            reader = reader_of(harness, path, heading, details=False)
            for position, message in reader.read(tail):
                text = _searchable(message, policy)[:_LONGEST_MESSAGE]
                if text:
                    at = round((reader.heading.at or modified_ns / 1e9) * 1000)
                    rows.append((at, position, message.role, message.tool, text, words(fold(text))))
            offset, checksum = tail.bookmark()
            return tuple(_Found(tail.resumed, (offset, checksum), msgspec.json.encode(reader.heading), rows))
    except FileNotFoundError:
        return None
    except OSError as error:
        return f"Cannot read {path}: {error.strerror}."


def _searchable(message: Message, policy: Policy) -> str:
    if message.role == "note" or (message.role == "result" and not policy.tool_output):
        return ""
    text = message.text
    if message.format == "markdown" and message.detail:  # a plan
        text = message.detail
    return text.replace("\0", " ").strip()


def _record(
    database: sqlite3.Connection, transcript: Transcript, found: _Found, policy: Policy, projects: Projects
) -> list[tuple[int, str]]:
    """Store a file's new messages, and return the words of each."""
    heading = msgspec.json.decode(found.heading, type=Heading)
    path = os.fsencode(transcript.path)
    if not found.resumed:
        # A file that is read afresh gives its session's title afresh, as an earlier release may have read it wrongly.
        stale = f"SELECT session FROM files WHERE path = ? AND size = {UNREAD} AND NOT subagent"
        database.execute(f"UPDATE sessions SET title = '' WHERE id IN ({stale})", (path,))
        drop_files(database, "path = ?", (path,))
    hidden_until = _record_session(database, transcript, heading, policy, projects) * 1000
    if hidden_until > -math.inf:
        hidden_until = max(hidden_until, heading.copied_until * 1000)
    heading.title = ""  # the session has it, and is the one place to erase it from
    place = (path, transcript.size, transcript.stamp, *found.bookmark)
    about = (heading.session, stem_of(transcript.path), heading.subagent, msgspec.json.encode(heading))
    store = "INSERT OR REPLACE INTO files VALUES ((SELECT id FROM files WHERE path = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    file = database.execute(store, (path, *place, *about)).lastrowid

    unindexed = []
    insert = "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?)"
    last_at = key = 0
    for at, *message, its_words in found.rows:
        if at <= hidden_until:
            continue
        # A message's id is its time, or the next one that is free.
        if at == last_at:
            key += 1
        else:
            key = at
        last_at = at
        while not database.execute(insert, (key, file, *message)).rowcount:
            key += 1
        unindexed.append((key, its_words))
    return unindexed


def _record_session(
    database: sqlite3.Connection, transcript: Transcript, heading: Heading, policy: Policy, projects: Projects
) -> float:
    """Store a file's session, and return the time up to which its messages stay out. A subagent goes by its parent."""
    session = heading.session
    known = database.execute(f"SELECT family, title, active_at, {PLACE} FROM sessions WHERE id = ?", (session,))
    family, title, active_at, *columns = known.fetchone() or ("", "", 0, "", "", "", "")
    place = Place(*columns)
    if not heading.subagent or not family:
        if heading.cwd != place.cwd:  # otherwise its folder may be gone by now
            checkout = checkout_of(heading.cwd) if heading.cwd else ""
            place = Place(heading.cwd, *projects.of(heading.cwd), checkout)
        family = heading.family or session
        title = heading.title or title
    hidden_until = policy.rules.hidden_until(family, place)
    if hidden_until > -math.inf:
        title = ""
    about = (family, *place, title, max(active_at, heading.at or 0))
    database.execute(
        f"""INSERT OR REPLACE INTO sessions (id, harness, family, {PLACE}, title, active_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (session, transcript.harness, *about),
    )
    return hidden_until
