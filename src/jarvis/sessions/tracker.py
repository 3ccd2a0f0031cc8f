"""Holds the state of every session, saves each change and turns it into events."""

import contextlib
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping

from jarvis.core import git
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context
from jarvis.core.printable import shortened
from jarvis.core.processes import environment, is_alive, lineage
from jarvis.core.records import Records
from jarvis.core.signals import Signal
from jarvis.harness import find
from jarvis.harness.model import Abilities, Ability, Conflict, Request, Session
from jarvis.harness.observations import Hosted, Observation
from jarvis.harness.runner import RUN_VARIABLE
from jarvis.harness.watcher import Absent, Watcher
from jarvis.harness.watcher import WatcherFactory as WatcherFactory
from jarvis.sessions import events
from jarvis.sessions.reducer import draft, new_state, reduce
from jarvis.sessions.sources import Source
from jarvis.sessions.state import State, by_need, by_urgency, items_of

_CONFLICT_SECONDS = 3600
_ENDED = Ability(hint="The session has ended. Reopen it with `jarvis reopen`.")
_ENDED_ABILITIES = Abilities(_ENDED, _ENDED, _ENDED, _ENDED, _ENDED, _ENDED, reopen=Ability(via="terminal"))


class Tracker:
    def __init__(
        self,
        context: Context,
        factories: Mapping[str, WatcherFactory],
        screen: Callable[[Observation], Observation] = lambda observation: observation,
    ) -> None:
        """`screen` takes the words that the user has erased out of each observation, before it is applied."""
        self.journal = context.journal
        self.states = Records(self.journal, "session", State)
        self.sources: list[Source] = []
        self.elsewhere: dict[str, Session] = {}
        """The sessions of other machines."""
        self.asking: Signal[[State, Request]] = Signal()
        """A request has opened or changed, and is about to be shown."""
        self.held: set[str] = set()
        """The items that are kept out of the inbox while a rule answers them."""
        self._screen = screen
        self._run_sessions: deque[str] = deque(maxlen=1000)
        self._context = context
        self._absent = Absent(_Host(self, "", context))
        self.factories = factories
        self.watchers: dict[str, Watcher] = {}
        """Those that are loaded."""
        in_use = {state.session.harness for state in self.live()}
        for name in factories:
            if name in in_use or not find(name).watched_on_demand:
                self.watcher_called(name)

    def sessions(self) -> list[Session]:
        return sorted([*(state.session for state in self.states.values()), *self.elsewhere.values()], key=by_need)

    def own_sessions(self) -> list[Session]:
        """Return the sessions of this machine. Those of others have no state here, and their folders are not here."""
        return [session for session in self.sessions() if not session.host]

    def inbox(self) -> list[events.InboxItem]:
        items = [item for state in self.states.values() for item in items_of(state) if item.id not in self.held]
        return sorted(items + [item for source in self.sources for _, item in source.entries()], key=by_urgency)

    def release(self, item_id: str) -> None:
        """Stop holding an item back, and show it if it is still open."""
        self.held.discard(item_id)
        for item in self.inbox():
            if item.id == item_id:
                self.journal.emit(events.InboxOpened(item))
        self.journal.commit()

    def live(self) -> list[State]:
        return [state for state in self.states.values() if state.phase != "ended"]

    def find(self, name: str) -> State:
        """Return the session with this id, project, id prefix or worktree. Live sessions win over ended ones."""
        if name in self.states:
            return self.states[name]
        wanted = name.strip().casefold()
        matches = [
            state
            for state in self.states.values()
            if wanted
            and (wanted == (state.session.project or "").casefold() or state.session.id.lower().startswith(wanted))
        ]
        if not any(wanted == (state.session.project or "").casefold() for state in matches):
            states = self.states.values()  # a worktree's whole name wins over the start of an id
            in_worktree = [s for s in states if s.first_cwd and git.checkout_of(s.first_cwd).casefold() == wanted]
            matches = in_worktree or matches
        live = [state for state in matches if state.phase != "ended"]
        matches = [state for state in live if not state.session.headless] or live or matches
        if not matches:
            raise NotFoundError(f"No session has the id, id prefix or project {name!r}. See `jarvis sessions`.")
        if len(matches) > 1:
            names = ", ".join(_label(state.session) for state in matches[:5])
            raise InvalidError(f"{name!r} fits {len(matches)} sessions ({names}). Name one by its id.")
        return matches[0]

    def watcher_of(self, session: Session) -> Watcher:
        return self.watcher_called(session.harness)

    def watcher_called(self, harness: str) -> Watcher:
        """Return a harness's watcher, which is loaded now if it has not been."""
        if harness in self.factories and harness not in self.watchers:
            self.watchers[harness] = self.factories[harness](_Host(self, harness, self._context))
        return self.watchers.get(harness, self._absent)

    def installed_harnesses(self) -> Iterator[str]:
        """Yield each harness that is watched and whose program is on PATH."""
        for name in self.factories:
            if shutil.which(self.watcher_called(name).launch_command()[0]):
                yield name

    def agent_pids(self) -> set[int]:
        pids = {state.session.pid for state in self.live() if state.session.pid}
        return pids.union(*(watcher.agent_pids() for watcher in self.watchers.values()))

    def apply(self, harness: str, observations: Iterable[Observation]) -> None:
        """Apply observations, with one change for each session that they touch. The caller commits."""
        changed: dict[str, State] = {}
        for observation in map(self._screen, observations):
            name = observation.session
            if name not in self.states and self._belongs_to_run(observation):
                continue
            state = changed.get(name) or self.states.get(name) or new_state(name, harness, observation.at)
            # Read anew for each, so that those stamped ahead of the clock keep their order.
            changed[name] = reduce(state, observation, time.time())
        for state in changed.values():
            self._store(state)

    @contextlib.contextmanager
    def editing(self, session_id: str) -> Iterator[State]:
        """Change what Jarvis itself owns of a session, such as its queue of replies. Do not await inside."""
        state = draft(self.states[session_id])
        yield state
        self._store(state)
        self.journal.commit()

    def remove(self, session_id: str) -> None:
        for item in items_of(self.states[session_id]):
            self.journal.emit(events.InboxClosed(item.id))
        self.states.delete(session_id)
        self.journal.emit(events.SessionRemoved(session_id))

    def _belongs_to_run(self, observation: Observation) -> bool:
        """Return whether an observation is of a run. Its session is listed only if someone resumes it elsewhere."""
        name = observation.session
        if isinstance(observation, Hosted) and is_alive(observation.process):  # a dead one's mark cannot be read
            is_run = bool(environment(observation.process.pid, RUN_VARIABLE))
            if is_run and name not in self._run_sessions:
                self._run_sessions.append(name)
            elif not is_run and name in self._run_sessions:
                self._run_sessions.remove(name)
        return name in self._run_sessions

    def _store(self, state: State) -> None:
        session = state.session
        before = self.states.get(session.id)
        self._derive(state, before)
        if state == before:
            return
        self.states.put(session.id, state)
        if not before or session != before.session:
            self.journal.emit(events.SessionChanged(session))
        if not before or (state.requests, state.notices) != (before.requests, before.notices):
            self._emit_inbox(state, before)

    def _derive(self, state: State, before: State | None) -> None:
        """Fill in what follows from a change: the project, branch, parent, conflicts and abilities."""
        session = state.session
        if session.cwd and (not before or session.cwd != before.session.cwd or state.phase != before.phase):
            # A session keeps its name when its agent steps into another folder.
            session.project = session.project or git.project_of(session.cwd)
            session.branch = git.branch_of(session.cwd)
        if session.pid and (not before or session.pid != before.session.pid):
            above = lineage(session.pid)[1:]
            parents = [other.session.id for other in self.live() if other.session.pid in above]
            session.parent = parents[0] if len(parents) == 1 else None
        if state.edits and (not before or state.edits is not before.edits):
            new_edits = set(state.edits)
            if before:
                new_edits -= set(before.edits)
            self._warn_of_conflicts(state, new_edits)
        if state.phase == "ended":
            session.abilities = _ENDED_ABILITIES
        else:
            session.abilities = self.watcher_of(session).abilities(session)

    def _warn_of_conflicts(self, state: State, edits: set[tuple[str, float]]) -> None:
        session = state.session
        for path, at in edits:
            for other in self.live():
                theirs = other.session
                conflict = Conflict(path, theirs.id)
                related = theirs.id in (session.id, session.parent) or theirs.parent == session.id
                recent = any(edit[0] == path and abs(at - edit[1]) < _CONFLICT_SECONDS for edit in other.edits)
                if recent and not related and conflict not in session.conflicts:
                    session.conflicts += (conflict,)
                    other = draft(other)
                    other.session.conflicts += (Conflict(path, session.id),)
                    self._store(other)
                    self.journal.emit(events.FileConflict(path, (theirs.id, session.id)))

    def _emit_inbox(self, state: State, before: State | None) -> None:
        for entry in state.requests:
            if not before or entry not in before.requests:
                self.asking.send(state, entry.request)
        old = {}
        if before:
            old = {item.id: item for item in items_of(before)}
        new = {item.id: item for item in items_of(state)}
        for gone in old.keys() - new.keys():
            self.journal.emit(events.InboxClosed(gone))
        for item in new.values():
            if item.id in self.held:
                continue
            if item.id not in old:
                self.journal.emit(events.InboxOpened(item))
            elif item != old[item.id]:
                self.journal.emit(events.InboxChanged(item))


def _label(session: Session) -> str:
    if not session.title:
        return session.id
    return f"{session.id} {shortened(session.title, 40)!r}"


class _Host:
    """The part of the tracker that one harness's watcher may use."""

    def __init__(self, tracker: Tracker, harness: str, context: Context) -> None:
        self._tracker = tracker
        self._harness = harness
        self.home = context.home
        self.settings = context.settings

    def observe(self, *observations: Observation) -> None:
        self._tracker.apply(self._harness, observations)
        self._tracker.journal.commit()

    def session(self, session_id: str) -> Session | None:
        state = self._tracker.states.get(session_id)
        return state.session if state else None

    def live_sessions(self) -> list[Session]:
        return [state.session for state in self._tracker.live() if state.session.harness == self._harness]

    def requests(self, session_id: str) -> list[Request]:
        state = self._tracker.states.get(session_id)
        if not state:
            return []
        return [entry.request for entry in state.requests]

    def report(self, message: str) -> None:
        self._tracker.journal.report(message)
