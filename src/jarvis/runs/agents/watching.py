"""Hearing that something in a project may have changed, at no cost while nothing does."""

import asyncio
import threading
from collections.abc import Callable

from jarvis.runs.agents.baseline import is_never_watched

_STEP_MILLISECONDS = 1000
_UNWATCHED_SECONDS = 300


class Watch:
    """Watches a project's files. It has its own thread, because placing the watches takes a second in a large one."""

    def __init__(self, project: str, on_change: Callable[[], None], report: Callable[[str], None]) -> None:
        self._project = project
        self._stopped = threading.Event()
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._watch, args=(on_change, report)).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self, on_change: Callable[[], None], report: Callable[[str], None]) -> None:
        import watchfiles

        changes = watchfiles.watch(
            self._project,
            watch_filter=lambda _, path: not is_never_watched(path.removeprefix(self._project)),
            step=_STEP_MILLISECONDS,
            stop_event=self._stopped,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            for number, found in enumerate(changes):
                if found or not number:  # the first stands for what happened before the watches were in place
                    self._tell(on_change)
        except (OSError, RuntimeError) as error:
            self._tell(report, f"Cannot watch {self._project}, so it is looked at every five minutes: {error}")
        while not self._stopped.wait(_UNWATCHED_SECONDS):
            self._tell(on_change)

    def _tell(self, listener: Callable[..., None], *given: str) -> None:
        if not self._stopped.is_set():
            self._loop.call_soon_threadsafe(listener, *given)
