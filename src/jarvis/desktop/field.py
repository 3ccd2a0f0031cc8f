"""Where a reply, a reason or an answer is typed."""

from contextlib import ExitStack

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.desktop.look import font

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Field(QPlainTextEdit):
    submitted = Signal()
    left = Signal()

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._lock = ExitStack()
        self.setFont(font())
        self.setFixedHeight(66)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def take_dictation(self, text: str) -> None:
        """Insert the words at the cursor, apart from the word before them."""
        cursor = self.textCursor()
        if not cursor.atBlockStart() and not self.document().characterAt(cursor.position() - 1).isspace():
            text = f" {text}"
        self.insertPlainText(text)

    def showEvent(self, event: QShowEvent) -> None:
        """Hold the lock that tells the daemon to send dictation here."""
        super().showEvent(event)
        self._lock.close()
        self._lock.enter_context(locked(self._home, self._home.field_lock.name))

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._lock.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        elif event.key() not in ENTER or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.submitted.emit()
        event.accept()  # nothing that is typed here may reach the panel's shortcuts
