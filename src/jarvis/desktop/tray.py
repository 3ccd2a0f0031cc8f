"""The counter in the tray or menu bar, and its menu."""

import sys
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from jarvis.core.display import is_wayland
from jarvis.desktop import autostart, look
from jarvis.desktop.floating import can_be_placed, position, screen_area
from jarvis.desktop.icons import counter
from jarvis.desktop.link import Json, Link
from jarvis.desktop.phrases import phrase
from jarvis.desktop.toasts import Toasts

_AWAKE_HOURS = (1, 4, 8)


class Tray(QSystemTrayIcon):
    def __init__(self, link: Link, toasts: Toasts, toggle_panel: Callable[[], None]) -> None:
        super().__init__()
        self._link = link
        self._toasts = toasts
        self._toggle_panel = toggle_panel
        self._counted: object = None
        self._menu = QMenu()
        self._awake = QMenu(self._menu)
        self._menu.aboutToShow.connect(self._fill)
        self.setContextMenu(self._menu)
        self.activated.connect(self._clicked)
        link.changed.connect(self.refresh)

    def refresh(self) -> None:
        link = self._link
        counts = link.counts()
        counted = (self._summary(), link.power, link.settings)
        if counted != self._counted:
            self._counted = counted
            self.setIcon(counter(counts["waiting"], counts["working"], connected=link.connected))
            self.setToolTip(self._summary())
            if not self._menu.isVisible():  # not under the pointer; and not every tray host says when it opens
                self._fill()

    def _summary(self) -> str:
        if not self._link.connected:
            return phrase("offline")
        counts = self._link.counts()
        return phrase("counts", counts["waiting"], counts["working"])

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":  # there it opens the menu
            self._toggle_panel()
        elif reason == QSystemTrayIcon.ActivationReason.Context and is_wayland() and can_be_placed():
            self._toggle_menu()

    def _toggle_menu(self) -> None:
        """Open or close the menu, for a host that draws none, such as Sway's bar.

        Wayland tells a program of no pointer or click outside its windows, so the menu cannot close by itself.
        """
        if self._menu.isVisible():
            self._menu.hide()
            return
        self._toasts.step_aside(True)  # or a double click in the menu could land on Approve
        self._menu.aboutToHide.connect(lambda: self._toasts.step_aside(False), Qt.ConnectionType.SingleShotConnection)
        self._menu.popup(position(self._link.settings.desktop.toasts_at, self._menu.sizeHint(), screen_area()))

    def _fill(self) -> None:
        link = self._link
        menu = self._menu
        home = link.client.home
        menu.clear()
        menu.setStyleSheet(look.style_sheet())  # for trays that leave the drawing to Qt
        for each in (menu, self._awake):
            each.setFont(look.font())
        menu.addAction(self._summary()).setEnabled(False)
        if link.connected:
            _add(menu, phrase("quick_panel"), self._toggle_panel)
            _add(menu, phrase("full_panel"), link.browse)
            menu.addSeparator()
            self._add_switch(menu, "mute", "alerts.muted", link.settings.alerts.muted)
            self._add_switch(menu, "presenting", "alerts.presenting", link.settings.alerts.presenting)
            self._fill_awake()
            menu.addMenu(self._awake)
            _add(menu, phrase("test"), partial(link.call, "alerts.test", self._tested))
            menu.addSeparator()
            self._add_switch(menu, "mute_speech", "voice.speech.muted", link.settings.voice.speech.muted)
            _add(menu, phrase("voice_test"), partial(link.call, "voice.test", self._spoken))
            menu.addSeparator()
            _add(menu, phrase("settings"), partial(link.browse, "#/settings"))
            _add(menu, phrase("reinstall"), partial(link.in_thread, self._reinstall, self._reinstalled))
        else:
            _add(menu, phrase("start"), partial(link.in_thread, link.client.start_daemon))
        starts = autostart.is_on(home)
        _add(menu, phrase("autostart"), partial(link.in_thread, partial(autostart.switch, home, not starts)), starts)
        menu.addSeparator()
        _add(menu, phrase("quit"), QApplication.exit)

    def _fill_awake(self) -> None:
        link = self._link
        menu = self._awake
        hold = link.power.get("hold")
        menu.clear()
        if hold and hold["until"]:
            menu.setTitle(phrase("awake_until", time.strftime("%H:%M", time.localtime(hold["until"]))))
        elif link.power.get("awake"):
            menu.setTitle(phrase("awake_now"))
        else:
            menu.setTitle(phrase("awake"))
        self._add_switch(menu, "awake_auto", "power.while_working", link.settings.power.while_working)
        menu.addSeparator()
        for hours in _AWAKE_HOURS:
            _add(menu, phrase("awake_hours", hours), partial(link.call, "power.hold", seconds=hours * 3600))
        _add(menu, phrase("awake_on"), partial(link.call, "power.hold"))
        if hold:
            _add(menu, phrase("awake_off"), partial(link.call, "power.release"))

    def _add_switch(self, menu: QMenu, name: str, key: str, on: bool) -> None:
        _add(menu, phrase(name), partial(self._link.call, "settings.set", key=key, value=not on), on)

    def _tested(self, channels: list[Json]) -> None:
        problems = [channel["error"] for channel in channels if channel["on"] and channel["error"]]
        if problems:
            self._toasts.complain(" ".join(problems))

    def _spoken(self, spoken: Json) -> None:
        if spoken["reason"]:
            self._toasts.complain(spoken["reason"])

    def _reinstall(self) -> list[str]:
        client = self._link.client
        problems = [
            f"{found['detail']} {found['fix'] or ''}"
            for found in client.call("setup.apply")
            if found["status"] == "broken"
        ]
        if not problems and not client.call("setup.progress")["reached"]["set_up"]:
            return [phrase("no_agents")]
        return problems

    def _reinstalled(self, problems: list[str]) -> None:
        if problems:
            self._toasts.complain(" ".join(problems))
        else:
            self._toasts.notify("done", phrase("reinstalled"))


def _add(menu: QMenu, text: str, run: Callable[[], object], checked: bool | None = None) -> None:
    action = menu.addAction(text)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: run())
