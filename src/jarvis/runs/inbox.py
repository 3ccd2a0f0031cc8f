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


class RunInbox(Source):
    def __init__(self, context: Context, launcher: Launcher) -> None:
        super().__init__(context.journal, "run notice")
        self._launcher = launcher
        launcher.on_progress = self._follow

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        run, command = self._launcher.find(item.session), Command("answer", request.key, answer)
        if (await self._launcher.command(run, command, lambda: item.id not in self.requests)).outcome in (
            "cancelled",
            "lost",
        ):
            raise NotFoundError("The run had ended before the answer reached it.")

    def tell_of(self, run: Run) -> None:
        """A finisher. Runs that are steps of something larger leave the telling to it."""
        if run.kind in ("agent", "todo", "prompt") and run.outcome != "cancelled":
            self.tell(run, f"{run.name}: {run.result or 'Finished.'}", failed=run.outcome != "success")

    def tell(self, run: Run, text: str, *, failed: bool) -> None:
        self.post(_entry(run, notice("ended", text, failed=failed), run.ended_at or run.started_at))

    def _follow(self) -> None:
        runs, progress = self._launcher.runs, self._launcher.progress
        self.show(_entry(runs[name], request, at) for name in progress for request, at in progress[name].requests)


def _entry(run: Run, request: Request, at: float) -> Entry:
    item = item_of(Open(request, at), run.id, run.harness, os.path.basename(run.project), run.project)
    return request, replace(item, run=run.id)
