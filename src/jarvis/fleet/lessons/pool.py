"""The audit that gates a repository's whole pool of lessons. Outside a shift it runs only when asked."""

import asyncio
import os
import secrets
import shutil
import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core import commands
from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.git import root_of
from jarvis.fleet.jobs.orders import logs_in
from jarvis.fleet.lessons import audits
from jarvis.fleet.lessons.audits import LEAST_SAMPLE, Mark, Pool, PoolAudit
from jarvis.fleet.lessons.feature import Lesson, Lessons
from jarvis.fleet.shifts.feature import Shifts
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.wiring import FleetParts
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS
from jarvis.runs import log
from jarvis.runs.lanes import choose_lane
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.runs.order import Order
from jarvis.workspace import git

_IN_A_BRIEF = 10
_DOLLARS, _DOLLARS_EACH = 1, 0.2
_LOOK_SECONDS = 5


class PoolChanged(Event, frozen=True, tag="pool.changed"):
    """An audit of a pool of lessons began or ended."""

    pool: Pool


class AuditPool(Params, frozen=True):
    repository: Annotated[str, Meta(description="Any folder in it.")]
    seed: Annotated[int, Meta(ge=0, lt=2**53)] | None = None
    size: Annotated[int, Meta(ge=LEAST_SAMPLE, le=100, description="How many lessons to sample.")] = LEAST_SAMPLE
    lane: str | None = None


