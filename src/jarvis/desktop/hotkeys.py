"""The tray's side of `keys`. It reads through Qt, since the tray has no asyncio loop for `core.jsonlines`."""

import json
import sys

from PySide6.QtCore import QObject, QProcess, Signal

from jarvis.core.display import has_global_keys
from jarvis.core.settings.desktop import Hotkey


class Hotkeys(QObject):
    """Each signal carries the name under which the key was bound."""

    pressed = Signal(str)
    released = Signal(str)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._bindings: dict[str, Hotkey] = {}
        self._listener = QProcess(self)
        self._listener.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        self._listener.readyReadStandardOutput.connect(self._read)
        self._listener.finished.connect(self._lost)

    def bind(self, bindings: dict[str, Hotkey]) -> None:
        if bindings == self._bindings:
            return
        self.close()
        self._bindings = bindings
        if bindings and has_global_keys():
            self._listener.start(sys.executable, ["-P", "-m", "jarvis.desktop.keys", json.dumps(bindings)])

    def close(self) -> None:
        self._bindings = {}
        self._listener.kill()
        self._listener.waitForFinished()

    def _read(self) -> None:
        signals = {"press": self.pressed, "release": self.released, "taken": self.refused}
        while self._listener.canReadLine():
            what, name = json.loads(bytes(self._listener.readLine().data()))
            if what in signals:
                signals[what].emit(name)

    def _lost(self) -> None:
        for name in self._bindings:
            self.refused.emit(name)
