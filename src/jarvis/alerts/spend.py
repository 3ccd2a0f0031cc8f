"""Puts a passed budget or quota threshold in the inbox, where it is seen without any notification."""

from msgspec.structs import replace

from jarvis.alerts.wording import Subject
from jarvis.core.events import Event
from jarvis.core.journal import Journal
from jarvis.core.languages import Phrases
from jarvis.quota.feature import QuotaThreshold
from jarvis.runs.model import RunChanged
from jarvis.sessions.events import InboxItem, InboxOpened
from jarvis.sessions.sources import Source, notice
from jarvis.sessions.state import Open, item_of
from jarvis.sessions.tracker import Tracker

SPEND = "spend"
"""Stands for the session of such an item. Its alert comes from the event itself, which has a kind of its own."""


class SpendInbox(Source):
    """A quota window has one notice at most. A used-up one has none if a session's or a run's failure says so."""

    def __init__(self, journal: Journal, tracker: Tracker) -> None:
        super().__init__(journal, "spend notice")
        self._tracker = tracker
        self._used_up: dict[str, str] = {}
        """By a notice's key, whose quota it says is used up."""
        self._limited_runs: dict[str, str] = {}
        """By whose quota it is, the latest run that met its limit."""

    def tell(self, event: Event, subject: Subject, phrase: Phrases) -> None:
        need = subject.need
        key = need.id
        if isinstance(event, QuotaThreshold):
            gauge = event.gauge
            key = f"{gauge.harness} {gauge.account} {gauge.window}"
            self._remove(key)
            if gauge.used_percent >= 100:
                self._used_up[key] = gauge.harness
        title = phrase(need.kind, need.project)
        request = notice(key, f"{title}. {subject.text}", failed=True)
        item = item_of(Open(request, need.opened_at), SPEND, "", need.project or "Jarvis", None)
        self.post((request, replace(item, title=title)))
        self._remove_repeats()

    def hear(self, event: Event) -> None:
        """Take in an event that may be the failure of a session or a run at its limit."""
        if isinstance(event, RunChanged) and event.run.outcome == "limit":
            self._limited_runs[event.run.bank or event.run.harness] = event.run.id
            self._remove_repeats()
        elif isinstance(event, InboxOpened) and event.item.kind == "failure" and self._used_up:
            self._remove_repeats()

    def _remove_repeats(self) -> None:
        for key, owner in list(self._used_up.items()):
            if any(self._tells_of_limit(item, owner) for item in self._tracker.inbox()):
                self._remove(key)
        self._journal.commit()

    def _tells_of_limit(self, item: InboxItem, owner: str) -> bool:
        if item.kind != "failure":
            return False
        if item.run:
            return item.run == self._limited_runs.get(owner)
        state = self._tracker.states.get(item.session)
        return state is not None and state.session.status == "limit" and item.harness == owner

    def _remove(self, key: str) -> None:
        self._used_up.pop(key, None)
        for request, item in self.entries():
            if request.key == key:
                self.withdraw(item.id)
