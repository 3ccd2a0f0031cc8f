"""Things other than watched sessions that need the user, such as runs."""

from collections.abc import Iterable

from jarvis.core.journal import Journal
from jarvis.harness.model import Answer, Request
from jarvis.sessions.events import InboxClosed, InboxItem, InboxOpened
from jarvis.sessions.reducer import one_line

Entry = tuple[Request, InboxItem]

_KEPT_NOTICES = 100


class Source:
    """Its requests follow from its own state. Its notices are stored until they are read. The caller commits."""

    def __init__(self, journal: Journal, kind: str) -> None:
        self._journal = journal
        self._kind = kind
        self._notices = dict(
            sorted(journal.load(kind, tuple[Request, InboxItem]).items(), key=lambda e: e[1][1].opened_at)
        )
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
        before, self.requests = self.requests, {entry[1].id: entry for entry in requests}
        for gone in before.keys() - self.requests.keys():
            self._journal.emit(InboxClosed(gone))
        for new in () if silently else self.requests.keys() - before.keys():
            self._journal.emit(InboxOpened(self.requests[new][1]))

    def post(self, entry: Entry) -> None:
        self._notices[entry[1].id] = entry
        self._journal.put(self._kind, entry[1].id, entry)
        self._journal.emit(InboxOpened(entry[1]))
        for old in list(self._notices)[:-_KEPT_NOTICES]:
            self.withdraw(old)

    def withdraw(self, item_id: str) -> None:
        if self._notices.pop(item_id, None):
            self._journal.put(self._kind, item_id, None)
            self._journal.emit(InboxClosed(item_id))


def notice(key: str, text: str, *, failed: bool) -> Request:
    return Request(
        key=key, kind="failure" if failed else "result", summary=one_line(text), detail=text, format="markdown"
    )
