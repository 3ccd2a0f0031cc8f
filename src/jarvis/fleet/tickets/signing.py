"""Approvals. The daemon signs each one, and the merge queue takes only a commit whose approval verifies."""

import functools
import hmac
import json
import secrets

from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.fleet.tickets.model import Go, Ticket


class Signer:
    def __init__(self, home: Home) -> None:
        self._path = home.root / "private" / "go.key"

    def sign(self, ticket: Ticket, judge: str) -> Go:
        """Return an approval of the ticket's commit."""
        assert ticket.commit
        return self._go(ticket, ticket.commit, judge)

    def holds(self, ticket: Ticket, tip: str | None) -> bool:
        """Return whether the ticket's approval is valid for `tip`, the commit at which its branch is now."""
        if not ticket.go or not tip or tip != ticket.commit:
            return False
        return hmac.compare_digest(ticket.go.signature, self._go(ticket, tip, ticket.go.judge).signature)

    def _go(self, ticket: Ticket, commit: str, judge: str) -> Go:
        signed = json.dumps(["go 1", ticket.repository, ticket.id, commit, judge]).encode()
        return Go(ticket.repository, ticket.id, commit, judge, hmac.new(self._key, signed, "sha256").hexdigest())

    @functools.cached_property
    def _key(self) -> bytes:
        key = read_text(self._path)
        if not key:
            key = secrets.token_hex(32)
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            write_text(self._path, key)
        return key.encode()
