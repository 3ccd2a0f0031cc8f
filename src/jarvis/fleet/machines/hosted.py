"""Workers on other machines' tickets. What one asks is kept until its run ends, and goes home with that run."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.gate import current_caller
from jarvis.core.journal import Journal
from jarvis.fleet.tickets.model import Need, Ticket
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run


class Word(Struct, frozen=True):
    """What a worker abroad has to say to its ticket's own machine."""

    need: Need | None = None
    gave_up: str | None = None
    remarks: tuple[str, ...] = ()


class Guest(Struct, frozen=True):
    run: str
    ticket: Ticket
    word: Word = Word()


class Guests:
    def __init__(self, journal: Journal, launcher: Launcher) -> None:
        self._journal = journal
        self._guests = journal.load("fleet guest", Guest)
        launcher.finishers.append(self._send_off)

    def welcome(self, run_id: str, ticket: Ticket) -> None:
        self._save(Guest(run_id, ticket))

    def calling(self) -> Guest | None:
        run = current_caller().run
        return self._guests.get(run.id) if run else None

    def note(self, guest: Guest, word: Word) -> None:
        self._save(replace(guest, word=word))
        self._journal.commit()

    def _save(self, guest: Guest) -> None:
        self._guests[guest.run] = guest
        self._journal.put("fleet guest", guest.run, guest)

    def _send_off(self, run: Run) -> Run:
        """A worker gives no structured answer, so that field of its run is free to carry its word."""
        if not (guest := self._guests.pop(run.id, None)):
            return run
        self._journal.put("fleet guest", run.id, None)
        return replace(run, structured=msgspec.to_builtins(guest.word))


def word_of(run: Run | None) -> Word:
    """A machine on an earlier release sends none."""
    try:
        return msgspec.convert(run and run.structured, Word)
    except msgspec.ValidationError:
        return Word()
