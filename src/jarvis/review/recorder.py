"""Takes a snapshot as each turn begins and ends, and drops the snapshots that are no longer needed.

It only listens to the event stream, so no agent ever waits for it.
"""

import asyncio
import contextlib
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.signals import Signal
from jarvis.fleet.tickets.model import Ticket, TicketChanged
from jarvis.harness.model import Session
from jarvis.history.traces import Erased
from jarvis.review.diffs import on_new_base
from jarvis.review.model import Review, ReviewChanged, Turn
from jarvis.review.snapshots import Snapshot, as_it_was, take_snapshot
from jarvis.review.store import Store, folder_of
from jarvis.review.subjects import Subject, Subjects, head_of, of_ticket
from jarvis.sessions.events import SessionChanged, SessionRemoved
from jarvis.workspace.folders import remove_tree

KEPT_TURNS = 50

_PRUNE_SECONDS = 3600
_AT_WORK = ("working", "waiting")


class Recorder(Feature):
    def __init__(self, context: Context, subjects: Subjects) -> None:
        super().__init__(context)
        self._subjects = subjects
        self.turn_ended: Signal[[Subject]] = Signal()
        self._stores: dict[str, Store] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._recent: dict[str, deque[tuple[float, Snapshot]]] = defaultdict(lambda: deque(maxlen=8))
        """The latest snapshots of each checkout, with the time at which each was finished."""
        self._begun_at: dict[str, float] = {}
        """When the latest snapshot of each checkout was begun."""
        self._seen: dict[str, tuple[float | None, bool]] = {}
        """For each session, when its latest turn began and whether that is under way."""
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._tasks: set[asyncio.Task[None]] = set()
        self._started_at = time.time()
        self._pruned_at = 0.0

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._on_event)
        try:
            await asyncio.Event().wait()
        finally:
            stop_listening()
            for task in self._tasks:
                task.cancel()

    def store_of(self, repository: str) -> Store:
        if repository not in self._stores:
            self._stores[repository] = Store(self.context.home, repository)
        return self._stores[repository]

    async def snapshot(self, subject: Subject, since: float = math.inf) -> Snapshot:
        """Take a snapshot of a subject's checkout, unless one was begun after `since` on the monotonic clock."""
        store = self.store_of(subject.repository)
        async with self._locks[subject.repository]:
            snapshot = self.latest(subject)
            if snapshot and self._begun_at[subject.folder] > since:
                return snapshot
            begun_at = time.monotonic()
            snapshot = await asyncio.to_thread(take_snapshot, store, subject.folder)
            self._begun_at[subject.folder] = begun_at
            self._recent[subject.folder].append((time.time(), snapshot))
        return snapshot

    def latest(self, subject: Subject, before: float | None = None) -> Snapshot | None:
        """Return the latest snapshot of a subject's checkout, or the latest that was finished before a moment."""
        for finished_at, snapshot in reversed(self._recent.get(subject.folder, ())):
            if before is None or finished_at < before:
                return snapshot
        return None

    async def caught_up(self, subject: Subject) -> None:
        """Wait until the turns that have been heard of are recorded."""
        async with self._queues[subject.key]:
            pass

    def update(self, subject: Subject, **changes: Any) -> None:
        """Save what the user has changed in a review, and tell their other windows."""
        self._save(subject, **changes)
        self.context.journal.flash(ReviewChanged(subject.key))

    def _save(self, subject: Subject, **changes: Any) -> None:
        self._subjects.reviews.put(subject.key, replace(self._subjects.review_of(subject), **changes))
        self.context.journal.commit()

    def erase(self, erased: Erased) -> None:
        """Drop the snapshots and the comments of erased sessions."""
        keys = set()
        for session_id in erased.sessions:
            with contextlib.suppress(JarvisError):
                keys.add(self._subjects.find(session_id).key)

        def is_erased(key: str, review: Review) -> bool:
            return key in erased.sessions or key in keys or erased.takes_in(review.repository)

        self._drop(is_erased)
        self._recent.clear()
        self.context.journal.scrub()
        self.spawn("pruning", lambda: self._prune(time.time()))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SessionChanged) and not event.session.host:
            self._on_session(event.session)
        elif isinstance(event, TicketChanged) and event.ticket.commit:
            self._on_ticket(event.ticket)
        elif isinstance(event, SessionRemoved):
            self._seen.pop(event.id, None)
            self._queues.pop(event.id, None)

    def _on_session(self, session: Session) -> None:
        state = (session.turn_started_at, session.status in _AT_WORK)
        if not session.cwd or self._seen.get(session.id) == state:
            return
        if session.status == "ended" and session.id not in self._seen:
            return
        with contextlib.suppress(JarvisError):  # it is in no repository
            self._seen[session.id] = state
            subject = self._subjects.of_session(session)
            heard_at = time.monotonic()
            self.spawn(subject.key, lambda: self._record_turn(subject, *state, heard_at))

    def _on_ticket(self, ticket: Ticket) -> None:
        subject = of_ticket(ticket)
        if self._subjects.review_of(subject).first_commit != ticket.commit:
            self.spawn(subject.key, lambda: self._record_round(subject, ticket))

    def spawn(self, key: str, work: Callable[[], Any]) -> None:
        """Do some work in the background, after the earlier work of the same key."""

        async def in_turn() -> None:
            async with self._queues[key]:
                with contextlib.suppress(JarvisError, OSError):  # the diff says why, when it is asked for
                    await work()

        task = asyncio.create_task(in_turn())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _record_turn(self, subject: Subject, started_at: float | None, is_at_work: bool, heard_at: float) -> None:
        store = self.store_of(subject.repository)
        earlier = self.latest(subject, started_at)
        review = self._subjects.review_of(subject)
        if not review.first_commit and not review.turns:  # with turns, it began before the first commit
            self._save(subject, first_commit=await asyncio.to_thread(head_of, subject))
        # Turns that wait together share a snapshot, or many sessions in one checkout would fall ever further behind.
        now = (await self.snapshot(subject, heard_at)).tree
        review = self._subjects.review_of(subject)
        turns = list(review.turns)

        is_new = bool(started_at) and (not turns or turns[-1].started_at < (started_at or 0))
        if started_at and is_new and (is_at_work or started_at > self._started_at):
            if earlier:
                fallback = earlier.tree
            elif turns:
                fallback = turns[-1].after or turns[-1].before
            else:
                fallback = await asyncio.to_thread(store.tree_of, review.first_commit)
            before = await asyncio.to_thread(as_it_was, store, subject.folder, now, fallback, started_at)
            if turns and not turns[-1].after:
                turns[-1] = replace(turns[-1], after=before)
            turns = _with_next(turns, started_at, before)
        if turns and not turns[-1].after and not is_at_work:
            turns[-1] = replace(turns[-1], after=now)
            if turns[-1].before != now:
                self.turn_ended.send(subject)
        self._save(subject, turns=tuple(turns), folder=subject.folder)
        if time.time() - self._pruned_at > _PRUNE_SECONDS:
            self._pruned_at = time.time()
            self.spawn("pruning", lambda: self._prune(time.time() - _PRUNE_SECONDS))

    async def _record_round(self, subject: Subject, ticket: Ticket) -> None:
        """Note a ticket's new commit as a turn. For a ticket, `first_commit` is the latest that was noted."""
        store = self.store_of(subject.repository)
        review = self._subjects.review_of(subject)
        before = await asyncio.to_thread(store.tree_of, review.first_commit or ticket.base)
        if review.first_commit and ticket.base:
            old_base = await asyncio.to_thread(store.text, "merge-base", review.first_commit, ticket.base)
            before = await asyncio.to_thread(on_new_base, store, before, old_base, ticket.base)
        after = await asyncio.to_thread(store.tree_of, ticket.commit)
        turns = list(review.turns)
        if before != after:
            turns = _with_next(turns, time.time(), before, after)
        self._save(subject, turns=tuple(turns), first_commit=ticket.commit)

    def _drop(self, is_unwanted: Callable[[str, Review], bool]) -> None:
        for key, review in list(self._subjects.reviews.items()):
            if is_unwanted(key, review):
                self._subjects.reviews.delete(key)
        self.context.journal.commit()

    async def _prune(self, before: float) -> None:
        """Forget what has left the lists, and delete the older objects that no review needs."""
        keys = self._subjects.keys()
        self._drop(lambda key, _: key not in keys)
        home = self.context.home
        repositories = {review.repository for review in self._subjects.reviews.values()} | set(self._stores)
        in_use = {folder_of(home, repository) for repository in repositories}
        for folder in set(home.root.glob("snapshots/*")) - in_use:
            await asyncio.to_thread(remove_tree, folder)
        for repository in repositories:
            async with self._locks[repository]:
                kept = {snapshot.tree for recent in self._recent.values() for _, snapshot in recent}
                for review in self._subjects.reviews.values():
                    if review.repository == repository:
                        kept |= review.trees()
                with contextlib.suppress(JarvisError):  # the repository may be on a disk that is not mounted now
                    await asyncio.to_thread(self.store_of(repository).prune, kept, before)


def _with_next(turns: list[Turn], started_at: float, before: str, after: str | None = None) -> list[Turn]:
    """Return the turns with a new one, and without the oldest and those that changed nothing."""
    number = 1
    if turns:
        number = turns[-1].number + 1
    kept = [turn for turn in turns if turn.before != turn.after]
    return [*kept, Turn(number, started_at, before, after)][-KEPT_TURNS:]
