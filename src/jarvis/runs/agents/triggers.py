"""Starting agents on a schedule, or after files have changed."""

import asyncio
import functools
import time
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core import reading
from jarvis.core.actions import action
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.records import Records
from jarvis.runs.agents.baseline import Comparison, Difference, compare
from jarvis.runs.agents.feature import Agents, OneAgent
from jarvis.runs.agents.files import Agent, Frequency, agent_files, find_agent, read_agents
from jarvis.runs.agents.watching import Watch
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.runs.project import InProject, check_trusted, find_project, trusted_projects
from jarvis.sessions.state import digest

_LOOK_SECONDS = 20  # by the wall clock, since a timer stands still while the machine sleeps
_INTERVALS = {"hourly": 3600, "daily": 86400}


class TriggerState(Struct, frozen=True):
    """What is stored of one agent's triggers."""

    chosen: Frequency | None = None
    schedule: str | None = None
    scheduled_at: float = 0
    ran_at: float | None = None
    unsettled: bool = False
    """It has run, and what it wrote is not yet part of the baseline."""


class TriggerStatus(Struct, frozen=True):
    """`changes` are those since its last run. After a change it runs no sooner than `not_before`."""

    agent: str
    file: str
    schedule: str | None
    next_at: float | None
    on_change: Frequency | None
    changes: Difference
    ran_at: float | None
    not_before: float | None


class Choose(OneAgent, frozen=True):
    on_change: Annotated[Frequency | None, Meta(description="Null leaves it to the agent's file.")]


def next_time(schedule: str, after: float) -> float:
    """Return the first time of a cron schedule after this one, or infinity if it has none."""
    from cronsim import CronSim

    for moment in CronSim(schedule, datetime.fromtimestamp(after)):
        if moment.timestamp() > after:
            return moment.timestamp()
    return float("inf")


def _earliest_run(state: TriggerState, frequency: Frequency) -> float:
    """Return the time before which a change does not start the agent again."""
    return (state.ran_at or 0) + _INTERVALS.get(frequency, float("inf"))


