"""Stores lessons, drafts new ones from rejected commits, and chooses those that go into a brief."""

import time

from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.fleet.lessons.model import Evidence, Lesson, LessonChanged, Pool, PoolChanged
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.sessions.state import digest

_FROM_A_VERDICT = 3
_IN_A_BRIEF = 10
_KEPT_UNUSED = 1000


class LessonStore:
    def __init__(self, journal: Journal, board: Board) -> None:
        self._journal = journal
        self.lessons = Records(journal, "lesson", Lesson, order=lambda lesson: lesson.drafted_at)
        self.pools = Records(journal, "lesson pool", Pool)
        board.changed.connect(self._draft)

    def adopted(self) -> dict[str, list[Lesson]]:
        """Return each repository's adopted lessons, oldest first."""
        by_repository: dict[str, list[Lesson]] = {}
        for lesson in self.lessons.values():
            if lesson.state == "adopted":
                by_repository.setdefault(lesson.repository, []).append(lesson)
        return by_repository

    def pool_of(self, repository: str) -> Pool:
        return self.pools.get(repository) or Pool(repository)

    def for_brief(self, repository: str) -> list[str]:
        """Return the newest adopted lessons, or none if the repository's latest audit has failed."""
        if self.pool_of(repository).closed:
            return []
        return [lesson.text for lesson in self.adopted().get(repository, [])[-_IN_A_BRIEF:]]

    def save(self, lesson: Lesson) -> Lesson:
        self.lessons.put(lesson.id, lesson)
        self.lessons.trim(_KEPT_UNUSED, where=lambda old: old.state not in ("adopted", "auditing"))
        self._journal.emit(LessonChanged(lesson))
        return lesson

    def save_pool(self, pool: Pool) -> Pool:
        self.pools.put(pool.repository, pool)
        self._journal.emit(PoolChanged(pool))
        return pool

    def _draft(self, before: Ticket | None, ticket: Ticket) -> None:
        """Propose the first findings of a new rejection as lessons, unless they are known."""
        verdict = ticket.verdict
        if not before or not verdict or verdict == before.verdict or verdict.ruling != "no_go" or not ticket.base:
            return
        for finding in verdict.findings[:_FROM_A_VERDICT]:
            text = " ".join(finding.split())
            lesson = Lesson(
                id=digest(ticket.repository, text.casefold()),
                text=text,
                repository=ticket.repository,
                lane=ticket.lane,
                evidence=Evidence(ticket.id, ticket.base, verdict.commit, verdict.judge),
                drafted_at=time.time(),
            )
            if text and lesson.id not in self.lessons:
                self.save(lesson)
