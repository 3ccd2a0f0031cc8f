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
        """Apply an event from that machine. What it has from a third is left out, so two can follow each other."""
        items = dict(self.requests)
        match event:
            case {"type": "snapshot", "sessions": sessions, "inbox": inbox}:
                for gone in {each.id for each in self.sessions()} - {self._named(each["id"]) for each in sessions}:
                    self._remove(gone)
                for session in sessions:
                    self._put(session)
                items = {}
                for item in inbox:
                    self._add_item(items, item)
            case {"type": "session.changed", "session": session}:
                self._put(session)
            case {"type": "session.removed", "id": name}:
                self._remove(self._named(name))
            case {"type": "inbox.opened" | "inbox.changed", "item": item}:
                added = self._add_item(items, item)
                if added and added.id in self.requests:
                    self._journal.emit(InboxChanged(added))
            case {"type": "inbox.closed", "id": name}:
                items.pop(digest(self.host, name), None)
        self.show(list(items.values())[-_MOST:])

    def forget(self) -> None:
        """Drop that machine's sessions and requests, since nothing is known of them while the link is down."""
        self.hear({"type": "snapshot", "sessions": [], "inbox": []})

    def shown(self, session: Session) -> Session:
        """Return one of that machine's sessions as it shows here."""
        there = Ability(hint=f"It is on {self.host}.")
        abilities = replace(session.abilities, jump=there, reopen=there)
        parent = self._named(session.parent) if session.parent else None
        return replace(
            session, id=self._named(session.id), host=self.host, parent=parent, pid=None, abilities=abilities
        )

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        params: dict[str, Any] = {"id": request.key}
        if answer.choice == "approve_session":
            params["for_session"] = True
        elif answer.choice == "deny":
            params["reason"] = answer.reason
        elif answer.choice == "answer":
            params["answers"] = answer.picks
        await self.link.call(f"inbox.{answer.choice.removesuffix('_session')}", params)
        self.hear({"type": "inbox.closed", "id": request.key})
        self._journal.commit()

    def _add_item(self, items: dict[str, Entry], given: Any) -> InboxItem | None:
        """Add one of that machine's inbox items to `items`, and return it as it shows here."""
        item = msgspec.convert(given, InboxItem)
        if item.host:
            return None
        request = Request(key=item.id, kind=item.kind, summary=item.summary, questions=item.questions)
        project = f"{item.project or ''}@{self.host}"
        here = replace(
            item,
            project_folder=None,  # each machine has its own rules
            id=digest(self.host, item.id),
            session=self._named(item.session),
            project=project,
            host=self.host,
            run=None,
            ticket=None,
        )
        items[here.id] = (request, here)
        return here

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
