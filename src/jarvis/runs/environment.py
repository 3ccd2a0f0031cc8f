"""A run's environment is an allow-list."""

import os

from jarvis.core.settings.runs import Lane
from jarvis.harness.providers import Provider, variables_for
from jarvis.harness.runner import runner_of
from jarvis.workspace.variables import BASICS, matching


def environment_for(lane: Lane) -> dict[str, str]:
    key = os.environ.get(lane.key_env or "", "").strip()
    provider = Provider(lane.base_url, key, lane.model or "") if lane.base_url else None
    return _inherited(lane) | variables_for(provider, lane.bank)


def _inherited(lane: Lane) -> dict[str, str]:
    """Naming a key in a lane's `env` does not get it into a subscription run, or to another provider."""
    runner = runner_of(lane.harness)
    wanted, paid = matching((*BASICS, *runner.variables(), *lane.env)), matching(runner.paid_variables())
    if lane.billing == "subscription" or lane.base_url:
        return {name: value for name, value in wanted.items() if name not in paid}
    return wanted | paid if runner.variables() else wanted  # of an unknown agent, only the lane knows which key
