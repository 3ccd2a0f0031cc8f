"""Gives free slots to workers and judges, and takes in what they return."""

import asyncio
import contextlib
import itertools
import math
import time
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.settings.fleet import Tier
from jarvis.fleet.admission.holds import Holds
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.jobs.protocol import Attempt, Attempted, Done, Errand, Review, Reviewed, Verified, Verify
from jarvis.fleet.machines.hosted import Word, word_of
from jarvis.fleet.machines.hosts import Outposts
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Post, Ticket
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.working import briefs
from jarvis.harness.runner import runner_of
from jarvis.runs.lanes import choose_lane
from jarvis.runs.launcher import Launcher
from jarvis.sessions.state import digest
from jarvis.workspace.git import commit_of
from jarvis.workspace.project import PORTS_EACH

_LOOK_SECONDS = 5

_ANY = ""
"""In place of a host: whichever machine takes it from the shared queue. None is this machine."""

Admit = Callable[[Ticket, str | None], tuple[str | None, str | None]]
"""Gives the lane on which a ticket may start a run on that host now, or else the reason why it may not."""


class Dispatcher(Feature):
    def __init__(
        self,
        context: Context,
        board: Board,
        engine: Engine,
        launcher: Launcher,
        signer: Signer,
        holds: Holds,
        outposts: Outposts,
    ) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._launcher = launcher
        self._signer = signer
        self._holds = holds
        self._outposts = outposts
        self._alarm = board.alarm()
        self._calls = context.journal.load("judge calls", list[float])
        self._asked: set[str] = set()
        self.admit: Admit = lambda ticket, _: (
            (None, why) if (why := holds.why_held(ticket.lane)) else (ticket.lane, None)
        )
        self.picks_hosts: Callable[[], bool] = lambda: False
        """Whether each errand goes to a machine that has been admitted, and stays under direction there."""
        self.lessons: Callable[[Ticket], Sequence[str]] = lambda _: ()
        self.hear: Callable[[Ticket, Word], Ticket] = lambda ticket, _: ticket
        engine.handlers |= {Attempt: self._attempted, Errand: self._attempted, Review: self._reviewed}
        engine.handlers[Verify] = self._verified

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            await self._release_holds()
            tickets = self._board.open()
            if not self._board.stopped:
                self._dispatch(tickets)
            self.context.journal.commit()
            await self._end_interrupted()
            await self._deliver_messages()
            await pause_for(self._alarm, _LOOK_SECONDS if tickets else None)

    async def _release_holds(self) -> None:
        """Let a ticket that waits for a failing target try again, once the target has moved or a while has passed."""
        held = [ticket for ticket in self._board.open() if ticket.hold and ticket.hold.kind == "red"]
        targets = {(ticket.repository, ticket.base_ref) for ticket in held}
        tips = {target: await asyncio.to_thread(commit_of, *target) for target in targets}
        for ticket in (self._board.tickets[each.id] for each in held):
            hold = ticket.hold
            if hold and (hold.base != tips[ticket.repository, ticket.base_ref] or (hold.until or 0) < time.time()):
                self._board.save(replace(ticket, hold=None, reason=None, needs_user=False))

    def _dispatch(self, tickets: list[Ticket]) -> None:
        cap, now, jobs = self.context.settings.current().fleet.cap, time.time(), self._engine.jobs.values()
        free: dict[str, dict[str | None, int]] = {
            "queued": {None: cap - sum(isinstance(j, Attempt) for j in jobs)} | self._free_abroad(cap),
            "judging": {None: cap - sum(isinstance(j, Verify | Review) for j in jobs)},
        }
        limited = {ticket.lane for ticket in tickets if ticket.not_before > now and ticket.state == "queued"}
        barred: dict[object, str | None] = {}
        # Work that has begun is finished first, and the fix of a failing target before all.
        for ticket in sorted(tickets, key=lambda each: (not each.fixes_target, not each.jobs)):
            if ticket.job or ticket.paused or ticket.hold or ticket.state not in free:
                continue
            if unmet := [each for name in ticket.after if (each := self._board.tickets[name]).state != "merged"]:
                self._board.save(transitions.behind(ticket, unmet))
            elif ticket.state == "judging" and ticket.verified != ticket.commit:
                if free["judging"][None] > 0:
                    free["judging"][None] -= 1
                    self._start_checks(ticket)
            elif ticket.cost_usd >= ticket.budget_usd:
                self._board.save(
                    transitions.moved(ticket, "parked", f"It has used its budget of ${ticket.budget_usd:g}.")
                )
            elif hosts := [h for h, slots in free[ticket.state].items() if slots > 0 and _may_go(ticket, h)]:
                host, lane, reason = self._place(ticket, hosts, barred, now)
                if not lane:
                    if reason != ticket.reason:
                        self._board.save(replace(ticket, reason=reason))
                elif lane != ticket.lane or (
                    ticket.not_before <= now and (lane not in limited or ticket.state == "judging")
                ):
                    free[ticket.state][host] -= 1
                    self._start(replace(ticket, lane=lane, reason=None, not_before=0), now, host)

    def _free_abroad(self, cap: int) -> dict[str | None, int]:
        """An errand that was sent to any machine may be on each."""
        errands = self._outposts.errands()
        if self.picks_hosts():
            return {host: cap - sum(job.host in (host, None) for job in errands) for host in self._outposts.live()}
        return {_ANY: cap * len(self._engine.hosts or ()) - len(errands)}

    def _place(
        self, ticket: Ticket, hosts: list[str | None], barred: dict[object, str | None], now: float
    ) -> tuple[str | None, str | None, str | None]:
        """A host and a lane, or a reason. Its own lane anywhere comes before another lane here."""
        answers = []
        for host in hosts:  # what has refused one ticket is not asked about each of the rest
            alike = (host, ticket.repository, ticket.lane) if ticket.not_before <= now else (host, ticket.id)
            lane, reason = (None, barred[alike]) if alike in barred else self.admit(ticket, host)
            if lane == ticket.lane:
                return host, lane, None
            if not lane:
                barred[alike] = reason
            answers.append((host, lane, reason))
        return next((each for each in answers if each[1]), answers[0])

    def _start_checks(self, ticket: Ticket) -> None:
        """They call no model, so neither a quota nor a budget holds them back."""
        job = f"{ticket.id}-{ticket.jobs + 1}"
        begun = replace(ticket, jobs=ticket.jobs + 1, job=job, port=self._port_for(ticket))
        self._engine.open(Verify(job, self._board.save(replace(begun, reason="Its checks are running."))))

    def _start(self, ticket: Ticket, now: float, host: str | None) -> None:
        job = f"{ticket.id}-{ticket.jobs + 1}"
        begun = replace(ticket, jobs=ticket.jobs + 1, job=job)
        posts = self._board.posts_of(ticket.id)
        if ticket.state == "queued":
            begun = transitions.moved(begun, "working", port=self._port_for(ticket), told_to=self._board.latest_post)
            scope = briefs.scope_of(ticket, posts)
            brief = briefs.worker_brief(begun, self._board.token_of(ticket), posts, self.lessons(ticket))
            if host is None:
                return self._engine.open(Attempt(job, self._board.save(begun), brief, scope))
            return self._engine.open(
                Errand(job, self._board.save(begun), f"{brief}\n\n{briefs.ABROAD}", host=host or None, scope=scope)
            )
        try:
            ladder = self._ladder(ticket)
        except JarvisError as error:
            self._board.save(transitions.moved(ticket, "parked", str(error)))
            return None
        for number, tier in list(enumerate(ladder))[ticket.tier :]:
            calls = [at for at in self._calls.get(str(number), ()) if now - 3600 < at <= now]
            if tier.lane and (admitted := self.admit(replace(ticket, lane=tier.lane), None))[0] != tier.lane:
                self._board.save(replace(ticket, reason=admitted[1]))
                return None
            if len(calls) < tier.calls_per_hour:
                self._calls[str(number)] = [*calls, now]
                self.context.journal.put("judge calls", str(number), self._calls[str(number)])
                saved = self._board.save(replace(begun, tier=number))
                return self._engine.open(Review(job, saved, tier, tier is ladder[-1], briefs.scope_of(ticket, posts)))
        why = "Every judge has used its calls for this hour." if ladder[ticket.tier :] else "No judge could rule on it."
        self._board.save(transitions.to_the_user(ticket, why, now))
        return None

    def _ladder(self, ticket: Ticket) -> Sequence[Tier]:
        settings = self.context.settings.current()
        if settings.fleet.judges is not None:
            return settings.fleet.judges
        lane = choose_lane(settings.runs, ticket.lane)[1]
        # A verdict names its judge, and another provider has none of the harness's own models.
        rungs = [(lane.model if lane.base_url else model, effort) for model, effort in runner_of(lane.harness).judges()]
        return [Tier(None, model, effort, calls) for (model, effort), calls in zip(rungs, (30, 10), strict=False)]

    def _port_for(self, ticket: Ticket) -> int:
        taken = {other.port for other in self._board.tickets.values() if other.id != ticket.id and other.job}
        ports = itertools.count(self.context.settings.current().fleet.first_port, PORTS_EACH)
        return next(port for port in itertools.chain(filter(None, [ticket.port]), ports) if port not in taken)

    def _attempted(self, job: Attempt | Errand, done: Done) -> None:
        ticket, rounds = self._board.tickets[job.ticket.id], self.context.settings.current().fleet.rounds
        self._engine.close(job)
        result, mishap = None if done.error else msgspec.convert(done.result, Attempted), None
        if isinstance(job, Errand):
            run = result.run if result else None
            mishap = (_mishap_in(result) if result else done.error) if job.host else None
            ticket = replace(ticket, cost_usd=ticket.cost_usd + self._outposts.close(job, run, mishap))
            if run:
                self._holds.note_abroad(run)
            if result and not ticket.interrupted:
                ticket = self.hear(ticket, word_of(run))
        if self._untold(ticket):
            ticket = replace(ticket, answered=True)
        if mishap:  # with nobody at hand to retry it, it is left to the other machines
            self._board.save(transitions.after_mishap(ticket, result, rounds, time.time()))
        elif result:
            self._board.save(transitions.after_attempt(ticket, result, rounds, time.time()))
        else:
            self._board.save(transitions.after_fault(ticket, done.error or ""))

    def _verified(self, job: Verify, done: Done) -> None:
        ticket = self._board.tickets[job.ticket.id]
        rounds = self.context.settings.current().fleet.rounds
        if done.error:
            ticket = transitions.after_fault(ticket, done.error)
        else:
            ticket = transitions.after_verify(ticket, msgspec.convert(done.result, Verified), rounds, time.time())
        self._engine.close(job)
        self._board.save(ticket)

    def _reviewed(self, job: Review, done: Done) -> None:
        ticket, rounds = self._board.tickets[job.ticket.id], self.context.settings.current().fleet.rounds
        if done.error:
            ticket = transitions.after_fault(ticket, done.error)
        else:
            ticket = transitions.after_review(
                ticket, msgspec.convert(done.result, Reviewed), rounds, time.time(), self._signer.sign
            )
        self._engine.close(job)
        self._board.save(ticket)

    def _untold(self, ticket: Ticket) -> list[Post]:
        """Return the messages that have come for a worker since it was last given any."""
        recent = itertools.takewhile(lambda post: post.number > ticket.told_to, reversed(self._board.posts))
        return [post for post in recent if post.recipient == ticket.id and post.kind == "message"][::-1]

    async def _deliver_messages(self) -> None:
        """A worker that ends before it gets one is started again, with the message in its brief."""
        for run in self._launcher.active():
            ticket = self._board.tickets.get(run.subject)
            if not ticket or run.kind != "worker" or ticket.answered or ticket.interrupted:
                continue
            posts = self._untold(ticket)
            if not posts:
                continue
            with contextlib.suppress(JarvisError):
                told = await self._launcher.tell(run, briefs.messages_for_worker(posts, self._board.token_of(ticket)))
                if told.status != "finished":
                    self._board.save(replace(self._board.tickets[ticket.id], told_to=posts[-1].number))

    async def _end_interrupted(self) -> None:
        """The wish is stored with the ticket, so it is carried out after a restart too."""
        tickets = {digest(ticket.job): ticket for ticket in self._board.tickets.values() if ticket.job}
        self._asked &= tickets.keys()
        self._outposts.direct(time.time())
        for job in self._engine.jobs.values():
            if isinstance(job, Attempt | Verify) and self._board.tickets[job.ticket.id].interrupted:
                self._engine.call_off(job.id)  # it may be in a set-up or a check, which has no run to end
        ending = []
        for run in self._launcher.active():
            if (ticket := tickets.get(run.id)) and (
                ticket.interrupted or (ticket.hand_over_by or math.inf) < time.time()
            ):
                ending.append(self._launcher.cancel(run))
            elif ticket and ticket.hand_over_by and run.id not in self._asked:
                self._asked.add(run.id)
                ending.append(self._launcher.tell(run, briefs.HAND_OVER))
        await asyncio.gather(*ending, return_exceptions=True)


def _mishap_in(result: Attempted) -> str | None:
    """Why no work was done, if its machine may be the cause: a missing tool, say, or no login."""
    if result.run and transitions.never_began(result.run):
        return result.run.result or "Its run failed."
    return result.obstacle


def _may_go(ticket: Ticket, host: str | None) -> bool:
    """Grants are used through this daemon, and work that was done already needs no worker."""
    return host is None or not (ticket.grants or (ticket.start and not ticket.jobs))
