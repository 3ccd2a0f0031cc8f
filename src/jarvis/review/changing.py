"""Actions that change a session's work: undo, redo and ship."""

import asyncio
from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import action
from jarvis.core.errors import InvalidError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction, current_caller
from jarvis.core.git import branch_of
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.survey import survey
from jarvis.review.commits import commit_snapshot
from jarvis.review.diffs import shown
from jarvis.review.model import ObjectId, Undone
from jarvis.review.recorder import Recorder
from jarvis.review.snapshots import Snapshot, require_at_rest
from jarvis.review.subjects import Subject, Subjects, base_of, head_of, target_of
from jarvis.review.undoing import plan_undo, write_entries
from jarvis.review.viewing import BetweenTrees, Reviewed
from jarvis.workspace.git import commit_of, contains

_KEPT_UNDOS = 20


class Undo(BetweenTrees, frozen=True):
    path: Annotated[str | None, Meta(description="One file of that diff. By default, all of them.")] = None


class ShipSession(Reviewed, frozen=True):
    tree: Annotated[ObjectId | None, Meta(description="What you have read. Nothing else is shipped.")] = None
    message: Annotated[str, Meta(max_length=10_000, description="For the commit of what is uncommitted.")] = ""
    check: Annotated[str | None, Meta(description="A shell command that must pass, besides the project's.")] = None


class Changing(Feature):
    def __init__(self, context: Context, subjects: Subjects, recorder: Recorder, run_action: RunAction) -> None:
        super().__init__(context)
        self._subjects = subjects
        self._recorder = recorder
        self._run_action = run_action
        self._lock = asyncio.Lock()

    @action("review.undo", "control")
    async def undo(self, params: Undo) -> list[str]:
        """Take the changes of a diff, or of one of its files, back out of the checkout. Return the files written."""
        subject = self._subjects.find(params.name)
        async with self._lock:
            return await self._take_back(subject, params.base, params.tree, params.path, is_redo=False)

    @action("review.redo", "control")
    async def redo(self, params: Reviewed) -> list[str]:
        """Undo the latest undo. Return the files written."""
        subject = self._subjects.find(params.name)
        async with self._lock:
            undos = self._subjects.review_of(subject).undos
            if not undos:
                raise InvalidError("Nothing has been undone there.")
            return await self._take_back(subject, undos[-1].before, undos[-1].after, None, is_redo=True)

    @action("review.ship", "control")
    async def ship(self, params: ShipSession) -> Ticket:
        """Commit what a session has left uncommitted, and have its branch checked, judged and merged."""
        subject = self._subjects.find(params.name)
        async with self._lock:
            now = await self._at_rest(subject)
            target = await asyncio.to_thread(target_of, subject)
            branch = branch_of(subject.folder)
            if not target or target == branch:
                raise InvalidError(
                    f"This session works on {branch} itself, so there is nothing to merge. "
                    "Start one with `jarvis start --worktree NAME`, or switch to a new branch."
                )
            if params.tree not in (None, now.tree):
                raise InvalidError("The files have changed since you read them. Nothing was shipped.")
            if now.left_out:
                raise InvalidError(f"{now.left_out[0]} is not in the diff. Commit, ignore or delete it first.")
            await asyncio.to_thread(self._require_pushed_base, subject, target)
            message = params.message.strip()
            if not message and subject.session:
                message = subject.session.title or ""
            store = self._recorder.store_of(subject.repository)
            await asyncio.to_thread(commit_snapshot, store, subject.folder, now.tree, message or f"Work on {branch}")
        terms = {"repository": subject.repository, "branch": branch, "target": target, "check": params.check or None}
        ticket: Ticket = await self._run_action("fleet.ship", terms, current_caller())
        return ticket

    def _require_pushed_base(self, subject: Subject, target: str) -> None:
        """Refuse a pull request that would publish the target's own unpushed commits, which no diff shows."""
        if survey(self.context.home, subject.repository, target).rules.merges_locally:
            return
        pushed = commit_of(subject.repository, f"refs/remotes/origin/{target}")
        base = base_of(subject, self._subjects.review_of(subject), head_of(subject), target)
        if pushed and base and not contains(subject.repository, pushed, base):
            raise InvalidError(
                f"This branch starts from commits of {target} that origin lacks, and a pull request would publish "
                f"them too. Push {target} first, or take them out of this branch. Nothing was shipped."
            )

    async def _take_back(self, subject: Subject, base: str, tree: str, path: str | None, *, is_redo: bool) -> list[str]:
        now = await self._at_rest(subject)
        store = self._recorder.store_of(subject.repository)
        entries = await asyncio.to_thread(plan_undo, store, subject.folder, now, base, tree, path)
        undos = self._subjects.review_of(subject).undos
        if not is_redo:  # saved first, so that the way back survives a failure halfway
            after = await asyncio.to_thread(store.edited, now.tree, entries)
            await asyncio.to_thread(store.keep_difference, now.tree, after)
            self._recorder.update(subject, undos=(*undos, Undone(now.tree, after))[-_KEPT_UNDOS:])
        await asyncio.to_thread(write_entries, store, subject.folder, entries)
        await self._recorder.snapshot(subject)
        if is_redo:
            self._recorder.update(subject, undos=undos[:-1])
        return [shown(name) for name, _, _ in entries]

    async def _at_rest(self, subject: Subject) -> Snapshot:
        """Return a snapshot of a session's checkout, or raise an error if an agent or git is at work in it."""
        if subject.ticket:
            raise InvalidError("A ticket's files are its worker's. Comment on them, or take the ticket over.")
        if any(each.status in ("working", "waiting") for each in self._subjects.sessions_in(subject.folder)):
            raise InvalidError("A turn is under way in this checkout. Wait for it to end, or interrupt it.")
        await self._recorder.caught_up(subject)
        now = await self._recorder.snapshot(subject)
        require_at_rest(now, subject.folder)
        return now
