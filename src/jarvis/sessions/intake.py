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
from jarvis.harness.observations import Ended, Observation
from jarvis.sessions.spool import Entry, Spool
from jarvis.sessions.state import State, has_unread
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 1.0
_LOOK_SECONDS_WHILE_ASKED = 0.5
_LOOK_SECONDS_FOR_NEWS = 0.05
_LOOK_SECONDS_AT_REST = 2.0
_RESTING_AFTER_SECONDS = 60
_CLOSE_LOOKS = 5  # sessions whose process and branch are checked in full at each look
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
        self._rota: collections.deque[str] = collections.deque()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for work in (self._listen, self._look_regularly, *(w.run for w in self._tracker.watchers.values())):
                tasks.create_task(keep_running(work, self._journal))

    async def refresh(self, session_id: str | None = None) -> None:
        """Bring everything up to date now, and look closely at that session."""
        async with self._lock:
            await self._drain()
            if session_id:
                self._rota.appendleft(session_id)
            if (since := self._spool.take_gap()) is not None:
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
        loop, rung, bell = asyncio.get_running_loop(), asyncio.Event(), self._spool.open_bell()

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
        if self._expects_news():
            return _LOOK_SECONDS_FOR_NEWS
        live, lately = self._tracker.live(), time.time() - _RESTING_AFTER_SECONDS
        if any(state.requests for state in live):
            return _LOOK_SECONDS_WHILE_ASKED
        is_resting = all(state.phase != "working" and state.session.since < lately for state in live)
        return _LOOK_SECONDS_AT_REST if live and is_resting else _LOOK_SECONDS

    async def _drain(self) -> None:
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
        if entry.key not in self._applied:
            if not (hook := self._spool.read(entry)):
                return False
            self._applied.add(entry.key)
            self._apply(hook)
        return True

    def _apply(self, hook: Hook) -> None:
        if watcher := self._tracker.watchers.get(hook.harness):
            what = f"a {hook.event} event of {hook.harness}"
            self._tracker.apply(hook.harness, self._guarded(what, lambda: watcher.read_hook(hook)))
        else:
            self._journal.report(f"Skipped a hook event of the unknown harness {hook.harness!r}.")
        if hook.waiter and not hook.waiter.held:
            hook.waiter.release()

    def _guarded(self, what: str, read: Callable[[], Iterable[Observation]]) -> list[Observation]:
        """A harness's input can be anything, and one bad piece must not hold up the rest."""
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
        if not self._rota:
            self._rota.extend(live)
        closely = {self._rota.popleft() for _ in range(min(_CLOSE_LOOKS, len(self._rota)))} & live.keys()
        for name in closely:
            session = live[name].session
            if session.cwd and (branch := git.branch_of(session.cwd)) != session.branch:
                with self._tracker.editing(name) as state:
                    state.session.branch = branch
        return [
            state
            for name, state in live.items()
            if state.process and not (is_alive(state.process) if name in closely else _exists(state.process.pid))
        ]

    def _forget_self_tests(self) -> None:
        """One that an agent ran may not clear its session, and one that was cut short does not."""
        for name in [name for name in self._tracker.states if name.startswith(SELF_TEST)]:
            if time.time() - self._tracker.states[name].session.since > _SELF_TEST_SECONDS:
                self._tracker.remove(name)

    def _tidy(self) -> None:
        now, tracker = time.time(), self._tracker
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
