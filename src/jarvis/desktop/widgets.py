"""The parts that toasts and the quick panel are made of. None of them can read markup."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QTextLayout, QTextOption
from PySide6.QtWidgets import QAbstractButton, QFrame, QSizePolicy, QWidget

from jarvis.desktop.icons import draw_sign
from jarvis.desktop.look import colour, font

_CENTRE = Qt.AlignmentFlag.AlignCenter


def draw_line(painter: QPainter, box: QRectF, text: str, face: QFont, tone: str) -> int:
    """Draw one line of text, cut to its box, and return its width."""
    metrics = QFontMetrics(face)
    shown = metrics.elidedText(" ".join(text[:400].split()), Qt.TextElideMode.ElideRight, int(box.width()))
    painter.setFont(face)
    painter.setPen(colour(tone))
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)
    return metrics.horizontalAdvance(shown)


def draw_box(painter: QPainter, box: QRectF, radius: float, ground: str | None, edge: str | None = None) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.GlobalColor.transparent)
    painter.setBrush(Qt.GlobalColor.transparent)
    if edge:
        painter.setPen(colour(edge))
    if ground:
        painter.setBrush(colour(ground))
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


def rule(*, upright: bool = False) -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    if upright:
        line.setFixedWidth(1)
    else:
        line.setFixedHeight(1)
    return line


class Sign(QWidget):
    def __init__(self, name: str, size: int = 16) -> None:
        super().__init__()
        self._name = name
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_sign(painter, self._name, QRectF(self.rect()))


class Line(QWidget):
    def __init__(self, text: str = "", tone: str = "text", size: int = 13, *, bold: bool = False) -> None:
        super().__init__()
        self.setFont(font(size, bold=bold))
        self.setFixedHeight(size + 7)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.say(text, tone)

    def say(self, text: str, tone: str) -> None:
        self.text = text
        self._tone = tone
        self.setAccessibleName(text)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self.text[:400]) + 2, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_line(painter, QRectF(self.rect()), self.text, self.font(), self._tone)


class Paragraph(QWidget):
    """Text that wraps inside a word where it must, which a label cannot. `fits` says whether all of it shows."""

    def __init__(self, text: str, width: int, most_lines: int, *, code: bool = False) -> None:
        super().__init__()
        self._padding = QPointF(10, 7) if code else QPointF()
        self.setFont(font(12, mono=True) if code else font())
        self.setAccessibleName(text)
        text_width = width - 2 * self._padding.x()
        layout = QTextLayout(text, self.font())
        units = text.encode("utf-16-le")  # as Qt counts positions
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        self._lines: list[str] = []
        while (line := layout.createLine()).isValid():
            line.setLineWidth(text_width)
            self._lines.append(units[2 * line.textStart() :][: 2 * line.textLength()].decode("utf-16-le", "replace"))
        layout.endLayout()
        self.fits = len(self._lines) <= most_lines
        if not self.fits:
            rest = "".join(self._lines[most_lines - 1 :])
            self._lines[most_lines - 1 :] = [
                self.fontMetrics().elidedText(rest, Qt.TextElideMode.ElideRight, int(text_width))
            ]
        self._step = self.fontMetrics().height() + 3
        self.setFixedSize(width, int(len(self._lines) * self._step + 2 * self._padding.y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._padding.isNull():
                painter.setPen(colour("soft"))
            else:  # it is code
                draw_box(painter, QRectF(self.rect()), 7, "sunken", "border")
                painter.setPen(colour("text"))
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for number, line in enumerate(self._lines):
                painter.drawText(
                    self._padding + QPointF(0, number * self._step + self.fontMetrics().ascent() + 2), line
                )


class Button(QAbstractButton):
    """A button that shows its shortcut `key`, which it does not handle itself. With no text, it is a cross."""

    def __init__(self, text: str, run: Callable[[], object], look: str = "plain", key: str = "") -> None:
        super().__init__()
        self.run = run
        self.key = key
        self._look = look
        self.setText(text)
        self.setFont(font())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._clicked)
        width = self.fontMetrics().horizontalAdvance(text) + 22
        self._cap = 0
        if key:
            self._cap = max(18, QFontMetrics(font(11)).horizontalAdvance(key) + 10)
            width += self._cap + 2
        self.setFixedSize(QSize(width, 30) if text else QSize(20, 20))

    def _clicked(self) -> None:
        self.run()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect())
        primary = self._look == "primary"
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            if primary:
                draw_box(painter, box, 7, "accent")
            elif self._look == "plain":
                draw_box(painter, box, 7, None, "edge")
            if self.underMouse() and self.isEnabled():
                draw_box(painter, box, 7, "selected")
            if not self.text():
                draw_sign(painter, "close", box.adjusted(2, 2, -2, -2))
            tone = {"primary": "white", "plain": "text", "quiet": "muted"}[self._look]
            draw_line(painter, box.adjusted(11, 0, 0, 0), self.text(), self.font(), tone)
            if self.key:
                self._draw_key(painter, QRectF(box.right() - self._cap - 6, 6, self._cap, 18))

    def _draw_key(self, painter: QPainter, cap: QRectF) -> None:
        painter.setFont(font(11))
        if self._look == "primary":
            painter.setPen(colour("white"))
            painter.drawText(cap, _CENTRE, self.key)
            painter.setOpacity(painter.opacity() * 0.4)
            draw_box(painter, cap, 4, None, "white")
        else:
            painter.setPen(colour("muted"))
            painter.drawText(cap, _CENTRE, self.key)
            draw_box(painter, cap, 4, None, "edge")
