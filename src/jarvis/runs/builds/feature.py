"""Actions that start, show and open builds, and the walk through their steps."""

import asyncio
import copy
import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.prefixes import by_prefix
from jarvis.runs import log
from jarvis.runs.builds.plan import Planner, Step, Work, slug
from jarvis.runs.builds.primitives import Shelf, read_shelf
from jarvis.runs.inbox import RunInbox
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.runs.order import Order
from jarvis.runs.project import find_project
from jarvis.sessions.state import digest

if TYPE_CHECKING:
    from jarvis.runs.builds.serving import Showroom

_KEPT_BUILDS = 200


class Build(Struct):
    """It is over when the status of `tree` is done or failed."""

    id: str
    primitive: str
    answers: dict[str, str]
    project: str | None
    folder: str
    artifact: str | None
    lane: str | None
    started_at: float
    tree: Step
    ended_at: float | None = None
    cost_usd: float | None = None
    cancelled: bool = False


class BuildChanged(Event, frozen=True, tag="build.changed"):
    """A step of a build started or ended. What a step is doing comes as `run.changed`."""

    build: Build


class NearProject(Params, frozen=True):
    project: Annotated[str | None, Meta(description="A folder in a project, whose own primitives then count too.")] = (
        None
    )


class StartBuild(NearProject, frozen=True, kw_only=True):
    primitive: str
    answers: dict[str, str] = {}
    lane: str | None = None


class OneBuild(Params, frozen=True):
    id: str


