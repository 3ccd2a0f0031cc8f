"""Runs the agent that a lane's command names, over the Agent Client Protocol."""

import os
import re
from collections.abc import Sequence

from jarvis.harness import offering
from jarvis.harness.acp import session
from jarvis.harness.acp.agent import Agent
from jarvis.harness.runner import Ending, Job, Reporter, runner_of


def variables() -> tuple[str, ...]:
    """Return none, as each agent has variables of its own, which the lane names."""
    return ()


def paid_variables() -> tuple[str, ...]:
    return ("*_API_KEY",)


def logins() -> tuple[str, ...]:
    return ()


async def run(job: Job, reporter: Reporter) -> Ending:
    if not job.command:
        return Ending("refused", 'An ACP lane needs a `command`, such as ["my-agent", "--acp"].')
    return await session.run(_kind_of(job.command)(job), reporter)


def _kind_of(command: Sequence[str]) -> type[Agent]:
    """Return what is known of the command's agent. One that has a harness of its own is run as that harness runs it."""
    for word in command:
        if word.startswith("-") and word not in ("-y", "--yes"):  # the rest are the program's own arguments
            break
        name = re.sub(r"(-cli)?(@.*|\.js)?$", "", os.path.basename(word))
        if name in offering("runner"):
            known: type[Agent] = getattr(runner_of(name), "ACP_AGENT", Agent)
            return known
    return Agent
