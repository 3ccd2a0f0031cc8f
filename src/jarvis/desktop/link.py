"""What the daemon knows, kept current for the windows. Sockets are read in threads, so that no window ever waits."""

import contextlib
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from jarvis.client import Client
from jarvis.core.commands import browse
from jarvis.core.errors import JarvisError
from jarvis.core.settings import SettingsFile

Json = dict[str, Any]

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 30


class Link(QObject):
    changed = Signal()
    """The connection, the sessions, the inbox or the power state has changed."""
    alerted = Signal()
    configured = Signal()
    failed = Signal(str)
    heard = Signal(object)
    """Each event, as it came."""
    _later = Signal(object)

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.client = client
        self.connected = False
        self.sessions: dict[str, Json] = {}
        self.inbox: list[Json] = []
        self.alerts: dict[str, Json] = {}
        self.power: Json = {}
        self._runs: dict[str, str] = {}
        self._file = SettingsFile(client.home.settings, self.failed.emit)
        self.settings = self._file.current()
        self._inbox_is_stale = False
        self._is_listing = False
        self._home_changed = threading.Event()
        self._later.connect(self._run)
        self._watcher = QFileSystemWatcher([str(client.home.root)], self)
        self._watcher.directoryChanged.connect(self._look_at_home)
        self._watcher.fileChanged.connect(self._look_at_home)

    def start(self) -> None:
        self._look_at_home()
        threading.Thread(target=self._follow, daemon=True).start()

    def counts(self) -> Counter[str]:
        """Count the sessions and runs in each status."""
        counts = Counter(session["status"] for session in self.sessions.values())
        for status in self._runs.values():
            if status == "running":
                status = "working"
            counts[status] += 1
        return counts

    def call(
        self,
        action: str,
        then: Callable[[Any], object] | None = None,
        otherwise: Callable[[str], object] | None = None,
        /,
        **params: Any,
    ) -> None:
        self.in_thread(partial(self.client.call, action, **params), then, otherwise)

    def in_thread(
        self,
        work: Callable[[], Any],
        then: Callable[[Any], object] | None = None,
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """Do something that blocks, and come back to the main thread with its result or its failure."""

        def attempt() -> None:
            try:
                result = work()
            except (JarvisError, OSError) as error:
                self._later.emit(partial(otherwise or self.failed.emit, str(error)))
            else:
                if then:
                    self._later.emit(partial(then, result))

        threading.Thread(target=attempt, daemon=True).start()

    def browse(self, route: str = "") -> None:
        """Open the full panel, signed in."""
        self.in_thread(lambda: browse(self.client.call("daemon.url")["url"] + route))

    def _run(self, work: Callable[[], object]) -> None:
        work()

    def _look_at_home(self) -> None:
        """React to a change in the home folder, where a new daemon makes its socket and the settings are kept."""
        self._home_changed.set()
        if self._file.path.exists() and not self._watcher.files():
            self._watcher.addPath(str(self._file.path))
        settings = self._file.current()
        if settings != self.settings:
            self.settings = settings
            self.configured.emit()

    def _follow(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            self._home_changed.clear()
            with contextlib.suppress(JarvisError, OSError, ValueError):
                for _, event in self.client.events():
                    if event["type"] == "snapshot":
                        event["alerts"] = self.client.call("alerts.state")["alerts"]
                        event["runs"] = self.client.call("runs.list")
                        event["power"] = self.client.call("power.state")
                    self._later.emit(partial(self._apply, event))
            self._later.emit(partial(self._apply, {"type": "lost"}))
            if self._home_changed.wait(pause):
                pause = _FIRST_RETRY_SECONDS
            else:
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)

    def _apply(self, event: Json) -> None:
        match event["type"]:
            case "snapshot":
                self._replace(event)
            case "lost" if self.connected:
                self._replace(None)
            case "alert.raised" | "alert.changed":
                self.alerts[event["alert"]["id"]] = event["alert"]
                self.alerted.emit()
            case "alert.withdrawn":
                self.alerts.pop(event["id"], None)
                self.alerted.emit()
            case "session.changed":
                self.sessions[event["session"]["id"]] = event["session"]
                self.changed.emit()
            case "session.removed":
                self.sessions.pop(event["id"], None)
                self.changed.emit()
            case "inbox.opened" | "inbox.changed" | "inbox.closed":
                self._inbox_is_stale = True
                self._list_inbox()
            case "run.changed" if event["run"]["kind"] != "assistant":  # its run stays open while it is idle
                self._runs[event["run"]["id"]] = event["run"]["status"]
                self.changed.emit()
            case "power.changed":
                self.power = event["state"]
                self.changed.emit()
            case "settings.changed":
                self._look_at_home()
            case "dictation.changed" if event["error"]:
                self.failed.emit(event["error"])
        self.heard.emit(event)

    def _replace(self, snapshot: Json | None) -> None:
        self.connected = snapshot is not None
        state = snapshot or {}
        self.sessions = {session["id"]: session for session in state.get("sessions", ())}
        self.alerts = {alert["id"]: alert for alert in state.get("alerts", ())}
        self._runs = {run["id"]: run["status"] for run in state.get("runs", ()) if run["kind"] != "assistant"}
        self.inbox = state.get("inbox", [])
        self.power = state.get("power", {})
        self.changed.emit()
        self.alerted.emit()

    def _list_inbox(self) -> None:
        """Ask the daemon for the inbox in its order, one request at a time however many events come."""
        if self._inbox_is_stale and not self._is_listing:
            self._inbox_is_stale = False
            self._is_listing = True
            self.call("inbox.list", self._listed, lambda _: self._listed(self.inbox))

    def _listed(self, items: list[Json]) -> None:
        self.inbox = items if self.connected else []
        self._is_listing = False
        self.changed.emit()
        self._list_inbox()
