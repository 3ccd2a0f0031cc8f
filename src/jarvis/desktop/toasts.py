"""Shows the desk's active alerts, and the tray's own notices, as a stack of toasts."""

import fcntl
from collections.abc import Callable
from typing import TextIO

from PySide6.QtCore import QObject, QPoint

from jarvis.alerts.policy import WAITING
from jarvis.core.printable import plain
from jarvis.desktop.floating import can_be_placed, position, screen_area
from jarvis.desktop.link import Json, Link
from jarvis.desktop.phrases import phrase
from jarvis.desktop.toast import Toast

_MOST = 4
_GAP = 8
_NOTICE = "notice"


class Toasts(QObject):
    def __init__(self, link: Link, open_panel: Callable[[str | None], None]) -> None:
        super().__init__()
        self._link = link
        self._open_panel = open_panel
        self.shown: dict[str, Toast] = {}
        self._notice: Json | None = None
        self._put_away: set[str] | None = None
        self._lock: TextIO | None = None
        self._area = screen_area()
        self._is_aside = False
        link.alerted.connect(self._arrange)
        link.failed.connect(self.complain)

    def configure(self) -> None:
        """Apply the settings. While toasts are on, a lock tells the daemon to send no system notifications."""
        if self._link.settings.desktop.toasts and not self._lock:
            self._lock = self._link.client.home.desktop_lock.open("a")
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        elif self._lock and not self._link.settings.desktop.toasts:
            self._lock.close()
            self._lock = None
        for name in list(self.shown):
            self._remove(name)
        self._arrange()

    def step_aside(self, is_aside: bool) -> None:
        """Hide the alerts or show them again, as when the quick panel opens with the same content."""
        self._is_aside = is_aside
        self._arrange()

    def complain(self, problem: str) -> None:
        self.notify("failure", phrase("problem"), problem)

    def notify(self, kind: str, title: str, body: str = "") -> None:
        self._notice = {"id": _NOTICE, "kind": kind, "title": title, "body": plain(" ".join(body.split()))}
        self._arrange()

    def _wanted(self) -> dict[str, Json]:
        alerts = self._link.alerts
        if self._link.connected:
            # What was told before the tray started is old news, unless it still waits.
            if self._put_away is None:
                self._put_away = {name for name, alert in alerts.items() if alert["kind"] not in WAITING}
            else:
                self._put_away &= alerts.keys()
        wanted = []
        if self._lock and not self._is_aside:
            put_away = self._put_away or ()
            desk = [alert for alert in alerts.values() if alert["place"] == "desk" and alert["id"] not in put_away]
            desk.sort(key=lambda alert: alert["kind"] not in WAITING)
            wanted = desk[:_MOST]
        if not can_be_placed():  # they would lie in a pile, where a double click approves one that was never seen
            wanted = [] if self._notice else wanted[:1]
        if self._notice:
            wanted.append(self._notice)
        return {alert["id"]: alert for alert in wanted}

    def _arrange(self) -> None:
        wanted = self._wanted()
        for name in [name for name, toast in self.shown.items() if wanted.get(name) != toast.alert]:
            self._remove(name)
        if not self.shown:
            self._area = screen_area()
        for name, alert in wanted.items():
            if name not in self.shown:  # at the far end, so that the others stay where they are
                self.shown[name] = self._make(alert)
        corner = self._link.settings.desktop.toasts_at
        offset = 0
        for toast in self.shown.values():
            shift = QPoint(0, offset if "top" in corner else -offset)
            toast.stand_at(position(corner, toast.size(), self._area) + shift)
            offset += toast.height() + _GAP

    def _make(self, alert: Json) -> Toast:
        seconds = None  # a request stays until it is answered
        if alert["kind"] not in WAITING:
            seconds = self._link.settings.desktop.toast_seconds
        actions = {} if alert["id"] == _NOTICE else self._actions(alert)
        toast = Toast(alert, actions, seconds)
        toast.put_away.connect(self._dismiss)
        return toast

    def _actions(self, alert: Json) -> dict[str, Callable[[], object]]:
        link = self._link
        session = link.sessions.get(alert["session"])

        def show() -> None:
            self._dismiss(alert["id"])
            if alert["kind"] in ("quota", "budget") and alert["count"] == 1:
                link.browse()
            else:
                self._open_panel(alert["item"] or alert["session"])

        def resolve(action: str) -> None:
            toast = self.shown.get(alert["id"])
            if toast:
                toast.setEnabled(False)  # the daemon withdraws it
                link.call(action, None, refused, id=alert["item"])

        def refused(problem: str) -> None:
            toast = self.shown.get(alert["id"])
            if toast:
                toast.setEnabled(True)
            self.complain(problem)

        def jump() -> None:
            link.call("sessions.jump", lambda _: self._dismiss(alert["id"]), session=alert["session"])

        if alert["approvable"]:
            return {"deny": lambda: resolve("inbox.deny"), "open": show, "approve": lambda: resolve("inbox.approve")}
        if alert.get("deniable"):
            return {"deny": lambda: resolve("inbox.deny"), "open": show}
        if session and session["abilities"]["jump"]["via"]:
            return {"terminal": jump, "open": show}
        return {"open": show}

    def _dismiss(self, name: str) -> None:
        if name == _NOTICE:
            self._notice = None
        elif self._put_away is not None:
            self._put_away.add(name)
        self._arrange()

    def _remove(self, name: str) -> None:
        toast = self.shown.pop(name)
        toast.hide()
        toast.deleteLater()  # its own button may be what called this
