"""Lessons, and the audits that they are put through. They are stored, so a field keeps its name."""

from typing import Literal

from msgspec import Struct

from jarvis.core.events import Event


class Evidence(Struct, frozen=True):
    """The rejected change from which a lesson was drawn."""

    ticket: str
    base: str
    commit: str
    judge: str


class Lesson(Struct, frozen=True, kw_only=True):
    """A judge's finding, whose text is never edited. It is `stale` once its evidence or its subject is gone."""

    id: str
    text: str
    repository: str
    lane: str
    evidence: Evidence
    drafted_at: float
    state: Literal["proposed", "auditing", "adopted", "refuted", "stale", "superseded"] = "proposed"
    auditor: str | None = None
    note: str = ""
    audits: int = 0
    supersedes: str | None = None


class Mark(Struct, frozen=True):
    """What an audit found of one lesson."""

    lesson: str
    finding: Literal["confirmed", "refuted", "stale"]
    reason: str
    auditor: str


class PoolAudit(Struct, frozen=True, kw_only=True):
    """An audit of a sample of adopted lessons. `id` is also its run's, and `commit` is what they were held against."""

    id: str
    seed: int
    sample: tuple[str, ...]
    started_at: float
    commit: str = ""
    marks: tuple[Mark, ...] = ()


class Pool(Struct, frozen=True):
    """A repository's adopted lessons as a whole. They stay out of briefs while it is `closed`."""

    repository: str
    closed: bool = False
    audit: PoolAudit | None = None
    """The latest one that reached a result."""
    under_way: PoolAudit | None = None
    tried_at: float = 0
    note: str = ""
    """Why the latest try reached no result."""


class LessonChanged(Event, frozen=True, tag="lesson.changed"):
    """A lesson was drafted, audited or superseded."""

    lesson: Lesson


class PoolChanged(Event, frozen=True, tag="pool.changed"):
    """An audit of a repository's adopted lessons began or ended."""

    pool: Pool