class Pools(Feature):
    def __init__(
        self, context: Context, fleet: FleetParts, launcher: Launcher, shifts: Shifts, lessons: Lessons
    ) -> None:
        super().__init__(context)
        self._fleet = fleet
        self._launcher = launcher
        self._shifts = shifts
        self._lessons = lessons
        self._alarm = fleet.board.alarm()
        self._pools = context.journal.load("lesson pool", Pool)
        fleet.dispatcher.lessons = self._for_brief
        launcher.finishers.append(self._audited)
        shifts.chores.append(lambda: bool(self._due()) or any(pool.under_way for pool in self._pools.values()))

    @action("lessons.pools", "read")
    async def pools(self, params: Params) -> list[Pool]:
        """Each repository's pool of adopted lessons: whether it reaches briefs, and its latest audit."""
        return [self._pool(repository) for repository in sorted({*self._pools, *self._lessons.adopted()})]

    @action("lessons.audit_pool", "control")
    async def audit(self, params: AuditPool) -> Pool:
        """Have a read-only run check a seeded sample of a repository's adopted lessons against it as it is now."""
        root = root_of(os.path.realpath(params.repository)) or params.repository
        if root not in self._lessons.adopted():
            raise InvalidError(f"{root} has no adopted lessons.")
        if self._pool(root).under_way:
            raise InvalidError("An audit of that pool is under way.")
        lane = choose_lane(self.context.settings.current().runs, params.lane)[0]
        return await self._begin(root, lane, params.seed, params.size)

    async def run(self) -> None:
        for pool in list(self._pools.values()):  # the daemon stopped before its run had started
            if pool.under_way and pool.under_way.id not in self._launcher.runs:
                self._give_up(pool, "It was interrupted.")
        while True:
            self._alarm.clear()
            for repository, lane in self._due().items():
                if not self._pool(repository).under_way and self._shifts.begins_run(lane):
                    await self._begin(repository, lane, None, LEAST_SAMPLE)
                    break
            await pause_for(self._alarm, _LOOK_SECONDS if self._shifts.current else None)

    def _due(self) -> dict[str, str]:
        """The pools of the repositories that the shift works on, each with a lane that it uses there."""
        if not (shift := self._shifts.current) or shift.state != "on":
            return {}
        due = {
            repository
            for repository, adopted in self._lessons.adopted().items()
            if audits.is_due(self._pool(repository), adopted, shift.started_at, time.time())
        }
        board = self._fleet.board
        worked = [*(t for t in board.tickets.values() if t.since >= shift.started_at), *board.open()] if due else []
        lanes = dict.fromkeys((ticket.repository, ticket.lane) for ticket in worked if ticket.repository in due)
        return {repository: lane for repository, lane in lanes if not self._fleet.calibration.why_unproven(lane)}

    async def _begin(self, repository: str, lane: str, seed: int | None, size: int) -> Pool:
        seed, now = secrets.randbelow(10**6) if seed is None else seed, time.time()
        sample = audits.sample_of(self._lessons.adopted()[repository], seed, size)
        audit = PoolAudit(id=secrets.token_hex(4), seed=seed, sample=tuple(each.id for each in sample), started_at=now)
        pool = self._save(replace(self._pool(repository), under_way=audit, tried_at=now, note=""))
        folder = self._folder(audit)
        try:
            audit = await asyncio.to_thread(_lay_out, audit, repository, self._target_of(repository), sample, folder)
            pool = self._save(replace(pool, under_way=audit))
            if asked := [each for each in sample if each.id not in {mark.lesson for mark in audit.marks}]:
                job = Job(
                    prompt=audits.brief_for(asked),
                    cwd=str(folder),
                    tools=READING_TOOLS,
                    attended=False,
                    budget_usd=_DOLLARS + _DOLLARS_EACH * len(asked),
                    schema=audits.SCHEMA,
                )
                place = logs_in(self.context.home), f"{log.stamp()}_{audit.id}.jsonl"
                name = "Audit of the pool of lessons"
                self._launcher.start(
                    Order("judge", name, audit.id, repository, job, *place, "fleet", lane, id=audit.id)
                )
            else:
                self._conclude(pool, audit)
        except (JarvisError, OSError) as error:
            self._give_up(pool, str(error))
        self.context.journal.commit()
        return self._pool(repository)

    def _audited(self, run: Run) -> None:
        pool = self._pools.get(run.project)
        if not pool or not (audit := pool.under_way) or audit.id != run.id:
            return None
        if run.outcome != "success":
            return self._give_up(pool, f"Its run ended as {run.outcome}. {run.result}"[:2000])
        auditor = f"{run.model or run.lane}, run {run.id}"
        given = [Mark(each["id"], each["finding"], each["reason"][:2000], auditor) for each in run.structured["marks"]]
        # Of two marks for one lesson, the one that does not confirm it stands.
        given.sort(key=lambda mark: mark.finding != "confirmed")
        marks = {mark.lesson: mark for mark in (*given, *audit.marks)}
        if missing := [name for name in audit.sample if name not in marks]:
            return self._give_up(pool, f"The auditor did not mark {', '.join(missing)}.")
        return self._conclude(pool, replace(audit, marks=tuple(marks[name] for name in audit.sample)))

    def _conclude(self, pool: Pool, audit: PoolAudit) -> None:
        for mark in audit.marks:
            if mark.finding != "confirmed":
                self._lessons.retire(mark.lesson, mark.finding, mark.auditor, mark.reason)
        self._clear_away(audit)
        self._save(replace(pool, audit=audit, under_way=None, closed=not audits.passes(audit.marks)))

    def _give_up(self, pool: Pool, why: str) -> None:
        """An audit with no result neither opens the pool nor closes it."""
        if pool.under_way:
            self._clear_away(pool.under_way)
        self._save(replace(pool, under_way=None, note=why))

    def _for_brief(self, ticket: Ticket) -> list[str]:
        adopted = [] if self._pool(ticket.repository).closed else self._lessons.adopted().get(ticket.repository, [])
        return [each.text for each in adopted[-_IN_A_BRIEF:]]

    def _target_of(self, repository: str) -> str:
        """What its workers start from, whatever the user has checked out."""
        tickets = reversed(self._fleet.board.tickets.values())
        return next((ticket.base_ref for ticket in tickets if ticket.repository == repository), "HEAD")

    def _clear_away(self, audit: PoolAudit) -> None:
        asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, self._folder(audit), True)

    def _folder(self, audit: PoolAudit) -> Path:
        return self.context.home.root.resolve() / "reviews" / audit.id

    def _pool(self, repository: str) -> Pool:
        return self._pools.get(repository) or Pool(repository)

    def _save(self, pool: Pool) -> Pool:
        self._pools[pool.repository] = pool
        self.context.journal.put("lesson pool", pool.repository, pool)
        self.context.journal.emit(PoolChanged(pool))
        return pool


def _lay_out(audit: PoolAudit, repository: str, target: str, sample: list[Lesson], folder: Path) -> PoolAudit:
    """Writes what the auditor reads, and marks the lessons whose evidence is gone. It blocks."""
    if not (commit := git.commit_of(repository, target) or git.commit_of(repository, "HEAD")):
        raise JarvisError(f"{repository} has no commit to hold the lessons against.")
    (folder / "project").mkdir(parents=True)
    variables = git.environment(core_splitIndex="false", core_symlinks="false")
    variables |= {"GIT_INDEX_FILE": str(folder / "index"), "GIT_LFS_SKIP_SMUDGE": "1"}
    for command in (("read-tree", commit), ("checkout-index", "--all", f"--prefix={folder}/project/")):
        commands.run("git", *command, cwd=repository, env=variables, timeout=600)
    gone = []
    for lesson in sample:
        base, refused = lesson.evidence.base, lesson.evidence.commit
        if git.commit_of(repository, base) and git.commit_of(repository, refused):
            (folder / f"{lesson.id}.diff").write_text(git.diff(repository, base, refused), "utf-8")
        else:
            gone.append(Mark(lesson.id, "stale", "Its evidence is no longer in the repository.", "jarvis"))
    return replace(audit, commit=commit, marks=tuple(gone))
