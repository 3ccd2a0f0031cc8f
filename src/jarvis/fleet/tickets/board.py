"""The fleet's stored state: tickets, their tokens, and the message bus."""

import asyncio
import secrets
import time
from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.core.prefixes import by_prefix
from jarvis.fleet.tickets.model import ENDED, FleetSwitched, Post, Posted, Ticket, TicketChanged

_KEPT_CLOSED = 1000
_KEPT_POSTS = 5000


class Board:
    """Changes are saved with the journal's next commit, which is the caller's to make."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.tickets = dict(sorted(journal.load("ticket", Ticket).items(), key=lambda pair: pair[1].created_at))
        self.posts = sorted(journal.load("fleet post", Post).values(), key=lambda post: post.number)
        self.stopped = journal.load("fleet", bool).get("stopped", False)
        self.stops = 0
        """How often it has been told to stop, also when it was stopped already."""
        self.listeners: list[Callable[[Ticket | None, Ticket], None]] = []
        self._tokens = journal.load("ticket token", str)
        self._alarms: list[asyncio.Event] = []

    def find(self, prefix: str) -> Ticket:
        return by_prefix(self.tickets, prefix, "tickets", "jarvis fleet list")

    def open(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets.values() if ticket.state not in ENDED]

    def save(self, ticket: Ticket) -> Ticket:
        before = self.tickets.get(ticket.id)
        if ticket != before:
            ticket = replace(ticket, since=time.time()) if before and before.state != ticket.state else ticket
            self.tickets[ticket.id] = ticket
            self._journal.put("ticket", ticket.id, ticket)
            self._journal.emit(TicketChanged(ticket))
            for listener in self.listeners:
                listener(before, ticket)
            if ticket.state == "merged":
                self._forget_old()
            self.stir()
        return ticket

    def token_of(self, ticket: Ticket) -> str:
        """It is kept apart from the ticket, which anyone may read."""
        if ticket.id not in self._tokens:
            self._tokens[ticket.id] = secrets.token_hex(16)
            self._journal.put("ticket token", ticket.id, self._tokens[ticket.id])
        return self._tokens[ticket.id]

    def post(self, sender: str, recipient: str, text: str, kind: Literal["message", "retask"] = "message") -> Post:
        post = Post(self.latest_post + 1, time.time(), sender, recipient, text, kind)
        self.posts.append(post)
        self._journal.put("fleet post", str(post.number), post)
        self._journal.emit(Posted(post))
        if len(self.posts) > _KEPT_POSTS and (old := next((p for p in self.posts if p.kind == "message"), None)):
            self._drop(old)
        self.stir()
        return post

    @property
    def latest_post(self) -> int:
        return self.posts[-1].number if self.posts else 0

    def posts_of(self, name: str) -> list[Post]:
        return [post for post in self.posts if name in (post.sender, post.recipient)]

    def switch(self, *, stopped: bool) -> None:
        self.stopped = stopped
        self.stops += stopped
        self._journal.put("fleet", "stopped", stopped)
        self._journal.emit(FleetSwitched(stopped))
        self.stir()

    def alarm(self) -> asyncio.Event:
        """An event of the caller's own, which is set at every change."""
        self._alarms.append(asyncio.Event())
        return self._alarms[-1]

    def stir(self, but: asyncio.Event | None = None) -> None:
        for alarm in self._alarms:
            if alarm is not but:
                alarm.set()

    def _drop(self, post: Post) -> None:
        self.posts.remove(post)
        self._journal.put("fleet post", str(post.number), None)

    def _forget_old(self) -> None:
        """Only merged tickets are forgotten, as the others still hold work."""
        needed = {name for ticket in self.tickets.values() if ticket.state != "merged" for name in ticket.after}
        for old in [t for t in self.tickets.values() if t.state == "merged" and t.id not in needed][:-_KEPT_CLOSED]:
            del self.tickets[old.id]
            self._tokens.pop(old.id, None)
            self._journal.put("ticket", old.id, None)
            self._journal.put("ticket token", old.id, None)
            for post in self.posts_of(old.id):
                self._drop(post)
