"""A window with no frame that stays above others, fullscreen ones too."""

import sys

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QCursor, QGuiApplication, QPainter, QPainterPath, QPaintEvent, QRegion, QResizeEvent
from PySide6.QtWidgets import QWidget

from jarvis.desktop.widgets import draw_box

_RADIUS = 12
_MARGIN = 16


class Floating(QWidget):
    def __init__(self, title: str, ground: str, *, takes_focus: bool) -> None:
        super().__init__()
        self._ground = ground
        flags = Qt.WindowType.Tool | Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
        if not takes_focus:  # a window manager would put even a window that stays on top under a fullscreen one
            flags |= Qt.WindowType.WindowDoesNotAcceptFocus
            if _is_x11():
                flags |= Qt.WindowType.X11BypassWindowManagerHint
        self.setWindowFlags(flags)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, not takes_focus)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)

    def appear(self) -> None:
        if sys.platform == "darwin":
            from jarvis.desktop import macos

            macos.float_over_everything(self.winId())
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_box(painter, QRectF(self.rect()), _RADIUS, self._ground, "edge")

    def resizeEvent(self, event: QResizeEvent) -> None:
        if _is_x11():  # with no compositor, the clear corners would be black
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(self.rect()), _RADIUS, _RADIUS)
            self.setMask(QRegion(outline.toFillPolygon().toPolygon()))


def screen_area() -> QRect:
    """Return the area for windows, on the screen that the pointer is on."""
    screen = QGuiApplication.screenAt(QCursor.pos()) or QGuiApplication.primaryScreen()
    return screen.availableGeometry().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)


def position(spot: str, size: QSize, area: QRect) -> QPoint:
    """Return where a window goes, for a spot such as "top-right"."""
    spare = area.size() - size
    x = spare.width() // 2
    y = spare.height() * 2 // 5
    if spot == "pointer":
        x = QCursor.pos().x() - area.x() - size.width() // 2
        y = QCursor.pos().y() - area.y() - 24
    if "left" in spot:
        x = 0
    elif "right" in spot:
        x = spare.width()
    if "top" in spot:
        y = 0
    elif "bottom" in spot:
        y = spare.height()
    return area.topLeft() + QPoint(max(0, min(x, spare.width())), max(0, min(y, spare.height())))


def can_be_placed() -> bool:
    return not QGuiApplication.platformName().startswith("wayland")


def _is_x11() -> bool:
    return QGuiApplication.platformName() == "xcb"
