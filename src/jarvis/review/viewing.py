"""Actions that show the changes of a session or a ticket."""

import asyncio
import base64
import os
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.printable import shortened
from jarvis.review.diffs import MAX_FILES, files_between, on_new_base, unified
from jarvis.review.model import FileDiff, ObjectId, Review, ReviewDiff, Scope, Turn
from jarvis.review.recorder import KEPT_TURNS, Recorder
from jarvis.review.snapshots import Snapshot
from jarvis.review.store import Store
from jarvis.review.subjects import Subject, Subjects, base_of, head_of, target_of

_KEPT_DIFFS = 2
_KEPT_SECONDS = 1800


class Reviewed(Params, frozen=True):
    name: Annotated[str, Meta(min_length=1, description="A session, a workspace's name or a ticket's id.")]


class InScope(Reviewed, frozen=True):
    scope: Scope = "branch"
    turn: Annotated[int | None, Meta(description="For the scope `turn`. By default, the latest with changes.")] = None


class ShowDiff(InScope, frozen=True):
    cached: Annotated[bool, Meta(description="Use the latest snapshot, and do not read the files again.")] = False


class BetweenTrees(Reviewed, frozen=True):
    base: ObjectId
    tree: ObjectId


class OneFileDiff(BetweenTrees, frozen=True):
    path: str


class OneBlob(Reviewed, frozen=True):
    blob: ObjectId


class UnifiedDiff(Struct, frozen=True):
    """`base64` holds the diff, since files need not be in UTF-8."""

    base64: str
    notes: list[str]


