"""One toast."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from jarvis.desktop.floating import Floating
from jarvis.desktop.link import Json
from jarvis.desktop.phrases import age, phrase
from jarvis.desktop.settling import Settling
from jarvis.desktop.widgets import Button, Line, Paragraph, Sign

_WIDTH = 380
_PADDING = 14
_LINES = 3
_NOTICE_LINES = 8
_AGE_MILLISECONDS = 10_000


class Toast(Floating):
    put_away = Signal(str)

    def __init__(self, alert: Json, actions: dict[str, Callable[[], object]], seconds: float | None) -> None:
        """`actions` holds each button's function by its name. Approve is left out unless the whole command shows."""
        super().__init__(f"Jarvis: {alert['title']}", "raised", takes_focus=False)
        self.alert = alert
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedWidth(_WIDTH)
        self._settling = Settling(self)
        self._settling.changed.connect(self._enable_buttons)
        self._life = QTimer(self, interval=int((seconds or 0) * 1000))
        self._life.timeout.connect(self._expire)
        if seconds:
            self._life.start()

        lines = _LINES if actions else _NOTICE_LINES
        body = Paragraph(alert["body"], _WIDTH - 2 * _PADDING, lines, code=alert.get("approvable", False))
        self.buttons: dict[str, Button] = {}
        for name, run in actions.items():
            if name != "approve":
                self.buttons[name] = Button(phrase(name), run, "plain")
            elif body.fits:
                self.buttons[name] = Button(phrase(name), run, "primary")
        heading = QHBoxLayout()
        footer = QHBoxLayout()
        column = QVBoxLayout(self)
        if self.buttons:
            footer.addStretch()
        for button in self.buttons.values():
            footer.addWidget(button)
        self.buttons["close"] = Button("", self._close, "quiet")
        self.buttons["close"].setAccessibleName(phrase("close"))
        heading.addWidget(Sign(alert["kind"]))
        heading.addWidget(Line(alert["title"], bold=True), 1)
        if alert.get("since"):
            self.age = Line(age(alert["since"]), "muted", 12)
            self.age.setFixedWidth(48)
            heading.addWidget(self.age)
            ticking = QTimer(self, interval=_AGE_MILLISECONDS)
            ticking.timeout.connect(self._show_age)
            ticking.start()
        heading.addWidget(self.buttons["close"])
        column.setContentsMargins(_PADDING, 12, _PADDING, 12)
        column.setSpacing(9)
        column.addLayout(heading)
        if alert["body"]:
            column.addWidget(body)
        if footer.count() and alert.get("facts"):
            column.addWidget(Line(alert["facts"], "muted", 12))
        if footer.count():
            footer.setSpacing(6)
            column.addLayout(footer)
        self.setFixedHeight(column.sizeHint().height())

    def stand_at(self, place: QPoint) -> None:
        if place != self.pos() or not self.isVisible():
            self.move(place)
            self._settling.disturb(under_pointer=self._is_under_pointer())
            self.appear()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.HoverMove, QEvent.Type.HoverLeave):
            self._settling.pointer_moved()
        elif event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self._settling.pressed()
        return super().event(event)

    def _show_age(self) -> None:
        self.age.say(age(self.alert["since"]), "muted")

    def _enable_buttons(self) -> None:
        for button in self.buttons.values():
            button.setEnabled(self._settling.settled)

    def _is_under_pointer(self) -> bool:
        return self.geometry().contains(QCursor.pos())

    def _expire(self) -> None:
        if not self._is_under_pointer():
            self._close()

    def _close(self) -> None:
        self.put_away.emit(self.alert["id"])
