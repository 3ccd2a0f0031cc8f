"""The actions on lessons, and the audits that a shift runs by itself. Outside a shift, audits run only when asked."""

import os
import time
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.git import root_of
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.admission.shift import CurrentShift
from jarvis.fleet.lessons import audits
from jarvis.fleet.lessons.auditor import Auditor
from jarvis.fleet.lessons.audits import LEAST_SAMPLE
from jarvis.fleet.lessons.model import Lesson, Pool
from jarvis.fleet.lessons.store import LessonStore
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.states import ENDED
from jarvis.runs.lanes import choose_lane
from jarvis.sessions.state import digest

_LOOK_SECONDS = 5


class OneLesson(Params, frozen=True):
    id: str


class Supersede(OneLesson, frozen=True):
    text: Annotated[str, Meta(max_length=2000, description="What replaces it, once audited. Empty retires it.")] = ""


class AuditPool(Params, frozen=True):
    repository: Annotated[str, Meta(description="Any folder in it.")]
    seed: Annotated[int, Meta(ge=0, lt=2**53)] | None = None
    size: Annotated[int, Meta(ge=LEAST_SAMPLE, le=100, description="How many lessons to sample.")] = LEAST_SAMPLE
    lane: str | None = None


class Lessons(Feature):
    def __init__(
        self,
        context: Context,
        board: Board,
        store: LessonStore,
        auditor: Auditor,
        shift: CurrentShift,
        admission: Admission,
        lane_records: LaneRecords,
    ) -> None:
        super().__init__(context)
        self._board = board
        self._store = store
        self._auditor = auditor
        self._shift = shift
        self._admission = admission
        self._lane_records = lane_records
        self._alarm = board.alarm()

    @action("lessons.list", "read")
    async def lessons(self, params: Params) -> list[Lesson]:
        """Every lesson, oldest first."""
        return list(self._store.lessons.values())

    @action("lessons.audit", "control")
    async def audit(self, params: OneLesson) -> Lesson:
        """Have a fresh, read-only run check a proposed lesson against its evidence. A shift does this by itself."""
        lesson = self._find(params.id)
        if lesson.state != "proposed":
            raise InvalidError(f"That lesson is {lesson.state}.")
        return await self._auditor.audit_lesson(lesson)

    @action("lessons.supersede", "control")
    async def supersede(self, params: Supersede) -> Lesson:
        """Take a lesson out of briefs, and propose another on the same evidence in its place."""
        lesson = self._store.save(replace(self._find(params.id), state="superseded"))
        text = params.text.strip()
        if text:
            successor = Lesson(
                id=digest(lesson.id, text),
                text=text,
                repository=lesson.repository,
                lane=lesson.lane,
                evidence=lesson.evidence,
                drafted_at=time.time(),
                supersedes=lesson.id,
            )
            lesson = self._store.save(successor)
        self.context.journal.commit()
        return lesson

    @action("lessons.pools", "read")
    async def pools(self, params: Params) -> list[Pool]:
        """For each repository, whether its adopted lessons reach briefs, and their latest audit."""
        repositories = {*self._store.pools, *self._store.adopted()}
        return [self._store.pool_of(repository) for repository in sorted(repositories)]

    @action("lessons.audit_pool", "control")
    async def audit_pool(self, params: AuditPool) -> Pool:
        """Have a read-only run check a seeded sample of a repository's adopted lessons against it as it is now."""
        root = root_of(os.path.realpath(params.repository)) or params.repository
        if root not in self._store.adopted():
            raise InvalidError(f"{root} has no adopted lessons.")
        if self._store.pool_of(root).under_way:
            raise InvalidError("An audit of those lessons is under way.")
        lane, _ = choose_lane(self.context.settings.current().runs, params.lane)
        return await self._auditor.audit_pool(root, lane, params.seed, params.size)

    def has_audits_left(self) -> bool:
        """Return whether an audit is due or under way, so that a shift with no tickets left still has work."""
        has_pool_audit = any(pool.under_way for pool in self._store.pools.values())
        return bool(has_pool_audit or self._is_auditing_a_lesson() or self._due_lesson() or self._due_pools())

    async def run(self) -> None:
        self._auditor.drop_interrupted()
        while True:
            self._alarm.clear()
            if self._shift.active:
                await self._start_due_audits()
            await pause_for(self._alarm, _LOOK_SECONDS if self._shift.active else None)

    async def _start_due_audits(self) -> None:
        lesson = self._due_lesson()
        if lesson and not self._is_auditing_a_lesson() and self._admission.admit(lesson.lane):
            await self._auditor.audit_lesson(lesson)
        for repository, lane in self._due_pools().items():
            if self._admission.admit(lane):
                await self._auditor.audit_pool(repository, lane, None, LEAST_SAMPLE)
                break

    def _is_auditing_a_lesson(self) -> bool:
        return any(lesson.state == "auditing" for lesson in self._store.lessons.values())

    def _due_lesson(self) -> Lesson | None:
        """Return the oldest proposed lesson that has had no audit."""
        for lesson in self._store.lessons.values():
            if lesson.state == "proposed" and not lesson.audits and not self._lane_records.why_unproven(lesson.lane):
                return lesson
        return None

    def _due_pools(self) -> dict[str, str]:
        """Return the shift's repositories whose lessons are due an audit, each with a lane that it uses there."""
        shift = self._shift.active
        if not shift or shift.state != "on":
            return {}
        due = set()
        for repository, adopted in self._store.adopted().items():
            if audits.is_due(self._store.pool_of(repository), adopted, shift.started_at, time.time()):
                due.add(repository)
        lanes = {}
        for ticket in self._board.tickets.values():
            is_in_shift = ticket.since >= shift.started_at or ticket.state not in ENDED
            if ticket.repository in due and is_in_shift and not self._lane_records.why_unproven(ticket.lane):
                lanes[ticket.repository] = ticket.lane
        return lanes

    def _find(self, name: str) -> Lesson:
        if name not in self._store.lessons:
            raise NotFoundError(f"No lesson has the id {name!r}. See `jarvis lessons`.")
        return self._store.lessons[name]
