"""Actions that list and run agents."""

import asyncio
import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import action
from jarvis.core.errors import InvalidError
from jarvis.core.feature import Context, Feature
from jarvis.runs import log
from jarvis.runs.agents.files import Agent, find_agent, read_agents
from jarvis.runs.folders import folders_of
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Proof, Run, Trigger
from jarvis.runs.order import Order
from jarvis.runs.project import Broken, InProject, check_trusted, find_project, mcp_servers

_UNFIT_FOR_A_FOLDER = re.compile(r"[/\x00-\x1f]|^[.]")


class AgentList(Struct, frozen=True):
    agents: list[Agent]
    broken: list[Broken]


class OneAgent(InProject, frozen=True):
    name: Annotated[str, Meta(min_length=1, description="The agent's name, or its file's.")]


class RunAgent(OneAgent, frozen=True):
    parameters: dict[str, str] = {}
    lane: str | None = None


class Agents(Feature):
    def __init__(self, context: Context, launcher: Launcher) -> None:
        super().__init__(context)
        self._launcher = launcher

    @action("agents.list", "read")
    async def agents(self, params: InProject) -> AgentList:
        """A project's agents, and the files that could not be read. A run's `subject` is its agent's file."""
        return AgentList(*await asyncio.to_thread(read_agents, find_project(params.project, self.context.home)))

    @action("agents.run", "control")
    async def run_agent(self, params: RunAgent) -> Run:
        """Start an agent. What it has not declared is asked for in the inbox."""
        project = find_project(params.project, self.context.home)
        agent = await asyncio.to_thread(find_agent, project, params.name)
        return self.start(project, agent, "hand", params.parameters, params.lane)

    def is_running(self, agent: Agent) -> bool:
        return any(run.subject == agent.file for run in self._launcher.active())

    def start(
        self,
        project: Path,
        agent: Agent,
        trigger: Trigger,
        given: dict[str, str] | None = None,
        lane: str | None = None,
    ) -> Run:
        """Start a run of an agent, unless one is under way."""
        check_trusted(self.context.home, project)
        if self.is_running(agent):
            raise InvalidError(f"{agent.name} is already running. See `jarvis runs`.")
        options = agent.options
        logs = project / folders_of(project).agent_logs
        prompt = agent.prompt_with(given or {})
        servers = mcp_servers(project)
        order = Order(
            kind="agent",
            name=agent.name,
            subject=agent.file,
            project=str(project),
            job=options.job(prompt, project, attended=trigger == "hand", mcp_servers=servers),
            logs=logs,
            log=f"{_UNFIT_FOR_A_FOLDER.sub('-', agent.name)[:60]}/{log.stamp()}.jsonl",
            trigger=trigger,
            lane=lane or options.lane,
            timeout_seconds=options.timeout_seconds,
            proof=Proof(options.check),
            notes=agent.warnings,
        )
        return self._launcher.start(order)
