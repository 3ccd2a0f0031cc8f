"""Chiefs. Each turn of one is a fresh run that starts from its handover note, so no context or process has to last."""

import asyncio
import math
import secrets
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.settings.runs import Lane
from jarvis.fleet.admission.holds import Holds
from jarvis.fleet.admission.lane_records import Calibration
from jarvis.fleet.jobs.orders import order_for_chief
from jarvis.fleet.steering.workers import Remark, Said
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief, speaker
from jarvis.fleet.tickets.model import ENDED, Chief, ChiefChanged, Post, Ticket
from jarvis.fleet.tickets.options import Terms, Text, lanes_of, survey_for
from jarvis.fleet.tickets.survey import in_subfolder
from jarvis.fleet.tickets.transitions import lifts_at
from jarvis.fleet.working import briefs
from jarvis.runs.lanes import choose_lane, peak_notice, why_avoided
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest

_TURNS, _FAILURES, _KEPT = 200, 3, 100
_LOOK_SECONDS = 10


class StartChief(Terms, frozen=True):
    goal: Text


class OneChief(Params, frozen=True):
    id: Annotated[str | None, Meta(description="By default, the only one at work, or else the latest.")] = None


class TellChief(OneChief, frozen=True, kw_only=True):
    text: Said


class Chiefs(Feature):
    def __init__(
        self, context: Context, board: Board, launcher: Launcher, calibration: Calibration, holds: Holds
    ) -> None:
        super().__init__(context)
        self._board = board
        self._launcher = launcher
        self._calibration = calibration
        self._holds = holds
        self._alarm = board.alarm()
        self.chiefs = dict(sorted(context.journal.load("chief", Chief).items(), key=lambda pair: pair[1].created_at))
        self.on_end: Callable[[Chief], None] = lambda _: None
        self.may_start: Callable[[str], bool] = lambda lane: True
        launcher.finishers.append(self._after_turn)
        board.listeners.append(self._tell_of)

    @action("chief.start", "control")
    async def start(self, params: StartChief) -> Chief:
        """Give a new chief a goal. It splits it into tickets and sees them through."""
        settings = self.context.settings.current()
        found = await asyncio.to_thread(survey_for, params, self.context.home)
        rules = found.rules
        chief = Chief(
            id=secrets.token_hex(4),
            goal=params.goal,
            repository=found.repository,
            target=found.target,
            lane=choose_lane(settings.runs, params.lane or rules.lane)[0],
            budget_usd=params.budget_usd or settings.fleet.chief_budget_usd,
            created_at=time.time(),
            check=in_subfolder(params.check, found.subfolder)
            or rules.check
            or (found.recipe.check if found.trusted else None),
            subfolder=found.subfolder,
        )
        if not self._lanes_of(chief):
            raise InvalidError(
                f"A chief would have no lane to give work to. {self._calibration.why_unproven(chief.lane)}"
            )
        self._board.post("jarvis", chief.id, "Make the plan.")
        return self._commit(replace(chief, reason=self._why_barred(chief.lane)))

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
        if chief.cost_usd >= chief.budget_usd:
            raise InvalidError(f"That chief has used its budget of ${chief.budget_usd:g}. Start another.")
        self._board.post(speaker(), chief.id, params.text)
        return self._commit(
            chief if self._is_live(chief) else replace(chief, state="listening", reason=None, failures=0)
        )

    @action("chief.stop", "control")
    async def stop(self, params: OneChief) -> Chief:
        """Stop a chief. Its tickets go on, and their questions come to you."""
        return self._commit(self._end(self._find(params.id), "stopped", "You stopped it.", tell=False))

    @action("chief.note", "control", roles=("chief",))
    async def note(self, params: Remark) -> str:
        """For a chief: save your handover note now, in case this turn is cut off."""
        if not (name := calling_chief()):
            raise ForbiddenError("This is for a chief.")
        self._commit(replace(self.chiefs[name], handover=self._cleared(self.chiefs[name], params.text)))
        return "saved"

    def live(self) -> list[Chief]:
        return list(filter(self._is_live, self.chiefs.values()))

    def watches(self, ticket: Ticket) -> bool:
        return ticket.chief in self.chiefs and self._is_live(self.chiefs[ticket.chief])

    def can_answer(self, ticket: Ticket) -> bool:
        return self.watches(ticket) and not self._is_limited(self.chiefs[ticket.chief or ""])

    async def run(self) -> None:
        while True:
            self._alarm.clear()
            for chief in self.live():
                if not self._board.stopped:
                    self._wake(chief)
            self.context.journal.commit()
            runs = (run for run in self._launcher.active() if run.kind == "chief")
            unwanted = [run for run in runs if self._board.stopped or self.chiefs[run.subject].run != run.id]
            await asyncio.gather(*map(self._launcher.cancel, unwanted), return_exceptions=True)
            await pause_for(self._alarm, _LOOK_SECONDS if self.live() else None)

    def _wake(self, chief: Chief) -> None:
        news = self._unread(chief)
        if not news or chief.run in self._launcher.runs or chief.not_before > time.time():
            return
        if (why := self._why_barred(chief.lane)) != chief.reason:
            chief = self._save(replace(chief, reason=why))
        if why or not self.may_start(chief.lane):
            return
        if chief.cost_usd >= chief.budget_usd or chief.turns >= _TURNS:
            self._end(chief, "stopped", f"It has used its budget of ${chief.budget_usd:g}, or its {_TURNS} turns.")
            return
        name = digest(chief.id, str(chief.turns))
        tickets = [(ticket, self._board.token_of(ticket)) for ticket in self._tickets(chief.id)]
        lanes = self._lanes_of(chief)
        brief = briefs.chief_brief(chief, tickets, lanes, news, {each: self._standing_of(each) for each in lanes})
        order = order_for_chief(chief, name, brief, self.context.home)
        chief = self._save(
            replace(chief, state="thinking", reason=None, run=name, turns=chief.turns + 1, shown_to=news[-1].number)
        )
        try:
            self._launcher.start(order)
        except JarvisError as error:
            self._end(chief, "stopped", str(error))

    def _lanes_of(self, chief: Chief) -> dict[str, Lane]:
        offered = lanes_of(chief, self.context.settings.current())
        return {name: lane for name, lane in offered.items() if not self._calibration.why_unproven(name)}

    def _standing_of(self, lane: str) -> str:
        peak = peak_notice(self.context.settings.current().runs, lane, time.time())
        record = f"Record: {self._calibration.record_of(lane).summary()}."
        return " ".join(filter(None, (record, self._holds.why_held(lane), peak)))

    def _is_limited(self, chief: Chief) -> bool:
        return chief.not_before > time.time() or bool(self._why_barred(chief.lane))

    def _why_barred(self, lane: str) -> str | None:
        return self._holds.why_held(lane) or why_avoided(self.context.settings.current().runs, lane, time.time())

    def _after_turn(self, run: Run) -> None:
        if run.kind != "chief" or not (chief := self.chiefs.get(run.subject)):
            return
        was_wanted = chief.run == run.id
        chief = replace(chief, cost_usd=chief.cost_usd + (run.cost_usd or 0))
        fields: dict[str, Any] = {"state": "listening", "run": None} if was_wanted else {}
        if was_wanted and run.outcome == "success":
            note = self._cleared(chief, run.result) or chief.handover
            self._board.post(chief.id, "user", note)
            fields |= {"handover": note, "read_to": chief.shown_to, "failures": 0}
        elif run.outcome == "limit":
            fields["not_before"] = lifts_at(run, time.time())
            fields |= {"reason": f"The lane {run.lane} has reached its usage limit."} if was_wanted else {}
        elif not self._board.stopped:
            fields["failures"] = chief.failures + 1
        chief = self._save(replace(chief, **fields))
        if run.outcome in ("success", "limit"):  # a limit can last for days, so nothing waits for it to lift
            self._hand_on(chief, before=run.started_at if run.outcome == "success" else math.inf)
        if was_wanted and (chief.failures >= _FAILURES or run.outcome in ("budget", "refused")):
            self._end(chief, "stopped", run.result)
        elif (
            was_wanted and not self._unread(chief) and all(ticket.state in ENDED for ticket in self._tickets(chief.id))
        ):
            tickets = self._tickets(chief.id)
            if not tickets:
                self._end(chief, "stopped", f"It added no ticket. {chief.handover}")
            elif not any(ticket.state == "merged" for ticket in tickets):
                self._end(chief, "stopped", f"None of its tickets merged. {chief.handover}")
            else:
                self._end(chief, "done", None)

    def _tell_of(self, before: Ticket | None, ticket: Ticket) -> None:
        if (
            not ticket.chief
            or not self.watches(ticket)
            or ticket.state not in ENDED
            or (before and before.state == ticket.state)
        ):
            return
        if ticket.state != "merged":
            self._board.post(
                "jarvis", ticket.chief, f"Ticket {ticket.id} is {ticket.state}. {ticket.reason or ''}".strip()
            )
        elif all(each.state in ENDED for each in self._tickets(ticket.chief)):
            self._board.post("jarvis", ticket.chief, "Every ticket has ended. Add more only if the goal needs them.")

    def _end(self, chief: Chief, state: Literal["done", "stopped"], reason: str | None, *, tell: bool = True) -> Chief:
        self._hand_on(chief, before=math.inf)
        chief = replace(chief, state=state, reason=reason, run=None)
        if tell:
            self.on_end(chief)
        return self._save(chief)

    def _hand_on(self, chief: Chief, before: float) -> None:
        """What the chief has seen and left goes to the user."""
        for ticket in self._tickets(chief.id):
            if ticket.need and ticket.need.with_chief and ticket.need.at <= before:
                self._board.save(replace(ticket, need=replace(ticket.need, with_chief=False)))

    def _cleared(self, chief: Chief, text: str) -> str:
        for ticket in self._tickets(chief.id):
            text = text.replace(self._board.token_of(ticket), "")
        return text

    def _unread(self, chief: Chief) -> list[Post]:
        return [post for post in self._board.posts if post.recipient == chief.id and post.number > chief.read_to]

    def _tickets(self, chief_id: str) -> list[Ticket]:
        return [ticket for ticket in self._board.tickets.values() if ticket.chief == chief_id]

    def _is_live(self, chief: Chief) -> bool:
        return chief.state in ("thinking", "listening")

    def _find(self, prefix: str | None) -> Chief:
        chiefs = list(self.chiefs.values())
        found = (
            [c for c in chiefs if c.id.startswith(prefix)]
            if prefix
            else list(filter(self._is_live, chiefs)) or chiefs[-1:]
        )
        if len(found) != 1:
            raise NotFoundError(f"{len(found) or 'No'} chiefs fit. See `jarvis chief --list`, and name one by its id.")
        return found[0]

    def _commit(self, chief: Chief) -> Chief:
        self._save(chief)
        self.context.journal.commit()
        return chief

    def _save(self, chief: Chief) -> Chief:
        journal, self.chiefs[chief.id] = self.context.journal, chief
        journal.put("chief", chief.id, chief)
        journal.emit(ChiefChanged(chief))
        for old in [each for each in self.chiefs.values() if not self._is_live(each)][:-_KEPT]:
            journal.put("chief", self.chiefs.pop(old.id).id, None)
        self._alarm.set()
        return chief
