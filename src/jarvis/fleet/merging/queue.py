"""The merge queue. It is the only code that moves a target branch.

`_open_trial` sends a target's ready tickets to the engine as one trial, and `_take_result` takes what comes back. Then
`_land` merges those that passed, or opens their pull requests for `_follow_pull`, and `_send_back` returns the others.
"""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Done, FleetJob, Trial
from jarvis.fleet.merging import checkout, github, safeguards
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.branches import base_of, no_target
from jarvis.fleet.tickets.model import Checked, HeldAt, Ticket
from jarvis.fleet.tickets.results import Tried
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.tickets.states import IN_MERGE_QUEUE
from jarvis.workspace.git import changed_files, commit_of, contains

_LOOK_SECONDS = 3
_RETRY_SECONDS = 120


class MergeQueue(Feature):
    def __init__(self, context: Context, board: Board, engine: EngineClient, signer: Signer) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._signer = signer
        self._alarm = board.alarm()
        self._results: dict[str, tuple[Trial, Done]] = {}
        self._postponed: set[str] = set()
        self.lock = asyncio.Lock()
        """Held while tickets are merged. Whoever would take a ticket out of the queue waits for it."""
        engine.job_done.connect(self._on_job_done)

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            for trial, done in list(self._results.values()):
                async with self.lock:
                    await self._take_result(trial, done)
            queues = self._queues()
            for names in queues:
                async with self.lock:
                    await self._advance([self._board.tickets[name] for name in names])
            self.context.journal.commit()
            await pause_for(self._alarm, _LOOK_SECONDS if queues else None)

    async def notice_if_landed(self, ticket: Ticket) -> None:
        """Mark a ticket as merged if the target has it already, as after a crash between the merge and its record."""
        checked = ticket.checked
        if not ticket.go or not checked or not checked.passed:
            return
        if await asyncio.to_thread(contains, ticket.repository, ticket.base_ref, checked.commit):
            await self._mark_merged([ticket], checked.commit)

    def _on_job_done(self, job: FleetJob, done: Done) -> None:
        if isinstance(job, Trial):
            self._results[job.id] = (job, done)
            self._alarm.set()

    def _queues(self) -> list[list[str]]:
        """Return the ids of the tickets that are on their way to each target."""
        if self._board.stopped:
            return []
        by_target = defaultdict(list)
        for ticket in self._board.open():
            if ticket.state in IN_MERGE_QUEUE and not ticket.paused:
                by_target[_target_of(ticket)].append(ticket.id)
        return list(by_target.values())

    async def _advance(self, tickets: list[Ticket]) -> None:
        """Follow the pull requests of one target, and open a trial for its other tickets unless one is open."""
        now = time.time()
        due = [each for each in tickets if each.state in IN_MERGE_QUEUE and each.not_before <= now and not each.paused]
        ready = [ticket for ticket in due if ticket.state != "review"]
        on_trial = {_target_of(job.tickets[0]) for job in self._engine.jobs.values() if isinstance(job, Trial)}
        try:
            for ticket in due:
                if ticket.state == "review":
                    await self._follow_pull(ticket)
            if ready and _target_of(ready[0]) not in on_trial:
                await self._open_trial(ready)
        except JarvisError as error:
            self._postpone(due, error)

    async def _open_trial(self, ready: list[Ticket]) -> None:
        settings = self.context.settings.current().fleet
        first = ready[0]
        is_local = first.rules.merges_locally
        if not is_local and not all(ticket.hold for ticket in ready):
            await asyncio.to_thread(github.fetch_target, first)
        base = await asyncio.to_thread(commit_of, first.repository, first.base_ref)
        if not base:
            raise JarvisError(no_target(first))
        if settings.dry_run:
            ready = [ticket for ticket in ready if ticket.hold != HeldAt("dry", base)]
        if not ready:
            return

        batch_size = 1  # each pull request stands on the target by itself
        users_checkout = checkout.Checkout()
        if is_local:
            batch_size = settings.batch
            users_checkout = await asyncio.to_thread(checkout.checkout_of, self.context.home, first)
        batch: list[Ticket] = []
        for ticket in sorted(ready, key=lambda each: not each.fixes_target):
            obstacle = users_checkout.obstacle(ticket)
            if obstacle:
                self._board.save(transitions.moved(self._board.tickets[ticket.id], "ready", obstacle, needs_user=True))
            elif len(batch) < batch_size and _may_join(ticket, batch) and await self._is_still_approved(ticket):
                if await asyncio.to_thread(contains, ticket.repository, base, ticket.commit or ""):
                    await self._mark_merged([ticket], base)
                else:
                    batch.append(self._board.save(transitions.moved(self._board.tickets[ticket.id], "checking")))
        if batch:
            self._engine.open(Trial(f"trial-{secrets.token_hex(8)}", base, tuple(batch)))

    async def _is_still_approved(self, ticket: Ticket) -> bool:
        """Return whether its branch is still at the approved commit. If not, the ticket leaves the queue."""
        tip = await asyncio.to_thread(commit_of, ticket.repository, f"refs/heads/{ticket.branch}")
        if self._signer.holds(ticket, tip):
            return True
        if tip:
            base = await asyncio.to_thread(base_of, ticket, tip)
            files = tuple(await asyncio.to_thread(changed_files, ticket.repository, base, tip))
            ticket = replace(ticket, commit=tip, base=base, files=files, tier=0, concerns=())
            self._board.save(transitions.moved(ticket, "judging", "Its branch has changed since it was approved."))
        else:
            self._board.save(transitions.moved(ticket, "parked", f"Its branch {ticket.branch} is gone."))
        return False

    async def _take_result(self, trial: Trial, done: Done) -> None:
        """Act on a trial's result, for the tickets that nobody has changed since it began."""
        unchanged = {}
        for before in trial.tickets:
            ticket = self._board.tickets[before.id]
            if ticket.state == "checking" and ticket.go == before.go:
                unchanged[ticket.id] = ticket
        try:
            if done.error:
                raise JarvisError(done.error)
            tried = msgspec.convert(done.result, Tried)
            passed = [unchanged[name] for name in tried.passed if name in unchanged]
            if len(passed) < len(tried.passed):  # what was checked is not what would land
                tried = replace(tried, culprit=None)
            elif passed and tried.proof:
                await self._land(trial.base, tried.proof, passed, tried.commits)
            self._send_back(tried, unchanged)
        except JarvisError as error:
            self._postpone(list(unchanged.values()), error)
        for name in unchanged:
            ticket = self._board.tickets[name]
            if ticket.state == "checking":
                self._board.save(transitions.moved(ticket, "ready"))
        del self._results[trial.id]
        self._engine.close(trial)
        self.context.journal.commit()

    def _send_back(self, tried: Tried, tickets: dict[str, Ticket]) -> None:
        """Take the tickets that conflict, and the one that broke a check, out of the queue."""
        rounds = self.context.settings.current().fleet.rounds
        for name, files in tried.conflicts.items():
            if name in tickets:
                self._board.save(transitions.after_conflict(tickets[name], files, rounds))
        if tried.failure and tried.culprit in tickets:
            on_a_pass = bool(tried.passed) and self._board.tickets[tried.passed[-1]].state == "merged"
            failure = replace(tried.failure, on_a_pass=on_a_pass)
            self._board.save(transitions.after_failure_in_queue(tickets[tried.culprit], failure))

    async def _land(self, base: str, proof: Checked, tickets: list[Ticket], commits: Mapping[str, str]) -> None:
        """Merge the tickets that passed together on `base`, or open their pull requests."""
        tickets = [
            self._board.save(replace(ticket, checked=replace(proof, change=ticket.commit))) for ticket in tickets
        ]
        first = tickets[0]
        if await asyncio.to_thread(contains, first.repository, first.base_ref, proof.commit):
            await self._mark_merged(tickets, proof.commit, commits)
            return
        approvals = [await self._is_still_approved(ticket) for ticket in tickets]
        if not all(approvals) or self._board.stopped or any(ticket.paused for ticket in tickets):
            return

        if self.context.settings.current().fleet.dry_run:
            reason = "Dry run: it passed, and would merge."
            for ticket in tickets:
                self._board.save(transitions.moved(ticket, "ready", reason, hold=HeldAt("dry", base)))
        elif not first.rules.merges_locally:
            for ticket in tickets:
                head = commits.get(ticket.id, ticket.commit or "")
                number, url = await asyncio.to_thread(github.open_pull, ticket, head)
                self._board.save(transitions.moved(ticket, "review", pushed=head, pull=number, pull_url=url))
        elif await asyncio.to_thread(commit_of, first.repository, first.base_ref) == base:
            await asyncio.to_thread(safeguards.verify_stack, base, proof.commit, tickets)
            safeguards.audit(self.context.journal, tickets, proof.commit)
            await asyncio.to_thread(checkout.advance, self.context.home, first, base, proof.commit)
            await self._mark_merged(tickets, proof.commit, commits)

    async def _follow_pull(self, ticket: Ticket) -> None:
        """Look at a ticket's pull request, and merge it if GitHub allows that."""
        settings = self.context.settings.current().fleet
        state, detail = await asyncio.to_thread(github.pull_state, ticket, private_only=settings.private_only)
        if state == "green" and not settings.dry_run:
            if not await self._is_still_approved(ticket):
                return
            safeguards.audit(self.context.journal, [ticket], ticket.pull_url or "")
            commit = await asyncio.to_thread(github.merge_pull, ticket)
            if commit:
                await self._mark_merged([ticket], commit)
                return
        if state == "merged":
            await self._mark_merged([ticket], detail)
        elif state == "red":
            self._board.save(transitions.sent_back(ticket, detail, settings.rounds))
        elif state == "behind":
            self._board.save(transitions.moved(ticket, "ready", detail))
        elif state == "closed":
            self._board.save(transitions.moved(ticket, "parked", detail))
        else:
            again = time.time() + settings.pull_poll_seconds
            self._board.save(replace(ticket, reason=detail, needs_user=state == "blocked", not_before=again))

    async def _mark_merged(self, tickets: Sequence[Ticket], top: str, commits: Mapping[str, str] = {}) -> None:
        """Record that tickets have merged, and then remove their worktrees and branches."""
        for ticket in tickets:
            self._board.save(transitions.moved(ticket, "merged", merged_as=commits.get(ticket.id, top)))
        self.context.journal.commit()
        for ticket in tickets:
            self._postponed.discard(ticket.id)
            why_kept = await asyncio.to_thread(checkout.tidy, self.context.home, ticket)
            if why_kept and ticket.id in self._board.tickets:
                self._board.save(replace(self._board.tickets[ticket.id], reason=why_kept))

    def _postpone(self, tickets: Sequence[Ticket], error: JarvisError) -> None:
        """Leave tickets in the queue after an error, to be tried again in a while."""
        for before in tickets:
            ticket = self._board.tickets[before.id]
            if ticket.state not in IN_MERGE_QUEUE:
                continue
            state = ticket.state
            if state == "checking":
                state = "ready"
            reason = f"{error}\nIt is tried again every two minutes, or at once with `jarvis fleet retry {ticket.id}`."
            again = time.time() + _RETRY_SECONDS
            # One lost connection is not worth an alert.
            needs_user = ticket.id in self._postponed or isinstance(error, github.PullBlockedError)
            self._postponed.add(ticket.id)
            self._board.save(transitions.moved(ticket, state, reason, not_before=again, needs_user=needs_user))


def _target_of(ticket: Ticket) -> tuple[str, str]:
    return ticket.repository, ticket.base_ref


def _may_join(ticket: Ticket, batch: Sequence[Ticket]) -> bool:
    """Return whether a ticket is set up like the batch, so that they can be checked together."""
    return not batch or ticket.project == batch[0].project
