"""Reading the transcripts that have changed."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from jarvis.core.projects import Projects
from jarvis.core.store import transaction
from jarvis.core.workers import in_groups, mapping
from jarvis.harness.transcripts import Bookmark, Tail, Transcript, open_transcript
from jarvis.harness.usage import Reading, usage_reader_of
from jarvis.usage.recording import Batch, Recording

_BATCH_BYTES = 8 << 20
_BATCHES_IN_FIRST_COMMIT = 256
_COMMIT_GROWTH = 4
_CACHE_KIB = 6000
_MOST_GAPS = 20


class _Job(NamedTuple):
    transcript: Transcript
    bookmark: Bookmark = Bookmark()
    skipped_lines: int = 0
    state: str = "null"
    gaps: str | None = None

    @property
    def unread_bytes(self) -> int:
        return self.transcript.size - self.bookmark.offset


def scan(
    database: sqlite3.Connection,
    transcripts: Sequence[Transcript],
    projects: Projects,
    progress: Callable[[int, int], None] | None,
    parallel: bool,
) -> list[str]:
    """Record what is new in these transcripts, and return why any could not be read."""
    # Oldest first, so that a request belongs to the session that made it and not to a later copy.
    jobs = [_job(database, each) for each in sorted(transcripts, key=lambda each: (each.modified_ns, each.size))]
    groups = list(in_groups(jobs, lambda job: job.unread_bytes, _BATCH_BYTES))
    done = 0
    total = _unread_bytes(jobs)
    problems = []
    database.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    with mapping(_read_group, groups, parallel) as results:
        for commit in _commits(groups):
            with transaction(database):
                recording = Recording(database, projects, sum(map(_unread_bytes, commit)))
                for group in commit:
                    batch = Batch._make(next(results))
                    recording.add(batch)
                    problems += batch.problems
                    done += _unread_bytes(group)
                    if progress:
                        progress(done, total)
                recording.finish()
    return problems


def _commits(groups: list[list[_Job]]) -> Iterator[list[list[_Job]]]:
    """Yield the groups of each transaction. A large one sorts the whole ledger, so they get ever fewer."""
    size = _BATCHES_IN_FIRST_COMMIT
    while groups:
        yield groups[:size]
        groups = groups[size:]
        size *= _COMMIT_GROWTH


def _unread_bytes(jobs: list[_Job]) -> int:
    return sum(job.unread_bytes for job in jobs)


def _job(database: sqlite3.Connection, transcript: Transcript) -> _Job:
    """Return where to start reading. Only a plain file that has grown can be read from where the last pass ended."""
    query = "SELECT offset, checksum, skipped_lines, state, gaps FROM files WHERE path = ? AND size < ?"
    known = database.execute(query, (os.fsencode(transcript.path), transcript.size)).fetchone()
    if known and transcript.is_resumable:
        return _Job(transcript, Bookmark(*known[:2]), *known[2:])
    return _Job(transcript)


def _read_group(jobs: list[_Job]) -> tuple[Any, ...]:
    batch = Batch([], [], [], [], [], [])
    for job in jobs:
        try:
            _read(job, batch)
        except FileNotFoundError:
            continue  # if it was moved, the next scan finds it
        except OSError as error:
            batch.problems.append(f"Cannot read {job.transcript.path}: {error.strerror}.")
    return tuple(batch)


def _read(job: _Job, batch: Batch) -> None:
    harness, path, size, _, stamp = job.transcript
    with open_transcript(path, harness) as file:
        tail = Tail(file, job.bookmark)
        reading = Reading(harness, path, None)
        if tail.resumed:
            reading.state = json.loads(job.state)
            reading.skipped_lines = job.skipped_lines
            reading.gaps = set(json.loads(job.gaps or "[]"))
        usage_reader_of(harness).read(tail, reading)
        bookmark = tail.bookmark()
    gaps = None
    if reading.gaps:
        gaps = json.dumps(sorted(reading.gaps)[:_MOST_GAPS])
    state = json.dumps(reading.state)
    batch.files.append((os.fsencode(path), size, stamp, *bookmark, reading.skipped_lines, state, gaps))
    batch.sources.extend((key, harness, *source) for source, key in reading.sources.items())
    for session in reading.billing.keys() | reading.reported_cost.keys():
        batch.sessions.append((harness, session, reading.billing.get(session), reading.reported_cost.get(session)))
    batch.requests.extend(reading.requests)
    batch.steps.extend(reading.steps)
