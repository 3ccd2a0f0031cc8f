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
from jarvis.core.records import Records
from jarvis.runs import log
from jarvis.runs.builds.plan import Planner, Step, Work, slug
from jarvis.runs.builds.primitives import PrimitiveList, read_primitives
from jarvis.runs.inbox import RunInbox
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.runs.order import Order
from jarvis.runs.project import find_project
from jarvis.sessions.state import digest

if TYPE_CHECKING:
    from jarvis.runs.builds.serving import BuildServer

_KEPT_BUILDS = 200


class Build(Struct):
    """A build. It is over when the status of `tree` is done or failed."""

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
    project: Annotated[str | None, Meta(description="A folder in a project, whose building blocks count too.")] = None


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
        self._builds = Records(context.journal, "build", Build, order=lambda build: build.started_at)
        self._works = Records(context.journal, "build work", list[Work])  # only of builds that are under way
        self._server: BuildServer | None = None
        self._woken = asyncio.Event()
        launcher.finished.connect(self._on_finished)

    @action("builds.primitives", "read")
    async def primitives(self, params: NearProject) -> PrimitiveList:
        """The building blocks, with the questions that each asks first."""
        return await asyncio.to_thread(read_primitives, self.context.home, self._project(params))

    @action("builds.list", "read")
    async def builds(self, params: Params) -> list[Build]:
        """The latest builds, newest first."""
        return list(self._builds.values())[::-1]

    @action("builds.start", "control")
    async def start(self, params: StartBuild) -> Build:
        """Start a build in a fresh folder. It runs unattended, with only the tools that its building block declares."""
        primitives = await self.primitives(params)
        primitive = primitives.find(params.primitive)
        root = self._project(params)
        project = str(root) if root else None
        name = secrets.token_hex(4)
        folder_name = f"{time.strftime('%Y-%m-%d')}-{slug(primitive.name)}-{name}"
        folder = self.context.home.root.resolve() / "builds" / folder_name
        works: list[Work] = []
        build = Build(
            id=name,
            primitive=primitive.name,
            answers=params.answers,
            project=project,
            folder=str(folder),
            artifact=primitive.artifact,
            lane=params.lane,
            started_at=time.time(),
            tree=Planner(primitives, project, works).plan(primitive.name, params.answers, folder),
        )
        self._works.put(name, works)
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
        from jarvis.runs.builds.serving import BuildServer

        build = self._find(params.id)
        if not build.ended_at:
            raise InvalidError("That build is not finished.")
        if not Path(build.folder).is_dir():
            raise InvalidError(f"{build.folder} is gone.")
        page = ""  # the folder's listing
        if build.tree.status == "done" and build.artifact:
            page = build.artifact
        if not self._server:
            self._server = BuildServer()
        return self._server.address(Path(build.folder), page)

    async def run(self) -> None:
        try:
            while True:
                self._woken.clear()
                for name in list(self._works):
                    self._advance(self._builds[name])
                await self._woken.wait()
        finally:
            if self._server:
                self._server.close()
                self._server = None

    def _on_finished(self, run: Run) -> None:
        if run.kind == "build":
            self._woken.set()

    def _advance(self, build: Build) -> None:
        """Start whichever steps can start, and end the build once none is left."""
        if build.ended_at:
            return
        before = copy.deepcopy(build)
        self._walk(build, build.tree, 1)
        known = self._launcher.runs
        runs = [known[step.run] for step in build.tree.walk() if step.run and step.run in known]
        costs = [run.cost_usd for run in runs if run.cost_usd is not None]
        build.cost_usd = sum(costs) if costs else None
        if build.tree.status == "done" and build.artifact and not Path(build.folder, build.artifact).is_file():
            build.tree.fail(f"It did not write {build.artifact}.")
        if build.tree.status in ("done", "failed"):
            build.ended_at = time.time()
            self._works.delete(build.id)
            if runs and not build.cancelled:
                self._tell_outcome(build, runs[-1])
        if build != before:
            self._save(build)

    def _tell_outcome(self, build: Build, last_run: Run) -> None:
        if build.tree.status == "failed":
            self._inbox.tell(last_run, f"{build.primitive}: {build.tree.note}", failed=True)
        else:
            text = f"{build.primitive}: It is built. See it with `jarvis build open {build.id}`."
            self._inbox.tell(last_run, text, failed=False)

    def _walk(self, build: Build, step: Step, depth: int) -> None:
        """Advance a step and the steps inside it.

        It can be repeated at any point, as after a restart, because a step's run has an id that follows from the step.
        """
        if step.status in ("done", "failed"):
            return
        step.status = "running"
        try:
            if step.work is not None and not step.steps and not self._work(build, step, step.work, depth):
                return
        except (JarvisError, OSError) as error:
            step.fail(str(error))
            return
        if step.together:
            depth += 1
        for inner in step.steps:
            self._walk(build, inner, depth)
            if inner.status != "done" and not step.together:
                break
        if any(inner.status == "running" for inner in step.steps):
            return
        failed = next((inner for inner in step.steps if inner.status == "failed"), None)
        if failed:
            step.fail(f"{failed.title}: {failed.note}")
        else:
            step.status = "done"
            step.note = ""

    def _work(self, build: Build, step: Step, number: int, depth: int) -> bool:
        """Start the step's own run unless it has started, and return whether it has succeeded."""
        works = self._works[build.id]
        work = works[number]
        step.run = digest(build.id, str(number))
        run = self._launcher.runs.get(step.run)
        if not run:
            if build.cancelled:
                raise JarvisError("It was cancelled.")
            run = self._launch(build, step, work)
        if run.status == "finished" and run.outcome != "success":
            raise JarvisError(run.result or str(run.outcome))
        if run.outcome == "success" and work.splits_into:
            primitives = read_primitives(self.context.home, Path(build.project) if build.project else None)
            step.steps = Planner(primitives, build.project, works).split(work, run.structured, depth)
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
        self._builds.put(build.id, build)
        if build.id in self._works:
            self._works.put(build.id, self._works[build.id])  # a step that has split has added to them
        self._builds.trim(_KEPT_BUILDS, where=lambda each: each.ended_at)
        journal.emit(BuildChanged(copy.deepcopy(build)))
        journal.commit()

    def _find(self, prefix: str) -> Build:
        return by_prefix(self._builds, prefix, "builds", "jarvis build list")

    def _project(self, params: NearProject) -> Path | None:
        if not params.project:
            return None
        return find_project(params.project, self.context.home)
