"""A short wait before new buttons work, so that a click or a key meant for something else cannot press them."""

from PySide6.QtCore import QObject, QPoint, QTimer, Signal
from PySide6.QtGui import QCursor

_QUIET_MILLISECONDS = 600
_DELIBERATE_PIXELS = 8


class Settling(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._resting_at: QPoint | None = None
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self.changed)

    @property
    def settled(self) -> bool:
        return not self._timer.isActive() and self._resting_at is None

    def disturb(self, *, under_pointer: bool = False) -> None:
        """Start the wait. A window that appeared under the pointer also waits for the pointer to move."""
        self._resting_at = QCursor.pos() if under_pointer else None
        self._timer.start()
        self.changed.emit()

    def pressed(self) -> None:
        """Start the wait again if it is on, since someone who is still clicking or typing has not looked yet."""
        if not self.settled:
            self._timer.start()

    def pointer_moved(self) -> None:
        if self._resting_at is not None and (QCursor.pos() - self._resting_at).manhattanLength() >= _DELIBERATE_PIXELS:
            self._resting_at = None
            self.changed.emit()
