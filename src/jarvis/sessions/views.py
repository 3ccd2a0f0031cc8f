"""Actions that show sessions."""

import asyncio
import os
from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.changes import Changes, changes_in
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.reading import bounded
from jarvis.harness.conversation import Page, Parser, read_after, read_before
from jarvis.harness.model import Menu, Session
from jarvis.harness.transcripts import open_transcript
from jarvis.sessions.state import has_unread
from jarvis.sessions.tracker import Tracker

SessionName = Annotated[str, Meta(min_length=1, description="A session's id, a unique prefix of it, or its project.")]
Position = Annotated[int, Meta(ge=0, le=1 << 62)]


class OneSession(Params, frozen=True):
    session: SessionName


class Paging(Params, frozen=True, kw_only=True):
    before: Position | None = None
    after: Position | None = None
    limit: Annotated[int, Meta(ge=1, le=5000)] = 200


class ReadConversation(Paging, frozen=True):
    session: SessionName
    agent: Annotated[str | None, Meta(description="A subagent's id, for its own conversation.")] = None


class Clear(Params, frozen=True):
    session: SessionName | None = None


class Views(Feature):
    def __init__(self, context: Context, tracker: Tracker) -> None:
        super().__init__(context)
        self._tracker = tracker

    @action("sessions.list", "read")
    async def sessions(self, params: Params) -> list[Session]:
        """Every session, those that need you first."""
        return self._tracker.sessions()

    @action("sessions.get", "read")
    async def session(self, params: OneSession) -> Session:
        """One session."""
        return self._tracker.find(params.session).session

    @action("sessions.conversation", "read")
    async def conversation(self, params: ReadConversation) -> Page:
        """A page of the conversation: the newest, or the one before or after a position."""
        session = self._tracker.find(params.session).session
        transcripts = dict([(None, session.transcript), *((agent.id, agent.transcript) for agent in session.subagents)])
        if params.agent not in transcripts:
            raise NotFoundError(f"That session has no subagent {params.agent!r}.")
        parse = self._tracker.watcher_of(session).messages
        return await asyncio.to_thread(read_page, transcripts[params.agent], parse, params, session.harness)

    @action("sessions.changes", "read")
    async def changes(self, params: OneSession) -> Changes | None:
        """What is uncommitted in a session's repository, or null outside one."""
        cwd = self._tracker.find(params.session).session.cwd
        if not cwd:
            return None
        return await asyncio.to_thread(changes_in, cwd)

    @action("sessions.menu", "read")
    async def menu(self, params: OneSession) -> Menu:
        """The models, efforts and slash commands that a session offers."""
        session = self._tracker.find(params.session).session
        return await self._tracker.watcher_of(session).menu(session)

    @action("sessions.clear", "control")
    async def clear(self, params: Clear) -> list[str]:
        """Take ended sessions off the list, all or one, and return their ids. Transcripts are not touched.

        One with an unread failure or an undelivered reply stays.
        """
        if params.session:
            state = self._tracker.find(params.session)
            if state.phase != "ended" and state.process:
                raise InvalidError("That session is still running.")
            if has_unread(state):
                raise InvalidError(
                    "That session has an unread failure or an undelivered reply. "
                    "See `jarvis inbox`, and then `jarvis dismiss` it."
                )
            cleared = [state.session.id]
        else:
            ended = [state for state in self._tracker.states.values() if state.phase == "ended"]
            cleared = [state.session.id for state in ended if not has_unread(state)]
        for name in cleared:
            self._tracker.remove(name)
        self.context.journal.commit()
        return cleared


def read_page(path: str | None, parse: Parser, params: Paging, harness: str = "") -> Page:
    """Return one page of a transcript, or an empty one if there is no such file. It blocks."""
    if not path:
        return Page([], 0, 0)
    try:
        return bounded(path, lambda: _read_page(path, parse, params, harness))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Page([], 0, 0)
    except OSError as error:
        raise JarvisError(f"Cannot read {path}: {error.strerror}.") from error


def _read_page(path: str, parse: Parser, params: Paging, harness: str) -> Page:
    if os.path.exists(path) and not os.path.isfile(path):
        return Page([], 0, 0)
    with open_transcript(path, harness) as transcript:
        size = transcript.seek(0, os.SEEK_END)
        if params.after is not None:
            return read_after(transcript, parse, min(params.after, size), params.limit)
        before = size
        if params.before is not None:
            before = min(params.before, size)
        return read_before(transcript, parse, before, params.limit)
