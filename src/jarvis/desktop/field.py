"""Where a reply, a reason or an answer is typed."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from jarvis.desktop.look import font

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Field(QPlainTextEdit):
    submitted = Signal()
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFont(font())
        self.setFixedHeight(66)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        elif event.key() not in ENTER or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.submitted.emit()
        event.accept()  # nothing that is typed here may reach the panel's shortcuts