class Builds(Feature):
    def __init__(self, context: Context, launcher: Launcher, inbox: RunInbox) -> None:
        super().__init__(context)
        self._launcher = launcher
        self._inbox = inbox
        self._builds = dict(sorted(context.journal.load("build", Build).items(), key=lambda pair: pair[1].started_at))
        self._works = context.journal.load("build work", list[Work])
        self._showroom: Showroom | None = None
        self._woken = asyncio.Event()
        launcher.finishers.append(lambda run: self._woken.set() if run.kind == "build" else None)

    @action("builds.primitives", "read")
    async def primitives(self, params: NearProject) -> Shelf:
        """The kinds of build, with the questions that each asks first."""
        return await asyncio.to_thread(read_shelf, self.context.home, self._project(params))

    @action("builds.list", "read")
    async def builds(self, params: Params) -> list[Build]:
        """The latest builds, newest first."""
        return list(reversed(self._builds.values()))

    @action("builds.start", "control")
    async def start(self, params: StartBuild) -> Build:
        """Start a build in a fresh folder. It runs unattended, with only the tools that its primitive declares."""
        shelf, project, name = await self.primitives(params), self._project(params), secrets.token_hex(4)
        primitive, works, about = shelf.find(params.primitive), list[Work](), str(project) if project else None
        folder = (
            self.context.home.root.resolve() / "builds" / f"{time.strftime('%Y-%m-%d')}-{slug(primitive.name)}-{name}"
        )
        tree = Planner(shelf, about, works).plan(primitive.name, params.answers, folder)
        build = Build(
            name, primitive.name, params.answers, about, str(folder), primitive.artifact, params.lane, time.time(), tree
        )
        self._builds[name], self._works[name] = build, works
        self._save(build)
        self._advance(build)
        return build

    @action("builds.cancel", "control")
    async def cancel(self, params: OneBuild) -> Build:
        """Stop a build. Its folder stays."""
        build = self._find(params.id)
        if build.ended_at:
            raise InvalidError("That build is already over.")
        build.cancelled = True
        self._save(build)
        await asyncio.gather(
            *(self._launcher.cancel(run) for run in self._launcher.active() if run.subject == build.id)
        )
        self._advance(build)
        return build

    @action("builds.open", "private")
    async def open(self, params: OneBuild) -> str:
        """An address that shows a finished build, on an origin that cannot reach Jarvis."""
        from jarvis.runs.builds.serving import Showroom

        build = self._find(params.id)
        if not build.ended_at or not Path(build.folder).is_dir():
            raise InvalidError("That build is not finished." if not build.ended_at else f"{build.folder} is gone.")
        self._showroom = self._showroom or Showroom()
        return self._showroom.address(Path(build.folder), (build.tree.status == "done" and build.artifact) or "")

    async def run(self) -> None:
        try:
            while True:
                self._woken.clear()
                for name in list(self._works):
                    self._advance(self._builds[name])
                await self._woken.wait()
        finally:
            if self._showroom:
                self._showroom.close()
                self._showroom = None

    def _advance(self, build: Build) -> None:
        if build.ended_at:
            return
        before = copy.deepcopy(build)
        self._walk(build, build.tree, 1)
        runs = [run for step in build.tree.walk() if (run := self._launcher.runs.get(step.run or ""))]
        costs = [run.cost_usd for run in runs if run.cost_usd is not None]
        build.cost_usd = sum(costs) if costs else None
        if build.tree.status == "done" and build.artifact and not Path(build.folder, build.artifact).is_file():
            build.tree.status, build.tree.note = "failed", f"It did not write {build.artifact}."
        if build.tree.status in ("done", "failed"):
            build.ended_at = time.time()
            del self._works[build.id]
            if runs and not build.cancelled:
                failed = build.tree.status == "failed"
                text = build.tree.note if failed else f"It is built. See it with `jarvis build open {build.id}`."
                self._inbox.tell(runs[-1], f"{build.primitive}: {text}", failed=failed)
        if build != before:
            self._save(build)

    def _walk(self, build: Build, step: Step, depth: int) -> None:
        """It can be repeated at any point, as after a restart: a step's run has an id that follows from the step."""
        if step.status in ("done", "failed"):
            return
        step.status = "running"
        try:
            if step.work is not None and not step.steps and not self._work(build, step, step.work, depth):
                return
        except (JarvisError, OSError) as error:
            step.status, step.note = "failed", str(error)
            return
        for inner in step.steps:
            self._walk(build, inner, depth + step.together)
            if inner.status != "done" and not step.together:
                break
        if not any(inner.status == "running" for inner in step.steps):
            failed = next((inner for inner in step.steps if inner.status == "failed"), None)
            step.status, step.note = ("failed", f"{failed.title}: {failed.note}") if failed else ("done", "")

    def _work(self, build: Build, step: Step, number: int, depth: int) -> bool:
        """Return whether the step's own run has succeeded."""
        work, step.run = self._works[build.id][number], digest(build.id, str(number))
        if not (run := self._launcher.runs.get(step.run)):
            if build.cancelled:
                raise JarvisError("It was cancelled.")
            run = self._launch(build, step, work)
        if run.status == "finished" and run.outcome != "success":
            raise JarvisError(run.result or str(run.outcome))
        if run.outcome == "success" and work.splits_into:
            shelf = read_shelf(self.context.home, Path(build.project) if build.project else None)
            step.steps = Planner(shelf, build.project, self._works[build.id]).split(work, run.structured, depth)
        return run.outcome == "success"

    def _launch(self, build: Build, step: Step, work: Work) -> Run:
        Path(work.job.cwd).mkdir(parents=True, exist_ok=True)
        order = Order(
            kind="build",
            name=step.title,
            subject=build.id,
            project=build.project or build.folder,
            job=work.job,
            logs=self.context.home.root / "run-logs",
            log=f"{log.stamp()}_{step.run}.jsonl",
            lane=build.lane or work.lane,
            timeout_seconds=work.timeout_seconds,
            proof=work.proof,
            id=step.run,
        )
        return self._launcher.start(order)

    def _save(self, build: Build) -> None:
        journal = self.context.journal
        journal.put("build", build.id, build)
        journal.put("build work", build.id, self._works.get(build.id))
        for old in list(self._builds.values())[:-_KEPT_BUILDS]:
            if old.ended_at:
                journal.put("build", self._builds.pop(old.id).id, None)
        journal.emit(BuildChanged(copy.deepcopy(build)))
        journal.commit()

    def _find(self, prefix: str) -> Build:
        return by_prefix(self._builds, prefix, "builds", "jarvis build list")

    def _project(self, params: NearProject) -> Path | None:
        return find_project(params.project, self.context.home) if params.project else None
