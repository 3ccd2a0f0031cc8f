"""Another machine's sessions and inbox, as they show here. Ids and projects get `@HOST` after them."""

from typing import Any

import msgspec
from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.harness.model import Ability, Answer, Request, Session
from jarvis.remote.link import Link
from jarvis.sessions.events import InboxChanged, InboxItem, SessionChanged, SessionRemoved
from jarvis.sessions.sources import Entry, Source
from jarvis.sessions.state import digest
from jarvis.sessions.tracker import Tracker

_MOST = 5000


class Mirror(Source):
    def __init__(self, host: str, link: Link, journal: Journal, tracker: Tracker) -> None:
        super().__init__(journal, f"remote notice {host}")
        self.host = host
        self.link = link
        self._sessions = tracker.elsewhere

    def sessions(self) -> list[Session]:
        return [session for session in self._sessions.values() if session.host == self.host]

    def hear(self, event: dict[str, Any]) -> None:
        """What that machine has from a third one is left out, so two machines can follow each other."""
        items = dict(self.requests)
        match event:
            case {"type": "snapshot", "sessions": sessions, "inbox": inbox}:
                for gone in {each.id for each in self.sessions()} - {self._named(each["id"]) for each in sessions}:
                    self._remove(gone)
                for session in sessions:
                    self._put(session)
                items = dict(filter(None, map(self._entry, inbox)))
            case {"type": "session.changed", "session": session}:
                self._put(session)
            case {"type": "session.removed", "id": name}:
                self._remove(self._named(name))
            case {"type": "inbox.opened" | "inbox.changed", "item": item} if found := self._entry(item):
                if found[0] in items:
                    self._journal.emit(InboxChanged(found[1][1]))
                items |= [found]
            case {"type": "inbox.closed", "id": name}:
                items.pop(digest(self.host, name), None)
        self.show(list(items.values())[-_MOST:])

    def forget(self) -> None:
        """While the link is down nothing is known of them, and nothing can be answered."""
        self.hear({"type": "snapshot", "sessions": [], "inbox": []})

    def shown(self, session: Session) -> Session:
        there = Ability(hint=f"It is on {self.host}.")
        abilities, parent = (
            replace(session.abilities, jump=there, reopen=there),
            session.parent and self._named(session.parent),
        )
        return replace(
            session, id=self._named(session.id), host=self.host, parent=parent, pid=None, abilities=abilities
        )

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        given = {
            "approve_session": {"for_session": True},
            "deny": {"reason": answer.reason},
            "answer": {"answers": answer.picks},
        }.get(answer.choice, {})
        await self.link.call(f"inbox.{answer.choice.removesuffix('_session')}", {"id": request.key, **given})  # type: ignore[dict-item]
        self.hear({"type": "inbox.closed", "id": request.key})
        self._journal.commit()

    def _entry(self, given: Any) -> tuple[str, Entry] | None:
        item = msgspec.convert(given, InboxItem)
        if item.host:
            return None
        request = Request(key=item.id, kind=item.kind, summary=item.summary, questions=item.questions)
        project = f"{item.project or ''}@{self.host}"
        here = replace(
            item,
            id=digest(self.host, item.id),
            session=self._named(item.session),
            project=project,
            host=self.host,
            run=None,
            ticket=None,
        )
        return here.id, (request, here)

    def _put(self, given: Any) -> None:
        session = msgspec.convert(given, Session)
        if not session.host and (len(self._sessions) < _MOST or self._named(session.id) in self._sessions):
            session = self.shown(replace(session, project=f"{session.project or ''}@{self.host}"))
            if self._sessions.get(session.id) != session:
                self._sessions[session.id] = session
                self._journal.emit(SessionChanged(session))

    def _remove(self, name: str) -> None:
        if self._sessions.pop(name, None):
            self._journal.emit(SessionRemoved(name))

    def _named(self, name: str) -> str:
        return f"{name}@{self.host}"
