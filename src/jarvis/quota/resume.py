"""Resumes sessions after a usage limit, as a backstop to a harness that does so itself."""

import asyncio
import time
from typing import Any

from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.records import Records
from jarvis.harness.launch import as_before, launch
from jarvis.harness.watcher import NotNowError
from jarvis.quota.plans import Plan, next_due, review
from jarvis.sessions.intake import Intake
from jarvis.sessions.reducer import add_failure
from jarvis.sessions.replies import Replies
from jarvis.sessions.tracker import Tracker
from jarvis.sessions.views import OneSession

_LOOK_SECONDS = 2
_SLEEP_SECONDS = 60  # a longer gap between two looks means that the machine slept
_KEPT_SECONDS = 8 * 86400
_OPEN = ("waiting", "sent")


class ResumeChanged(Event, frozen=True, tag="resume.changed"):
    """A resume was planned, sent, confirmed, cancelled or has failed."""

    plan: Plan


class Resume(Feature):
    def __init__(self, context: Context, tracker: Tracker, intake: Intake, replies: Replies) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._intake = intake
        self._replies = replies
        self._plans = Records(context.journal, "resume", Plan)

    @action("resume.list", "read")
    async def plans(self, params: Params) -> list[Plan]:
        """Planned resumes, and those of the last week."""
        self._plan()
        return sorted(self._plans.values(), key=lambda plan: -plan.hit_at)

    @action("resume.cancel", "control")
    async def cancel(self, params: OneSession) -> Plan:
        """Do not resume this session after its present limit."""
        name = params.session
        if name not in self._plans:
            name = self._tracker.find(name).session.id
        if not self.call_off(name, "You cancelled it."):
            raise NotFoundError("No resume is planned for that session.")
        return self._plans[name]

    def call_off(self, session_id: str, why: str) -> bool:
        """Cancel a session's resume, and return whether one was waiting."""
        self._plan(even_if_off=session_id)
        plan = self._plans.get(session_id)
        if not plan or plan.stage != "waiting":
            return False
        self._change(session_id, stage="cancelled", note=why)
        return True

    async def run(self) -> None:
        looked_at = time.time()
        awake_since = 0.0
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if time.time() - looked_at > _SLEEP_SECONDS:
                awake_since = time.time()
            self._review()
            self._plan()
            settings = self.context.settings.current().resume
            for plan in next_due(list(self._plans.values()), settings, time.time(), awake_since):
                if await self._try(plan.session):
                    break
            looked_at = time.time()

    def _plan(self, even_if_off: str | None = None) -> None:
        """Plan a resume for each session that has hit a new limit."""
        enabled = self.context.settings.current().resume.enabled
        for name, state in self._tracker.states.items():
            session = state.session
            if not enabled and name != even_if_off:
                continue
            if not session.resets_at or session.headless or state.closed_by_user:
                continue
            # A limit whose reset time has not moved on is the same limit, and gets no second resume.
            known = self._plans.get(name)
            is_new = not known or (session.resets_at > known.resets_at + 60 and known.stage != "sent")
            if is_new and (session.status == "limit" or session.resets_at > time.time()):
                plan = Plan(
                    session=name,
                    harness=session.harness,
                    project=session.project,
                    cwd=state.first_cwd,
                    transcript=session.transcript,
                    hit_at=session.since,
                    resets_at=session.resets_at,
                )
                self._save(plan)

    def _review(self) -> None:
        """End the open plans that have come to an end, and delete old ones."""
        settings = self.context.settings.current().resume
        now = time.time()
        for name, plan in list(self._plans.items()):
            state = self._tracker.states.get(name)
            if plan.stage not in _OPEN:
                if now - plan.resets_at > _KEPT_SECONDS:
                    self._plans.delete(name)
            elif state and state.closed_by_user:
                self._change(name, stage="cancelled", note="You closed the session.")
            else:
                end = review(plan, state.session if state else None, settings, now)
                if end:
                    stage, note = end
                    self._change(name, stage=stage, note=note)

    async def _try(self, name: str) -> bool:
        """Try to resume a session, and return whether something may have been sent."""
        await self._intake.refresh(name)
        self._review()
        plan = self._plans[name]
        state = self._tracker.states.get(name)
        if plan.stage != "waiting":
            return False
        message = self.context.settings.current().resume.message

        def mark_sent() -> None:
            """Save the plan as sent before it is, so that after a crash it is never sent again."""
            self._change(name, stage="sent", sent_at=time.time(), note="")
            if self.context.journal.write_error:
                raise JarvisError(self.context.journal.write_error)

        try:
            if state and state.phase != "ended":
                await self._replies.send_now(name, message, mark_sent)
            else:
                command = self._tracker.watcher_called(plan.harness).launch_command(resume=name, prompt=message)
                variables = as_before(plan.harness, plan.transcript, on_subscription=True)
                mark_sent()
                opened = await asyncio.to_thread(launch, command, plan.cwd or "", False, self.context.home, variables)
                self._change(name, note=opened.message)
        except NotNowError as error:
            if plan.note != str(error) or self._plans[name].stage != "waiting":
                self._change(
                    name, stage="waiting", sent_at=None, tried_at=plan.tried_at or time.time(), note=str(error)
                )
            return False
        except JarvisError as error:
            self._change(name, stage="failed", note=f"It could not be resumed. {error}")
        return True

    def _change(self, name: str, **fields: Any) -> None:
        self._save(replace(self._plans[name], **fields))

    def _save(self, plan: Plan) -> None:
        name = plan.session
        self._plans.put(name, plan)
        self.context.journal.emit(ResumeChanged(plan))
        if plan.stage == "failed" and name in self._tracker.states:
            with self._tracker.editing(name) as state:
                add_failure(state, f"resume{plan.resets_at}", f"After its usage limit: {plan.note}", time.time())
        self.context.journal.commit()
