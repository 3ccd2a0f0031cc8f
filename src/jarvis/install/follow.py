"""Repeats setup where a harness or Jarvis was installed anew. The daemon runs this as a program."""

import sys

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.core.home import Home
from jarvis.install.plan import naming
from jarvis.install.record import Record, locked, read_record
from jarvis.install.setup import Agent, Setup, agent_for, reachable


def follow(home: Home) -> list[str]:
    """Return what went wrong. Trouble with one harness does not hold back the other."""
    problems: list[str] = []
    with locked(home):
        for target in reachable(read_record(home) or Record()):
            try:
                agent = agent_for(home, target)
                # With no version to go by, as in the middle of an upgrade, the hooks stay as they are.
                if target.stamp != target.current_stamp(home) and agent.installer.version and _has_hooks(agent):
                    problems += Setup(home, [agent], {}).apply().values()
            except (JarvisError, OSError) as error:
                problems.append(str(error))
    return problems


def _has_hooks(agent: Agent) -> bool:
    """Return whether any of Jarvis's hooks are left. A user who took them all out by hand has torn down, too."""
    hooks = agent.installer.patches()[0]
    with naming(hooks.path):
        text = read_text(hooks.path)
        return text is not None and hooks.undo(text, None) != text


if __name__ == "__main__":
    sys.exit(" ".join(follow(Home())) or None)
