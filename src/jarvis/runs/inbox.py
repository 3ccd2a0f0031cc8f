"""What runs put in the inbox: their requests, and how they ended."""

import os

from msgspec.structs import replace

from jarvis.core.errors import NotFoundError
from jarvis.core.feature import Context
from jarvis.harness.model import Answer, Request
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Command, Run
from jarvis.sessions.events import InboxClosed, InboxItem, InboxOpened
from jarvis.sessions.reducer import one_line
from jarvis.sessions.state import Open, item_of

Entry = tuple[Request, InboxItem]

_KEPT_NOTICES = 100


class RunInbox:
    def __init__(self, context: Context, launcher: Launcher) -> None:
        self._journal = context.journal
        self._launcher = launcher
        self._notices = context.journal.load("run notice", tuple[Request, InboxItem])
        self._open = dict(self._notices)
        launcher.on_progress = self._announce

    def entries(self) -> list[Entry]:
        return list(self._open.values())

    def agent_pids(self) -> set[int]:
        return set(self._launcher.supervisors())

    async def answer(self, item: InboxItem, answer: Answer) -> None:
        if self._notices.pop(item.id, None):
            self._journal.put("run notice", item.id, None)
            self._announce()
            self._journal.commit()
            return
        command = Command("answer", self._open[item.id][0].key, answer)
        run = await self._launcher.command(
            self._launcher.find(item.session), command, lambda: item.id not in self._open
        )
        if run.outcome in ("cancelled", "lost"):
            raise NotFoundError("The run had ended before the answer reached it.")

    def tell_of(self, run: Run) -> None:
        """A finisher. Runs that are steps of something larger leave the telling to it."""
        if run.kind in ("agent", "todo", "prompt") and run.outcome != "cancelled":
            self.post(run, run.name, run.result, failed=run.outcome != "success")

    def post(self, run: Run, name: str, text: str, *, failed: bool) -> None:
        request = Request(
            key="ended",
            kind="failure" if failed else "result",
            summary=one_line(f"{name}: {text or 'Finished.'}"),
            detail=f"{name}: {text}",
            format="markdown",
        )
        entry = _entry(run, request, run.ended_at or run.started_at)
        self._notices[entry[1].id] = entry
        self._journal.put("run notice", entry[1].id, entry)
        for old in list(self._notices)[:-_KEPT_NOTICES]:
            self._journal.put("run notice", self._notices.pop(old)[1].id, None)
        self._announce()

    def _announce(self) -> None:
        asked = (
            _entry(self._launcher.runs[name], request, at)
            for name, progress in self._launcher.progress.items()
            for request, at in progress.requests
        )
        before, self._open = self._open, self._notices | {item.id: (request, item) for request, item in asked}
        for gone in before.keys() - self._open.keys():
            self._journal.emit(InboxClosed(gone))
        for new in self._open.keys() - before.keys():
            self._journal.emit(InboxOpened(self._open[new][1]))


def _entry(run: Run, request: Request, at: float) -> Entry:
    item = item_of(Open(request, at), run.id, run.harness, os.path.basename(run.project), run.project)
    return request, replace(item, run=run.id)
