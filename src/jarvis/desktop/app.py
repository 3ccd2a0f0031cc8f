"""Puts the tray, the toasts, the quick panel and the hotkey together."""

import functools
import os
import signal
import socket
import sys
import time

from PySide6.QtCore import QObject, QSocketNotifier
from PySide6.QtWidgets import QApplication

from jarvis.client import Client
from jarvis.core.home import Home
from jarvis.core.settings.desktop import parse_hotkey
from jarvis.desktop import look
from jarvis.desktop.control import socket_path
from jarvis.desktop.hotkeys import Hotkeys
from jarvis.desktop.hud import Hud
from jarvis.desktop.link import Link
from jarvis.desktop.panel import QuickPanel
from jarvis.desktop.phrases import phrase, set_language
from jarvis.desktop.toasts import Toasts
from jarvis.desktop.tray import Tray

_SERVICE_SECONDS = 10


class Desktop(QObject):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.link = Link(Client(home))
        self.toasts = Toasts(self.link, self._open_panel)
        self.tray = Tray(self.link, self.toasts, self.toggle_panel)
        self.hud = Hud(self.link)
        self.hotkeys = Hotkeys()
        self.hotkeys.pressed.connect(self._pressed)
        self.hotkeys.refused.connect(self._refused)
        self.link.configured.connect(self._configure)
        QApplication.styleHints().colorSchemeChanged.connect(self._configure)
        self._configure()
        self.link.start()
        self.tray.show()

    @functools.cached_property
    def panel(self) -> QuickPanel:
        panel = QuickPanel(self.link)
        panel.setStyleSheet(look.style_sheet())
        panel.showing.connect(self.toasts.step_aside)
        return panel

    def toggle_panel(self) -> None:
        self.panel.toggle()

    def _open_panel(self, chosen: str | None) -> None:
        self.panel.open(chosen)

    def _configure(self) -> None:
        settings = self.link.settings
        set_language(settings.language)
        look.set_theme(settings.desktop.theme)
        hotkey = parse_hotkey(settings.desktop.hotkey)
        self.hotkeys.bind({"panel": hotkey} if hotkey else {})
        self.toasts.configure()
        self.tray.refresh()
        if "panel" in vars(self):
            self.panel.setStyleSheet(look.style_sheet())
            if self.panel.isVisible() and not self.panel.card.typing:
                entry = self.panel.card.entry
                self.panel.open(entry.id if entry else None)

    def _pressed(self, name: str) -> None:
        if name == "panel":
            self.toggle_panel()

    def _refused(self, name: str) -> None:
        self.toasts.complain(phrase("hotkey_taken"))


def run(home: Home) -> None:
    # Wayland lets no window choose its place or stay on top, and XWayland does.
    arguments = ["jarvis"]
    if sys.platform == "linux" and os.environ.get("DISPLAY"):
        arguments += ["-platform", "xcb;wayland"]
    application = QApplication(arguments)
    application.setApplicationName("Jarvis")
    application.setQuitOnLastWindowClosed(False)
    if sys.platform == "darwin":
        from jarvis.desktop import macos

        macos.leave_the_dock()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for Qt to return
    desktop = Desktop(home)
    desktop.link.in_thread(functools.partial(_start_daemon, desktop.link.client))

    def obey() -> None:
        order = orders.recv(64)
        if order == b"panel":
            desktop.toggle_panel()
        elif order == b"quit":
            application.exit()

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as orders:
        socket_path(home).unlink(missing_ok=True)
        orders.bind(str(socket_path(home)))
        notifier = QSocketNotifier(orders.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(obey)
        application.exec()
    socket_path(home).unlink(missing_ok=True)
    desktop.tray.hide()
    desktop.hotkeys.close()


def _start_daemon(client: Client) -> None:
    """Start the daemon if it is down. At login the service may be about to start it, so that gets time first."""
    if not client.is_running():
        from jarvis.install.service import login_service

        service = login_service(client.home)
        deadline = time.monotonic() + _SERVICE_SECONDS
        while service.is_installed() and not client.is_running():
            if time.monotonic() > deadline and not service.is_active():  # it was stopped
                break
            time.sleep(0.2)
        client.start_daemon()
