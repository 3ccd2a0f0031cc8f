"""A run's environment is an allow-list."""

import os

from jarvis.core.settings.runs import Lane
from jarvis.harness.providers import GATEWAY_VARIABLE, Provider, variables_for
from jarvis.harness.runner import runner_of
from jarvis.workspace.variables import BASICS, matching


def environment_for(lane: Lane) -> dict[str, str]:
    """Return the variables that the supervisor of a run on this lane starts with."""
    if lane.base_url:
        key = os.environ.get(lane.key_env or "", "").strip()
        provider = Provider(lane.base_url, key, lane.model or "")
        return _inherited(lane, with_keys=False) | variables_for(provider, lane.bank)
    variables = variables_for(None, lane.bank)
    with_keys = lane.billing == "api"
    if runner_of(lane.harness).uses_gateway():
        variables[GATEWAY_VARIABLE] = "1"
        with_keys = with_keys or bool(lane.bank)
    return _inherited(lane, with_keys=with_keys) | variables


def _inherited(lane: Lane, *, with_keys: bool) -> dict[str, str]:
    """Return what the run gets of this process's variables. Naming a key in the lane's `env` does not let it in."""
    runner = runner_of(lane.harness)
    wanted = matching((*BASICS, *runner.variables(), *lane.env))
    paid = matching(runner.paid_variables())
    if not with_keys:
        return {name: value for name, value in wanted.items() if name not in paid}
    if not runner.variables():  # of an unknown agent, only the lane knows which key
        return wanted
    return wanted | paid