class Viewing(Feature):
    def __init__(self, context: Context, subjects: Subjects, recorder: Recorder) -> None:
        super().__init__(context)
        self._subjects = subjects
        self._recorder = recorder
        self._diffs: dict[tuple[str, str], list[FileDiff]] = {}
        """The latest diffs, by their two trees."""
        recorder.turn_ended.connect(self._prepare_diff)

    @action("review.diff", "read")
    async def diff(self, params: ShowDiff) -> ReviewDiff:
        """The changed files of a session or a ticket, with their hunks."""
        subject = self._subjects.for_reading(params.name)
        diff = await self.outline(subject, params, cached=params.cached)
        files = await self._files_of(subject, diff)
        if len(files) > MAX_FILES:
            diff.notes.append(f"Only {MAX_FILES:,} of {len(files):,} files are shown. `jarvis diff` prints them all.")
        return replace(diff, files=files[:MAX_FILES])

    @action("review.patch", "read")
    async def patch(self, params: InScope) -> UnifiedDiff:
        """The changes of a session or a ticket as a unified diff, new files included."""
        subject = self._subjects.for_reading(params.name)
        store = self._recorder.store_of(subject.repository)
        diff = await self.outline(subject, params)
        patch = await asyncio.to_thread(unified, store, diff.base, diff.tree)
        return UnifiedDiff(base64.b64encode(patch).decode(), diff.notes)

    @action("review.hunks", "read")
    async def hunks(self, params: OneFileDiff) -> FileDiff:
        """One file of a diff, with its hunks even if it is folded."""
        store = self._recorder.store_of(self._subjects.for_reading(params.name).repository)
        files = await asyncio.to_thread(files_between, store, params.base, params.tree, params.path)
        if not files:
            raise NotFoundError(f"{params.path} is not in that diff.")
        return files[0]

    @action("review.file", "read")
    async def file(self, params: OneBlob) -> str:
        """The whole text of one version of a file in a diff."""
        store = self._recorder.store_of(self._subjects.for_reading(params.name).repository)
        return (await asyncio.to_thread(store.read, params.blob)).decode(errors="replace")

    async def outline(self, subject: Subject, asked: InScope, *, cached: bool = False) -> ReviewDiff:
        """Return a diff without its files: the two trees that a scope compares, and what is to be said of them."""
        store = self._recorder.store_of(subject.repository)
        if not cached:
            await self._recorder.caught_up(subject)
        review = self._subjects.review_of(subject)
        turns = [turn for turn in review.turns if turn.before != turn.after]
        turn = None
        if asked.scope == "turn":
            turn = _chosen_turn(turns, asked.turn)
        snapshot = None
        if not turn or not turn.after:
            snapshot = await self._working_files(subject, cached=cached)
        diff = await asyncio.to_thread(_outline, store, subject, review, asked.scope, turn, snapshot)
        return replace(diff, turns=turns, notes=self._notes(subject, snapshot))

    def _prepare_diff(self, subject: Subject) -> None:
        """Work out the whole branch's diff as a turn ends, since that is when the user comes to read it."""

        async def prepare() -> None:
            await self._files_of(subject, await self.outline(subject, InScope(subject.key), cached=True))

        self._recorder.spawn("preparing", prepare)

    async def _files_of(self, subject: Subject, diff: ReviewDiff) -> list[FileDiff]:
        trees = (diff.base, diff.tree)
        if trees in self._diffs:
            return self._diffs[trees]
        files = await asyncio.to_thread(files_between, self._recorder.store_of(subject.repository), *trees)
        self._diffs[trees] = files
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._diffs.pop, trees, None)
        if len(self._diffs) > _KEPT_DIFFS:
            del self._diffs[next(iter(self._diffs))]
        return files

    async def _working_files(self, subject: Subject, *, cached: bool) -> Snapshot | None:
        """Return a snapshot of the checkout, or None if the latest commit is all that there is to see."""
        exists = os.path.exists(f"{subject.folder}/.git")
        if subject.ticket and not (exists and (subject.ticket.state == "working" or subject.ticket.paused)):
            return None
        if subject.workspace and not exists:
            return None
        latest = self._recorder.latest(subject)
        if cached and latest and exists:
            return latest
        return await self._recorder.snapshot(subject)

    def _notes(self, subject: Subject, snapshot: Snapshot | None) -> list[str]:
        notes = []
        others = []
        if subject.session:
            others = [each for each in self._subjects.sessions_in(subject.folder) if each.id != subject.session.id]
        if others:
            names = ", ".join(shortened(each.title or each.id, 40) for each in others[:3])
            notes.append(f"This checkout is shared with another session ({names}), whose changes show here too.")
        if subject.workspace and not os.path.isdir(subject.folder):
            notes.append(f"The worktree is gone, so this is what the branch {subject.workspace.branch} holds.")
        if snapshot and snapshot.operation:
            notes.append(f"A {snapshot.operation} is under way, so the files may be half done or hold conflicts.")
        if snapshot and snapshot.changing:
            notes.append(f"{', '.join(snapshot.changing[:5])} changed while it was read, so it may be shown in part.")
        if snapshot and snapshot.left_out:
            names = ", ".join(snapshot.left_out[:5])
            count = len(snapshot.left_out)
            notes.append(f"Left out as too large, too many or in a repository of its own ({count:,}): {names}.")
        return notes


def _chosen_turn(turns: list[Turn], number: int | None) -> Turn:
    for turn in reversed(turns):
        if number in (None, turn.number):
            return turn
    if not turns:
        raise NotFoundError("No turn has changed a file yet.")
    numbers = ", ".join(str(turn.number) for turn in turns)
    raise InvalidError(f"Turn {number} changed no file, or is not among the last {KEPT_TURNS}. There are: {numbers}.")


def _outline(
    store: Store, subject: Subject, review: Review, scope: Scope, turn: Turn | None, snapshot: Snapshot | None
) -> ReviewDiff:
    head = head_of(subject)
    target = target_of(subject)
    start = base_of(subject, review, head, target)
    start_tree = store.tree_of(start)
    if turn and turn.after:
        tree = turn.after
    elif snapshot:
        tree = snapshot.tree
    else:
        tree = store.tree_of(head)

    base = start_tree
    if turn:
        base = turn.before
    elif scope == "uncommitted":
        base = store.tree_of(head)
    elif scope == "since_review" and review.reviewed_tree:
        base = on_new_base(store, review.reviewed_tree, review.reviewed_base or start_tree, start_tree)
    return ReviewDiff(
        kind="ticket" if subject.ticket else "session",
        folder=subject.folder,
        git_dir=str(store.folder),
        base=base,
        tree=tree,
        branch_base=start or start_tree,
        target=target,
        files=[],
        turn=turn.number if turn else None,
        turns=[],
        notes=[],
    )
