"""Puts in the inbox the dialogs that hold up a session which Jarvis has started, such as the one about trust."""

import asyncio
import os
import time

from msgspec.structs import replace

from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.git import project_of
from jarvis.core.processes import find_process, is_alive
from jarvis.harness import find, startup
from jarvis.harness.model import Answer, Option, Question, Request
from jarvis.sessions.events import InboxItem
from jarvis.sessions.sources import Entry, Source
from jarvis.sessions.state import Open, digest, item_of
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 1
_QUIET_SECONDS = 60  # an agent that has shown no dialog for this long is past its start


class StartupDialogs(Source):
    def __init__(self, tracker: Tracker) -> None:
        super().__init__(tracker.journal, "start-up notice")
        self._tracker = tracker
        self._open: dict[str, tuple[int, startup.Dialog, Entry]] = {}
        """The agent's pid, its dialog and the inbox entry, by the mark of its start."""
        self._tasks: set[asyncio.Task[None]] = set()

    def watch(self, harness: str, cwd: str, mark: str) -> None:
        """Look at an agent that is starting, until it has a session or has gone."""
        task = asyncio.create_task(self._watch(harness, os.path.realpath(cwd), mark))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def resolve(self, item: InboxItem, request: Request, answer: Answer) -> None:
        if item.session not in self._open:
            raise NotFoundError("That dialog is no longer open. Nothing was sent.")
        pid, dialog, _ = self._open[item.session]
        if answer.choice != "answer" or answer.picks[0][0] not in dialog.options:
            raise InvalidError(f"Answer with one of these: {'; '.join(dialog.options)}.")
        await asyncio.to_thread(startup.choose, pid, dialog, dialog.options.index(answer.picks[0][0]))
        self._close(item.session)

    async def _watch(self, harness: str, cwd: str, mark: str) -> None:
        earlier = set(self._tracker.states)
        process = None
        deadline = time.monotonic() + _QUIET_SECONDS
        while time.monotonic() < deadline and (not process or is_alive(process)):
            await asyncio.sleep(_LOOK_SECONDS)
            if not process:
                pid = await asyncio.to_thread(startup.agent_marked, mark)
                process = find_process(pid) if pid else None
                continue
            dialog = await asyncio.to_thread(startup.dialog_of, harness, process.pid, cwd)
            sessions = [state.session for state in self._tracker.live() if state.first_cwd == cwd]
            started = [each for each in sessions if each.id not in earlier or each.pid == process.pid]
            if any(each.turn_started_at for each in started) or (started and not dialog):
                break  # from here on, its watcher reports what it asks
            if dialog:
                deadline = time.monotonic() + _QUIET_SECONDS
                self._put(mark, process.pid, dialog, harness, cwd)
            else:
                self._close(mark)
        self._close(mark)

    def _put(self, mark: str, pid: int, dialog: startup.Dialog, harness: str, cwd: str) -> None:
        key = digest(dialog.text, *dialog.options)
        if mark in self._open and self._open[mark][2][0].key == key:
            return
        request = Request(
            key=key,
            kind="question",
            summary=f"{find(harness).title} asks before it starts: {' '.join(dialog.text.split())[:160]}",
            questions=(Question(dialog.text, options=tuple(map(Option, dialog.options))),),
            remote=bool(dialog.options),
        )
        item = item_of(Open(request, time.time()), mark, harness, project_of(cwd), cwd)
        if item.choices:
            item = replace(item, choices=("answer",))
        self._open[mark] = (pid, dialog, (request, item))
        self._publish()

    def _close(self, mark: str) -> None:
        if self._open.pop(mark, None):
            self._publish()

    def _publish(self) -> None:
        self.show(entry for _, _, entry in self._open.values())
        self._journal.commit()
