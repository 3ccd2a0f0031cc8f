"""Feeds the tracker: hook events as they come, and a regular look at processes and the harnesses' own records."""

import asyncio
import collections
import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterable

from jarvis.core import git
from jarvis.core.feature import Context, Feature, keep_running
from jarvis.core.processes import is_alive
from jarvis.harness.hooks import SELF_TEST, Hook
from jarvis.harness.model import Session
from jarvis.harness.observations import Ended, Observation
from jarvis.sessions.spool import Entry, Spool
from jarvis.sessions.state import State, has_unread
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 1.0
_LOOK_SECONDS_WHILE_ASKED = 0.5
_LOOK_SECONDS_FOR_NEWS = 0.05
_LOOK_SECONDS_AT_REST = 2.0
_RESTING_AFTER_SECONDS = 60
_CLOSE_LOOKS = 5  # how many sessions have their process and branch checked in full at each look
_TIDY_SECONDS = 600
_BATCH = 200
_KEPT_ENDED = 200
_SELF_TEST_SECONDS = 3
_SILENT_SECONDS = 7 * 86400

log = logging.getLogger(__name__)


class Intake(Feature):
    def __init__(self, context: Context, tracker: Tracker) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._journal = context.journal
        self._spool = Spool(context.home.spool, context.journal.report)
        # Files that are applied but perhaps not yet deleted. Saved with their effects, so none is applied twice.
        self._applied = set(self._journal.load("spool", list[str]).get("applied", ()))
        self._lock = asyncio.Lock()
        self._look_now = asyncio.Event()
        self._due_a_close_look: collections.deque[str] = collections.deque()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for work in (self._listen, self._look_regularly, *(w.run for w in self._tracker.watchers.values())):
                tasks.create_task(keep_running(work, self._journal))

    async def refresh(self, session_id: str | None = None) -> None:
        """Bring everything up to date now, and look closely at that session."""
        async with self._lock:
            await self._drain()
            if session_id:
                self._due_a_close_look.appendleft(session_id)
            since = self._spool.take_gap()
            if since is not None:
                self._journal.report(
                    "Some hook events were dropped, as the spool was full. Rebuilding from transcripts."
                )
                for name, watcher in self._tracker.watchers.items():
                    self._tracker.apply(name, watcher.rebuild(since))
            found = {name: self._guarded(name, watcher.poll) for name, watcher in self._tracker.watchers.items()}
            dead = self._look_at_processes()
            await self._drain()  # a hook that ran before what was just seen must also be applied before it
            for name, observations in found.items():
                self._tracker.apply(name, observations)
            for state in dead:
                ending = Ended(state.session.id, time.time(), expected=False, pid=state.session.pid)
                self._tracker.apply(state.session.harness, [ending])
            self._journal.commit()

    async def _listen(self) -> None:
        """Apply the spool's events each time that a hook rings the bell."""
        loop = asyncio.get_running_loop()
        rung = asyncio.Event()
        bell = self._spool.open_bell()

        def hear() -> None:
            os.read(bell, 4096)
            rung.set()

        loop.add_reader(bell, hear)
        try:
            while True:
                rung.clear()
                async with self._lock:
                    await self._drain()
                if self._expects_news():
                    self._look_now.set()
                await rung.wait()
        finally:
            loop.remove_reader(bell)
            os.close(bell)

    async def _look_regularly(self) -> None:
        tidied_at = 0.0
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._pause()):
                    await self._look_now.wait()
            self._look_now.clear()
            if abs(time.time() - tidied_at) > _TIDY_SECONDS:
                tidied_at = time.time()
                self._tidy()
            self._forget_self_tests()
            await self.refresh()

    def _expects_news(self) -> bool:
        return any(watcher.expects_news() for watcher in self._tracker.watchers.values())

    def _pause(self) -> float:
        """Return how many seconds to wait before the next look."""
        if self._expects_news():
            return _LOOK_SECONDS_FOR_NEWS
        live = self._tracker.live()
        lately = time.time() - _RESTING_AFTER_SECONDS
        if any(state.requests for state in live):
            return _LOOK_SECONDS_WHILE_ASKED
        is_resting = all(state.phase != "working" and state.session.since < lately for state in live)
        if live and is_resting:
            return _LOOK_SECONDS_AT_REST
        return _LOOK_SECONDS

    async def _drain(self) -> None:
        """Apply every finished event in the spool, and delete each file once its effects are saved."""
        entries = self._spool.scan()
        if self._applied:
            self._applied &= {entry.key for entry in entries}
        for start in range(0, len(entries), _BATCH):
            if start:
                await asyncio.sleep(0)
            done = [entry for entry in entries[start : start + _BATCH] if self._take(entry)]
            if done:
                self._journal.put("spool", "applied", list(self._applied))
            if self._journal.commit():
                for entry in done:
                    self._spool.remove(entry)
                    self._applied.discard(entry.key)

    def _take(self, entry: Entry) -> bool:
        """Apply an entry unless that has been done, and return whether its file can go."""
        if entry.key not in self._applied:
            hook = self._spool.read(entry)
            if not hook:
                return False
            self._applied.add(entry.key)
            self._apply(hook)
        return True

    def _apply(self, hook: Hook) -> None:
        if hook.harness in self._tracker.factories:
            watcher = self._tracker.watcher_called(hook.harness)
            what = f"a {hook.event} event of {hook.harness}"
            self._tracker.apply(hook.harness, self._guarded(what, lambda: watcher.read_hook(hook)))
        else:
            self._journal.report(f"Skipped a hook event of the unknown harness {hook.harness!r}.")
        if hook.waiter and not hook.waiter.held:
            hook.waiter.release()

    def _guarded(self, what: str, read: Callable[[], Iterable[Observation]]) -> list[Observation]:
        """Return what `read` observes, or report its error. One bad piece of input must not hold up the rest."""
        try:
            return list(read())
        except (ValueError, RecursionError, OSError) as error:
            self._journal.report(f"Skipped {what}: {error}")
        except Exception as error:
            log.exception("Cannot read %s", what)
            self._journal.report(f"Skipped {what}: {error!r}")
        return []

    def _look_at_processes(self) -> list[State]:
        """Return the sessions whose process is gone. Zombies and reused pids cost more to see, so they take turns."""
        live = {state.session.id: state for state in self._tracker.live()}
        due = self._due_a_close_look
        if not due:
            due.extend(live)
        closely = {due.popleft() for _ in range(min(_CLOSE_LOOKS, len(due)))} & live.keys()
        for name in closely:
            self._update_branch(live[name].session)
        dead = []
        for name, state in live.items():
            if not state.process:
                continue
            if not _exists(state.process.pid) or (name in closely and not is_alive(state.process)):
                dead.append(state)
        return dead

    def _update_branch(self, session: Session) -> None:
        if not session.cwd:
            return
        branch = git.branch_of(session.cwd)
        if branch != session.branch:
            with self._tracker.editing(session.id) as state:
                state.session.branch = branch

    def _forget_self_tests(self) -> None:
        """Remove the sessions of self-tests that could not clear their own, such as one that an agent ran."""
        for name in [name for name in self._tracker.states if name.startswith(SELF_TEST)]:
            if time.time() - self._tracker.states[name].session.since > _SELF_TEST_SECONDS:
                self._tracker.remove(name)

    def _tidy(self) -> None:
        """Remove sessions that ended long ago, or that have no process and have long been silent."""
        now = time.time()
        tracker = self._tracker
        kept_seconds = self.context.settings.current().keep_ended_hours * 3600
        ended = [session for session in tracker.own_sessions() if session.status == "ended"]
        for rank, session in enumerate(ended):
            state = tracker.states[session.id]
            is_old = now - session.since > kept_seconds and not state.notices
            if (rank >= _KEPT_ENDED or is_old) and not has_unread(state):
                tracker.remove(session.id)
        for state in tracker.live():
            is_silent = now - max(state.active_at, state.session.since) > _SILENT_SECONDS
            if not state.process and is_silent and not has_unread(state):
                tracker.remove(state.session.id)
        self._spool.sweep_answers()


def _exists(pid: int) -> bool:
    with contextlib.suppress(OSError):
        os.kill(pid, 0)
        return True
    return False
