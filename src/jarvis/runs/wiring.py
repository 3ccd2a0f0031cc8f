"""The features of this package, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction
from jarvis.runs.agents.feature import Agents
from jarvis.runs.agents.triggers import Triggers
from jarvis.runs.agents.writing import AgentWriting
from jarvis.runs.builds.feature import Builds
from jarvis.runs.feature import Runs
from jarvis.runs.inbox import RunInbox
from jarvis.runs.launcher import Launcher
from jarvis.runs.projects import Projects
from jarvis.runs.timers import Timers
from jarvis.runs.todos.feature import Todos
from jarvis.runs.todos.writing import TodoWriting
from jarvis.sessions.tracker import Tracker


def run_features(context: Context, tracker: Tracker, launcher: Launcher, act: RunAction) -> list[Feature]:
    inbox = RunInbox(context, launcher)
    agents = Agents(context, launcher)
    triggers = Triggers(context, launcher, agents)
    projects = Projects(context, tracker, triggers.wake)
    tracker.sources.append(inbox)
    launcher.finishers.append(projects.settle)
    return [
        launcher,
        Runs(context, launcher),
        projects,
        agents,
        triggers,
        AgentWriting(context, triggers.wake),
        Todos(context, launcher),
        TodoWriting(context),
        Builds(context, launcher, inbox),
        Timers(context, tracker, act),
    ]
