"""What runs put in the inbox: their requests, and how they ended."""

import os

from msgspec.structs import replace

from jarvis.core.errors import NotFoundError
from jarvis.core.feature import Context
from jarvis.harness.model import Answer, Request
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Command, Run
from jarvis.sessions.events import InboxItem
from jarvis.sessions.sources import Entry, Source, notice
from jarvis.sessions.state import Open, item_of

NOTICES = "run notice"
"""The kind of the journal's records that hold unread results and failures."""


class RunInbox(Source):
    def __init__(self, context: Context, launcher: Launcher) -> None:
        super().__init__(context.journal, NOTICES)
        self._launcher = launcher
        launcher.changing.connect(self._show_requests)
        launcher.finished.connect(self._on_finished)

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        run = self._launcher.find(item.session)
        command = Command("answer", request.key, answer)
        run = await self._launcher.command(run, command, lambda: item.id not in self.requests)
        if run.outcome in ("cancelled", "lost"):
            raise NotFoundError("The run had ended before the answer reached it.")

    def tell(self, run: Run, text: str, *, failed: bool) -> None:
        """Put a run's result or failure in the inbox."""
        self.post(_entry(run, notice("ended", text, failed=failed), run.ended_at or run.started_at))

    def _on_finished(self, run: Run) -> None:
        """Tell how a run ended, unless it is a step of something larger, which does its own telling."""
        if run.kind in ("agent", "todo", "prompt") and run.outcome != "cancelled":
            self.tell(run, f"{run.name}: {run.result or 'Finished.'}", failed=run.outcome != "success")

    def _show_requests(self) -> None:
        self.show(
            _entry(self._launcher.runs[name], request, at)
            for name, progress in self._launcher.progress.items()
            for request, at in progress.requests
        )


def _entry(run: Run, request: Request, at: float) -> Entry:
    item = item_of(Open(request, at), run.id, run.harness, os.path.basename(run.project), run.project)
    return request, replace(item, run=run.id)