class Triggers(Feature):
    def __init__(self, context: Context, launcher: Launcher, agents: Agents) -> None:
        super().__init__(context)
        self._agents = agents
        self._states = Records(context.journal, "trigger", TriggerState)
        self._read: dict[str, tuple[object, list[Agent]]] = {}
        self._watches: dict[str, Watch] = {}
        self._change_counts: dict[str, int] = {}  # by project: how often its watch has fired
        self._compared_at_count: dict[str, int] = {}  # by agent: that count when its files were last compared
        self._woken = asyncio.Event()
        launcher.finished.connect(self._on_finished)

    @action("agents.triggers", "read")
    async def status(self, params: InProject) -> list[TriggerStatus]:
        """When each agent with a schedule runs next, and what has changed for each that follows files."""
        project = find_project(params.project, self.context.home)
        check_trusted(self.context.home, project)
        found = []
        for agent in await self._agents_of(str(project)):
            if agent.schedule or self._frequency(agent):
                found.append(await self._status_of(str(project), agent))
        self.wake()
        return found

    async def _status_of(self, project: str, agent: Agent) -> TriggerStatus:
        state = self._state(agent)
        frequency = self._frequency(agent)
        changes = Difference()
        if frequency and not state.unsettled and not self._agents.is_running(agent):
            changes = await self._compare(project, agent, save=False)
        next_at = None
        if agent.schedule:
            next_at = next_time(agent.schedule, time.time())
        not_before = None
        if frequency and frequency != "manual":
            not_before = _earliest_run(state, frequency)
        return TriggerStatus(
            agent.name, agent.file, agent.schedule, next_at, frequency, changes, state.ran_at, not_before
        )

    @action("agents.follow", "control")
    async def choose(self, params: Choose) -> list[TriggerStatus]:
        """Have an agent run after files change, without editing its file."""
        project = find_project(params.project, self.context.home)
        check_trusted(self.context.home, project)
        agent = find_agent(project, params.name)
        self._states.put(agent.file, replace(self._state(agent), chosen=params.on_change))
        self.context.journal.commit()
        return await self.status(params)

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        try:
            while True:
                self._woken.clear()
                pause = await self._look()
                await pause_for(self._woken, max(pause, 0.05))
        finally:
            while self._watches:
                self._watches.popitem()[1].stop()

    async def _look(self) -> float:
        """Start the agents that are due, and return how long to wait before the next look."""
        followed = set()
        until = time.time() + _LOOK_SECONDS
        for project in trusted_projects(self.context.home):
            for agent in await self._agents_of(project):
                frequency = self._frequency(agent)
                if frequency in _INTERVALS:
                    followed.add(project)
                try:
                    if frequency:
                        await self._follow_changes(project, agent, frequency)
                    until = min(until, self._follow_schedule(project, agent))
                except JarvisError as error:
                    self.context.journal.report(f"{agent.name} was not started. {error}")
        for project in self._watches.keys() - followed:
            self._watches.pop(project).stop()
        for project in followed - self._watches.keys():
            on_change = functools.partial(self._on_change, project)
            self._watches[project] = Watch(project, on_change, self.context.journal.report)
        self.context.journal.commit()
        return until - time.time()

    def _follow_schedule(self, project: str, agent: Agent) -> float:
        """Start the agent if its time has come, once however many times were missed. Return when it is due."""
        state = self._state(agent)
        now = time.time()
        if state.schedule != agent.schedule or state.scheduled_at > now + 86400:
            state = replace(state, schedule=agent.schedule, scheduled_at=now)
            self._states.put(agent.file, state)
        if not agent.schedule or self._agents.is_running(agent):
            return float("inf")
        due = next_time(agent.schedule, state.scheduled_at)
        if due <= now:
            self._states.put(agent.file, replace(state, scheduled_at=now))
            self._agents.start(Path(project), agent, "schedule")
        return due

    async def _follow_changes(self, project: str, agent: Agent, frequency: Frequency) -> None:
        """Start the agent if its files have changed since its last run. What that run wrote does not count."""
        state = self._state(agent)
        count = self._change_counts.get(project, 0)
        if self._agents.is_running(agent):
            return
        if state.unsettled or not self._baseline(agent).exists():
            await self._compare(project, agent, save=True)
            if self._state(agent).ran_at == state.ran_at:
                self._states.put(agent.file, replace(self._state(agent), unsettled=False))
        elif self._compared_at_count.get(agent.file) != count and time.time() >= _earliest_run(state, frequency):
            self._compared_at_count[agent.file] = count
            changes = await self._compare(project, agent, save=False)
            if changes.count and not self._state(agent).unsettled:
                self._agents.start(Path(project), agent, "change")

    def _on_finished(self, run: Run) -> None:
        if run.kind == "agent":
            state = self._states.get(run.subject, TriggerState())
            self._states.put(run.subject, replace(state, ran_at=run.started_at, unsettled=True))
            self.wake()

    def _on_change(self, project: str) -> None:
        self._change_counts[project] = self._change_counts.get(project, 0) + 1
        self.wake()

    async def _agents_of(self, project: str) -> list[Agent]:
        """Return a project's agents. Their files are read again only when they have changed."""
        try:
            version = reading.bounded(project, lambda: _version_of_files(Path(project)))
        except OSError:
            return []
        except JarvisError as error:
            if project not in self._read or self._read[project][0] != str(error):
                self.context.journal.report(f"No agent of {project} is triggered. {error}")
            self._read[project] = str(error), []
            return []
        if project not in self._read or self._read[project][0] != version:
            agents, broken = await asyncio.to_thread(read_agents, Path(project))
            self._read[project] = version, agents
            for each in broken:
                self.context.journal.report(each.message)
        return self._read[project][1]

    async def _compare(self, project: str, agent: Agent, *, save: bool) -> Difference:
        return await asyncio.to_thread(compare, Comparison(project, agent.watch, str(self._baseline(agent)), save))

    def _baseline(self, agent: Agent) -> Path:
        return self.context.home.root / "baselines" / digest(agent.file, *agent.watch)

    def _state(self, agent: Agent) -> TriggerState:
        return self._states.get(agent.file, TriggerState())

    def _frequency(self, agent: Agent) -> Frequency | None:
        return self._state(agent).chosen or agent.on_change


def _version_of_files(project: Path) -> object:
    """Return a value that changes whenever one of the project's agent files does."""
    stats = ((path, path.stat()) for path in agent_files(project) if path.exists())
    return [(path, stat.st_mtime_ns, stat.st_size) for path, stat in stats]
