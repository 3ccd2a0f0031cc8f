"""Chiefs. Each turn of one is a fresh run that starts from its handover note, so no context or process has to last."""

import asyncio
import math
import secrets
import time
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.records import Records
from jarvis.core.settings.runs import Lane
from jarvis.core.signals import Signal
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.jobs.orders import order_for_chief
from jarvis.fleet.steering.chief_briefs import chief_brief
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief, speaker
from jarvis.fleet.tickets.model import Chief, ChiefChanged, Post, Ticket
from jarvis.fleet.tickets.options import MessageText, Remark, Terms, Text, lanes_of, survey_for
from jarvis.fleet.tickets.states import ENDED
from jarvis.fleet.tickets.survey import in_subfolder
from jarvis.fleet.tickets.transitions import lifts_at
from jarvis.runs.lanes import choose_lane, peak_notice
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest

_MOST_TURNS = 200
_MOST_FAILURES = 3
_KEPT_ENDED = 100
_LOOK_SECONDS = 10


class StartChief(Terms, frozen=True):
    goal: Text


class OneChief(Params, frozen=True):
    id: Annotated[str | None, Meta(description="By default, the only one at work, or else the latest.")] = None


class TellChief(OneChief, frozen=True, kw_only=True):
    text: MessageText


class Chiefs(Feature):
    def __init__(
        self, context: Context, board: Board, launcher: Launcher, lane_records: LaneRecords, admission: Admission
    ) -> None:
        super().__init__(context)
        self._board = board
        self._launcher = launcher
        self._lane_records = lane_records
        self._admission = admission
        self._alarm = board.alarm()
        self.chiefs = Records(context.journal, "chief", Chief, order=lambda chief: chief.created_at)
        self.ended: Signal[[Chief]] = Signal()
        """Sent when a chief is done or has stopped, unless the user stopped it."""
        launcher.finished.connect(self._after_turn)
        board.changed.connect(self._on_ticket_changed)

    @action("chief.start", "control")
    async def start(self, params: StartChief) -> Chief:
        """Give a new chief a goal. It splits it into tickets and sees them through."""
        settings = self.context.settings.current()
        found = await asyncio.to_thread(survey_for, params, self.context.home)
        rules = found.rules
        check = in_subfolder(params.check, found.subfolder) or rules.check
        if not check and found.trusted:
            check = found.recipe.check
        chief = Chief(
            id=secrets.token_hex(4),
            goal=params.goal,
            repository=found.repository,
            target=found.target,
            lane=choose_lane(settings.runs, params.lane or rules.lane)[0],
            budget_usd=params.budget_usd or settings.fleet.chief_budget_usd,
            created_at=time.time(),
            check=check,
            subfolder=found.subfolder,
            review=params.review,
        )
        if not self._lanes_of(chief):
            raise InvalidError(
                f"A chief would have no lane to give work to. {self._lane_records.why_unproven(chief.lane)}"
            )
        self._board.post("jarvis", chief.id, "Make the plan.")
        return self._commit(replace(chief, reason=self._admission.why_unavailable(chief.lane)))

    @action("chief.list", "read")
    async def listed(self, params: Params) -> list[Chief]:
        """Chiefs, oldest first, each with its handover note."""
        return list(self.chiefs.values())

    @action("chief.messages", "read")
    async def messages(self, params: OneChief) -> list[Post]:
        """What a chief has been told, and has said."""
        return self._board.posts_of(self._find(params.id).id)

    @action("chief.message", "control")
    async def message(self, params: TellChief) -> Chief:
        """Tell a chief something. One that has finished or stopped takes up its goal again."""
        chief = self._find(params.id)
        if self.spent_by(chief) >= chief.budget_usd:
            raise InvalidError(f"That chief has used its budget of ${chief.budget_usd:g}. Start another.")
        self._board.post(speaker(), chief.id, params.text)
        if not _is_live(chief):
            chief = replace(chief, state="listening", reason=None, failures=0)
        return self._commit(chief)

    @action("chief.stop", "control")
    async def stop(self, params: OneChief) -> Chief:
        """Stop a chief. Its tickets go on, and their questions come to you."""
        return self._commit(self._end(self._find(params.id), "stopped", "You stopped it.", announce=False))

    @action("chief.note", "control", roles=("chief",))
    async def note(self, params: Remark) -> str:
        """For a chief: save your handover note now, in case this turn is cut off."""
        name = calling_chief()
        if not name:
            raise ForbiddenError("This is for a chief.")
        self._commit(replace(self.chiefs[name], handover=self._without_tokens(name, params.text)))
        return "saved"

    def live(self) -> list[Chief]:
        """Return the chiefs that are still at their goal."""
        return [chief for chief in self.chiefs.values() if _is_live(chief)]

    def tickets_of(self, chief_id: str) -> list[Ticket]:
        return [ticket for ticket in self._board.tickets.values() if ticket.chief == chief_id]

    def spent_by(self, chief: Chief) -> float:
        """Return what a goal has cost: the chief's turns, its tickets, and their runs that are under way."""
        tickets = self.tickets_of(chief.id)
        open_jobs = {digest(ticket.job) for ticket in tickets if ticket.job}
        runs = [self._launcher.runs[name] for name in (*open_jobs, chief.run) if name and name in self._launcher.runs]
        return chief.cost_usd + sum(ticket.cost_usd for ticket in tickets) + sum(run.cost_usd or 0 for run in runs)

    def can_answer(self, ticket: Ticket) -> bool:
        """Return whether the ticket has a chief that could take a turn soon."""
        chief = self._live_chief_of(ticket)
        if not chief or chief.not_before > time.time():
            return False
        return not self._admission.why_unavailable(chief.lane)

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            if not self._board.stopped:
                for chief in self.live():
                    self._take_turn_if_due(chief)
            self.context.journal.commit()
            for run in self._launcher.active():
                if run.kind == "chief" and (self._board.stopped or self.chiefs[run.subject].run != run.id):
                    self._launcher.cancel_soon(run)
            await pause_for(self._alarm, _LOOK_SECONDS if self.live() else None)

    def _take_turn_if_due(self, chief: Chief) -> None:
        """Start a chief's next run if it has news, and is allowed one."""
        news = self._unread(chief)
        if not news or chief.run in self._launcher.runs or chief.not_before > time.time():
            return
        why_unavailable = self._admission.why_unavailable(chief.lane)
        if why_unavailable != chief.reason:
            chief = self._save(replace(chief, reason=why_unavailable))
        if self.spent_by(chief) >= chief.budget_usd or chief.turns >= _MOST_TURNS:
            self._end(chief, "stopped", f"It has used its budget of ${chief.budget_usd:g}, or its {_MOST_TURNS} turns.")
            return
        if not self._admission.admit(chief.lane):
            return

        run_id = digest(chief.id, str(chief.turns))
        tickets = [(ticket, self._board.token_of(ticket)) for ticket in self.tickets_of(chief.id)]
        lanes = self._lanes_of(chief)
        brief = chief_brief(chief, tickets, lanes, news, {lane: self._standing_of(lane) for lane in lanes})
        order = order_for_chief(replace(chief, cost_usd=self.spent_by(chief)), run_id, brief, self.context.home)
        chief = self._save(
            replace(chief, state="thinking", reason=None, run=run_id, turns=chief.turns + 1, shown_to=news[-1].number)
        )
        try:
            self._launcher.start(order)
        except JarvisError as error:
            self._end(chief, "stopped", str(error))

    def _lanes_of(self, chief: Chief) -> dict[str, Lane]:
        offered = lanes_of(chief, self.context.settings.current())
        return {name: lane for name, lane in offered.items() if not self._lane_records.why_unproven(name)}

    def _standing_of(self, lane: str) -> str:
        """Return what a chief is told of a lane's record, and of anything that holds the lane back now."""
        record = f"Record: {self._lane_records.record_of(lane).summary()}."
        peak = peak_notice(self.context.settings.current().runs, lane, time.time())
        return f"{record} {self._admission.why_unavailable(lane) or peak or ''}".strip()

    def _after_turn(self, run: Run) -> None:
        if run.kind != "chief" or run.subject not in self.chiefs:
            return
        chief = self.chiefs[run.subject]
        was_wanted = chief.run == run.id
        chief = replace(chief, cost_usd=chief.cost_usd + (run.cost_usd or 0))
        if was_wanted:
            chief = replace(chief, state="listening", run=None)

        if was_wanted and run.outcome == "success":
            note = self._without_tokens(chief.id, run.result) or chief.handover
            self._board.post(chief.id, "user", note)
            chief = replace(chief, handover=note, read_to=chief.shown_to, failures=0)
        elif run.outcome == "limit":
            chief = replace(chief, not_before=lifts_at(run, time.time()))
            if was_wanted:
                chief = replace(chief, reason=f"The lane {run.lane} has reached its usage limit.")
        elif not self._board.stopped:
            chief = replace(chief, failures=chief.failures + 1)
        self._save(chief)

        if run.outcome == "success":
            self._pass_needs_to_user(chief, before=run.started_at)
        elif run.outcome == "limit":  # a limit can last for days, so nothing waits for it to lift
            self._pass_needs_to_user(chief)
        if was_wanted:
            self._end_if_finished(chief, run)

    def _end_if_finished(self, chief: Chief, run: Run) -> None:
        if chief.failures >= _MOST_FAILURES or run.outcome in ("budget", "refused"):
            self._end(chief, "stopped", run.result)
            return
        tickets = self.tickets_of(chief.id)
        if self._unread(chief) or any(ticket.state not in ENDED for ticket in tickets):
            return
        if not tickets:
            self._end(chief, "stopped", f"It added no ticket. {chief.handover}")
        elif not any(ticket.state == "merged" for ticket in tickets):
            self._end(chief, "stopped", f"None of its tickets merged. {chief.handover}")
        else:
            self._end(chief, "done", None)

    def _on_ticket_changed(self, before: Ticket | None, ticket: Ticket) -> None:
        """Tell a chief when one of its tickets ends without merging, and when all of them have ended."""
        chief = self._live_chief_of(ticket)
        if not chief or ticket.state not in ENDED or (before and before.state == ticket.state):
            return
        if ticket.state != "merged":
            self._board.post("jarvis", chief.id, f"Ticket {ticket.id} is {ticket.state}. {ticket.reason or ''}".strip())
        elif all(each.state in ENDED for each in self.tickets_of(chief.id)):
            self._board.post("jarvis", chief.id, "Every ticket has ended. Add more only if the goal needs them.")

    def _end(
        self, chief: Chief, state: Literal["done", "stopped"], reason: str | None, *, announce: bool = True
    ) -> Chief:
        self._pass_needs_to_user(chief)
        chief = replace(chief, state=state, reason=reason, run=None)
        if announce:
            self.ended.send(chief)
        return self._save(chief)

    def _pass_needs_to_user(self, chief: Chief, before: float = math.inf) -> None:
        """Give the user the questions and grants that the chief has left unanswered, of those raised `before`."""
        for ticket in self.tickets_of(chief.id):
            if ticket.need and ticket.need.with_chief and ticket.need.at <= before:
                self._board.save(replace(ticket, need=replace(ticket.need, with_chief=False)))

    def _without_tokens(self, chief_id: str, text: str) -> str:
        for ticket in self.tickets_of(chief_id):
            text = text.replace(self._board.token_of(ticket), "")
        return text

    def _unread(self, chief: Chief) -> list[Post]:
        return self._board.messages_to(chief.id, after=chief.read_to)

    def _live_chief_of(self, ticket: Ticket) -> Chief | None:
        chief = self.chiefs.get(ticket.chief or "")
        if chief and _is_live(chief):
            return chief
        return None

    def _find(self, prefix: str | None) -> Chief:
        """Find a chief by its id, or with none the only one at work, or else the latest."""
        chiefs = list(self.chiefs.values())
        found = self.live() or chiefs[-1:]
        if prefix:
            found = [chief for chief in chiefs if chief.id.startswith(prefix)]
        if len(found) != 1:
            raise NotFoundError(f"{len(found) or 'No'} chiefs fit. See `jarvis chief --list`, and name one by its id.")
        return found[0]

    def _commit(self, chief: Chief) -> Chief:
        self._save(chief)
        self.context.journal.commit()
        return chief

    def _save(self, chief: Chief) -> Chief:
        self.chiefs.put(chief.id, chief)
        self.chiefs.trim(_KEPT_ENDED, where=lambda old: not _is_live(old))
        self.context.journal.emit(ChiefChanged(chief))
        self._alarm.set()
        return chief


def _is_live(chief: Chief) -> bool:
    return chief.state in ("thinking", "listening")
