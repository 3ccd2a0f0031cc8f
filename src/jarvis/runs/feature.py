"""Actions that show and steer runs of every kind."""

import asyncio
import os
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import FieldError
from jarvis.core.feature import Context, Feature
from jarvis.core.settings.group import Dollars
from jarvis.core.settings.runs import Lane
from jarvis.harness.conversation import Page
from jarvis.runs import lanes, log
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Proof, Run
from jarvis.runs.options import Fields
from jarvis.runs.order import Order
from jarvis.runs.project import find_project
from jarvis.runs.statistics import Statistics, statistics_of
from jarvis.sessions.reducer import one_line
from jarvis.sessions.views import Paging, read_page


class OfProject(Params, frozen=True):
    project: Annotated[str | None, Meta(description="A folder in a project, to leave out the others.")] = None


class ListRuns(OfProject, frozen=True):
    limit: Annotated[int, Meta(ge=1)] = 500


class OneRun(Params, frozen=True):
    id: Annotated[str, Meta(description="A run's id, or a unique prefix of it.")]


class ReadLog(Paging, frozen=True):
    id: str


class RunPrompt(Params, frozen=True):
    prompt: Annotated[str, Meta(min_length=1)]
    cwd: Annotated[str, Meta(pattern="^/")]
    lane: str | None = None
    model: str | None = None
    effort: str | None = None
    tools: Annotated[tuple[str, ...], Meta(description="Allowed without asking, inside `cwd` and the sandbox.")] = ()
    unattended: Annotated[bool, Meta(description="Refuse anything else, rather than ask in the inbox.")] = False
    budget_usd: Dollars | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] | None = None
    check: Annotated[str | None, Meta(description="A shell command that must pass afterwards.")] = None
    schema: Annotated[dict[str, Any] | None, Meta(description="A JSON Schema that the answer must fit.")] = None


class Lanes(Struct, frozen=True):
    default: str
    lanes: dict[str, Lane]


class Runs(Feature):
    def __init__(self, context: Context, launcher: Launcher) -> None:
        super().__init__(context)
        self._launcher = launcher

    @action("runs.list", "read")
    async def runs(self, params: ListRuns) -> list[Run]:
        """The latest runs, newest first."""
        return self._of(params)[::-1][: params.limit]

    @action("runs.get", "read")
    async def get(self, params: OneRun) -> Run:
        """One run."""
        return self._launcher.find(params.id)

    @action("runs.log", "read")
    async def log(self, params: ReadLog) -> Page:
        """A page of a run's log: the newest, or the one before or after a position. It grows with `log_size`."""
        return await asyncio.to_thread(read_page, self._launcher.find(params.id).log, log.messages, params)

    @action("runs.statistics", "read")
    async def statistics(self, params: OfProject) -> Statistics:
        """Outcomes, cost and time of the runs that are kept."""
        return statistics_of(self._of(params))

    @action("runs.lanes", "read")
    async def lanes(self, params: Params) -> Lanes:
        """The lanes that a run can take."""
        settings = self.context.settings.current()
        offered = lanes.all_lanes(settings.runs)
        if not settings.fleet.database_url:  # another machine may have the other agents
            offered = lanes.lanes_here(settings.runs)
        return Lanes(lanes.default_lane(settings.runs), offered)

    @action("runs.start", "control")
    async def start(self, params: RunPrompt) -> Run:
        """Run a prompt headless in a folder."""
        if not os.path.isdir(params.cwd):
            raise FieldError(f"{params.cwd} is not a folder.", "cwd", "folder", params.cwd)
        cwd = Path(params.cwd).resolve()
        given = {
            "tools": list(params.tools),
            "model": params.model,
            "effort": params.effort,
            "budget_usd": params.budget_usd,
            "schema": params.schema,
        }
        options = Fields(given, "").options()
        order = Order(
            kind="prompt",
            name=one_line(params.prompt),
            subject="",
            project=str(cwd),
            job=options.job(params.prompt, cwd, attended=not params.unattended),
            logs=self.context.home.root / "run-logs",
            log=f"{log.stamp()}_{os.urandom(2).hex()}.jsonl",
            lane=params.lane,
            timeout_seconds=params.timeout_seconds,
            proof=Proof(params.check),
        )
        return self._launcher.start(order)

    @action("runs.cancel", "control")
    async def cancel(self, params: OneRun) -> Run:
        """End a run, and every process of it."""
        return await self._launcher.cancel(self._launcher.find(params.id))

    @action("runs.pause", "control")
    async def pause(self, params: OneRun) -> Run:
        """Freeze every process of a run. Its timeout stands still too."""
        return await self._launcher.pause(self._launcher.find(params.id), True)

    @action("runs.continue", "control")
    async def carry_on(self, params: OneRun) -> Run:
        """Let a paused run go on."""
        return await self._launcher.pause(self._launcher.find(params.id), False)

    def _of(self, params: OfProject) -> list[Run]:
        runs = list(self._launcher.runs.values())
        if not params.project:
            return runs
        root = find_project(params.project, self.context.home)
        return [run for run in runs if Path(run.project).is_relative_to(root)]
