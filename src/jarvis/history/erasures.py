"""Taking what was said out of a session's state, and out of what its harness reports of that time again."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import InvalidError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.harness import observations as seen
from jarvis.sessions.state import State, digest

_FILE = "erasures.json"  # not in the journal, so that erasures still hold after damage to it


class Erasure(Struct, frozen=True):
    """The time up to which a session was erased."""

    until: float
    tasks: tuple[str, ...] = ()
    """Digests of the erased tasks, since a harness reports its list of tasks without their times."""


def read_erasures(home: Home) -> dict[str, Erasure]:
    """Return each erased session's erasure. A damaged file is an error, or erased text would come back."""
    path = home.root / _FILE
    erasures = read_json(path, dict[str, Erasure])
    if erasures is None and path.exists():
        raise InvalidError(f"{path} is empty. Delete it, and then repeat any `jarvis search-index erase`.")
    return erasures or {}


def write_erasures(home: Home, erasures: dict[str, Erasure]) -> None:
    write_text(home.root / _FILE, msgspec.json.encode(erasures).decode())


def blank(state: State, erasure: Erasure) -> Erasure:
    """Clear the words in `state`, and return the erasure with the tasks that went.

    Open requests and undelivered replies stay, as they are still to be acted on.
    """
    session = state.session
    tasks = {*erasure.tasks, *(digest(task.text) for task in session.tasks)}
    session.title = None
    session.activity = None
    session.tasks = ()
    session.conflicts = ()
    session.subagents = tuple(replace(agent, description=None) for agent in session.subagents)
    state.notices = tuple(entry for entry in state.notices if entry.at > erasure.until)
    state.edits = ()
    return replace(erasure, tasks=tuple(sorted(tasks)))


class ErasureFilter:
    """Takes the words that the user has erased out of what the harnesses report."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._erasures = read_erasures(home)

    def reload(self) -> None:
        self._erasures = read_erasures(self._home)

    def screen(self, observation: seen.Observation) -> seen.Observation:
        erasure = self._erasures.get(observation.session)
        if erasure is None:
            return observation
        return screened(observation, erasure)


def screened(observation: seen.Observation, erasure: Erasure) -> seen.Observation:
    """Return the observation without erased words. What it says of the session's status is kept."""
    is_erased = observation.at <= erasure.until
    if isinstance(observation, seen.Described):
        tasks = observation.tasks
        if is_erased:
            tasks = None
        elif tasks:
            tasks = tuple(task for task in tasks if digest(task.text) not in erasure.tasks)
        # A harness repeats the title that it made from the first messages.
        return replace(observation, title=None, tasks=tasks)
    if not is_erased:
        return observation
    match observation:
        case seen.Prompted() | seen.TaskChanged():
            return replace(observation, text=None)
        case seen.Working() | seen.ToolStarted():
            return replace(observation, activity="")
        case seen.Stopped():
            return replace(observation, message="")
        case seen.SubagentSeen():
            return replace(observation, description=None)
        case seen.Asked(request=request) if not request.blocking:
            return seen.Resolved(observation.session, observation.at, request.key)
    return observation
