"""Starts audits, and applies their marks to the lessons."""

import asyncio
import secrets
import shutil
import time
from collections.abc import Sequence

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.fleet.lessons import audits
from jarvis.fleet.lessons.model import Lesson, Mark, Pool, PoolAudit
from jarvis.fleet.lessons.store import LessonStore
from jarvis.fleet.tickets.board import Board
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest


class Auditor:
    def __init__(self, context: Context, board: Board, store: LessonStore, launcher: Launcher) -> None:
        self._context = context
        self._board = board
        self._store = store
        self._launcher = launcher
        launcher.finished.connect(self._on_run_finished)

    async def audit_lesson(self, lesson: Lesson) -> Lesson:
        """Begin the audit that adopts or refutes a proposed lesson."""
        lesson = self._store.save(replace(lesson, state="auditing", audits=lesson.audits + 1))
        run_id = digest(lesson.id, str(lesson.audits))
        try:
            _, gone = await self._lay_out(run_id, [lesson])
            if gone:
                self._apply(run_id, gone)
            else:
                self._launcher.start(audits.order_for(self._context.home, run_id, lesson.id, lesson.lane, [lesson]))
        except (JarvisError, OSError) as error:
            self._give_up_on_lesson(run_id, lesson.id, str(error))
        self._context.journal.commit()
        return self._store.lessons[lesson.id]

    async def audit_pool(self, repository: str, lane: str, seed: int | None, size: int) -> Pool:
        """Begin the audit that decides whether a repository's adopted lessons go into briefs."""
        if seed is None:
            seed = secrets.randbelow(10**6)
        now = time.time()
        sample = audits.sample_of(self._store.adopted()[repository], seed, size)
        audit = PoolAudit(id=secrets.token_hex(4), seed=seed, sample=tuple(each.id for each in sample), started_at=now)
        pool = self._store.save_pool(replace(self._store.pool_of(repository), under_way=audit, tried_at=now, note=""))
        try:
            commit, gone = await self._lay_out(audit.id, sample)
            audit = replace(audit, commit=commit, marks=tuple(gone))
            pool = self._store.save_pool(replace(pool, under_way=audit))
            unmarked = [lesson for lesson in sample if lesson.id not in {mark.lesson for mark in gone}]
            if unmarked:
                self._launcher.start(audits.order_for(self._context.home, audit.id, audit.id, lane, unmarked))
            else:
                self._conclude(pool, audit)
        except (JarvisError, OSError) as error:
            self._give_up_on_pool(pool, audit, str(error))
        self._context.journal.commit()
        return self._store.pool_of(repository)

    def drop_interrupted(self) -> None:
        """Give up the audits whose run had not been started when the daemon stopped."""
        for lesson in list(self._store.lessons.values()):
            run_id = digest(lesson.id, str(lesson.audits))
            if lesson.state == "auditing" and run_id not in self._launcher.runs:
                self._give_up_on_lesson(run_id, lesson.id, "It was interrupted.")
        for pool in list(self._store.pools.values()):
            if pool.under_way and pool.under_way.id not in self._launcher.runs:
                self._give_up_on_pool(pool, pool.under_way, "It was interrupted.")

    async def _lay_out(self, run_id: str, lessons: Sequence[Lesson]) -> tuple[str, list[Mark]]:
        repository = lessons[0].repository
        target = "HEAD"
        for ticket in self._board.tickets.values():  # workers start from the target, whatever is checked out
            if ticket.repository == repository:
                target = ticket.base_ref
        folder = audits.folder_of(self._context.home, run_id)
        return await asyncio.to_thread(audits.lay_out, folder, repository, target, lessons)

    def _on_run_finished(self, run: Run) -> None:
        pool = self._store.pool_of(run.project)
        audit = pool.under_way
        if audit and audit.id == run.id:
            try:
                self._conclude(pool, replace(audit, marks=audits.marks_from(run, audit.sample, audit.marks)))
            except JarvisError as error:
                self._give_up_on_pool(pool, audit, str(error))
        elif run.kind == "judge" and run.subject in self._store.lessons:
            try:
                self._apply(run.id, audits.marks_from(run, [run.subject]))
            except JarvisError as error:
                self._give_up_on_lesson(run.id, run.subject, str(error))

    def _apply(self, run_id: str, marks: Sequence[Mark]) -> None:
        """Adopt a proposed lesson that was confirmed, and retire any lesson that was not."""
        self._remove_folder(run_id)
        for mark in marks:
            lesson = self._store.lessons.get(mark.lesson)
            if not lesson or lesson.state not in ("auditing", "adopted"):
                continue
            marked = replace(lesson, auditor=mark.auditor, note=mark.reason)
            if mark.finding != "confirmed":
                self._store.save(replace(marked, state=mark.finding))
            elif lesson.state == "auditing":
                self._store.save(replace(marked, state="adopted"))

    def _conclude(self, pool: Pool, audit: PoolAudit) -> None:
        self._apply(audit.id, audit.marks)
        self._store.save_pool(replace(pool, audit=audit, under_way=None, closed=not audits.passes(audit.marks)))

    def _give_up_on_lesson(self, run_id: str, lesson_id: str, why: str) -> None:
        self._remove_folder(run_id)
        lesson = self._store.lessons[lesson_id]
        if lesson.state == "auditing":
            self._store.save(replace(lesson, state="proposed", note=why))

    def _give_up_on_pool(self, pool: Pool, audit: PoolAudit, why: str) -> None:
        """End an audit that has no result, which neither opens the pool nor closes it."""
        self._remove_folder(audit.id)
        self._store.save_pool(replace(pool, under_way=None, note=why))

    def _remove_folder(self, run_id: str) -> None:
        folder = audits.folder_of(self._context.home, run_id)
        asyncio.get_running_loop().run_in_executor(None, lambda: shutil.rmtree(folder, ignore_errors=True))
