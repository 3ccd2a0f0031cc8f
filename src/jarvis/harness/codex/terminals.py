"""Which terminals may be showing each of the shared daemon's sessions.

The daemon keeps a session loaded for a minute after its terminal has left it, and tells nobody meanwhile.
"""

import time
from collections.abc import Iterator

from jarvis.harness import observations as seen
from jarvis.harness.codex.processes import Programs
from jarvis.harness.watcher import Host

_BUSY = ("working", "waiting")


class Terminals:
    def __init__(self, host: Host, programs: Programs) -> None:
        self._host = host
        self._programs = programs
        self._candidates: dict[str, set[int]] = {}
        self._left: set[str] = set()

    def sole(self, session_id: str) -> int | None:
        """Return the pid of the session's terminal, if only one can be showing it."""
        candidates = self._candidates.get(session_id, set())
        if len(candidates) != 1:
            return None
        return next(iter(candidates))

    def opened(self, session_id: str, cwd: str, *, just_now: bool) -> Iterator[seen.Observation]:
        """Note which terminals may show a session, and end any session that it has replaced in one."""
        here = set(self._programs.terminals_in(cwd))
        claimed = {self.sole(other) for other in self._candidates if other != session_id}
        if just_now and here - claimed:
            here -= claimed
        self._candidates[session_id] = here
        self._left.discard(session_id)
        terminal = self.sole(session_id)
        if just_now and terminal:  # /clear, /new or /fork replaced what it showed
            for other in [name for name in self._candidates if name != session_id and self.sole(name) == terminal]:
                yield from self._leave(other, by_user=True)

    def closed(self, session_id: str) -> None:
        self._candidates.pop(session_id, None)
        self._left.discard(session_id)

    def check(self) -> Iterator[seen.Observation]:
        """End the sessions whose terminals have gone, and start again those that a new terminal has resumed."""
        running = {program.pid for program in self._programs.scan()}
        for name in [name for name, candidates in self._candidates.items() if candidates and not candidates & running]:
            yield from self._leave(name)
        for name in list(self._left):
            yield from self._check_resumed(name)

    def _check_resumed(self, name: str) -> Iterator[seen.Observation]:
        session = self._host.session(name)
        if not session or not session.cwd:
            return
        claimed = set().union(*self._candidates.values())
        for pid, program in self._programs.terminals_in(session.cwd).items():
            is_named = "resume" in program.arguments and name in program.arguments  # `fork` names it too
            resumes = is_named or program.arguments[-2:] == ["resume", "--last"]
            if resumes and pid not in claimed and name in self._left:
                self._left.remove(name)
                self._candidates[name] = {pid}
                if session.status == "ended":  # or its first prompt has come sooner, and is under way
                    yield seen.Started(name, time.time())

    def _leave(self, name: str, *, by_user: bool = False) -> Iterator[seen.Observation]:
        """End a session that its terminal has left. A turn goes on without one, so a busy session stays."""
        session = self._host.session(name)
        if session and session.status not in _BUSY:
            del self._candidates[name]
            self._left.add(name)
            yield seen.Ended(name, time.time(), by_user=by_user)
