"""The fleet's stored state: its tickets, their tokens, its messages, and whether it is stopped."""

import asyncio
import secrets
import time
from typing import Literal

from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.core.prefixes import by_prefix
from jarvis.core.records import Records
from jarvis.core.signals import Signal
from jarvis.fleet.tickets.model import FleetSwitched, Post, Posted, Ticket, TicketChanged
from jarvis.fleet.tickets.states import ENDED

_KEPT_MERGED = 1000
_KEPT_MESSAGES = 5000


class Board:
    """Holds every ticket. Changes are saved with the journal's next commit, which is the caller's to make."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.tickets = Records(journal, "ticket", Ticket, order=lambda ticket: ticket.created_at)
        """Change a ticket only through `save`."""
        self.changed: Signal[[Ticket | None, Ticket]] = Signal()
        """Sent with a ticket as it was, or None if it is new, and as it is now."""
        self.stopped = journal.load("fleet", bool).get("stopped", False)
        self.stops = 0
        """How often the fleet has been told to stop, also when it was stopped already."""
        self._tokens = Records(journal, "ticket token", str)
        self._posts = Records(journal, "fleet post", Post, order=lambda post: post.number)
        self.latest_post = max((post.number for post in self._posts.values()), default=0)
        self._alarms: list[asyncio.Event] = []

    def find(self, prefix: str) -> Ticket:
        return by_prefix(self.tickets, prefix, "tickets", "jarvis fleet list")

    def open(self) -> list[Ticket]:
        """Return the tickets that have not ended, oldest first."""
        return [ticket for ticket in self.tickets.values() if ticket.state not in ENDED]

    def save(self, ticket: Ticket) -> Ticket:
        """Store a ticket and announce it, unless nothing has changed. Return it as it was stored."""
        before = self.tickets.get(ticket.id)
        if ticket == before:
            return ticket
        if before and before.state != ticket.state:
            ticket = replace(ticket, since=time.time())
        self.tickets.put(ticket.id, ticket)
        self._journal.emit(TicketChanged(ticket))
        self.changed.send(before, ticket)
        if ticket.state == "merged":
            self._forget_old()
        self.wake()
        return ticket

    def token_of(self, ticket: Ticket) -> str:
        """Return the secret that a change of the ticket's scope must carry. Anyone may read the ticket itself."""
        if ticket.id not in self._tokens:
            self._tokens.put(ticket.id, secrets.token_hex(16))
        return self._tokens[ticket.id]

    def post(self, sender: str, recipient: str, text: str, kind: Literal["message", "retask"] = "message") -> Post:
        """Send a message, or with `retask` a change of scope."""
        self.latest_post += 1
        post = Post(self.latest_post, time.time(), sender, recipient, text, kind)
        self._posts.put(str(post.number), post)
        self._posts.trim(_KEPT_MESSAGES, where=lambda old: old.kind == "message")
        self._journal.emit(Posted(post))
        self.wake()
        return post

    def posts_of(self, name: str) -> list[Post]:
        """Return what a ticket or a chief has sent and been sent."""
        return [post for post in self._posts.values() if name in (post.sender, post.recipient)]

    def messages_to(self, name: str, after: int = 0) -> list[Post]:
        """Return the messages to a ticket or a chief whose number is above `after`."""
        if after >= self.latest_post:
            return []
        posts = self._posts.values()
        return [post for post in posts if post.number > after and post.recipient == name and post.kind == "message"]

    def switch(self, *, stopped: bool) -> None:
        """Stop the whole fleet, or let it go on."""
        self.stopped = stopped
        if stopped:
            self.stops += 1
        self._journal.put("fleet", "stopped", stopped)
        self._journal.emit(FleetSwitched(stopped))
        self.wake()

    def alarm(self) -> asyncio.Event:
        """Return a new event that `wake` sets, for a loop that sleeps until the board changes."""
        alarm = asyncio.Event()
        self._alarms.append(alarm)
        return alarm

    def wake(self, but: asyncio.Event | None = None) -> None:
        """Wake every loop that waits for the board, except the one whose alarm is `but`."""
        for alarm in self._alarms:
            if alarm is not but:
                alarm.set()

    def _forget_old(self) -> None:
        """Delete the oldest merged tickets. All others are kept, as they still hold work."""
        needed = {name for ticket in self.tickets.values() if ticket.state != "merged" for name in ticket.after}
        for old in self.tickets.trim(_KEPT_MERGED, where=lambda each: each.state == "merged" and each.id not in needed):
            self._tokens.delete(old.id)
            for post in self.posts_of(old.id):
                self._posts.delete(str(post.number))
