"""Carries a session over to another harness."""

import asyncio
import contextlib
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import action
from jarvis.core.changes import changes_in
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.harness import title
from jarvis.harness.launch import Launch
from jarvis.harness.model import Session
from jarvis.quota.brief import write_brief
from jarvis.quota.resume import Resume
from jarvis.sessions.steering import Here, Start, Steering
from jarvis.sessions.tracker import Tracker
from jarvis.sessions.views import OneSession, ReadConversation, Views


class HandOff(OneSession, frozen=True):
    to: Annotated[
        str | None, Meta(description="The harness that takes over. By default, another that is installed.")
    ] = None
    here: Here = False


class Brief(Struct, frozen=True):
    text: str
    takers: Annotated[list[str], Meta(description="The other harnesses that are installed, the default first.")]


class Handoff(Feature):
    def __init__(self, context: Context, tracker: Tracker, views: Views, steering: Steering, resume: Resume) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._views = views
        self._steering = steering
        self._resume = resume

    @action("sessions.brief", "read")
    async def brief(self, params: OneSession) -> Brief:
        """What another harness would be told about a session: its requests, tasks, last steps and diff."""
        session = self._tracker.find(params.session).session
        takers = []
        with contextlib.suppress(JarvisError):  # the demo can start no agent, but still shows a brief
            takers = self._takers(session)
        return Brief(await self._brief(session), takers)

    @action("sessions.handoff", "control")
    async def handoff(self, params: HandOff) -> Launch:
        """Start another harness in a session's folder, with its brief. Jarvis then no longer resumes the old one."""
        state = self._tracker.find(params.session)
        session = state.session
        if session.status in ("working", "waiting"):
            raise InvalidError(
                "That session is still at work, and two agents would edit the same files. Interrupt it first."
            )
        harness = params.to or next(iter(self._takers(session)), None)
        if not harness:
            raise InvalidError(f"Jarvis finds no harness but {title(session.harness)}. Name another with `--to`.")
        launch = await self._steering.start(
            Start(state.first_cwd or "", harness, await self._brief(session), params.here)
        )
        self._resume.call_off(session.id, f"It was handed over to {harness}.")
        return launch

    def _takers(self, session: Session) -> list[str]:
        return [name for name in self._tracker.installed_harnesses() if name != session.harness]

    async def _brief(self, session: Session) -> str:
        opening = await self._views.conversation(ReadConversation(session.id, after=0, limit=50))
        latest = await self._views.conversation(ReadConversation(session.id, limit=2000))
        if not opening.messages and not latest.messages:
            raise InvalidError("Nothing has been said in that session, or its transcript is gone.")
        changes = None
        if session.cwd:
            changes = await asyncio.to_thread(changes_in, session.cwd)
        return write_brief(session, opening.messages, latest.messages, changes)
