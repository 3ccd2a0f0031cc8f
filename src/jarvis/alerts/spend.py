"""Puts a passed budget or quota threshold in the inbox, where it is seen without any notification."""

from msgspec.structs import replace

from jarvis.alerts.wording import Subject
from jarvis.core.journal import Journal
from jarvis.core.languages import Phrases
from jarvis.sessions.sources import Source, notice
from jarvis.sessions.state import Open, item_of

SPEND = "spend"
"""Stands for the session of such an item. Its alert comes from the event itself, which has a kind of its own."""


class SpendInbox(Source):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal, "spend notice")

    def tell(self, subject: Subject, phrase: Phrases) -> None:
        need = subject.need
        title = phrase(need.kind, need.project)
        request = notice(need.id, f"{title}. {subject.text}", failed=True)
        item = item_of(Open(request, need.opened_at), SPEND, "", need.project or "Jarvis", None)
        self.post((request, replace(item, title=title)))
        self._journal.commit()
