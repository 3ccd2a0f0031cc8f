"""Any agent that speaks the Agent Client Protocol. Jarvis can run one, but cannot watch one in a terminal."""

import sys
from typing import TYPE_CHECKING

from jarvis.harness.record import Harness

if TYPE_CHECKING:
    from jarvis.harness.login import Login
    from jarvis.harness.runner import Runner
    from jarvis.harness.usage import UsageReader


def _runner() -> "Runner":
    from jarvis.harness.acp import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.acp import login

    return login


def _usage() -> "UsageReader":
    from jarvis.harness.acp import usage

    return usage


HARNESS = Harness(
    name="acp",
    title="an ACP agent",
    has_sandbox=sys.platform == "linux",  # only there can an unknown agent's shells be replaced
    runner=_runner,
    login=_login,
    usage=_usage,
)
