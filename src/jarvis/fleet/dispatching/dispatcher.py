"""Gives free slots to the tickets that wait for a worker, for their checks or for a judge, by opening jobs."""

import asyncio
import itertools
import time
from typing import Literal, assert_never

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.records import Records
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.dispatching.slots import ANY_HOST, Slots
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.jobs.protocol import Attempt, RemoteAttempt, Review, Verify
from jarvis.fleet.judging.judges import judges_for
from jarvis.fleet.lessons.store import LessonStore
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.steering.goals import GoalBudgets
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.prompts import scope_of
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.working import briefs
from jarvis.workspace.git import commit_of
from jarvis.workspace.project import PORTS_EACH

_LOOK_SECONDS = 5
_HOUR = 3600


class Dispatcher(Feature):
    def __init__(
        self,
        context: Context,
        board: Board,
        engine: EngineClient,
        hosts: WorkerHosts,
        admission: Admission,
        lessons: LessonStore,
        goals: GoalBudgets,
        signer: Signer,
    ) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._hosts = hosts
        self._admission = admission
        self._lessons = lessons
        self._goals = goals
        self._signer = signer
        self._alarm = board.alarm()
        self._judge_calls = Records(context.journal, "judge calls", list[float])

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            await self._release_holds()
            tickets = self._board.open()
            if not self._board.stopped:
                self._dispatch(tickets)
            self.context.journal.commit()
            await pause_for(self._alarm, _LOOK_SECONDS if tickets else None)

    async def _release_holds(self) -> None:
        """Let a ticket that waits for a failing target try again, once the target has moved or a while has passed."""
        held = [ticket for ticket in self._board.open() if ticket.hold and ticket.hold.kind == "red"]
        targets = {(ticket.repository, ticket.base_ref) for ticket in held}
        tips = {target: await asyncio.to_thread(commit_of, *target) for target in targets}
        for before in held:
            ticket = self._board.tickets[before.id]
            hold = ticket.hold
            if hold and (hold.base != tips[before.repository, before.base_ref] or (hold.until or 0) < time.time()):
                self._board.save(replace(ticket, hold=None, reason=None, needs_user=False))

    def _dispatch(self, tickets: list[Ticket]) -> None:
        slots = Slots(self.context.settings.current().fleet.cap, tickets, self._engine, self._hosts, self._admission)
        # The fix of a failing target comes first, and then work that has begun.
        for ticket in sorted(tickets, key=lambda each: (not each.fixes_target, not each.jobs)):
            step = _next_step(ticket)
            if not step:
                continue
            earlier = [self._board.tickets[name] for name in ticket.after]
            unmerged = [other for other in earlier if other.state != "merged"]
            if unmerged:
                self._board.save(transitions.behind(ticket, unmerged))
            elif step == "checks":  # they call no model, so neither a quota nor a budget holds them back
                if slots.take_for_checks():
                    self._start_checks(ticket)
            elif step == "judge" and ticket.is_plain_revert:  # asking for the revert was the user's approval
                self._board.save(transitions.moved(ticket, "ready", go=self._signer.sign(ticket, "user")))
            elif ticket.is_plain_revert and not ticket.jobs:  # it calls no model either
                self._start_worker(ticket, None)
            else:
                self._start_run(ticket, step, slots)

    def _start_run(self, ticket: Ticket, step: Literal["worker", "judge"], slots: Slots) -> None:
        why_spent = self._goals.why_spent(ticket)
        if ticket.cost_usd >= ticket.budget_usd:
            why_spent = f"It has used its budget of ${ticket.budget_usd:g}."
        if why_spent:
            self._board.save(transitions.moved(ticket, "parked", why_spent))
            return
        placement = slots.take(ticket, step)
        if not placement:
            return
        if not placement.lane:
            if placement.reason != ticket.reason:
                self._board.save(replace(ticket, reason=placement.reason))
            return
        ticket = replace(ticket, lane=placement.lane, reason=None, not_before=0)
        if step == "worker":
            self._start_worker(ticket, placement.host)
        else:
            self._start_judge(ticket)

    def _start_worker(self, ticket: Ticket, host: str | None) -> None:
        job_id, ticket = _with_new_job(ticket)
        ticket = transitions.moved(ticket, "working", port=self._port_for(ticket), told_to=self._board.latest_post)
        ticket = self._board.save(ticket)
        posts = self._board.posts_of(ticket.id)
        scope = scope_of(ticket, posts)
        lessons = self._lessons.for_brief(ticket.repository)
        brief = briefs.worker_brief(ticket, self._board.token_of(ticket), posts, lessons)
        ticket = self._within_goal(ticket)
        if host is None:
            self._engine.open(Attempt(job_id, ticket, brief, scope))
            return
        if host == ANY_HOST:
            host = None
        self._engine.open(RemoteAttempt(job_id, ticket, f"{brief}\n\n{briefs.REMOTE}", host=host, scope=scope))

    def _start_checks(self, ticket: Ticket) -> None:
        job_id, ticket = _with_new_job(ticket)
        ticket = self._board.save(replace(ticket, port=self._port_for(ticket), reason="Its checks are running."))
        self._engine.open(Verify(job_id, ticket))

    def _start_judge(self, ticket: Ticket) -> None:
        """Give a ticket to the cheapest judge that is left for it and has calls left, or else to the user."""
        now = time.time()
        try:
            judges = judges_for(ticket, self.context.settings.current())
        except JarvisError as error:
            self._board.save(transitions.moved(ticket, "parked", str(error)))
            return
        for number in range(ticket.tier, len(judges)):
            judge = judges[number]
            why_not = self._admission.why_not_start(judge.lane) if judge.lane else None
            if why_not:
                self._board.save(replace(ticket, reason=why_not))
                return
            calls = [at for at in self._judge_calls.get(str(number), ()) if now - _HOUR < at <= now]
            if len(calls) < judge.calls_per_hour:
                self._judge_calls.put(str(number), [*calls, now])
                job_id, ticket = _with_new_job(ticket)
                ticket = self._board.save(replace(ticket, tier=number))
                scope = scope_of(ticket, self._board.posts_of(ticket.id))
                self._engine.open(Review(job_id, self._within_goal(ticket), judge, number == len(judges) - 1, scope))
                return
        why = "No judge could decide on it."
        if ticket.tier < len(judges):
            why = "Every judge has used its calls for this hour."
        self._board.save(transitions.to_the_user(ticket, why, now))

    def _within_goal(self, ticket: Ticket) -> Ticket:
        """Return the ticket as its job should see it, with no more budget than its goal has left."""
        left = self._goals.left_for(ticket)
        if left is None:
            return ticket
        return replace(ticket, budget_usd=min(ticket.budget_usd, ticket.cost_usd + left))

    def _port_for(self, ticket: Ticket) -> int:
        """Return the first of ten ports that no other open job has. A ticket keeps its own if it can."""
        taken = {other.port for other in self._board.tickets.values() if other.id != ticket.id and other.job}
        if ticket.port and ticket.port not in taken:
            return ticket.port
        ports = itertools.count(self.context.settings.current().fleet.first_port, PORTS_EACH)
        return next(port for port in ports if port not in taken)


def _next_step(ticket: Ticket) -> Literal["worker", "checks", "judge"] | None:
    """Return what the dispatcher should start for a ticket, if anything."""
    if ticket.job or ticket.paused or ticket.hold:
        return None
    match ticket.state:
        case "queued":
            return "worker"
        case "judging":
            if ticket.verified != ticket.commit:
                return "checks"
            return "judge"
        case "working" | "waiting" | "ready" | "checking" | "review" | "merged" | "parked" | "cancelled":
            return None
        case _:
            assert_never(ticket.state)


def _with_new_job(ticket: Ticket) -> tuple[str, Ticket]:
    """Return the id of the ticket's next job, and the ticket with that job open."""
    number = ticket.jobs + 1
    job_id = f"{ticket.id}-{number}"
    return job_id, replace(ticket, jobs=number, job=job_id)
