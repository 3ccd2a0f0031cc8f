"""Things other than watched sessions that need the user, such as runs."""

from collections.abc import Iterable

from jarvis.core.journal import Journal
from jarvis.core.records import Records
from jarvis.harness.model import Answer, Request
from jarvis.sessions.events import InboxClosed, InboxItem, InboxOpened
from jarvis.sessions.reducer import summary_of

Entry = tuple[Request, InboxItem]

_KEPT_NOTICES = 100


class Source:
    """Puts items in the inbox. Requests follow from the source's own state, and notices are stored until read.

    The caller commits each change.
    """

    def __init__(self, journal: Journal, kind: str) -> None:
        self._journal = journal
        self._notices = Records(journal, kind, tuple[Request, InboxItem], order=lambda entry: entry[1].opened_at)
        self.requests: dict[str, Entry] = {}

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        raise NotImplementedError

    def entries(self) -> list[Entry]:
        return [*self.requests.values(), *self._notices.values()]

    async def answer(self, item: InboxItem, request: Request, answer: Answer) -> None:
        if item.id in self._notices:
            self.withdraw(item.id)
            self._journal.commit()
        else:
            await self.resolve(item, request, answer)

    def show(self, requests: Iterable[Entry], *, silently: bool = False) -> None:
        """Replace the open requests. With `silently`, new ones raise no event, as when they are loaded at start."""
        before = self.requests
        self.requests = {item.id: (request, item) for request, item in requests}
        for gone in before.keys() - self.requests.keys():
            self._journal.emit(InboxClosed(gone))
        if not silently:
            for new in self.requests.keys() - before.keys():
                self._journal.emit(InboxOpened(self.requests[new][1]))

    def post(self, entry: Entry) -> None:
        """Add a notice, and drop the oldest of its kind if there are too many.

        A ticket's failure is never dropped, as nothing else says that the ticket waits. It goes when the ticket moves.
        """
        _, item = entry
        self._notices.put(item.id, entry)
        self._journal.emit(InboxOpened(item))

        def may_go(other: Entry) -> bool:
            _, held = other
            return held.kind == item.kind and not (held.ticket and held.kind == "failure")

        for _, old in self._notices.trim(_KEPT_NOTICES, may_go):
            self._journal.emit(InboxClosed(old.id))

    def withdraw(self, item_id: str) -> None:
        if self._notices.delete(item_id):
            self._journal.emit(InboxClosed(item_id))


def notice(key: str, text: str, *, failed: bool) -> Request:
    return Request(
        key=key, kind="failure" if failed else "result", summary=summary_of(text), detail=text, format="markdown"
    )
