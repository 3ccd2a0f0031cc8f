"""Counts how long agents have waited for the user's answers, by day and project."""

import time
from collections import defaultdict
from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.records import Records
from jarvis.sessions.events import InboxClosed, InboxItem, InboxOpened
from jarvis.sessions.tracker import Tracker

_KEPT_ROWS = 20_000

Day = Annotated[date | None, Meta(description="A day on this machine's clock, which counts in full.")]


class Days(Params, frozen=True):
    since: Day = None
    until: Day = None


class ProjectWait(Struct, frozen=True):
    """How many of a project's requests were closed, and how long they had been open in all."""

    project: str
    requests: int
    seconds: float


class _DailyWait(Struct, frozen=True):
    day: date
    wait: ProjectWait


class Waits(Feature):
    def __init__(self, context: Context, tracker: Tracker) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._days = Records(context.journal, "wait", _DailyWait, order=lambda daily: daily.day)
        self._open: dict[str, InboxItem] = {}

    @action("inbox.waits", "read")
    async def waits(self, params: Days) -> list[ProjectWait]:
        """How long each project's permissions, questions and plans waited for you, longest first."""
        by_project = defaultdict(list)
        for daily in self._days.values():
            if (params.since or date.min) <= daily.day <= (params.until or date.max):
                by_project[daily.wait.project].append(daily.wait)
        totals = [
            ProjectWait(project, sum(wait.requests for wait in waits), sum(wait.seconds for wait in waits))
            for project, waits in by_project.items()
        ]
        return sorted(totals, key=lambda wait: -wait.seconds)

    async def run(self) -> None:
        for item in self._tracker.inbox():
            self._note_open(item)
        self.context.journal.listen(self._on_event)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, InboxOpened):
            self._note_open(event.item)
        elif isinstance(event, InboxClosed) and event.id in self._open:
            self._count(self._open.pop(event.id))

    def _note_open(self, item: InboxItem) -> None:
        if item.kind in ("permission", "question", "plan") and not item.host:
            self._open[item.id] = item

    def _count(self, item: InboxItem) -> None:
        """Add a request's whole wait to the day on which it ended."""
        today = date.today()
        project = item.project or "unknown"
        key = f"{today} {project}"
        so_far = ProjectWait(project, 0, 0)
        if key in self._days:
            so_far = self._days[key].wait
        seconds = max(time.time() - item.opened_at, 0)
        self._days.put(key, _DailyWait(today, ProjectWait(project, so_far.requests + 1, so_far.seconds + seconds)))
        self._days.trim(_KEPT_ROWS)
        self.context.journal.commit()
