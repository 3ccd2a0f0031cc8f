"""The merge queue. It is the only code that moves a target branch.

`_begin` sends a target's ready tickets to the engine as one trial. `_settle` takes the result: `_land` merges those
that passed, or opens their pull requests for `_follow_pull`, and `_send_back` returns those at fault.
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
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.jobs.protocol import Done, Trial, Tried
from jarvis.fleet.merging import checkout, github, safeguards
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.branches import base_of, no_target
from jarvis.fleet.tickets.model import Checked, HeldAt, Ticket, TicketState
from jarvis.fleet.tickets.signing import Signer
from jarvis.workspace.git import changed_files, commit_of, contains

_LOOK_SECONDS = 3
_RETRY_SECONDS = 120


class MergeQueue(Feature):
    def __init__(self, context: Context, board: Board, engine: Engine, signer: Signer) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._signer = signer
        self._alarm = board.alarm()
        self._results: dict[str, tuple[Trial, Done]] = {}
        self._postponed: set[str] = set()
        self.turn = asyncio.Lock()
        """Held while tickets are merged. Whoever would take a ticket out of the queue waits for it."""
        engine.handlers[Trial] = self._take

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            for job, done in list(self._results.values()):
                async with self.turn:
                    await self._settle(job, done)
            queues = defaultdict(list)
            for ticket in self._board.open():
                if ticket.state in ("ready", "checking", "review") and not ticket.paused and not self._board.stopped:
                    queues[ticket.repository, ticket.base_ref].append(ticket)
            for key, tickets in queues.items():
                async with self.turn:
                    await self._serve(key, [self._board.tickets[ticket.id] for ticket in tickets])
            self.context.journal.commit()
            await pause_for(self._alarm, _LOOK_SECONDS if queues else None)

    async def has_landed(self, ticket: Ticket) -> bool:
        """After a crash the branch may have moved with the ticket not yet saved as merged. If so, it is now."""
        merge = ticket.checked.commit if ticket.go and ticket.checked and ticket.checked.passed else None
        if not merge or not await asyncio.to_thread(contains, ticket.repository, ticket.base_ref, merge):
            return False
        await self._merged([ticket], merge)
        return True

    def _take(self, job: Trial, done: Done) -> None:
        self._results[job.id] = job, done
        self._alarm.set()

    async def _serve(self, key: tuple[str, str], tickets: list[Ticket]) -> None:
        now, trials = time.time(), (job.tickets[0] for job in self._engine.jobs.values() if isinstance(job, Trial))
        due = [ticket for ticket in tickets if ticket.not_before <= now and not ticket.paused]
        try:
            for ticket in due:
                if ticket.state == "review":
                    await self._follow_pull(ticket)
            ready = [ticket for ticket in due if ticket.state in ("ready", "checking")]
            if ready and key not in {(each.repository, each.base_ref) for each in trials}:
                await self._begin(ready)
        except JarvisError as error:
            self._postpone(due, error)

    async def _begin(self, ready: list[Ticket]) -> None:
        settings, first, batch = self.context.settings.current().fleet, ready[0], list[Ticket]()
        is_local = first.rules.merges_locally
        if not is_local and not all(ticket.hold for ticket in ready):
            await asyncio.to_thread(github.fetch_target, first)
        if not (base := await asyncio.to_thread(commit_of, first.repository, first.base_ref)):
            raise JarvisError(no_target(first))
        if settings.dry_run:
            ready = [ticket for ticket in ready if ticket.hold != HeldAt("dry", base)]
        most = settings.batch if is_local else 1  # each pull request stands on the target by itself
        place = await asyncio.to_thread(checkout.checkout_of, self.context.home, first) if ready and is_local else None
        for ticket in sorted(ready, key=lambda each: not each.fixes_target):
            if place and (obstacle := place.obstacle(ticket)):
                self._board.save(transitions.moved(self._board.tickets[ticket.id], "ready", obstacle, needs_user=True))
            elif len(batch) < most and _may_join(ticket, batch) and await self._may_merge(ticket):
                if await asyncio.to_thread(contains, ticket.repository, base, ticket.commit or ""):
                    await self._merged([ticket], base)
                else:
                    batch.append(self._board.save(transitions.moved(self._board.tickets[ticket.id], "checking")))
        if batch:
            self._engine.open(Trial(f"trial-{secrets.token_hex(8)}", base, tuple(batch)))

    async def _may_merge(self, ticket: Ticket) -> bool:
        """A commit that came after the verdict sends the ticket back to the judge."""
        tip = await asyncio.to_thread(commit_of, ticket.repository, f"refs/heads/{ticket.branch}")
        if self._signer.holds(ticket, tip):
            return True
        if tip:
            base = await asyncio.to_thread(base_of, ticket, tip)
            files = tuple(await asyncio.to_thread(changed_files, ticket.repository, base, tip))
            ticket = replace(ticket, commit=tip, base=base, files=files, tier=0, concerns=())
            self._board.save(transitions.moved(ticket, "judging", "Its GO is void."))
        else:
            self._board.save(transitions.moved(ticket, "parked", f"Its branch {ticket.branch} is gone."))
        return False

    async def _settle(self, job: Trial, done: Done) -> None:
        """A ticket that was changed during the trial is no longer `checking`, and its result does not count."""
        now = (self._board.tickets[each.id] for each in job.tickets)
        tickets = {t.id: t for t, was in zip(now, job.tickets, strict=True) if t.state == "checking" and t.go == was.go}
        try:
            if done.error:
                raise JarvisError(done.error)
            tried = msgspec.convert(done.result, Tried)
            passed = [tickets[name] for name in tried.passed if name in tickets]
            is_whole = len(passed) == len(tried.passed)
            if passed and is_whole and tried.proof:
                await self._land(job.base, tried.proof, passed, tried.commits)
            self._send_back(tried if is_whole else replace(tried, culprit=None), tickets)
        except JarvisError as error:
            self._postpone(list(tickets.values()), error)
        for ticket in map(self._board.tickets.__getitem__, tickets):
            if ticket.state == "checking":
                self._board.save(transitions.moved(ticket, "ready"))
        del self._results[job.id]
        self._engine.close(job)
        self.context.journal.commit()

    def _send_back(self, tried: Tried, tickets: dict[str, Ticket]) -> None:
        rounds = self.context.settings.current().fleet.rounds
        for ticket in (tickets[name] for name in tried.conflicts if name in tickets):
            self._board.save(
                transitions.sent_back(
                    ticket, f"It conflicts with {ticket.target}: {tried.conflicts[ticket.id]}", rounds
                )
            )
        if tried.failure and tried.culprit in tickets:
            on_a_pass = bool(tried.passed) and self._board.tickets[tried.passed[-1]].state == "merged"
            failure = replace(tried.failure, on_a_pass=on_a_pass)
            self._board.save(transitions.after_failure_in_queue(tickets[tried.culprit], failure))

    async def _land(self, base: str, proof: Checked, tickets: list[Ticket], commits: Mapping[str, str]) -> None:
        first, home = tickets[0], self.context.home
        tickets = [self._board.save(replace(ticket, checked=proof)) for ticket in tickets]
        if await asyncio.to_thread(contains, first.repository, first.base_ref, proof.commit):
            return await self._merged(tickets, proof.commit, commits)
        if (
            not all([await self._may_merge(each) for each in tickets])
            or self._board.stopped
            or any(t.paused for t in tickets)
        ):
            return None
        if self.context.settings.current().fleet.dry_run:
            for ticket in tickets:
                self._board.save(
                    transitions.moved(ticket, "ready", "Dry run: it passed, and would merge.", hold=HeldAt("dry", base))
                )
        elif not first.rules.merges_locally:
            for ticket in tickets:
                head = commits.get(ticket.id, ticket.commit or "")
                number, url = await asyncio.to_thread(github.open_pull, ticket, head)
                self._board.save(transitions.moved(ticket, "review", pushed=head, pull=number, pull_url=url))
        elif await asyncio.to_thread(commit_of, first.repository, first.base_ref) == base:
            await asyncio.to_thread(safeguards.verify_stack, base, proof.commit, tickets)
            safeguards.audit(self.context.journal, tickets, proof.commit)
            await asyncio.to_thread(checkout.advance, home, first, base, proof.commit)
            await self._merged(tickets, proof.commit, commits)
        return None

    async def _follow_pull(self, ticket: Ticket) -> None:
        settings = self.context.settings.current().fleet
        state, detail = await asyncio.to_thread(github.pull_state, ticket, private_only=settings.private_only)
        if state == "green" and not settings.dry_run:
            if not await self._may_merge(ticket):
                return
            safeguards.audit(self.context.journal, [ticket], ticket.pull_url or "")
            commit = await asyncio.to_thread(github.merge_pull, ticket)
            if commit:
                await self._merged([ticket], commit)
                return
        if state == "merged":
            await self._merged([ticket], detail)
        elif state == "red":
            self._board.save(transitions.sent_back(ticket, detail, settings.rounds))
        elif state == "behind":
            self._board.save(transitions.moved(ticket, "ready", detail))
        elif state == "closed":
            self._board.save(transitions.moved(ticket, "parked", detail))
        else:
            again = time.time() + settings.pull_poll_seconds
            self._board.save(replace(ticket, reason=detail, needs_user=state == "blocked", not_before=again))

    async def _merged(self, tickets: Sequence[Ticket], top: str, commits: Mapping[str, str] = {}) -> None:
        merged = [self._board.save(transitions.moved(t, "merged", merged_as=commits.get(t.id, top))) for t in tickets]
        self.context.journal.commit()
        for ticket in merged:
            self._postponed.discard(ticket.id)
            reason = await asyncio.to_thread(checkout.tidy, self.context.home, ticket)
            if reason and ticket.id in self._board.tickets:
                self._board.save(replace(self._board.tickets[ticket.id], reason=reason))

    def _postpone(self, tickets: Sequence[Ticket], error: JarvisError) -> None:
        for ticket in (self._board.tickets[each.id] for each in tickets):
            if ticket.state in ("ready", "checking", "review"):
                state: TicketState = "review" if ticket.state == "review" else "ready"
                reason = (
                    f"{error}\nIt is tried again every two minutes, or at once with `jarvis fleet retry {ticket.id}`."
                )
                again = time.time() + _RETRY_SECONDS
                # One lost connection is not worth an alert.
                needs_user = ticket.id in self._postponed or isinstance(error, github.PullBlockedError)
                self._postponed.add(ticket.id)
                self._board.save(transitions.moved(ticket, state, reason, not_before=again, needs_user=needs_user))


def _may_join(ticket: Ticket, batch: Sequence[Ticket]) -> bool:
    """Tickets are checked together only if they are set up alike."""
    return not batch or ticket.project == batch[0].project
